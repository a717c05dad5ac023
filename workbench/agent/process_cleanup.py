"""End the agent's processes, and remove the shared memory that would outlive a killed PostgreSQL."""

import os
import re
import signal
import time
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from workbench.agent.files import libc
from workbench.agent.procfs import PARENT_FIELD, is_ours, processes, send_signal

_IPC_RMID = 0
_STOPPED_STATES = "Tt"  # as a state in /proc/PID/stat


def end_all_processes(
    server: int | None = None, quit_signal: int | None = None, spared: Container[int] = ()
) -> None:
    """End the server, the workers and all their children, except the `spared` processes.

    With `quit_signal`, the process `server` gets that signal first, and a second to clean up. The others are
    always killed outright: initdb would trap the signal and make more shared memory.
    """
    remaining, memory = dict[int, str](), SharedMemory()
    for signal_number in [quit_signal or signal.SIGKILL, *[signal.SIGKILL] * 4]:
        remaining = _suspend(
            remaining, spared
        )  # running processes could fork or make shared memory meanwhile
        memory.record(*remaining)
        send_signal(signal_number, remaining.keys() & {server})
        send_signal(signal.SIGKILL, remaining.keys() - {server})
        send_signal(signal.SIGCONT, remaining)
        deadline = time.monotonic() + 1
        while (remaining := _our_processes(remaining, spared)) and time.monotonic() < deadline:
            time.sleep(0.02)
        if not remaining:
            break
    memory.remove()


def _suspend(remaining: dict[int, str], spared: Container[int]) -> dict[int, str]:
    """Stop all our processes with SIGSTOP, and return the state of each by its id."""
    for _ in range(20):  # a process that waits for the disk stops only after that wait
        remaining = _our_processes(remaining, spared)
        if not (running := [pid for pid, state in remaining.items() if state not in _STOPPED_STATES]):
            break
        send_signal(signal.SIGSTOP, running)
        time.sleep(0.005)
    return remaining


def _our_processes(known: dict[int, str], spared: Container[int]) -> dict[int, str]:
    """Return the state of each of our processes, of the `known` ones, and of their children.

    PostgreSQL's processes leave our process group, and may outlive their parent.
    """
    living = {
        pid: stat for pid, stat in processes() if pid != os.getpid() and pid not in spared and stat[0] != "Z"
    }
    parents = {pid for pid, stat in living.items() if is_ours(stat) or pid in known}
    return {pid: stat[0] for pid, stat in living.items() if parents & {pid, int(stat[PARENT_FIELD])}}


class SharedMemory:
    """The System V segments and /dev/shm files that our processes were seen to hold."""

    def __init__(self) -> None:
        self._segments, self._files = set[int](), set[str]()

    def record(self, *pids: int) -> None:
        """Remember the shared memory that these processes hold."""
        held = "\n".join(line for pid in pids for line in _mappings_and_open_files(pid))
        self._files.update(re.findall(r"/dev/shm/PostgreSQL\.\d+", held))
        if attached := re.findall(r"(\d+) +/SYSV", held):
            for line in Path("/proc/sysvipc/shm").read_text().splitlines():
                _key, identifier, _mode, _size, creator, *_ = line.split()
                if identifier in attached and int(creator) in pids:
                    self._segments.add(int(identifier))

    def remove(self) -> None:
        with suppress(OSError):
            while self._files:
                Path(self._files.pop()).unlink(missing_ok=True)
        while self._segments:
            with suppress(OSError):  # the process that created the segment has removed it
                libc("shmctl", self._segments.pop(), _IPC_RMID, None)


def _mappings_and_open_files(pid: int) -> Iterator[str]:
    """Yield a process's memory map, and the files that it has opened but may not have mapped yet."""
    # In Docker the process may be another user's. Its shared memory then ends with the container.
    with suppress(OSError):
        yield os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes())
        yield from (str(descriptor.readlink()) for descriptor in Path(f"/proc/{pid}/fd").iterdir())
