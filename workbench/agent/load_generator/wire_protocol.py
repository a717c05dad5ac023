"""Just enough of each family's wire protocol to send a query and find the end of its reply.

A driver does the login. It is not used after that, because it takes as long to parse a reply as the server
takes to produce it.
"""

from collections.abc import Callable
from struct import Struct
from typing import NamedTuple

from workbench.agent.session import MYSQL_CONFLICTS, POSTGRES_CONFLICTS, Deadlock, ServerError

REPLY_START, REPLY_END = 0, -1
ParseResult = tuple[bytes, int, int]
"""The bytes that are not a whole message yet, the state to continue in, and the number of changed rows."""


class Refusal(ServerError):
    """The server has answered a statement with an error, and the connection can go on."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(f"{message} (error {code})")
        self.code = code


class WireProtocol(NamedTuple):
    """One family's way of framing a query and parsing its reply."""

    frame: Callable[[bytes], bytes]
    parse_reply: Callable[[bytes, int], ParseResult]
    """Parses the next bytes of a reply from the given state. The first state is REPLY_START."""
    tail: slice
    """The last bytes of a reply, which are enough to tell success from an error."""


_LITTLE_ENDIAN, _BIG_ENDIAN = Struct("<I"), Struct(">I")
_unpack_little, _unpack_big = _LITTLE_ENDIAN.unpack_from, _BIG_ENDIAN.unpack_from
_COLUMNS, _ROWS, _SPLIT_ROW = 1, 2, 3  # states within a reply
_OK, _EOF, _ERROR = 0, 254, 255  # the first byte of a MySQL packet
_MAX_PACKET_BYTES = 0xFFFFFF
_MORE_RESULTS = 8  # a status flag
_READY, _COMPLETE, _FAILED = b"ZCE"  # PostgreSQL's ReadyForQuery, CommandComplete and ErrorResponse
_READY_HEADER = b"Z\0\0\0\5"
_WRITE_COMMAND_TAGS = b"INSE", b"UPDA", b"DELE", b"MERG"


def _frame_mysql(sql: bytes) -> bytes:
    return _LITTLE_ENDIAN.pack(len(sql) + 1) + b"\3" + sql


def _parse_mysql(data: bytes, state: int) -> ParseResult:
    offset, size, changed_rows = 0, len(data), 0
    while offset + 4 < size:
        length = _unpack_little(data, offset)[0] & _MAX_PACKET_BYTES
        body = offset + 4
        if body + length > size:
            break
        first, offset = data[body], body + length
        if state == _SPLIT_ROW or length == _MAX_PACKET_BYTES:
            state = _SPLIT_ROW if length == _MAX_PACKET_BYTES else _ROWS
        elif first < _EOF:
            if state:
                continue
            if first != _OK:
                state = _COLUMNS
                continue
            count, body = _mysql_integer(data, body + 1)
            changed_rows += count
            if not data[_mysql_integer(data, body)[1]] & _MORE_RESULTS:
                return b"", REPLY_END, changed_rows
        elif first == _ERROR:
            code = int.from_bytes(data[body + 1 : body + 3], "little")
            refusal = Refusal(data[body + 9 : offset].decode(errors="replace"), str(code))
            raise Deadlock(str(refusal)) if code in MYSQL_CONFLICTS else refusal
        elif state == _COLUMNS:
            state = _ROWS
        elif data[body + 3] & _MORE_RESULTS:
            state = REPLY_START
        else:
            return b"", REPLY_END, changed_rows
    return data[offset:], state, changed_rows


def _mysql_integer(data: bytes, offset: int) -> tuple[int, int]:
    """Return the length-encoded integer at this offset, and the offset at which it ends."""
    if data[offset] < 251:
        return data[offset], offset + 1
    end = offset + {252: 3, 253: 4, 254: 9}[data[offset]]
    return int.from_bytes(data[offset + 1 : end], "little"), end


def _frame_postgres(sql: bytes) -> bytes:
    return b"Q%b%b\0" % (_BIG_ENDIAN.pack(len(sql) + 5), sql)


def _parse_postgres(data: bytes, state: int) -> ParseResult:
    offset, size, changed_rows = 0, len(data), 0
    while offset + 4 < size:
        end = offset + 1 + _unpack_big(data, offset + 1)[0]
        if end > size:
            break
        kind = data[offset]
        if kind == _READY:
            return b"", REPLY_END, changed_rows
        if kind == _COMPLETE:
            if data.startswith(_WRITE_COMMAND_TAGS, offset + 5):
                changed_rows += int(data[offset + 5 : end - 1].rpartition(b" ")[2])
        elif kind == _FAILED:
            fields = {field[:1]: field[1:] for field in data[offset + 5 : end].split(b"\0")}
            refusal = Refusal(fields[b"M"].decode(errors="replace"), fields[b"C"].decode())
            if fields.get(b"V", b"ERROR") != b"ERROR":  # the server now closes the connection
                raise ServerError(str(refusal))
            if len(data) < end + 6 or data[-6:-1] != _READY_HEADER:
                break  # the error is raised once the reply is whole, so that the next reply starts afresh
            raise Deadlock(str(refusal)) if fields[b"C"] in POSTGRES_CONFLICTS else refusal
        offset = end
    return data[offset:], state, changed_rows


WIRE_PROTOCOLS = {
    "mysql": WireProtocol(_frame_mysql, _parse_mysql, slice(-9, None)),
    "postgres": WireProtocol(_frame_postgres, _parse_postgres, slice(-12, None)),
}
