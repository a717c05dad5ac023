"""A network link's speed and latency, as users type them."""

import re
from typing import NamedTuple

from workbench.model.errors import shortened
from workbench.model.units import parse_number, parse_seconds

_LINK = re.compile(r"([\d.,]*\d) ?([kmg])(bit|bps|b/s|ib/s)(?:/s)?(?:[ ,]+(\d.*))?", re.IGNORECASE)


class Link(NamedTuple):
    """A link with the same speed in both directions."""

    bytes_per_second: float
    latency_seconds: float = 0
    """The time of a round trip."""

    @classmethod
    def parse(cls, typed: object) -> "Link":
        """Parse a link such as `1 Gbit/s`, `100 Mbit/s, 20 ms` or `50 MB/s`. Only `MiB/s` is binary."""
        if not (match := _LINK.fullmatch(" ".join(str(typed).split()))):
            raise ValueError(f'"{shortened(typed)}" is not a link. Write it like "1 Gbit/s, 10 ms".')
        if match[3] == "b/s":
            raise ValueError(f'"{shortened(typed)}" could be bits or bytes. Write "Mbit/s" or "MB/s".')
        unit, power = match[3].lower(), "kmg".index(match[2].lower()) + 1
        amount = parse_number(match[1]) * (1024 if unit == "ib/s" else 1000) ** power
        link = cls(amount if unit.endswith("/s") else amount / 8, parse_seconds(match[4] or "0 s"))
        if not 125e3 <= link.bytes_per_second <= 125e9 or link.latency_seconds > 2:
            raise ValueError("a link has from 1 Mbit/s to 1000 Gbit/s, and a latency of at most 2 s.")
        return link

    def __str__(self) -> str:
        megabits = self.bytes_per_second * 8 / 1e6
        speed = f"{megabits / 1000:.4g} Gbit/s" if megabits >= 1000 else f"{megabits:.4g} Mbit/s"
        return f"{speed}, {self.latency_seconds * 1000:g} ms" if self.latency_seconds else speed
