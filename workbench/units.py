"""Sizes and times, as users type and read them."""

import re

KIB, MIB, GIB, TIB = 1 << 10, 1 << 20, 1 << 30, 1 << 40
_SUFFIXES = {"T": TIB, "G": GIB, "M": MIB, "k": KIB}
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", re.IGNORECASE)


def parse_size(text: object) -> int:
    """Bytes in `16k`, `16 KiB` or `16384`. Units are binary, as in the servers' own settings."""
    match = _SIZE.fullmatch(str(text).strip())
    if not match:
        raise ValueError(f'"{text}" is not a size. Write it like "16k", "128M" or "2G".')
    power = "kmgt".index(match[2].lower()) + 1 if match[2] else 0
    return int(float(match[1]) * 1024**power)


def spell_size(size_bytes: int) -> str:
    """The one spelling of a size in experiments and labels."""
    for suffix, unit in _SUFFIXES.items():
        if size_bytes and size_bytes % unit == 0:
            return f"{size_bytes // unit}{suffix}"
    return str(size_bytes)


def format_number(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:,.{0 if value >= 99.95 else 1 if value >= 9.995 else 2}f}"


def format_bytes(size_bytes: float) -> str:
    for suffix, unit in _SUFFIXES.items():
        if size_bytes >= unit:
            return f"{format_number(size_bytes / unit)} {suffix.upper()}iB"
    return f"{size_bytes:.0f} B"


def format_seconds(seconds: float) -> str:
    """A measured time."""
    if seconds < 0.001:
        return f"{format_number(seconds * 1e6)} µs"
    return f"{format_number(seconds * 1000)} ms" if seconds < 1 else f"{format_number(seconds)} s"


def format_duration(seconds: float) -> str:
    """A time to wait, as roughly as people say it."""
    minutes, rest = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    parts = [(hours, "h"), (minutes, "min"), (rest if not hours and minutes < 10 else 0, "s")]
    return " ".join(f"{count} {unit}" for count, unit in parts if count) or "0 s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
