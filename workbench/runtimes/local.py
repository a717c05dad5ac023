"""The runtime that needs neither Docker nor root: child processes, with servers from conda-forge."""

import os
import shutil
import subprocess
import sys
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from pathlib import Path, PurePosixPath

from workbench.cancel import Cancel
from workbench.helper import python_command, relay
from workbench.runtimes import conda, installer
from workbench.runtimes.base import Ending, Limits, LineSink, Program, Runtime, Site, Software
from workbench.runtimes.channel import Agent
from workbench.runtimes.scratch import Scratch


class LocalRuntime(Runtime):
    name = "local"
    description = "Local processes"

    def __init__(self, instead_of_docker: str | None = None) -> None:
        self.remark = instead_of_docker

    def why_not(self, software: Software, limits: Limits) -> str | None:
        if sys.platform != "linux":
            return "The local runtime needs Linux. Start Docker."
        if not software.conda_packages:
            return f"{software.name} runs only in Docker."
        if limits != Limits():
            return "Memory and CPU limits need Docker."
        return None

    def is_installed(self, software: Software) -> bool:
        return conda.is_installed(software)

    def install(self, software: Software, output: LineSink, cancel: Cancel) -> None:
        installer.install(self.name, software, output, cancel)

    def session(self) -> AbstractContextManager[object]:
        return nullcontext()

    def _open_site(self, software: Software, scratch: Scratch, cancel: Cancel, stack: ExitStack) -> Site:
        return _LocalSite(software, scratch, cancel, stack)


class _LocalSite(Site):
    def __init__(self, software: Software, scratch: Scratch, cancel: Cancel, stack: ExitStack) -> None:
        super().__init__(scratch)
        self.folder = PurePosixPath(scratch.path)
        self.runs_as_root = os.getuid() == 0
        self._programs, self._scratch, self._stack = conda.prefix(software) / "bin", scratch, stack
        # The agent leads a process group that the programs join; it ends them all if the app dies.
        self._agent_process = self._spawn(python_command("workbench.agent"), stdin=subprocess.PIPE, group=0)
        self.agent = Agent(self._send, self._agent_process.stdout or (), cancel)
        stack.callback(self._dismiss_agent)

    def start(self, command: list[str], output: LineSink, limits: Limits) -> Program:
        command = [str(self._programs / command[0]), *command[1:]]
        program = _LocalProgram(self._spawn(command, subprocess.DEVNULL, self._agent_process.pid), output)
        self._stack.callback(program.kill)
        return program

    def share(self, source: Path) -> PurePosixPath:
        return PurePosixPath(source)

    def collect(self, folder: PurePosixPath, target: Path) -> None:
        for file in Path(folder).iterdir():
            shutil.move(file, target)

    def _spawn(self, command: list[str], stdin: int, group: int) -> subprocess.Popen[bytes]:
        process = subprocess.Popen(
            command, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, process_group=group
        )
        self._stack.enter_context(process)
        self._stack.callback(process.kill)
        self._scratch.remember(process.pid)
        return process

    def _send(self, data: bytes) -> None:
        assert self._agent_process.stdin
        self._agent_process.stdin.write(data)
        self._agent_process.stdin.flush()

    def _dismiss_agent(self) -> None:
        assert self._agent_process.stdin
        with suppress(BrokenPipeError):
            self._agent_process.stdin.close()
        self.agent.await_exit()


class _LocalProgram(Program):
    def __init__(self, process: subprocess.Popen[bytes], output: LineSink) -> None:
        self._process = process
        self._relay = relay(process.stdout or (), output)

    def ending(self) -> Ending | None:
        if (status := self._process.poll()) is None:
            return None
        self._relay.join(5)
        return Ending(status if status >= 0 else 128 - status)

    def terminate(self) -> None:
        self._process.terminate()

    def kill(self) -> None:
        self._process.kill()
        self._relay.join(5)
