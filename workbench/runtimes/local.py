"""The runtime that needs neither Docker nor root: child processes, with servers from conda-forge."""

import platform
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

import psutil

from workbench.model.cancel import CancelToken
from workbench.model.paths import user_cache
from workbench.runtimes import conda, installer
from workbench.runtimes.base import (
    NOBODY,
    SERVER_OOM_SCORE_ADJ,
    Limits,
    LineSink,
    Privileges,
    ProgramExit,
    RunningProgram,
    Runtime,
    Sandbox,
    SandboxSpec,
    Software,
    own_user,
)
from workbench.runtimes.channel import Agent
from workbench.runtimes.helper_process import forward_lines, output_lines, python_command
from workbench.runtimes.scratch import Scratch

# Root's files may be in folders that only root can enter, so the user nobody keeps the capability to read.
_AS_NOBODY = [
    "setpriv",
    f"--reuid={NOBODY[0]}",
    f"--regid={NOBODY[1]}",
    "--clear-groups",
    "--securebits=+no_setuid_fixup",
    "--inh-caps=+dac_read_search",
    "--ambient-caps=+dac_read_search",
]
_WITH_OOM_SCORE = ["sh", "-c", f'echo {SERVER_OOM_SCORE_ADJ} > /proc/self/oom_score_adj; exec "$@"', "sh"]
_SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class LocalRuntime(Runtime):
    """The runtime of this machine. `instead_of_docker` says why Docker could not be used."""

    name = "local"
    description = "Local processes"
    processor = platform.machine()

    def __init__(self, instead_of_docker: str | None = None) -> None:
        super().__init__()
        self.fallback_reason = instead_of_docker

    def why_not(self, software: Software, limits: Limits, privileges: Privileges | None = None) -> str | None:
        if sys.platform != "linux":
            return "The local runtime needs Linux. Start Docker."
        if not software.conda_packages:
            return f"{software.name} runs only in Docker."
        if limits != Limits():
            return "Memory and CPU limits need Docker."
        if privileges and privileges.programs is None:
            return f"Docker is needed to {privileges.purpose}."
        if privileges and own_user()[0] != 0:
            return f"Docker or root is needed to {privileges.purpose}."
        programs = privileges.programs if privileges else None
        missing = [name for name in programs or () if not shutil.which(name)]
        return f"This machine lacks the program {missing[0]}. Install it, or use Docker." if missing else None

    def explain_privileges(self, privileges: Privileges) -> str:
        return f"The agent uses root's rights to {privileges.purpose}, in a mount namespace of its own."

    def memory_bytes(self) -> int:
        return psutil.virtual_memory().available

    def is_installed(self, software: Software) -> bool:
        return not software.conda_packages or conda.is_installed(software)  # other tools must be installed

    def install(self, software: Software, output: LineSink, cancel: CancelToken) -> None:
        installer.install(conda.install, software, output, cancel)

    @contextmanager
    def session(self, cancel: CancelToken | None = None) -> Iterator[None]:
        with Scratch.reserve(user_cache()) as scratch:
            scratch.path.mkdir(mode=0o700)
            self._datadir_cache_folder = scratch.path
            yield

    def _open_sandbox(self, spec: SandboxSpec) -> Sandbox:
        return _LocalSandbox(spec, self._datadir_cache_folder)


class _LocalSandbox(Sandbox):
    """The agent as a child process, and each program as another process in the agent's group."""

    def __init__(self, spec: SandboxSpec, datadir_cache_folder: Path) -> None:
        super().__init__(spec)
        self._spec = spec
        self.datadir_cache_folder = PurePosixPath(datadir_cache_folder)
        self.folder = PurePosixPath(spec.scratch.path)
        self.backup_folder = PurePosixPath(spec.backup_scratch.path) if spec.backup_scratch else None
        self.peer_folder = (spec.peer.backup_folder or spec.peer.folder) if spec.peer else None
        self.python = sys.executable
        self.user = NOBODY if spec.software.refuses_root and own_user()[0] == 0 else own_user()
        # The agent leads a process group that the programs join; it ends them all if the app dies.
        # Its mounts are in a namespace that ends with it.
        command = python_command("workbench.agent")
        if spec.volume.privileges:
            command = ["unshare", "--mount", *command]
        self._processes = spec.stack.enter_context(ExitStack())
        self._agent_process = self._spawn(command, stdin=subprocess.PIPE, process_group=0)
        self.agent = Agent(self._send, output_lines(self._agent_process), spec.cancel)
        spec.stack.callback(self._stop_agent)

    def start(
        self, command: list[str], output: LineSink, limits: Limits, software: Software | None = None
    ) -> RunningProgram:
        assert not software, "Other software comes only as an image."
        if self.user != own_user():
            command = [*_AS_NOBODY, *command]
        if self._spec.volume.denies_fallocate:
            command = python_command("workbench.runtimes.without_fallocate", *command)
        return self.start_as_agent([*_WITH_OOM_SCORE, *command], output)

    def start_as_agent(self, command: list[str], output: LineSink) -> RunningProgram:
        spec = self._spec
        agent_pid = self._agent_process.pid
        enter_namespace = ["nsenter", "--mount", f"--target={agent_pid}"] if spec.volume.privileges else []
        process = self._spawn(
            [*enter_namespace, *command],
            stdin=subprocess.DEVNULL,
            process_group=agent_pid,
            cwd="/",
            # The user's own variables, such as PGDATA or MYSQL_HOME, must not reach the server.
            env={"PATH": f"{conda.prefix(spec.software) / 'bin'}:{_SYSTEM_PATH}"},
        )
        return _LocalProgram(process, output)

    def share(self, source: Path) -> PurePosixPath:
        return PurePosixPath(source)

    def collect(self, folder: PurePosixPath, target: Path) -> None:
        for file in Path(folder).iterdir():
            shutil.move(file, target)

    def _spawn(self, command: list[str], **options: Any) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        self._processes.enter_context(process)
        self._processes.callback(process.kill)
        self._spec.scratch.record_process(process.pid)
        return process

    def _send(self, data: bytes) -> None:
        assert self._agent_process.stdin
        self._agent_process.stdin.write(data)
        self._agent_process.stdin.flush()

    def _stop_agent(self) -> None:
        assert self._agent_process.stdin
        with suppress(BrokenPipeError):
            self._agent_process.stdin.close()
        self.agent.await_exit()


class _LocalProgram(RunningProgram):
    """A program that is a child process of the app."""

    def __init__(self, process: subprocess.Popen[bytes], output: LineSink) -> None:
        self._process = process
        self._reader = forward_lines(output_lines(process), output)

    def poll(self) -> ProgramExit | None:
        if (status := self._process.poll()) is None:
            return None
        self._reader.join(5)
        return ProgramExit(status if status >= 0 else 128 - status)
