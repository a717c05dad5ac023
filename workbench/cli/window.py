"""Start the window in place of the command line. This imports little, so that the window opens quickly."""

import os
import subprocess
import sys

from workbench.runtimes.helper_process import python_command


def has_display() -> bool:
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))


def exec_window_if_possible(run_id: int | None = None) -> None:
    """Replace this process with the window if there is a display. With a run's id, it opens on that run."""
    if has_display():
        command = python_command("workbench_ui", *([str(run_id)] if run_id else []))
        if sys.platform == "win32":  # which cannot replace a process
            sys.exit(subprocess.call(command))
        os.execv(sys.executable, command)
