"""The app's end of the conversation with an agent."""

import json
import queue
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from workbench.cancel import Cancel
from workbench.errors import BadInput, Failure
from workbench.helper import relay

DEFAULT_LIMIT_SECONDS = 3600


class Agent:
    def __init__(self, send: Callable[[bytes], object], lines: Iterable[bytes], cancel: Cancel) -> None:
        self._send, self._cancel = send, cancel
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._stray: deque[str] = deque(maxlen=10)
        self._relay = relay(lines, self._lines.put)

    def call(
        self,
        name: str,
        /,
        *,
        limit_seconds: float = DEFAULT_LIMIT_SECONDS,
        progress: Callable[[str], None] | None = None,
        **arguments: Any,
    ) -> Any:
        """Run a method of `agent.service.Service` and return its result."""
        with suppress(OSError):  # a dead agent shows below, with its last words
            self._send(json.dumps({"call": name, "arguments": arguments}).encode() + b"\n")
        for _ in self._cancel.polling(f"The agent's call {name}", limit_seconds, pause_seconds=0):
            message = self._receive()
            if "result" in message:
                break
            if "error" in message:
                raise (BadInput if message["kind"] == "DumpError" else Failure)(message["error"])
            if "progress" in message and progress:
                progress(message["progress"])
        return message["result"]

    def await_exit(self, seconds: float = 60) -> None:
        """Once its input is closed, the agent removes its folders and exits."""
        self._relay.join(seconds)

    def _receive(self) -> dict[str, Any]:
        alive = self._relay.is_alive()
        try:
            line = self._lines.get(timeout=0.05)
        except queue.Empty:
            if alive:
                return {}
            raise Failure("\n".join(["The agent ended unexpectedly.", *self._stray])) from None
        if not line.startswith('{"'):
            self._stray.append(line)
            return {}
        message: dict[str, Any] = json.loads(line)
        return message
