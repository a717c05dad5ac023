"""A program that serves one file through FUSE, and answers each request when a disk's model says so.

It speaks the kernel's FUSE protocol itself, because a single file needs only a few of its requests. Its
arguments are the descriptors of /dev/fuse and of the file that holds the data. Each line of its input is
answered with its counters. A line that is not null also sets the disk's figures.
"""

import ctypes
import errno
import heapq
import json
import os
import select
import sys
import time
from contextlib import suppress
from struct import Struct

from workbench.agent.files import libc
from workbench.agent.volumes.disk_model import DiskModel

_GETATTR, _OPEN, _READ, _WRITE, _STATFS, _RELEASE, _FSYNC, _FLUSH = 3, 14, 15, 16, 17, 18, 20, 25
_INIT, _FALLOCATE, _UNANSWERED = 26, 43, (2, 36, 42)  # FORGET, INTERRUPT and BATCH_FORGET get no reply
_REQUEST, _REPLY = Struct("<IIQ24x"), Struct("<IiQ")  # fuse_in_header and fuse_out_header
_TRANSFER, _WRITTEN = Struct("<8xQI20x"), Struct("<I4x")  # fuse_read_in or fuse_write_in; fuse_write_out
_ALLOCATION = Struct("<8xQQI")
_ASYNC_READ, _BIG_WRITES, _ASYNC_DIO, _MAX_PAGES = 1, 1 << 5, 1 << 15, 1 << 22
_MOST_BYTES, _MOST_REQUESTS = 1 << 20, 1024
_CLONE_NEWNS, _PR_SET_TIMERSLACK = 0x20000, 29
_LATE_SECONDS = 0.001


class Emulator:
    """Serves all requests in one thread, through the page cache of the real disk."""

    def __init__(self, fuse: int, data: int) -> None:
        self._fuse, self._data = fuse, data
        self._model: DiskModel | None = None
        """Until there is a model, the disk is as fast as it can be."""
        self._overhead_seconds = 0.0
        self._replies: list[tuple[float, int, bytes | tuple[int, int]]] = []
        """A heap of each reply's time, its request's number, and its body or the size and offset to read."""
        self._requests = self._late_requests = 0

    def serve(self) -> None:
        """Serve requests until the input ends or the file is gone."""
        buffer, replies, clock = bytearray(_MOST_BYTES + 4096), self._replies, time.monotonic
        view, sources = memoryview(buffer), [self._fuse, sys.stdin.fileno()]
        while True:
            while replies and replies[0][0] <= clock():
                self._reply_when_due(*heapq.heappop(replies))
            ready, _, _ = select.select(sources, [], [], max(replies[0][0] - clock(), 0) if replies else None)
            if self._fuse in ready:
                try:
                    self._handle(view[: os.readv(self._fuse, [buffer])], clock())
                except (BlockingIOError, FileNotFoundError):  # the request was withdrawn
                    continue
            if sources[1] in ready and not self._answer_input():
                return

    def _answer_input(self) -> bool:
        if not (line := sys.stdin.readline()):
            return False
        if settings := json.loads(line):
            self._model = DiskModel(settings["figures"]) if settings["figures"] else None
            self._overhead_seconds = settings["overhead_seconds"]
        counters = {
            "emulator_cpu_microseconds": round(time.process_time() * 1e6),
            "emulated_requests": self._requests,
            "late_requests": self._late_requests,
        }
        print(json.dumps(counters), flush=True)
        return True

    def _handle(self, request: memoryview, now: float) -> None:
        _, opcode, unique = _REQUEST.unpack_from(request)
        if opcode in (_READ, _WRITE):
            offset, size = _TRANSFER.unpack_from(request, _REQUEST.size)
            due = self._model.transfer(now, offset, size, opcode == _WRITE) if self._model else now
            due = max(due - self._overhead_seconds, now)
            if opcode == _READ:
                self._read(unique, offset, size, due)
            else:
                self._write(unique, offset, request[_REQUEST.size + _TRANSFER.size :], due)
        elif opcode == _FSYNC:
            heapq.heappush(self._replies, (self._model.flush(now) if self._model else now, unique, b""))
        elif opcode not in _UNANSWERED:
            try:
                self._reply(unique, self._answer(opcode, request[_REQUEST.size :]))
            except OSError as error:
                self._reply(unique, error=error.errno or errno.EIO)

    def _read(self, unique: int, offset: int, size: int, due: float) -> None:
        # The real disk reads in the background, while the request waits for its time.
        os.posix_fadvise(self._data, offset, size, os.POSIX_FADV_WILLNEED)
        heapq.heappush(self._replies, (due, unique, (size, offset)))

    def _write(self, unique: int, offset: int, content: memoryview, due: float) -> None:
        try:
            heapq.heappush(
                self._replies, (due, unique, _WRITTEN.pack(os.pwrite(self._data, content, offset)))
            )
        except OSError as error:
            self._reply(unique, error=error.errno or errno.EIO)

    def _answer(self, opcode: int, body: memoryview) -> bytes:
        """Return the reply to a request that takes no time on the disk."""
        if opcode == _INIT:
            flags = _ASYNC_READ | _BIG_WRITES | _ASYNC_DIO | _MAX_PAGES
            limits = (_MOST_REQUESTS, _MOST_REQUESTS, _MOST_BYTES, 1, _MOST_BYTES // 4096)
            return Struct("<IIIIHHIIH34x").pack(7, 31, 0, flags, *limits)  # fuse_init_out
        if opcode == _GETATTR:
            size, forever = os.fstat(self._data).st_size, 1 << 31
            return Struct("<Q8xQQ44xII20x").pack(forever, 1, size, 0o100600, 1)  # fuse_attr_out
        if opcode == _FALLOCATE:
            offset, length, mode = _ALLOCATION.unpack_from(body)
            libc("fallocate64", self._data, mode, ctypes.c_int64(offset), ctypes.c_int64(length))
            return b""
        if opcode not in (sizes := {_OPEN: 16, _STATFS: 80, _RELEASE: 0, _FLUSH: 0}):
            raise OSError(errno.ENOSYS, "not implemented")
        return bytes(sizes[opcode])

    def _reply_when_due(self, due: float, unique: int, body: bytes | tuple[int, int]) -> None:
        try:
            self._reply(unique, body if isinstance(body, bytes) else os.pread(self._data, *body))
        except OSError:
            self._reply(unique, error=errno.EIO)
        self._requests += 1
        if time.monotonic() > due + _LATE_SECONDS:
            self._late_requests += 1

    def _reply(self, unique: int, body: bytes = b"", error: int = 0) -> None:
        with suppress(FileNotFoundError):  # the request was interrupted
            os.writev(self._fuse, [_REPLY.pack(_REPLY.size + len(body), -error, unique), body])


def main(fuse: int, data: int) -> None:
    # If this process were the last to hold the volume's mount, its exit would wait for its own replies.
    libc("unshare", _CLONE_NEWNS)
    libc("prctl", _PR_SET_TIMERSLACK, 1)
    os.posix_fadvise(data, 0, 0, os.POSIX_FADV_RANDOM)
    os.set_blocking(fuse, False)
    try:
        Emulator(fuse, data).serve()
    except OSError as error:
        if error.errno != errno.ENODEV:  # ENODEV means that the loop device has let go of the file
            raise


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
