"""The API client for a local or remote Docker engine. No request waits long for an engine that is silent."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from typing import Any, TypeVar

from docker import APIClient
from requests import Request

from workbench.model.cancel import CancelToken
from workbench.runtimes.docker_transport import (
    REQUEST_TIMEOUT_SECONDS,
    CommandAdapter,
    NamedPipeAdapter,
    RelayAdapter,
)

T = TypeVar("T")
# How long a ping may go unanswered: normally, once the user has asked to stop, and while connecting.
_PING_TIMEOUT_SECONDS, _STOPPING_TIMEOUT_SECONDS, _CONNECT_TIMEOUT_SECONDS = 30, 2, 5


class DockerClient(APIClient):
    """A docker-py client that pings the engine during each request, and gives up when the pings go
    unanswered.

    `dial_command` is a command whose input and output form a connection. Without one, `url` names a socket
    or a named pipe.
    """

    security_options: tuple[str, ...] = ("no-new-privileges",)
    """The security options that each of our containers on this engine gets."""

    def __init__(self, url: str, cancel: CancelToken, dial_command: list[str] | None = None) -> None:
        self.cancel = cancel
        self.is_remote = bool(dial_command)
        self._was_silent = False
        self._relay: RelayAdapter | None = None
        if dial_command:
            self._relay = CommandAdapter(dial_command)
        elif url.startswith("npipe://"):
            self._relay = NamedPipeAdapter(url)
        self._ping: tuple[Future[Any], float] | None = None
        self._ping_timeout_seconds = _CONNECT_TIMEOUT_SECONDS * (2 if dial_command else 1)
        try:
            super().__init__("unix:///dialled" if self._relay else url, timeout=REQUEST_TIMEOUT_SECONDS)
        except Exception as error:
            output = self._relay.error_output() if self._relay else ""
            raise ConnectionError(output or str(error)) from error
        self._ping_timeout_seconds = _PING_TIMEOUT_SECONDS

    def mount(self, prefix: Any, adapter: Any) -> None:
        super().mount(prefix, self._relay or adapter)

    def _set_auth_headers(self, headers: dict[str, str]) -> None:
        """Send no credentials with a build. It needs none, and a missing credential helper would fail it."""

    def send(self, request: Any, **options: Any) -> Any:
        if not self._was_silent or self.is_responding():
            reply = _in_background(partial(super().send, request, **options))
            while not wait([reply], 0.5).done and self.is_responding():
                pass
            if reply.done():
                return reply.result()
        raise ConnectionError("The Docker engine does not answer.")

    def is_responding(self) -> bool:
        """Return whether the engine answers a ping.

        Once the engine has been silent, this returns False without waiting until a ping has come back.
        """
        if not self._ping or self._ping[0].done() or self._is_overdue():
            if self._was_silent:
                self._was_silent = not (self._ping and self._ping[0].done())
                self.close()  # after a sleep, the pooled connections may be dead
            request = self.prepare_request(Request("GET", f"{self.base_url}/_ping"))
            self._ping = (
                _in_background(partial(super().send, request, timeout=REQUEST_TIMEOUT_SECONDS)),
                time.monotonic(),
            )
        ping, _ = self._ping
        while not wait([ping], 0.05).done:
            if self._was_silent or self._is_overdue():
                self._was_silent = True
                return False
        self._was_silent = False
        return not ping.exception()

    def _is_overdue(self) -> bool:
        timeout_seconds = _STOPPING_TIMEOUT_SECONDS if self.cancel.requested else self._ping_timeout_seconds
        return bool(self._ping and time.monotonic() - self._ping[1] > timeout_seconds)


def _in_background(work: Callable[[], T]) -> Future[T]:
    """Run `work` in a daemon thread. An executor's thread would keep the app from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, name="docker", daemon=True).start()
    return future
