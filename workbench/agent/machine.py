"""What /proc says of the machine and of the server's processes."""

import os
import platform
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

PARENT, GROUP = 1, 2  # among the fields of /proc/PID/stat that follow the name


def facts() -> dict[str, str | int]:
    return {
        "processor": _fields("/proc/cpuinfo").get("model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": int(_fields("/proc/meminfo")["MemTotal"].split()[0]) * 1024,
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }


def processes() -> Iterator[tuple[int, list[str]]]:
    for name in filter(str.isdecimal, os.listdir("/proc")):  # noqa: PTH208
        with suppress(OSError):
            yield int(name), _stat(Path("/proc", name))


def server_counters(pid_file: str) -> dict[str, float]:
    """The totals of the server and its children. The kernel adds those that have exited to their parent's."""
    server = int(Path(pid_file).read_text().split()[0])
    for _ in range(100):
        children = [Path("/proc", str(pid)) for pid, stat in processes() if int(stat[PARENT]) == server]
        total: Counter[str] = Counter()
        with suppress(OSError):  # a child is just exiting
            for child in children:
                total.update(process_counters(str(child)))
            total.update(process_counters(f"/proc/{server}"))
            if all(child.exists() for child in children):  # or the parent has counted it too
                return dict(total)
    return process_counters(f"/proc/{server}")


def process_counters(folder: str) -> dict[str, float]:
    """CPU time, and bytes to and from storage where the kernel counts them. The folder may be a copy."""
    process = Path(folder)
    counters = {"cpu_seconds": sum(map(int, _stat(process)[11:15])) / os.sysconf("SC_CLK_TCK")}
    if Path("/proc/self/io").exists():
        io = _io(process)
        # Not wchar, which misses asynchronous writes. Cancelled bytes were deleted before they were written.
        counters["written_bytes"] = int(io["write_bytes"]) - int(io["cancelled_write_bytes"])
        counters["read_bytes"] = int(io["read_bytes"])
    return counters


def _io(process: Path) -> dict[str, str]:
    with suppress(PermissionError):
        return _fields(process / "io")
    # A container's root may not look into another user's process, but it may be that user for a moment.
    owner, own = process.stat(), (os.geteuid(), os.getegid())
    os.setegid(owner.st_gid)
    os.seteuid(owner.st_uid)
    try:
        return _fields(process / "io")
    finally:
        os.seteuid(own[0])
        os.setegid(own[1])


def _stat(process: Path) -> list[str]:
    return (process / "stat").read_text(errors="replace").rpartition(")")[2].split()


def _fields(path: str | Path) -> dict[str, str]:
    lines = (line.partition(":") for line in Path(path).read_text().splitlines())
    return {name.strip(): value.strip() for name, _, value in lines}
