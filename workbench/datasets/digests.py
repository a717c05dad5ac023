"""Computes SHA-256 digests of files and texts, for cache keys and for the fingerprints of a run's inputs."""

import hashlib
import time
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from workbench.model.cancel import CancelToken

_SETTLED_NS = 3 * 10**9
"""How old a file must be before its digest is cached.

A newer file could change again within one tick of its filesystem's clock, and keep its timestamps.
"""
_cache: dict[Path, tuple[tuple[int, ...], str]] = {}


def digest_of_file(file: Path, cancel: CancelToken) -> str:
    """Return the file's SHA-256. This process does not read the file again while it is unchanged.

    A folder's digest covers the names and contents of all files below it.
    """
    if file.is_dir():
        below = sorted(filter(Path.is_file, file.rglob("*")), key=lambda one: one.parts)  # on Windows too
        return digest_of_text(
            repr([(one.relative_to(file).as_posix(), digest_of_file(one, cancel)) for one in below])
        )
    status = file.stat()
    state = status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    if file in _cache and _cache[file][0] == state:
        return _cache[file][1]
    is_settled = time.time_ns() - status.st_ctime_ns > _SETTLED_NS
    hasher = hashlib.sha256()
    with file.open("rb") as content:
        while chunk := content.read(1 << 22):
            cancel.check()
            hasher.update(chunk)
    if is_settled:
        _cache[file] = state, hasher.hexdigest()
    return hasher.hexdigest()


def digest_of_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digests_by_name(kind: str, files: Iterable[Path], cancel: CancelToken) -> dict[str, str]:
    """Return each file's digest under a name without its folder, such as "data file shop.sql".

    A second file of the same name gets the suffix "(2)".
    """
    seen, digests = Counter[str](), {}
    for file in files:
        seen[file.name] += 1
        suffix = f" ({seen[file.name]})" if seen[file.name] > 1 else ""
        digests[f"{kind} {file.name}{suffix}"] = digest_of_file(file, cancel)
    return digests
