"""Checksum the rows that statements return, and get their plans. Neither is timed."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypedDict

from workbench.agent.dump_import import mysql_splitter, postgres_splitter
from workbench.agent.session import ServerError, Session

_FRACTION = re.compile(rb"-?\d+\.\d+(e[-+]?\d+)?")
_EXPLAINABLE = re.compile(r"\W*(SELECT|WITH|INSERT|UPDATE|DELETE|REPLACE|MERGE|TABLE)\b", re.IGNORECASE)
_PLAN_TOKEN = re.compile(
    # A statement's heading is kept, and so are the rows of MySQL's plans, which quote no values.
    r"""(?P<kept>^(?:-- |id \d|select_type ).*"""
    r"""|"[^"\n]*+"|\(cost=[\d.]++ rows=\d++ width=\d++\)|::[a-z ]{1,30}\([\d,]++\)|\b(?:Sub|Init)Plan \d++"""
    r"|^ *+(?:Workers Planned|Subplans Removed|Planned Partitions|Functions): \d++$|[^\W\d][\w$]*+|\$\d++)"
    r"""|'(?:[^']|'')*+'?|".*|-?\d[\w.]*+""",
    re.MULTILINE,
)


class CheckedQueries(TypedDict):
    """What the queries of a mix return, and how the server plans them."""

    answer: str
    found_shares: list[float | None]
    """The share of each query's runs that returned rows, or None if it was not run."""
    plans: list[str]


def check_queries(
    session: Session, family: str, builders: Sequence[Callable[[], bytes]], rounds: Sequence[int]
) -> CheckedQueries:
    """Run each query its number of times. An error counts as no rows, because the mix has counted its own."""
    answers, found_shares = [], []
    for build, count in zip(builders, rounds, strict=True):
        results = [_rows_unless_refused(session, build()) for _ in range(count)]
        answers += [row for rows in results for row in rows]
        found_shares.append(sum(map(bool, results)) / count if count else None)
    plans = [explain(session, family, build().decode(errors="replace")) for build in builders]
    return CheckedQueries(answer=checksum_rows(answers), found_shares=found_shares, plans=plans)


def _rows_unless_refused(session: Session, sql: bytes) -> Sequence[Sequence[bytes | None]]:
    try:
        return session.execute(sql).rows or ()
    except ServerError:
        session.execute(b"ROLLBACK")
        return ()


def checksum_rows(rows: Sequence[Sequence[bytes | None]]) -> str:
    """Return a checksum of rows that does not depend on their order.

    Fractions are rounded first, because the last digits of a sum of floats depend on the order of its terms.
    """
    rounded = (
        [_round_number(cell) if cell and _FRACTION.fullmatch(cell) else cell for cell in row] for row in rows
    )
    return hashlib.sha256(repr(sorted(map(repr, rounded))).encode()).hexdigest()[:16]


def split_statements(sql: str, family: str) -> Iterator[str]:
    lines = sql.encode().splitlines(keepends=True)
    split = mysql_splitter.split(lines) if family == "mysql" else postgres_splitter.split(enumerate(lines, 1))
    return (statement.sql.decode() for statement in split)


def explain(session: Session, family: str, sql: str) -> str:
    """Return the server's plan for the statements. Values are hidden, because they come from user data."""
    explainable = (statement for statement in split_statements(sql, family) if _EXPLAINABLE.match(statement))
    try:
        if family == "postgres":
            lines = (row[0] for statement in explainable for row in session.text(f"EXPLAIN {statement}"))
            return without_values("\n".join(lines))  # as a whole, because a string may span lines
        results = [
            session.execute(f"EXPLAIN FORMAT=TRADITIONAL {statement}".encode()) for statement in explainable
        ]
    except ServerError:  # a statement may depend on an earlier one, which is not run here
        return "The server could not explain this statement."
    return "\n".join(
        ", ".join(f"{name} {cell.decode()}" for name, cell in zip(names, row, strict=True) if cell)
        for rows, _, names in results
        for row in rows or ()
    )


def without_values(plan_text: str) -> str:
    """Return a plan with `?` for each string and number. Names, costs and estimates stay."""
    return _PLAN_TOKEN.sub(lambda token: token["kept"] or "?", plan_text)


def _round_number(number: bytes) -> bytes:
    is_exact = b"e" not in number and len(number.partition(b".")[2]) < 5
    return number.rstrip(b"0").rstrip(b".") if is_exact else b"%.9g" % float(number)
