"""Reads typed values from a TOML table, with errors that name the full key."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from workbench.experiment.axes import AXES
from workbench.model.errors import BadInput, shortened, suggest

T = TypeVar("T")
TOP_KEYS = (
    *("name", "question", "repeats", "precision", "time_budget", "choose", "limits", "search"),
    *("production", "steps", "step", "dataset", "matrix", "variants"),
)


class TomlTable:
    """A TOML table that knows its own key path, such as `dataset.table.orders`.

    `keys` are the keys that the table may have. If it is None, any key is allowed.
    """

    def __init__(self, values: Any, key_path: str, keys: Iterable[str] | None) -> None:
        if not isinstance(values, dict):
            raise BadInput(f"{key_path}: this must be a table of keys and values.")
        self.values: dict[str, Any] = values
        self._prefix = f"{key_path}." if key_path else ""
        for key in values:
            if keys is not None and key not in keys:
                raise self.error(key, f"unknown key. {_misplaced_key_hint(key)}{suggest(key, keys)}")

    def get(self, key: str, parse: Callable[[Any], T], default: T) -> T:
        """Return the key's parsed value, or the default. The parser's ValueError becomes a BadInput."""
        try:
            return parse(self.values[key]) if key in self.values else default
        except ValueError as error:
            raise self.error(key, _without_long_quotes(str(error))) from None

    def names(self, parse: Callable[[str], str]) -> dict[str, str]:
        """Return a map from each key's canonical spelling to the spelling in the file.

        This is for tables whose keys the user chooses.
        """
        as_values = TomlTable({key: key for key in self.values}, self._prefix[:-1], None)
        return {as_values.get(key, parse, key): key for key in self.values}

    def table(self, key: str, keys: Iterable[str] | None) -> "TomlTable":
        """Return the table under the key, which is empty if the key is missing."""
        return TomlTable(self.values.get(key, {}), self._prefix + key, keys)

    def error(self, key: str, problem: str) -> BadInput:
        """Return a BadInput that names the key and the problem."""
        return BadInput(f"{self._prefix}{key}: {problem}")


def one_or_more(parse: Callable[[Any], T], may_be_empty: bool = False) -> Callable[[Any], tuple[T, ...]]:
    """Return a parser that accepts one value or a list of values, and drops repeated values."""

    def parse_each(value: Any) -> tuple[T, ...]:
        if value == [] and not may_be_empty:
            raise ValueError("the list is empty. Give a value, or leave the key out.")
        parsed = map(parse, value if isinstance(value, list) else [value])
        return tuple({repr(item): item for item in parsed}.values())  # by repr, because 1 == True

    return parse_each


def _without_long_quotes(problem: str) -> str:
    """Shorten the quoted parts of a message, because a parser may quote a value of any length."""
    return '"'.join(shortened(part, 2000) for part in problem.split('"', 20))


def _misplaced_key_hint(key: str) -> str:
    """Return a hint if the unknown key is valid in another part of the file."""
    if key in TOP_KEYS:
        return "It belongs at the top, before any [table]. "
    return "Axes belong under [matrix] or [[variants]]. " if key in AXES else ""
