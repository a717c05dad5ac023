"""Recognises the values in a parsed statement, and replaces those that cannot be drawn from the data."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

VALUE_NODES = (
    *(exp.Literal, exp.Placeholder, exp.HexString, exp.BitString, exp.ByteString, exp.RawString),
    *(exp.UnicodeString, exp.National, exp.Introducer),
)
_LARGEST_CONSTANT = 100
"""A whole number up to this is a part of the statement's logic, as in `visits + 1`."""
_UNKNOWN_LIMIT = 10
_TAKES_ANY_TYPE = (exp.Cast, exp.Coalesce, exp.Case, exp.If, exp.Concat, exp.DPipe)


def is_value(node: exp.Expr) -> bool:
    """Return whether an expression is a constant from the application. `NOW() - INTERVAL 1 DAY` is none."""
    if node.find(exp.Column, exp.Query):
        return False
    return any(
        not one.find_ancestor(exp.Interval) and not _is_precision(one) for one in node.find_all(*VALUE_NODES)
    )


def distance(low: exp.Expr, high: exp.Expr) -> float | None:
    """Return how far two logged numbers lie apart, or two times in seconds. None if they are not known."""
    ends = [found.name for node in (low, high) if (found := node.find(exp.Literal))]
    if len(ends) == 2:
        with suppress(ValueError):
            return abs(float(ends[1]) - float(ends[0]))
        with suppress(ValueError, TypeError):
            return abs((datetime.fromisoformat(ends[1]) - datetime.fromisoformat(ends[0])).total_seconds())
    return None


def neutralise(tree: exp.Expr) -> None:
    """Replace every remaining value with a neutral one, unless it gives the statement its structure."""
    for node in list(_outermost_values(tree)):
        if (replacement := _neutral(node)) is not node:
            node.replace(replacement)


def without_values(tree: exp.Expr) -> exp.Expr:
    """Return a copy of the tree with `?` for each value."""
    tree = tree.copy()
    for node in [*_outermost_values(tree), *tree.find_all(exp.JSONPath)]:
        node.replace(exp.var("?"))
    return tree


def _outermost_values(tree: exp.Expr) -> Iterator[exp.Expr]:
    nodes = tree.walk(prune=lambda node: isinstance(node, VALUE_NODES))
    return (node for node in nodes if isinstance(node, VALUE_NODES))


def _is_precision(node: exp.Expr) -> bool:
    """Return whether a number is the argument of a type or of the clock, as in `CHAR(8)` and `NOW(6)`."""
    parent = node.parent
    is_clock = isinstance(parent, exp.Anonymous) and parent.name.upper() in ("NOW", "SYSDATE")
    return is_clock or isinstance(parent, exp.DataTypeParam | exp.CurrentTimestamp | exp.UtcTimestamp)


def _neutral(node: exp.Expr) -> exp.Expr:
    is_known = isinstance(node, exp.Literal)
    is_whole = is_known and node.name.isdecimal()
    if paging := node.find_ancestor(exp.Limit, exp.Offset, exp.Fetch):
        is_offset = isinstance(paging, exp.Offset) or node.arg_key == "offset"
        return exp.Literal.number(node.name if is_whole else 0 if is_offset else _UNKNOWN_LIMIT)
    if isinstance(node.parent, exp.Interval):
        return node if is_known else exp.Literal.string("1" if node.parent.args.get("unit") else "1 day")
    if isinstance(node.parent, exp.Cast) and node.parent.is_type("interval"):
        return node if is_known else exp.Literal.string("1 day")
    if node.arg_key == "zone":
        return exp.Literal.string("UTC")
    if is_known and (node.arg_key == "format" or _is_precision(node)):
        return node
    if is_whole and node.is_number and int(node.name) <= _LARGEST_CONSTANT:
        return node
    if node.is_number or (
        is_whole and isinstance(node.parent, exp.Binary)
    ):  # PostgreSQL logs values in quotes
        return exp.Literal.number(1)
    if isinstance(node, exp.Placeholder):
        return exp.null() if isinstance(node.parent, _TAKES_ANY_TYPE) else exp.Literal.number(1)
    return exp.null() if isinstance(node.parent, exp.Cast) else exp.Literal.string("")
