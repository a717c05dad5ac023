"""The runtime that puts each program in a container with no network.

The agent's container owns the process and IPC namespaces, and a program's container joins them. So the
agent sees the server's /proc and socket, outlives its restarts, stays outside its limits, and takes it
down when the app dies.
"""

import hashlib
import os
import secrets
import socket
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from docker.errors import NotFound
from docker.types import LogConfig, Mount
from docker.utils.socket import frames_iter

from workbench.cancel import Cancel
from workbench.errors import Failure
from workbench.helper import relay
from workbench.paths import PACKAGE
from workbench.runtimes import images, installer, transfer
from workbench.runtimes.base import Ending, Limits, LineSink, Program, Runtime, Site, Software
from workbench.runtimes.channel import Agent
from workbench.runtimes.images import AGENT, BOOTSTRAP_REMEDY, OWNER_LABEL, Images
from workbench.runtimes.scratch import Scratch

_DISK = PurePosixPath("/disk")
_KIT = PurePosixPath("/kit")


class DockerRuntime(Runtime):
    name = "docker"

    def __init__(self) -> None:
        self.images = Images.connect()
        self.api = self.images.api
        if not self.images.base_is_obtainable():
            raise Failure(
                f"Docker reaches no registry. To make its base image without one: {BOOTSTRAP_REMEDY}"
            )
        info = self.api.info()
        self.description = f"Docker {info['ServerVersion']} on {info['OperatingSystem']}"
        self._cores: int = info["NCPU"]
        # The user's own ids, so that the files are theirs. In a rootless engine, root stands for the user.
        rootless = any("rootless" in option for option in info.get("SecurityOptions") or ())
        self.user = (0, 0) if rootless else (os.getuid(), os.getgid())
        self.labels = {OWNER_LABEL: images.owner()}
        self.kit = ""
        """A volume with the agent's code and the datasets, filled once in a session."""
        self.in_kit: set[PurePosixPath] = set()

    def why_not(self, software: Software, limits: Limits) -> str | None:
        if limits.cpus and limits.cpus > self._cores:
            return f"The Docker engine has only {self._cores} CPUs."
        return None

    def is_installed(self, software: Software) -> bool:
        return all(self.images.has(images.tag(needed)) for needed in (AGENT, software))

    def install(self, software: Software, output: LineSink, cancel: Cancel) -> None:
        installer.install(self.name, software, output, cancel)

    @contextmanager
    def session(self) -> Iterator[None]:
        self.kit, self.in_kit = f"workbench-kit-{secrets.token_hex(6)}", set()
        self.api.create_volume(self.kit, labels=self.labels)
        try:
            yield
        finally:
            self.api.remove_volume(self.kit)

    def _open_site(self, software: Software, scratch: Scratch, cancel: Cancel, stack: ExitStack) -> Site:
        return _DockerSite(self, software, scratch, cancel, stack)


class _DockerSite(Site):
    def __init__(
        self, runtime: DockerRuntime, software: Software, scratch: Scratch, cancel: Cancel, stack: ExitStack
    ) -> None:
        super().__init__(scratch)
        self.folder = _DISK / scratch.name
        self.runs_as_root = runtime.user[0] == 0
        self._runtime, self._scratch, self._cancel, self._stack = runtime, scratch, cancel, stack
        self._image = images.tag(software)
        self._agent_container = agent = _Container(
            runtime,
            stack,
            images.tag(AGENT),
            ["env", f"PYTHONPATH={_KIT}", "python3", "-m", "workbench.agent"],
            takes_input=True,
            ipc_mode="shareable",
            mounts=[Mount(str(_DISK), scratch.disk, "bind"), Mount(str(_KIT), runtime.kit)],
        )
        self._copy(PACKAGE / "agent", PurePosixPath("workbench/agent"))
        self.agent = Agent(agent.send, agent.start(), cancel)
        stack.callback(self.agent.await_exit)
        stack.callback(agent.close_input)

    def start(self, command: list[str], output: LineSink, limits: Limits) -> Program:
        container = _Container(
            self._runtime,
            self._stack,
            self._image,
            command,
            pid_mode=f"container:{self._agent_container.id}",
            ipc_mode=f"container:{self._agent_container.id}",
            mounts=[Mount(str(self.folder), str(self._scratch.path), "bind")],
            read_only=True,
            cap_drop=["ALL"],
            mem_limit=limits.memory_bytes,
            memswap_limit=limits.memory_bytes,
            nano_cpus=limits.cpus and round(limits.cpus * 1e9),
        )
        return _DockerProgram(container, output)

    def share(self, source: Path) -> PurePosixPath:
        inside = PurePosixPath(hashlib.sha256(os.fsencode(source)).hexdigest()[:12], source.name)
        self._copy(source, inside)
        return _KIT / inside

    def collect(self, folder: PurePosixPath, target: Path) -> None:
        chunks, _ = self._runtime.api.get_archive(self._agent_container.id, str(folder))
        transfer.unpack(chunks, target, self._cancel)

    def _copy(self, source: Path, inside: PurePosixPath) -> None:
        if inside not in self._runtime.in_kit:
            chunks = transfer.pack(source, inside, self._cancel)
            self._runtime.api.put_archive(self._agent_container.id, str(_KIT), chunks)
            self._runtime.in_kit.add(inside)


class _Container:
    def __init__(
        self,
        runtime: DockerRuntime,
        stack: ExitStack,
        image: str,
        command: list[str],
        takes_input: bool = False,
        **host: Any,
    ) -> None:
        self.api = runtime.api
        created = self.api.create_container(
            image,
            command,
            user="{}:{}".format(*runtime.user),
            labels=runtime.labels,
            stdin_open=takes_input,
            host_config=self.api.create_host_config(
                network_mode="none",
                security_opt=["no-new-privileges"],
                log_config=LogConfig(type="none"),
                **host,
            ),
        )
        self.id: str = created["Id"]
        stack.callback(self._remove)
        # An engine that cannot enforce a limit only warns. Swap that it cannot limit is no reason to stop.
        if dropped := [text for text in created["Warnings"] or () if "discarded" in text.lower()]:
            raise Failure(f"Docker ignored a limit: {' '.join(dropped)}")
        self._stream = self.api.attach_socket(
            self.id, {"stdin": int(takes_input), "stdout": 1, "stderr": 1, "stream": 1}
        )
        self._socket: socket.socket = getattr(self._stream, "_sock", self._stream)

    def start(self) -> Iterable[bytes]:
        self.api.start(self.id)
        return self._lines()

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close_input(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)

    def _lines(self) -> Iterator[bytes]:
        unfinished = {1: b"", 2: b""}
        try:
            for stream, data in frames_iter(self._stream, tty=False):
                *lines, unfinished[stream] = (unfinished[stream] + data).split(b"\n")
                yield from lines
            yield from filter(None, unfinished.values())
        finally:
            self._stream.close()
            self._socket.close()

    def _remove(self) -> None:
        with suppress(NotFound):
            self.api.remove_container(self.id, v=True, force=True)


class _DockerProgram(Program):
    def __init__(self, container: _Container, output: LineSink) -> None:
        self._container = container
        self._relay = relay(container.start(), output)

    def ending(self) -> Ending | None:
        if self._relay.is_alive():
            return None
        state = self._container.api.inspect_container(self._container.id)["State"]
        return None if state["Running"] else Ending(state["ExitCode"], state["OOMKilled"])

    def terminate(self) -> None:
        self._container.api.kill(self._container.id, "SIGTERM")
