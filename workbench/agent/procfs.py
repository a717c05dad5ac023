"""Read the machine's facts and the server's counters from /proc, and follow the server to its exit."""

import os
import platform
import signal
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from workbench.agent.files import open_descriptor

# Positions among the fields of /proc/PID/stat that follow the process's name.
PARENT_FIELD, GROUP_FIELD, _USER_TICKS, _CHILDRENS_USER_TICKS = 1, 2, 11, 13


def machine_facts() -> dict[str, str | int]:
    """Return the machine's `processor`, `cores`, `memory_bytes` and `kernel`."""
    return {
        "processor": _read_fields("/proc/cpuinfo").get("model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": _memory_bytes("MemTotal"),
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }


def available_memory_bytes() -> int:
    return _memory_bytes("MemAvailable")


def _memory_bytes(name: str) -> int:
    return int(_read_fields("/proc/meminfo")[name].split()[0]) * 1024


def processes() -> Iterator[tuple[int, list[str]]]:
    """Yield each process's id, and the fields of its stat file that follow its name."""
    for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            yield int(name), _stat_fields(f"/proc/{name}")


def is_ours(stat: list[str]) -> bool:
    """Return whether a process is in the agent's process group or, in Docker, its process namespace."""
    return os.getpid() in (1, int(stat[GROUP_FIELD]))


def foreign_cpu_seconds(pid_file: str) -> float:
    """Return the CPU time that other programs have used since the machine started.

    Kernel time is left out, because most of it is spent on our own I/O.
    """
    user, nice, *_, stolen = map(int, Path("/proc/stat").read_text().split()[1:9])
    server = set(process_tree(read_pid_file(pid_file)))  # PostgreSQL's processes each lead a group
    own = sum(
        int(stat[_USER_TICKS]) + int(stat[_CHILDRENS_USER_TICKS])
        for pid, stat in processes()
        if is_ours(stat) or pid in server
    )
    return (user + nice + stolen - own) / os.sysconf("SC_CLK_TCK")


def server_counters(pid_file: str) -> dict[str, float]:
    """Return the sums of `process_counters` for the server and its descendants."""
    return _tree_counters(read_pid_file(pid_file))


def tool_counters(notes: str) -> dict[str, float]:
    """Return a running tool's counters and peak memory, or an empty dict if it is not running.

    `notes` is the folder in which the tool's shell has written its process id.
    """
    with suppress(OSError, IndexError):
        shell = read_pid_file(f"{notes}/pid")
        peaks = (
            _read_fields(f"/proc/{pid}/status").get("VmHWM", "0").split()[0] for pid in process_tree(shell)
        )
        return _tree_counters(shell) | {"memory_bytes": sum(map(int, peaks)) * 1024}
    return {}


def send_signal(signal_number: int, pids: Iterable[int]) -> None:
    """Send the signal to each of these processes that still exists."""
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, signal_number)


def end_server(pid_file: str, signal_number: int) -> dict[str, float]:
    """Signal the server, wait for its exit, and return its last counters.

    They are read throughout the wait, because a shutdown writes much and the counters vanish with the
    process.
    """
    server = read_pid_file(pid_file)
    counters = _tree_counters(server)
    pids = process_tree(server) if signal_number == signal.SIGKILL else [server]
    send_signal(signal_number, pids)
    while any(map(_is_alive, pids)):
        with suppress(OSError):
            counters = {name: max(count, counters[name]) for name, count in _tree_counters(server).items()}
        time.sleep(0.01)
    return counters


def _is_alive(pid: int) -> bool:
    with suppress(OSError):
        return _stat_fields(f"/proc/{pid}")[0] != "Z"
    return False


def read_pid_file(file: str) -> int:
    return int(Path(file).read_text().split()[0])


def process_tree(root: int) -> list[int]:
    """Return the ids of a process and of all its descendants."""
    children, tree = defaultdict(list), [root]
    for pid, stat in processes():
        children[int(stat[PARENT_FIELD])].append(pid)
    for member in tree:
        tree += children[member]
    return tree


def _tree_counters(root: int) -> dict[str, float]:
    """Return the summed counters of a process and its descendants.

    The kernel adds an exited child's totals to its parent's, so a reading during an exit is repeated.
    """
    for _ in range(100):
        tree = [Path("/proc", str(pid)) for pid in reversed(process_tree(root))]
        total: Counter[str] = Counter()
        with suppress(OSError):  # a child is just exiting
            for member in tree:
                total.update(process_counters(str(member)))
            if all(member.exists() for member in tree):  # otherwise an exited child may count twice
                return dict(total)
        if len(tree) == 1:
            break
    return process_counters(f"/proc/{root}")


def process_counters(folder: str) -> dict[str, float]:
    """Return a process's CPU time and, where the kernel counts them, its bytes to and from storage.

    `folder` is the process's folder in /proc, or a copy of it.
    """
    process = Path(folder)
    counters = {"cpu_seconds": sum(map(int, _stat_fields(folder)[11:15])) / os.sysconf("SC_CLK_TCK")}
    if Path("/proc/self/io").exists():
        io = _io_fields(process)
        # Not wchar, which misses asynchronous writes. Cancelled bytes were deleted before they were written.
        counters["written_bytes"] = int(io["write_bytes"]) - int(io["cancelled_write_bytes"])
        counters["read_bytes"] = int(io["read_bytes"])
    return counters


def loopback_bytes() -> int:
    """Return the bytes that have crossed the loopback of this network namespace."""
    lines = Path("/proc/net/dev").read_text().splitlines()
    return next(int(line.partition(":")[2].split()[0]) for line in lines if line.strip().startswith("lo:"))


def _io_fields(process: Path) -> dict[str, str]:
    with suppress(PermissionError):
        return _read_fields(process / "io")
    # A container's root may not inspect another user's process, but it may become that user for a moment.
    owner, own = process.stat(), (os.geteuid(), os.getegid())
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        return _read_fields(process / "io")
    finally:
        os.seteuid(own[0])
        os.setegid(own[1])


def _stat_fields(process: str) -> list[str]:
    # This runs for every process at every sample, so it avoids the cost of a text file object.
    with open_descriptor(f"{process}/stat") as descriptor:
        return os.read(descriptor, 4096).rpartition(b")")[2].decode().split()


def _read_fields(path: str | Path) -> dict[str, str]:
    lines = (line.partition(":") for line in Path(path).read_text().splitlines())
    return {name.strip(): value.strip() for name, _, value in lines}
