"""A year of query statistics. Most classes never touch most counters, and run once in an interval."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from workbench.datasets.builtins import COUNTS, FLAGS, TIMES

_CHUNK_ROWS = 20_000
_INSTANCES = 4
_MINUTES = 365 * 24 * 60
# For each time and count: the share of the query classes that have it, and its usual size.
_TIMES = ((1, 0.002), (1, 0.0001), (0.1, 0.001), (0.02, 0.01), (0.01, 0.001))
_COUNTS = ((0.7, 3), (0.8, 30), (1, 900), (1, 200), (0.6, 6), (0.2, 1), (0.3, 20), *[(0.06, 10)] * 9)
_UNREPORTED = 0.03


def generate(rows: int, seed: int) -> Iterator[tuple[str, bytes]]:
    assert (len(_TIMES), len(_COUNTS)) == (len(TIMES), len(COUNTS))
    random = np.random.default_rng(seed)
    places = max(50, math.ceil(rows / _MINUTES / _INSTANCES))  # in an instance's list of its busiest classes
    intervals = math.ceil(rows / places / _INSTANCES)
    shares, sizes = np.array([*_TIMES, *_COUNTS]).T
    usual = (
        sizes
        * random.lognormal(0, 1, (3 * places, len(sizes)))
        * (random.random((3 * places, len(sizes))) < shares)
    )
    busy = random.random(3 * places) < 0.4
    for first in range(0, rows, _CHUNK_ROWS):
        numbers = np.arange(first, min(first + _CHUNK_ROWS, rows))
        interval, place = np.divmod(numbers, places * _INSTANCES)
        query_class = place % places * 3 + random.integers(3, size=len(numbers))
        queries = 1 + busy[query_class] * random.geometric(0.05, len(numbers))
        started = np.datetime64("2017-01-01T00:00:00") + (interval * _MINUTES // intervals).astype(
            "timedelta64[m]"
        )
        columns = [
            [text.replace("T", " ") for text in started.astype(str).tolist()],
            *map(_texts, (place // places + 1, query_class + 1, queries, queries // 50)),
        ]
        unreported = random.random(len(numbers)) < _UNREPORTED
        for number in range(len(sizes)):
            statistics = _statistics(random, usual[query_class, number], queries)
            values = np.round(statistics, 6) if number < len(_TIMES) else np.ceil(statistics).astype(np.int64)
            columns += [_texts(one, unreported & (shares[number] < 0.5)) for one in values]
        columns += [_texts(queries * (query_class % (7 + flag) == 0)) for flag in range(len(FLAGS))]
        yield "query_metrics", "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)).encode()


def _statistics(
    random: np.random.Generator, usual: NDArray[np.float64], queries: NDArray[np.int64]
) -> NDArray[np.float64]:
    """In the order of STATISTICS. Those of a single query are all the same."""
    average = usual * random.lognormal(0, 0.3, len(usual))
    spread = 1 + (queries > 1) * random.random((4, len(usual)))
    return np.array(
        [
            average * queries,
            average / spread[0],
            average * spread[1] * spread[2],
            average,
            average * spread[1],
            average,
        ]
    )


def _texts(values: NDArray[np.generic], null: NDArray[np.bool_] | None = None) -> list[str]:
    texts = [str(value) if value else "0" for value in values.tolist()]
    for position in np.flatnonzero(null) if null is not None else ():
        texts[position] = "\\N"
    return texts
