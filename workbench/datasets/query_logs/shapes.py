"""Finds the shape of a logged statement with sqlglot's tokenizer, and turns a digest back into SQL."""

from collections.abc import Iterator
from functools import cache
from itertools import groupby
from typing import Any, NamedTuple

VALUE = "?"
_DIGEST_SPELLINGS = {"DISTINCTROW": "DISTINCT"}
_BEFORE_A_NAME = {"INTO", "INSERT", "REPLACE", "IGNORE", ".", "AS", "WITH", "RECURSIVE"}


class Statement(NamedTuple):
    """One statement of a log's entry."""

    shape: str
    """Its words, in which one mark stands for any value and for any list of values."""
    sql: str
    """Its text without comments, with each bound parameter's value, and with `?` for an unknown value."""


class _Word(NamedTuple):
    shape: str
    text: str


def statements_of(sql: str, parameters: str, family: str) -> list[Statement] | None:
    """Return the statements of an entry, or None if it cannot be read.

    `parameters` is PostgreSQL's detail, such as `Parameters: $1 = '5', $2 = NULL`.
    """
    from sqlglot import TokenError  # slow to load

    try:
        words = list(_words(sql, _bound_values(parameters), family))
    except TokenError:
        return None
    statements = (
        list(group) for is_end, group in groupby(words, lambda word: word.shape == ";") if not is_end
    )
    found = [
        Statement(_collapse_lists(one), "".join(word.text for word in one).strip()) for one in statements
    ]
    return found or [Statement("", "")]


def _words(sql: str, values: dict[str, str], family: str) -> Iterator[_Word]:
    tokens = [token for token in _tokenize(sql, family) if token.token_type.name != "HINT"]
    texts = ["", *(token.text.upper() for token in tokens), ""]
    end, skipped = 0, 0
    for index, token in enumerate(tokens):
        kind, text = token.token_type.name, sql[token.start : token.end + 1]
        space, end = " " if token.start > end else "", token.end + 1
        before, after = texts[index], texts[index + 2]
        if skipped:
            skipped -= 1
        elif kind == "PARAMETER" and text == "$" and after.isdecimal():
            skipped = 1
            yield _Word(VALUE, f" {values.get(after, VALUE)} ")
        elif kind == "DOT" and after == ".":  # a digest abbreviates a list with three dots
            skipped = 2
            yield _Word(VALUE, space + VALUE)
        elif kind in ("NUMBER", "PLACEHOLDER") or kind.endswith("STRING"):
            yield _Word(VALUE, space + text)
        elif kind == "IDENTIFIER" and (after != "(" or before in _BEFORE_A_NAME):
            yield _Word(token.text.upper(), space + text)
        else:  # a digest quotes the names of functions, and has its own spelling of some keywords
            word = token.text.upper().removeprefix("SQL_TSI_")
            yield _Word(
                word, space + _DIGEST_SPELLINGS.get(word, word if word != token.text.upper() else token.text)
            )


def _bound_values(parameters: str) -> dict[str, str]:
    """Return the literal of each parameter by its number."""
    from sqlglot import TokenError

    try:
        tokens = _tokenize(parameters, "postgres") if parameters.lower().startswith("parameters:") else []
    except TokenError:  # log_parameter_max_length may cut a value short
        return {}
    return {
        number.text: parameters[value.start : value.end + 1]
        for number, sign, value in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if number.token_type.name == "NUMBER" and sign.text == "="
    }


def _collapse_lists(words: list[_Word]) -> str:
    """Join the words, with one mark for a list of values, and for a list of such lists."""
    kept: list[str] = []
    for word in words:
        if word.shape == VALUE and kept[-1:] == ["-"] and kept[-2:-1] in (["("], [","], ["="]):
            kept.pop()
        kept.append(word.shape)
        if kept[-3:] == [VALUE, ",", VALUE]:
            del kept[-2:]
        elif kept[-7:] == ["(", VALUE, ")", ",", "(", VALUE, ")"]:
            del kept[-4:]
    return " ".join(kept)


def _tokenize(sql: str, family: str) -> list[Any]:
    tokens: list[Any] = _tokenizer(family)(dialect=family).tokenize(sql)
    return tokens


@cache
def _tokenizer(family: str) -> Any:
    """Return a family's tokenizer. sqlglot's own would take all that follows REPLACE for one string."""
    from sqlglot import Dialect

    return type("Tokenizer", (Dialect.get_or_raise(family).tokenizer_class,), {"COMMANDS": set()})
