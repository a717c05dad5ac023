"""A reply ends where it ends, however the socket cuts it up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.agent.load_generator.wire_protocol import REPLY_END, REPLY_START, WIRE_PROTOCOLS, Refusal
from workbench.agent.session import Deadlock, ServerError


def mysql(*bodies):
    return b"".join(len(body).to_bytes(3, "little") + b"\1" + body for body in bodies)


def postgres(*messages):
    return b"".join(one[:1] + (len(one) + 3).to_bytes(4, "big") + one[1:] for one in messages)


REPLIES = {
    # Rows that begin like an OK, then a second result that changed 300 rows.
    "mysql": mysql(
        b"\1", b"\3def", b"\xfe\0\0\2\0", b"\0", b"\xfb", b"\xfe\0\0\x0a\0", b"\0\xfc\x2c\1\0\2\0\0\0"
    ),
    "postgres": postgres(b"Tcolumns", b"DZ\0\0\0\5I", b"CSELECT 1\0", b"CUPDATE 300\0", b"ZI"),
}


@pytest.mark.parametrize("family", REPLIES)
@given(cuts=st.sets(st.integers(1, 40)))
def test_the_end_and_the_changed_rows_are_found(family, cuts):
    reply, rest, state, changed = REPLIES[family], b"", REPLY_START, 0
    for start, end in zip([0, *sorted(cuts)], [*sorted(cuts), None], strict=True):
        assert state != REPLY_END
        rest, state, rows = WIRE_PROTOCOLS[family].parse_reply(rest + reply[start:end], state)
        changed += rows
    assert (state, changed) == (REPLY_END, 300)


@pytest.mark.parametrize(
    ("family", "reply", "error"),
    [
        ("mysql", mysql(b"\xff\xbd\4#40001Deadlock"), Deadlock),
        ("mysql", mysql(b"\xff\x26\4#23000Duplicate"), Refusal),
        ("postgres", postgres(b"EC40P01\0Mdeadlock\0\0", b"ZE"), Deadlock),
        ("postgres", postgres(b"EC23505\0Mduplicate\0\0", b"ZI"), Refusal),
    ],
)
def test_only_a_conflict_is_a_deadlock(family, reply, error):
    with pytest.raises(ServerError) as raised:
        WIRE_PROTOCOLS[family].parse_reply(reply, REPLY_START)
    assert raised.type is error


def test_a_postgres_error_waits_for_the_end_of_its_reply():
    parse, error = WIRE_PROTOCOLS["postgres"].parse_reply, postgres(b"EC23505\0Mduplicate\0\0")
    unparsed, state, _ = parse(error, REPLY_START)
    with pytest.raises(Refusal, match="duplicate"):
        parse(unparsed + postgres(b"ZI"), state)
