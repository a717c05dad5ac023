"""The server's files, as the kernel sees them."""

import ctypes
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def sizes(folder: str) -> dict[str, tuple[int, int]]:
    """Allocated bytes and length of each file, by its path below the folder."""
    found = {}
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir(follow_symlinks=False):
                found |= {f"{entry.name}/{path}": size for path, size in sizes(entry.path).items()}
                continue
            with suppress(FileNotFoundError):  # logs are renamed while we look
                status = entry.stat()
                found[entry.name] = (status.st_blocks * 512, status.st_size)
    return found


def evict(folder: str, names: list[str] | None = None) -> None:
    """Drop the folder's files, or those named, from the operating system's cache."""
    for name in sizes(folder) if names is None else names:
        with suppress(FileNotFoundError), _opened(Path(folder, name)) as descriptor:
            os.fsync(descriptor)  # dirty pages would stay
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def sync(folder: str) -> None:
    """Write out everything pending on the folder's filesystem."""
    with _opened(Path(folder)) as descriptor:
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()), folder)


def read_at(path: str, offsets: list[int], length: int) -> list[str]:
    with _opened(Path(path)) as descriptor:
        return [os.pread(descriptor, length, offset).hex() for offset in offsets]


def filesystem(folder: str) -> dict[str, str]:
    kind, device, options = _mount(Path(folder))[-3:]
    return {"filesystem": kind, "device": device, "options": options}


def device_written_bytes(scratch_folder: str) -> int | None:
    """The device's own counter, if its filesystem holds nothing but this folder."""
    scratch = Path(scratch_folder)
    _, _, number, root, *_ = _mount(scratch.parent)
    statistics = Path("/sys/dev/block", number, "stat")
    if root != "/" or not scratch.parent.is_mount() or not statistics.exists():
        return None
    if {entry.name for entry in scratch.parent.iterdir()} - {scratch.name, "lost+found"}:
        return None
    return int(statistics.read_text().split()[6]) * 512


def _mount(folder: Path) -> list[str]:
    """The fields of the folder's line in mountinfo."""
    with _opened(folder) as descriptor:
        details = Path(f"/proc/self/fdinfo/{descriptor}").read_text()
    mount_id = re.findall(r"mnt_id:\s*(\d+)", details)[0]
    mounts = Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()
    return next(line for line in mounts if line.startswith(f"{mount_id} ")).split(" ")


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
