"""Connections to a Docker engine that are not Unix sockets: a command's input and output, or a named pipe.

docker-py's own ssh, TLS and pipe connections cannot be half closed, which is how an agent's input is ended.
So each connection is relayed to one end of a socket pair, and docker-py gets the other end.
"""

import os
import socket
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Client
from typing import Any

from docker.transport.unixconn import UnixHTTPAdapter, UnixHTTPConnection

from workbench.runtimes.helper_process import OWN_PROCESS_GROUP, forward_lines

REQUEST_TIMEOUT_SECONDS = 600
_CHUNK_BYTES = 1 << 16


class RelayAdapter(UnixHTTPAdapter):
    """An adapter for `requests` whose connections come from `dial`."""

    def __init__(self) -> None:
        super().__init__("http+unix:///dialled", REQUEST_TIMEOUT_SECONDS)

    def get_connection(self, url: Any, proxies: Any = None) -> Any:
        # All URLs share one pool, because each new connection may cost a login.
        pool: Any = super().get_connection("http+docker://localhost")
        pool._new_conn = self._new_connection
        return pool

    def dial(self) -> socket.socket:
        """Return a new connection to the engine."""
        raise NotImplementedError

    def error_output(self) -> str:
        """Return what is known about why the latest connection failed, beyond its exception."""
        return ""

    def _new_connection(self) -> UnixHTTPConnection:
        connection: Any = UnixHTTPConnection("http+docker://localhost", "", REQUEST_TIMEOUT_SECONDS)
        connection.connect = lambda: setattr(connection, "sock", self.dial())
        return connection  # type: ignore[no-any-return]


class CommandAdapter(RelayAdapter):
    """Connects through a command, such as `docker system dial-stdio`."""

    def __init__(self, command: list[str]) -> None:
        super().__init__()
        self._command = command
        self._errors: deque[str] = deque(maxlen=20)
        self._error_reader: threading.Thread | None = None

    def dial(self) -> socket.socket:
        pipe = subprocess.PIPE
        process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, stderr=pipe, **OWN_PROCESS_GROUP)
        assert process.stdin and process.stdout and process.stderr
        requests = process.stdin
        self._errors.clear()
        self._error_reader = error_reader = forward_lines(process.stderr, self._errors.append)

        def send(data: bytes) -> None:
            requests.write(data)
            requests.flush()

        def close() -> None:
            with process:
                error_reader.join()

        return _relay(partial(os.read, process.stdout.fileno(), _CHUNK_BYTES), send, requests.close, close)

    def error_output(self) -> str:
        if self._error_reader:
            self._error_reader.join(1)
        return "\n".join(self._errors).strip()


class NamedPipeAdapter(RelayAdapter):
    """Connects to a named pipe of Windows, given as a URL such as npipe:////./pipe/docker_engine."""

    def __init__(self, url: str) -> None:
        super().__init__()
        self._path = url.removeprefix("npipe://").replace("/", "\\")

    def dial(self) -> socket.socket:
        if sys.platform != "win32":
            raise OSError("Named pipes exist only on Windows.")
        pipe = Client(self._path, "AF_PIPE")
        # The engine's pipe carries messages, and each side ends its output with an empty one.
        return _relay(pipe.recv_bytes, pipe.send_bytes, partial(pipe.send_bytes, b""), pipe.close)


def _relay(
    receive: Callable[[], bytes],
    send: Callable[[bytes], None],
    end_output: Callable[[], None],
    close: Callable[[], None],
) -> socket.socket:
    """Return a socket that stands for a connection. `receive` returns no bytes once that has ended."""
    ours, theirs = socket.socketpair()

    def forward_requests() -> None:
        with suppress(OSError):
            while data := theirs.recv(_CHUNK_BYTES):
                send(data)
        with suppress(OSError):
            end_output()

    def forward_replies() -> None:
        with suppress(OSError, EOFError):
            while data := receive():
                theirs.sendall(data)
        with suppress(OSError):
            theirs.shutdown(socket.SHUT_WR)
        requests.join()
        with theirs, suppress(OSError):
            close()

    requests = threading.Thread(target=forward_requests, name="docker", daemon=True)
    requests.start()
    threading.Thread(target=forward_replies, name="docker", daemon=True).start()
    return ours
