"""Parses the sizes, numbers and times that users type, and formats them for display."""

import re

from workbench.model.errors import shortened

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
HOUR, DAY = 3600, 86_400
_SUFFIXES = {"T": TIB, "G": GIB, "M": MIB, "k": KIB}
_SECONDS_PER_UNIT = {
    name: seconds
    for names, seconds in {
        "us µs μs": 1e-6,
        "ms": 1e-3,
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": HOUR,
        "d day days": DAY,
    }.items()
    for name in names.split()
}
_SIZE = re.compile(r"(\d{1,30}(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)


def parse_size(text: object) -> int:
    """Return the bytes in `16k`, `16 KiB` or `16384`. Units are binary, as in the servers' own settings."""
    match = _SIZE.fullmatch(str(text).strip())
    if not match:
        raise ValueError(f'"{shortened(text)}" is not a size. Write it like "16k", "128M" or "2G".')
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * 1024**power)


def parse_size_with_unit(text: str) -> int:
    """Parse a size that must have a unit, for inputs where a number of bytes is surely a mistake."""
    if text.strip()[-1:].isdecimal():
        raise ValueError(f'"{shortened(text)}" has no unit. Write it like "500G" or "2 TiB".')
    return parse_size(text)


def parse_number(text: str) -> float:
    """Parse a number that is not negative. Commas may separate its thousands."""
    if not re.fullmatch(
        r"(\d{1,18}|[1-9]\d{0,2}(,\d{3}){1,5})(\.\d+)?|\.\d+", text := text.strip(), re.ASCII
    ):
        raise ValueError(f'"{shortened(text)}" is not a number. Write it like 1500 or 0.08.')
    return float(text.replace(",", ""))


def parse_seconds(text: str) -> float:
    """Return the seconds in a time such as `200 ms`, `1.5h` or `1 h 30 min`."""
    parts = re.findall(r"([\d.,]+)\s*([^\W\d]*)\s*|(\S)", text.lower())
    if not parts or any(unit not in _SECONDS_PER_UNIT for _, unit, _ in parts):
        raise ValueError(
            f'"{shortened(text)}" is not a time. Write it like "200 ms", "90 s", "30 min" or "1 h".'
        )
    return sum(parse_number(number) * _SECONDS_PER_UNIT[unit] for number, unit, _ in parts)


def canonical_size(size_bytes: int) -> str:
    """Return the canonical spelling of a size, as experiments and labels use it: `16k` or `128M`."""
    for suffix, unit in _SUFFIXES.items():
        if size_bytes and size_bytes % unit == 0:
            return f"{size_bytes // unit}{suffix}"
    return str(size_bytes)


def format_number(value: float) -> str:
    """Format a number with about three significant digits and no exponent."""
    decimals = 0 if value >= 99.95 else 1 if value >= 9.995 else 2
    return f"{value:,.{decimals}f}"


def format_bytes(size_bytes: float) -> str:
    for suffix, unit in _SUFFIXES.items():
        if size_bytes >= unit:
            return f"{format_number(size_bytes / unit)} {suffix.upper()}iB"
    return f"{size_bytes:.0f} B"


def format_seconds(seconds: float) -> str:
    """Format a measured time in µs, ms or s."""
    if seconds < 0.001:
        return f"{format_number(seconds * 1e6)} µs"
    return f"{format_number(seconds * 1000)} ms" if seconds < 1 else f"{format_number(seconds)} s"


def format_time(seconds: float) -> str:
    """Format a time precisely if it is under five minutes, and as a rounded duration otherwise."""
    return format_seconds(seconds) if seconds < 300 else format_duration(seconds)


def format_duration(seconds: float) -> str:
    """Format a waiting time roughly, such as `2 min 30 s` or `1 h 5 min`."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min"), (rest if not hours and minutes < 10 else 0, "s")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s"


def format_count(count: int, noun: str) -> str:
    """Return the count with its noun in the singular or plural: `1 row`, `2,000 rows`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
