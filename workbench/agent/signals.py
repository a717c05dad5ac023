"""Signals: the numbers that the app asks the agent to send, and those that end a process of ours."""

import signal
import sys
from collections.abc import Callable
from types import FrameType

# The servers run on Linux, but the app may run on Windows, whose `signal` module lacks these two.
LINUX_SIGQUIT, LINUX_SIGKILL = 3, 9


def on_termination(handler: Callable[[int, FrameType | None], object]) -> None:
    """Call the handler when this process is asked to end, or its terminal closes. Ctrl-C is left alone."""
    signal.signal(signal.SIGTERM, handler)
    if sys.platform == "win32":
        signal.signal(signal.SIGBREAK, handler)
    elif signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # under nohup, SIGHUP stays ignored
        signal.signal(signal.SIGHUP, handler)
