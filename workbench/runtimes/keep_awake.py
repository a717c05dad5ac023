"""Keep this machine from going to sleep by itself while a run is going on."""

import ctypes
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_CONTINUOUS, _SYSTEM_REQUIRED = 0x8000_0000, 0x1  # the flags of Windows's SetThreadExecutionState
_INHIBITORS = (
    ("systemd-inhibit", "--what=idle:sleep", "--who=Storage Workbench", "--why=A run is being measured"),
    ("caffeinate", "-i"),
)


@contextmanager
def keep_awake() -> Iterator[None]:
    """Hold off sleep within this context, where the system offers a way. A closed lid still causes it."""
    if sys.platform == "win32":
        set_state = ctypes.windll.kernel32.SetThreadExecutionState
        set_state(ctypes.c_uint(_CONTINUOUS | _SYSTEM_REQUIRED))
        try:
            yield
        finally:
            set_state(ctypes.c_uint(_CONTINUOUS))
    elif inhibitor := next((command for command in _INHIBITORS if shutil.which(command[0])), None):
        # The inhibitor lasts as long as `cat`, which ends with its input, even if the app is killed.
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [*inhibitor, "cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True
        ):
            yield
    else:
        yield
