"""Run a function in a helper process, where it can be stopped and does not slow the window.

The functions that start Python and pass a process's output on are here too.
"""

import io
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from subprocess import PIPE
from typing import Any

from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput, Failure

_BAD_INPUT_MARK = "\x1e"
"""The ASCII record separator. It begins the line on which the helper sends a BadInput's message as JSON."""
_PYTHON = (sys.executable, "-P", "-u")  # -P keeps the user's current folder off the import path
_LIMIT_SECONDS = 48 * 3600
_CLEANUP_SECONDS = 2
OWN_PROCESS_GROUP: dict[str, Any]
"""The arguments of Popen for a child that Ctrl-C does not reach, because the app ends it in good order."""
if sys.platform == "win32":
    OWN_PROCESS_GROUP = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
else:
    OWN_PROCESS_GROUP = {"start_new_session": True}


def python_command(module: str, *arguments: str) -> list[str]:
    """Return the command that runs one of our modules with unbuffered output."""
    return [*_PYTHON, "-m", module, *arguments]


def output_lines(process: subprocess.Popen[bytes]) -> Iterator[bytes]:
    """Return the lines of a process's output.

    They are read from a duplicate descriptor, because a child of the process may keep the pipe open, and
    closing the process's own file would then wait for it.
    """
    assert process.stdout

    def lines(descriptor: int) -> Iterator[bytes]:
        with os.fdopen(descriptor, "rb") as pipe:
            yield from pipe

    return lines(os.dup(process.stdout.fileno()))


def forward_lines(lines: Iterable[bytes], sink: Callable[[str], None]) -> threading.Thread:
    """Start a thread that passes each line of a program's output to `sink`, and ends when the output does."""

    def forward() -> None:
        with suppress(OSError):
            for line in lines:
                sink(line.decode(errors="replace").rstrip())

    thread = threading.Thread(target=forward, name="relay", daemon=True)
    thread.start()
    return thread


def run_in_helper_process(
    what: str, work: Callable[[], object], output: Callable[[str], None], cancel: CancelToken
) -> None:
    """Run `work` in a helper process, and pass each line that it prints to `output`.

    `work` is pickled to the helper's input, so no secret appears on a command line. A BadInput that it raises
    is raised here again, and any other error becomes a Failure that begins with `what`.
    """
    tail: deque[str] = deque(maxlen=12)
    bad_input: list[str] = []

    def on_line(line: str) -> None:
        if line.startswith(_BAD_INPUT_MARK):
            bad_input.append(json.loads(line[1:]))
        else:
            tail.append(line)
            output(line)

    # With -m, Python would warn that importing the package has already imported this module.
    command = [*_PYTHON, "-c", f"from {__name__} import _main; _main()"]
    with subprocess.Popen(
        command, stdin=PIPE, stdout=PIPE, stderr=subprocess.STDOUT, **OWN_PROCESS_GROUP
    ) as process:
        assert process.stdin
        reader = forward_lines(output_lines(process), on_line)
        with suppress(BrokenPipeError), process.stdin:
            pickle.dump(work, process.stdin)
            process.stdin.flush()
            for _ in cancel.polling(what, _LIMIT_SECONDS):
                if process.poll() is not None:
                    break
    reader.join(5)
    if bad_input:
        raise BadInput(bad_input[0])
    if process.returncode:
        raise Failure("\n".join([f"{what} failed:", *tail]))


def _exit_when_input_ends(input_descriptor: int) -> None:
    """End the helper and its children when its input ends: the user has stopped it, or the app has died."""
    os.read(input_descriptor, 1)
    if sys.platform != "win32":  # there, the one tool that a helper starts ends with its output
        os.killpg(0, signal.SIGTERM)  # SIGTERM lets the tools that it started clean up
        time.sleep(_CLEANUP_SECONDS)
    os._exit(1)


def _main() -> None:
    work = pickle.load(sys.stdin.buffer)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    for stream in (sys.stdout, sys.stderr):
        assert isinstance(stream, io.TextIOWrapper)
        stream.reconfigure(encoding="utf-8", errors="replace")
    input_descriptor = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_exit_when_input_ends, args=(input_descriptor,), daemon=True).start()
    try:
        work()
    except BadInput as error:
        sys.exit(_BAD_INPUT_MARK + json.dumps(" ".join(str(error).splitlines())))
