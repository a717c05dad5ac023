"""A connection for dumping or restoring, and a way to run jobs in parallel on several."""

import queue
import re
import socket
import struct
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import chain, takewhile
from pathlib import Path
from typing import Any

import pymysql
from pymysql.constants import COMMAND
from pymysql.err import raise_mysql_exception
from pymysql.optionfile import Parser

from workbench.chunked.manifest import SESSION_SETTINGS, ChunkedError

_MAX_PACKET_BYTES = 0xFFFFFF
_NULL, _TWO_BYTE_LENGTH, _THREE_BYTE_LENGTH, _END, _ERROR = range(251, 256)
_LENGTH_BYTES = {_TWO_BYTE_LENGTH: 3, _THREE_BYTE_LENGTH: 4, _END: 9}
_BLOCK_BYTES = 96 << 10  # larger blocks are slower, as each gets new memory from the system
_END_START = b"\5\0\0"  # how the nine bytes of a result's last packet begin
_ERROR_START = re.compile(rb"\xff..#", re.DOTALL)
_LAST_PACKET_BYTES = 600  # an error's message has at most 512
_PACKET_START = struct.Struct("<IB")  # the length with the packet's number, and the first byte of its content
_VALUE_OFFSETS = [5] * _NULL + [0, 7, 8, 0, 0]  # by that byte; 0 where the packet is no ordinary row


class Connection:
    """A connection with the login from an option file. `sends_files` allows LOAD DATA LOCAL."""

    def __init__(self, defaults_file: str, sends_files: bool = False) -> None:
        self._driver: Any = pymysql.connect(
            read_default_file=defaults_file,
            charset="utf8mb4",
            use_unicode=False,
            conv={},
            autocommit=True,
            local_infile=sends_files,
            ssl_disabled=_needs_no_tls(defaults_file),
        )
        # A connection may idle for as long as the others work.
        self.run(
            *SESSION_SETTINGS,
            "SET wait_timeout = 2000000, net_write_timeout = 86400, net_read_timeout = 86400",
        )

    @property
    def id(self) -> int:
        return int(self._driver.thread_id())

    def run(self, *statements: str) -> int:
        """Run the statements, and return how many rows the last one changed."""
        try:
            return int([self._driver.query(statement) for statement in statements][-1])
        except AttributeError:  # the driver ends a LOAD DATA even on a socket that it has just discarded
            if self._driver.open:
                raise
            raise ChunkedError("The connection to the server was lost.") from None

    def abort(self) -> None:
        """Cut the connection, also while another thread waits for it. The server then frees its locks."""
        if server_socket := self._driver._sock:
            with suppress(OSError):
                # SSLSocket.shutdown would discard the TLS session while the other thread still uses it.
                socket.socket.shutdown(server_socket, socket.SHUT_RDWR)

    def raw(self, sql: str) -> Sequence[Sequence[bytes]]:
        """Return a query's rows as bytes."""
        with self._driver.cursor() as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def text(self, sql: str) -> list[list[str]]:
        """Return a query's rows as text, with an empty string for NULL."""
        return [[(cell or b"").decode() for cell in row] for row in self.raw(sql)]

    def named(self, sql: str) -> list[dict[str, bytes | None]]:
        """Return a query's rows, each by its columns' names."""
        with self._driver.cursor(pymysql.cursors.DictCursor) as cursor:
            cursor.execute(sql)
            return list(cursor.fetchall())

    def stream(self, sql: str) -> Iterator[bytes]:
        """Yield the values of a query's only column."""
        return chain.from_iterable(self.stream_batches(sql))

    def stream_batches(self, sql: str) -> Iterator[list[bytes]]:
        """Yield the values of a query's only column, in batches.

        They are cut out of large blocks from the socket, because the driver takes many times as long.
        """
        self._driver._execute_command(COMMAND.COM_QUERY, sql)
        for _ in range(3):  # the number of columns, the column, and the end of the columns
            self._driver._read_packet()
        while True:
            values, rest = _split_rows(block := self._read_block())
            if rest or not block:
                if (last := self._read_value(rest)) is None:
                    yield values
                    return
                values.append(last)
            yield values

    def _read_block(self) -> bytes:
        """Read a whole block, or less if what was read may end with the result's last packet."""
        parts, size, tail = [], 0, b""
        while size < _BLOCK_BYTES and (part := self._driver._rfile.read1(_BLOCK_BYTES)):
            parts.append(part)
            size, tail = size + len(part), (tail + part[-_LAST_PACKET_BYTES:])[-_LAST_PACKET_BYTES:]
            if tail[-9:].startswith(_END_START) or _ERROR_START.search(tail):
                break
        return b"".join(parts)

    def _read_value(self, start: bytes) -> bytes | None:
        """Return the next row's value, or None after the last. `start` is what was read of its packet."""
        read = self._driver._rfile.read
        start += read(max(4 - len(start), 0))
        missing_bytes = int.from_bytes(start[:3], "little") + 4 - len(start)
        packet = part = start[4:] + read(max(missing_bytes, 0))
        while len(part) == _MAX_PACKET_BYTES:
            packet += (part := read(int.from_bytes(read(4)[:3], "little")))
        if not packet:
            raise ChunkedError("The server went away.")
        if packet[0] == _ERROR:
            raise_mysql_exception(packet)
        if packet[0] == _NULL:
            raise ChunkedError("A row is too long for the server's max_allowed_packet. Raise it.")
        if packet[0] == _END and len(packet) < _LENGTH_BYTES[_END]:
            return None
        return bytes(packet[_LENGTH_BYTES.get(packet[0], 1) :])


def connector(defaults_file: str) -> Callable[..., Connection]:
    """Return a function that opens connections with the login from this option file."""
    if not Path(defaults_file).is_file():  # otherwise the driver would try its default server
        raise ChunkedError(f"{defaults_file} is not a file.")
    return partial(Connection, defaults_file)


def _split_rows(block: bytes) -> tuple[list[bytes], bytes]:
    """Return the values of the whole rows with which the block begins, and the rest of the block."""
    values: list[bytes] = []
    unpack, offsets, append, start, size = (
        _PACKET_START.unpack_from,
        _VALUE_OFFSETS,
        values.append,
        0,
        len(block),
    )
    with suppress(struct.error):
        while True:
            header, first_byte = unpack(block, start)
            if (end := start + 4 + (header & _MAX_PACKET_BYTES)) > size or not (
                offset := offsets[first_byte]
            ):
                break
            append(block[start + offset : end])
            start = end
    return values, block[start:]


def _needs_no_tls(defaults_file: str) -> bool:
    """Return whether the login is through a Unix socket, and names no certificate.

    The driver would encrypt even there, unlike the servers' own clients.
    """
    options = Parser()
    options.read(defaults_file)
    names = options.options("client") if options.has_section("client") else []
    return "socket" in names and not any(name.startswith("ssl") for name in names)


def run_in_parallel(
    connections: Sequence[Connection], jobs: Iterable[Callable[[Connection], object]]
) -> None:
    """Run the jobs in order, each on a free connection. A failure or an interrupt aborts the connections."""
    free: queue.SimpleQueue[Connection] = queue.SimpleQueue()
    for connection in connections:
        free.put(connection)
    failures: list[BaseException] = []

    def fail(failure: BaseException) -> None:
        failures.append(failure)
        for connection in connections:
            connection.abort()

    def run_job(job: Callable[[Connection], object]) -> None:
        connection = free.get()
        try:
            if not failures:
                job(connection)
        except BaseException as failure:
            fail(failure)
        finally:
            free.put(connection)

    pool = ThreadPoolExecutor(len(connections))
    try:
        wait([pool.submit(run_job, job) for job in takewhile(lambda _: not failures, jobs)])
    except BaseException as failure:
        fail(failure)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
    if failures:
        raise failures[0]
