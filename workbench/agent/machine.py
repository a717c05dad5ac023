"""What /proc says of the machine and of the server's process."""

import os
import platform
from pathlib import Path


def facts() -> dict[str, str | int]:
    return {
        "processor": _fields("/proc/cpuinfo").get("model name", platform.machine()),
        "cores": len(os.sched_getaffinity(0)),
        "memory_bytes": int(_fields("/proc/meminfo")["MemTotal"].split()[0]) * 1024,
        "kernel": f"{platform.system()} {platform.release()} {platform.machine()}",
    }


def process_counters(pid_file: str) -> dict[str, float]:
    """CPU time, and bytes to and from storage where the kernel counts them."""
    process = Path("/proc", Path(pid_file).read_text().strip())
    user_ticks, system_ticks = (process / "stat").read_text().rpartition(")")[2].split()[11:13]
    counters = {"cpu_seconds": (int(user_ticks) + int(system_ticks)) / os.sysconf("SC_CLK_TCK")}
    if Path("/proc/self/io").exists():
        # Not wchar, which misses asynchronous writes. Cancelled bytes were deleted before they were written.
        io = _fields(process / "io")
        counters["written_bytes"] = int(io["write_bytes"]) - int(io["cancelled_write_bytes"])
        counters["read_bytes"] = int(io["read_bytes"])
    return counters


def _fields(path: str | Path) -> dict[str, str]:
    lines = (line.partition(":") for line in Path(path).read_text().splitlines())
    return {name.strip(): value.strip() for name, _, value in lines}
