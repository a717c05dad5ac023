"""Create containers with no network, and follow the output and exit of the programs in them."""

import socket
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from docker import APIClient
from docker.types import LogConfig
from docker.utils.socket import frames_iter

from workbench.model.errors import Failure
from workbench.runtimes.base import LineSink, ProgramExit, RunningProgram
from workbench.runtimes.docker_client import DockerClient
from workbench.runtimes.helper_process import forward_lines


class Container:
    """A container that is attached to before it starts, so that none of its output is lost."""

    def __init__(
        self,
        api: DockerClient,
        labels: dict[str, str],
        image: str,
        command: list[str],
        user: tuple[int, int],
        takes_input: bool = False,
        security: tuple[str, ...] = (),
        loopback_of: "Container | None" = None,
        **host_config: Any,
    ) -> None:
        """Create the container.

        With `loopback_of`, it shares that container's network, which has only 127.0.0.1.
        `host_config` holds further arguments for docker-py's `create_host_config`.
        """
        self.api = api
        declared_volumes = APIClient.inspect_image(api, image)["Config"].get("Volumes") or ()
        in_memory = [*declared_volumes, *(["/tmp"] if loopback_of else [])]
        created = self.api.create_container(
            image,
            command[1:],
            entrypoint=command[:1],  # the image's own entrypoint would set up a server its own way
            healthcheck={"test": ["NONE"]},
            working_dir="/",
            user="{}:{}".format(*user),
            labels=labels,
            stdin_open=takes_input,
            host_config=self.api.create_host_config(
                network_mode=f"container:{loopback_of.id}" if loopback_of else "none",
                security_opt=[*api.security_options, *security],
                tmpfs=dict.fromkeys(in_memory, ""),  # or a declared volume would become an anonymous one
                log_config=LogConfig(type="none"),
                **host_config,
            ),
        )
        self.id: str = created["Id"]
        # An engine that cannot enforce a limit only warns. Swap that it cannot limit is no reason to stop.
        if dropped := [text for text in created["Warnings"] or () if "discarded" in text.lower()]:
            raise Failure(f"Docker ignored a limit: {' '.join(dropped)}")
        self._stream = self.api.attach_socket(
            self.id, {"stdin": int(takes_input), "stdout": 1, "stderr": 1, "stream": 1}
        )
        self._socket = _socket_of(self._stream)

    def start(self) -> Iterator[bytes]:
        """Start the container, and return the lines of its output."""
        self.api.start(self.id)
        return _lines(self._stream)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def close_input(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)


class ContainerProgram(RunningProgram):
    """The main program of a container."""

    def __init__(self, container: Container, lines: Iterable[bytes], output: LineSink) -> None:
        self._container = container
        self._reader = forward_lines(lines, output)

    def poll(self) -> ProgramExit | None:
        if self._reader.is_alive():
            return None
        state = self._container.api.inspect_container(self._container.id)["State"]
        return None if state["Running"] else ProgramExit(state["ExitCode"], state["OOMKilled"])


class ExecProgram(RunningProgram):
    """A further program in a container that is running."""

    def __init__(self, container: Container, command: list[str], output: LineSink) -> None:
        self._api = container.api
        self._id = self._api.exec_create(container.id, command)["Id"]
        self._reader = forward_lines(_lines(self._api.exec_start(self._id, socket=True)), output)

    def poll(self) -> ProgramExit | None:
        if self._reader.is_alive():
            return None
        state = self._api.exec_inspect(self._id)
        return None if state["Running"] else ProgramExit(state["ExitCode"])


def _socket_of(stream: Any) -> socket.socket:
    return getattr(stream, "_sock", stream)  # type: ignore[no-any-return]


def _lines(stream: Any) -> Iterator[bytes]:
    """Yield whole lines from Docker's multiplexed standard output and error, and then close the stream."""
    unfinished, connection = {1: b"", 2: b""}, _socket_of(stream)
    try:
        for stream_number, data in frames_iter(stream, tty=False):
            *lines, unfinished[stream_number] = (unfinished[stream_number] + data).split(b"\n")
            yield from lines
        yield from filter(None, unfinished.values())
    finally:
        stream._response.close()  # docker-py keeps the HTTP response alive through the stream
        stream.close()
        connection.close()
