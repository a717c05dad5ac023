"""Give another container one of our mounts, so that the server needs no privilege to use it.

A process of its own, because only one with a single thread may enter a mount namespace.
"""

import os
import sys

from workbench.agent.files import libc

_OPEN_TREE, _MOVE_MOUNT = 428, 429  # the same numbers on every processor
_HERE, _CLONE, _FROM_DESCRIPTOR = -100, 1, 4


def main(pid: str, path: bytes) -> None:
    mount = libc("syscall", _OPEN_TREE, _HERE, path, _CLONE)
    libc("setns", os.open(f"/proc/{pid}/ns/mnt", os.O_RDONLY), 0)
    libc("syscall", _MOVE_MOUNT, mount, b"", _HERE, path, _FROM_DESCRIPTOR)


if __name__ == "__main__":
    main(sys.argv[1], os.fsencode(sys.argv[2]))
