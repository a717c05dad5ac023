"""Formats the values of axes for the Design page, and parses the values that the user types."""

import re
from collections.abc import Callable

from workbench.model.units import parse_number, parse_seconds, parse_size
from workbench.model.variant import Axis, Value

_SIZE_AXES = ("cache", "memory", "page_size", "key_block_size", "record_size")
_DURATION_AXES = ("seconds", "warm_seconds", "write_seconds")
_ROW_TITLES = {
    "threads": "Threads (connections)",
    "cpus": "CPU limit (cores)",
    "count": "Count (operations)",
    "rate": "Rate (operations/s)",
    "backup_level": "Codec level",
    "chunk_rows": "Chunk size (rows)",
}


def row_title(axis: Axis) -> str:
    """Return the axis's title, with the unit where its values are bare numbers."""
    return _ROW_TITLES.get(axis.name, axis.title)


def value_title(axis: Axis, value: Value) -> str:
    """Return a value as its chip shows it, before the axis's own unit is added."""
    if axis.name in _SIZE_AXES and (size := re.fullmatch(r"(\d+)([kMGT]?)", str(value))):
        return f"{size[1]} {size[2].upper()}iB" if size[2] else f"{size[1]} B"
    if type(value) is not int or value in axis.titles:
        return axis.show(value)
    return f"{value:,} s" if axis.name in _DURATION_AXES and axis.unit == "{}" else f"{value:,}"


def _parse_duration(typed: str) -> Value:
    seconds = parse_seconds(typed) if re.search(r"[^\W\d]", typed) else parse_number(typed)
    return _to_int(seconds, f'"{typed}" is not a whole number of seconds.')


def _parse_rate(typed: str) -> Value:
    amount, _, period = typed.replace(" per ", "/").partition("/")
    per_second = _parse_scaled_number(amount) / (parse_seconds(f"1 {period}") if period else 1)
    return _to_int(per_second, f'"{typed}" is not a whole number of operations a second.')


def _parse_count(typed: str) -> Value:
    return _to_int(_parse_scaled_number(typed), f'"{typed}" is not a whole number.')


def _checked_size(typed: str) -> Value:
    parse_size(typed)
    return typed


def _parse_scaled_number(typed: str) -> float:
    scale = {"k": 10**3, "K": 10**3, "M": 10**6}.get(typed.strip()[-1:])
    return parse_number(typed.strip()[:-1]) * scale if scale else parse_number(typed)


def _to_int(number: float, error_message: str) -> int:
    if abs(number - round(number)) > 1e-6:
        raise ValueError(error_message)
    return round(number)


VALUE_PARSERS: dict[str, tuple[str, Callable[[str], Value]]] = {
    "seconds": ("2 min", _parse_duration),
    "warm_seconds": ("30 s", _parse_duration),
    "write_seconds": ("2 min", _parse_duration),
    "rate": ("2500/s", _parse_rate),
    "count": ("50k", _parse_count),
    "rows_per_transaction": ("50", _parse_count),
    "threads": ("24", _parse_count),
    "backup_threads": ("6", _parse_count),
    "backup_level": ("12", _parse_count),
    "chunk_rows": ("250k", _parse_count),
    "cpus": ("1.5", parse_number),
    "cache": ("6 GiB", str),
    "memory": ("8 GiB", _checked_size),
}
"""The axes that take typed values, each with an example and its parser."""


def parse_values(axis: Axis, text: str) -> list[Value]:
    """Parse a list of values that are separated by commas. A comma before three digits groups digits."""
    words = filter(None, map(str.strip, re.split(r";|,(?!\d{3}\b)", text)))
    return list(dict.fromkeys(axis.parse(VALUE_PARSERS[axis.name][1](word)) for word in words))
