"""The queries of a mix, and the keys `mix` and `log` that give a step one."""

import math
import re
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any

from workbench.datasets.query_logs.summary import SOURCE
from workbench.model.errors import shortened, suggest
from workbench.model.variant import Axis, parse_text

MAX_QUERIES = 200
_KEYS = ("name", "sql", "weight")


@dataclass(frozen=True)
class MixQuery:
    """One query of a mix."""

    name: str
    sql: str
    weight: float = 1
    """How often it runs, relative to the other queries."""
    shown_sql: str | None = None
    """For a query from a log, the SQL without any literal, which is all that a report may show."""
    time_share: float | None = None
    """For a query from a log with times, its share of the logged time."""


def query_name(verb: str, table: str) -> str:
    """Return the name of a query that the workbench has derived, such as `select-orders`."""
    return f"{verb}-{re.sub(r'[^a-z0-9_]+', '-', table.lower())[:40]}"


def numbered(queries: list[MixQuery]) -> tuple[MixQuery, ...]:
    """Give the second and later queries of a name a number."""
    taken: set[str] = set()
    named = []
    for query in queries:
        candidates = (
            query.name if number == 1 else f"{query.name}-{number}" for number in range(1, MAX_QUERIES + 2)
        )
        name = next(name for name in candidates if name.replace("_", "-") not in taken)
        taken.add(name.replace("_", "-"))
        named.append(replace(query, name=name))
    return tuple(named)


def _parse_mix(value: Any) -> Any:
    if not isinstance(value, list) or not value or not all(isinstance(entry, dict) for entry in value):
        raise ValueError('write it like [{ name = "lookup", sql = "SELECT ...", weight = 9 }].')
    if len(value) > MAX_QUERIES:
        raise ValueError(f"it has {len(value):,} queries; the limit is {MAX_QUERIES}.")
    queries = []
    for number, entry in enumerate(value, 1):
        try:
            queries.append(_parse_query(entry, number))
        except ValueError as error:
            raise ValueError(f"query {number}: {error}") from None
    # A limit names a query, and does not tell a dash from an underscore.
    [(name, count)] = Counter(query.name.replace("_", "-") for query in queries).most_common(1)
    if count > 1:
        raise ValueError(f'{count} queries are named "{name}". Give each a name of its own.')
    if not any(query.weight for query in queries):
        raise ValueError("every weight is 0, so nothing would run.")
    return tuple(queries)


def _parse_query(entry: dict[str, Any], number: int) -> MixQuery:
    if unknown := [key for key in entry if key not in _KEYS]:
        raise ValueError(
            f'"{shortened(unknown[0])}" is an unknown key. {suggest(unknown[0], _KEYS)} '
            "A key of the whole step must come before its queries."
        )
    if not isinstance(entry.get("sql"), str) or not entry["sql"].strip():
        raise ValueError("it needs its sql, in quotes.")
    name = "-".join(str(entry.get("name", f"query-{number}")).lower().split())
    if not re.fullmatch(r"\w[\w-]{0,59}", name):
        raise ValueError('its name must be up to 60 letters, digits and dashes, like "order-by-id".')
    weight = entry.get("weight", 1)
    if type(weight) not in (int, float) or not 0 <= weight < math.inf:
        raise ValueError("its weight must be a number that is not negative, without quotes.")
    return MixQuery(name, parse_text(entry["sql"]), weight)


MIX = Axis(
    "mix",
    "Mix",
    "A list of queries in place of `sql`, each with a `name`, its `sql` and a `weight`.",
    _parse_mix,
)
LOG = Axis(
    "log",
    "Query log",
    f"A query log or an export of digests, from which the mix is derived. `{SOURCE}` stands for the digests "
    "of the dataset's live database.",
    parse_text,
    is_file=True,
)
MIX_KEYS = (MIX.name, LOG.name)
