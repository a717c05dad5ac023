"""The facts about production that the user gives, such as its size and prices, and their parsing."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from workbench.model.errors import BadInput, suggest
from workbench.model.figure import SHARE
from workbench.model.link import Link
from workbench.model.units import DAY, parse_number, parse_seconds, parse_size, parse_size_with_unit

TERABYTE = 10**12
_TABLE_KEY = re.compile(r"table\.(.+)\.(size|rows)", re.DOTALL)
_MONEY = re.compile(r"([^\d\s.,+-]{0,5}) ?([\d.,]+) ?([^\d\s.,+-]{0,5})")
_DECIMAL_SIZE = re.compile(r"([\d.,]+) ?(?:([gtp])(?:bw?)?)?", re.IGNORECASE)
_CURRENCY_CODES = {"€": "EUR", "£": "GBP", "$": "USD", "₹": "INR"}


class Money(NamedTuple):
    """An amount of money. The currency is empty if the user gave none."""

    amount: float
    currency: str

    @classmethod
    def parse(cls, text: str) -> "Money":
        """Parse an amount such as `0.10`, `$0.10` or `0.10 EUR`."""
        match = _MONEY.fullmatch(text.strip())
        if not match or (match[1] and match[3]):
            raise ValueError(f'"{text}" is not an amount of money. Write it like 0.10, $0.10 or "0.10 EUR".')
        currency = match[1] or match[3]
        if match[3].isalpha() and match[3].lower() == "k":
            raise ValueError(f'"{text}" is not an amount of money. Write all of its digits.')
        return cls(parse_number(match[2]), currency.upper() if len(currency) == 3 else currency)

    def is_in(self, currency: str) -> bool:
        """Return whether the amount is in this currency. A missing currency matches any other."""
        own_code, other_code = (_CURRENCY_CODES.get(name, name) for name in (self.currency, currency))
        return not own_code or not other_code or own_code == other_code


def _parse_price(text: str) -> float:
    return Money.parse(text).amount


def _parse_endurance(text: str) -> float:
    """Parse an SSD's endurance rating into bytes.

    Manufacturers state it in decimal terabytes, so only units such as `TiB` are binary here.
    """
    if match := _DECIMAL_SIZE.fullmatch(text.strip()):
        return parse_number(match[1]) * {"g": 1e9, "t": 1e12, "p": 1e15}[(match[2] or "t").lower()]
    with suppress(ValueError):
        return parse_size(text)
    raise ValueError(f'"{text}" is not a rating. Write it like "1200 TBW" or "1.2 PB".')


def _parse_retention(text: str) -> float:
    if not DAY <= (seconds := parse_seconds(text)) <= 3660 * DAY:
        raise ValueError('it must be from a day to ten years. Write it like "30 days".')
    return seconds


def _parse_part(text: str) -> float:
    if (share := SHARE.parse(text.strip())) > 1:
        raise ValueError("it cannot be more than 100%.")
    return share


def _parse_disk_speed(text: str) -> float:
    return parse_size_with_unit(text.strip().removesuffix("/s"))


class ProductionFact(NamedTuple):
    """The description of one fact about production: how to ask for it, and how to parse it."""

    title: str
    unit: str
    help: str
    example: str
    parse: Callable[[str], float]


PRODUCTION = {
    "size": ProductionFact(
        "Size today",
        "GB or TB",
        "The disk space that your tables take in production, in the baseline's storage format.",
        "2 TB",
        parse_size_with_unit,
    ),
    "rows": ProductionFact(
        "Or rows",
        "rows",
        "The number of rows in production, in all the dataset's tables together.",
        "500,000,000",
        parse_number,
    ),
    "price": ProductionFact(
        "Disk price",
        "per GiB a month",
        "The monthly price of one GiB of disk space, with your currency.",
        "0.10 EUR",
        _parse_price,
    ),
    "backups": ProductionFact(
        "Backups kept", "full backups", "How many full backups you keep.", "7", parse_number
    ),
    "backup_price": ProductionFact(
        "Backup price",
        "per GiB a month",
        "The monthly price of one GiB of backup storage. The default is the disk's price.",
        "0.02 EUR",
        _parse_price,
    ),
    "writes": ProductionFact(
        "Written a day",
        "GB or TB a day",
        "What the baseline writes to its disk in a day.",
        "300 GB",
        parse_size_with_unit,
    ),
    "endurance": ProductionFact(
        "SSD endurance",
        "TB written",
        "The disk's rating, in decimal terabytes written.",
        "1200",
        _parse_endurance,
    ),
}
RECOVERY = {
    "rpo": ProductionFact(
        "Lose at most",
        "time",
        "The recovery point objective: how much of the newest work may be lost.",
        "5 min",
        parse_seconds,
    ),
    "rto": ProductionFact(
        "Be back within",
        "time",
        "The recovery time objective: how long a recovery may take.",
        "2 h",
        parse_seconds,
    ),
    "retention": ProductionFact(
        "Keep backups for",
        "days",
        "How far back a recovery must be able to go. The default is 30 days.",
        "30 days",
        _parse_retention,
    ),
    "change": ProductionFact(
        "Rows changed a day",
        "share of all rows",
        "The rows that are written in a day, as a share of all rows. The default is the measured change.",
        "2%",
        lambda text: SHARE.parse(text.strip()),
    ),
    "changed_among": ProductionFact(
        "Among the newest",
        "share of each table",
        "The share of each table among which rows change. Only `workbench recommend` reads it, "
        "as it measures.",
        "10%",
        _parse_part,
    ),
    "transactions": ProductionFact(
        "Transactions a day",
        "transactions",
        "The transactions that write in a day. The default is one for each changed row.",
        "5,000,000",
        parse_number,
    ),
    "log": ProductionFact(
        "Or log a day",
        "GB a day",
        "The binary log or WAL of a day, before compression. It takes the place of the transactions.",
        "40 GB",
        parse_size_with_unit,
    ),
    "disk_speed": ProductionFact(
        "Disk speed",
        "MB a second",
        "How fast the disk that you recover to can write.",
        "250 MB/s",
        _parse_disk_speed,
    ),
    "link": ProductionFact(
        "Link to S3",
        "Mbit or Gbit a second",
        "The speed of the link to your object storage. With it, only backups that were measured on S3 count.",
        "1 Gbit/s",
        lambda text: Link.parse(text).bytes_per_second,
    ),
}
"""The objectives of a backup schedule, and the facts that only a schedule needs."""
FACTS = PRODUCTION | RECOVERY
OBJECTIVES = ("rpo", "rto")
"""The facts with which the user asks for a backup schedule."""


class Production:
    """The parsed facts about production from a run's goal."""

    def __init__(self, typed: Mapping[str, str]) -> None:
        """Parse the facts as the user typed them. Raise BadInput if one is invalid."""
        self.facts: dict[str, float] = {}
        self.tables: dict[str, tuple[str, float]] = {}
        """For each table, by its name as the user typed it, the kind (`size` or `rows`) and the amount."""
        for key, text in typed.items():
            if table_match := _TABLE_KEY.fullmatch(key):
                name, kind = table_match.groups()
                if name in self.tables:
                    raise BadInput(f"Give the size of the table {name} or its rows, and not both.")
                self.tables[name] = kind, _parse_fact(kind, text, f"The table {name}")
            elif key in FACTS:
                self.facts[key] = _parse_fact(key, text, FACTS[key].title)
            else:
                known_keys = (*FACTS, "table.NAME.size", "table.NAME.rows")
                raise BadInput(f'"{key}" is not a known fact about production. {suggest(key, known_keys)}')
        self._check_totals()
        prices = [Money.parse(typed[key]) for key in ("price", "backup_price") if key in typed]
        self.currency = next((price.currency for price in prices if price.currency), "")
        if not all(price.is_in(self.currency) for price in prices):
            raise BadInput("Give the prices of the disk and of backups in the same currency.")

    @property
    def has_size(self) -> bool:
        """Whether the user gave a size or a number of rows, in total or for any table."""
        return bool(self.tables) or not self.facts.keys().isdisjoint(("size", "rows"))

    def with_currency(self, amount: str) -> str:
        """Add the currency to a formatted number: a sign goes before it, and a code after it."""
        return f"{amount} {self.currency}" if self.currency.isalpha() else f"{self.currency}{amount}"

    def _check_totals(self) -> None:
        if self.facts.keys() >= {"size", "rows"}:
            raise BadInput("Give production's size or its rows, and not both.")
        for kind in self.facts.keys() & {"size", "rows"}:
            if (
                sum(amount for table_kind, amount in self.tables.values() if table_kind == kind)
                > self.facts[kind]
            ):
                raise BadInput(f"The individual tables add up to more than production's total {kind}.")


def _parse_fact(key: str, text: str, title: str) -> float:
    try:
        value = FACTS[key].parse(text)
    except ValueError as error:
        raise BadInput(f"{title}: {error}") from None
    if not value and "price" not in key:
        raise BadInput(f"{title}: it cannot be 0.")
    return value
