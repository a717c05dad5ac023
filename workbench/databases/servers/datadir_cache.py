"""A cache of data directories that trials on one runtime keep for later trials, until the run ends."""

import secrets
import threading
from collections.abc import Hashable
from contextlib import AbstractContextManager, nullcontext
from pathlib import PurePosixPath

from workbench.databases.servers.base import new_passwords
from workbench.runtimes.base import Sandbox


class DatadirCache:
    """Copies of data directories, each under a key that says how it was made."""

    def __init__(self) -> None:
        self.passwords = new_passwords()
        """The passwords of every server that uses the cache, because a data directory holds its accounts."""
        self._filling = threading.Lock()
        self._names: dict[Hashable, str] = {}

    def first_use(self, key: Hashable, sandbox: Sandbox) -> AbstractContextManager[object]:
        """Return a lock to hold while a missing data directory is made, so that it is made only once."""
        return nullcontext() if (key, sandbox.user) in self._names else self._filling

    def store(self, key: Hashable, sandbox: Sandbox, data: PurePosixPath) -> bool:
        """Copy a data directory into the cache, and return whether it was copied.

        It is copied only with ample free space, because the trial may be on the cache's disk and still grow.
        """
        size_bytes = sum(length for _, length in sandbox.agent.service.sizes(folder=str(data)).values())
        if sandbox.agent.service.spare_bytes(path=str(sandbox.datadir_cache_folder)) < 4 * size_bytes:
            return False
        name = secrets.token_hex(6)
        sandbox.agent.service.copy_folder(source=str(data), target=str(sandbox.datadir_cache_folder / name))
        self._names[key, sandbox.user] = name
        return True

    def copy_to(self, key: Hashable, sandbox: Sandbox, data: PurePosixPath) -> bool:
        """Copy the cached data directory with this key to `data`. Return whether there was one."""
        if name := self._names.get((key, sandbox.user)):
            sandbox.agent.service.copy_folder(
                source=str(sandbox.datadir_cache_folder / name), target=str(data)
            )
            sandbox.agent.service.evict_from_page_cache(
                folder=str(data)
            )  # Linux would count whole large pages as written
        return bool(name)

    def drop(self, key: Hashable, sandbox: Sandbox) -> None:
        """Remove the cached data directory with this key."""
        sandbox.agent.service.remove_folder(
            path=str(sandbox.datadir_cache_folder / self._names.pop((key, sandbox.user)))
        )
