"""Build a workload's statements from templates, with values drawn at random from a table's rows.

The values are first written as SQL literals to a parameter file, which every worker maps into memory.
"""

import math
import mmap
import random
from array import array
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from operator import itemgetter
from pathlib import Path
from typing import NotRequired, TypedDict

from workbench.agent import row_files
from workbench.agent.protocol import ExpectedError


class Draw(TypedDict):
    """Where some of a statement's values come from: a random row of a parameter file, or a counter."""

    file: NotRequired[str]
    """The parameter file."""
    skewed: NotRequired[bool]
    above: NotRequired[int]
    """If given, the value is the next number above this one that no worker has used."""
    pattern: NotRequired[str]
    """If given, that number is scrambled into this literal, in which each `#` is a hexadecimal digit."""


class StatementTemplate(TypedDict):
    """A statement with gaps for values."""

    parts: list[str]
    """The SQL text before, between and after the values."""
    draws: list[Draw]
    slots: list[int]
    """For each gap, the position of its value among the literals of all the draws."""


SqlBuilder = Callable[[], bytes]
"""A function that returns SQL, or values for it, newly drawn at each call."""


def statement_builders(
    statements: list[StatementTemplate], seed: int, worker: int = 0, workers: int = 1
) -> list[SqlBuilder]:
    """Return a builder for each statement. Each worker draws its own repeatable sequence of values."""
    next_random = random.Random(f"{seed} {worker}").random
    numbers = count(worker + 1, workers)

    def value_source(draw: Draw) -> SqlBuilder:
        if "pattern" in draw:
            return partial(_new_text, draw["pattern"], (draw["above"] + number for number in numbers))
        if "above" in draw:
            return lambda: b"%d" % (draw["above"] + next(numbers))
        return random_row_reader(Path(draw["file"]), draw["skewed"], next_random)

    return [
        _statement_builder(statement, list(map(value_source, statement["draws"]))) for statement in statements
    ]


def _new_text(pattern: str, numbers: Iterator[int]) -> bytes:
    """Return the next new literal. An odd factor spreads the values like random keys, and repeats none."""
    length = pattern.count("#")
    digits = f"{next(numbers) * _ODD_FACTOR % 16**length:0{length}x}"
    return pattern.replace("#", "{}").format(*digits).encode()


def _statement_builder(statement: StatementTemplate, value_sources: list[SqlBuilder]) -> SqlBuilder:
    sql = b"%b".join(part.encode().replace(b"%", b"%%") for part in statement["parts"])
    if not value_sources:
        return partial(sql.__mod__, ())
    if statement["slots"] == [0]:
        [draw] = value_sources
        return lambda: sql % draw()
    in_order = itemgetter(*statement["slots"])
    return lambda: sql % in_order(b"\t".join([draw() for draw in value_sources]).split(b"\t"))


_SKEW = math.log(0.2) / math.log(0.8)  # a fifth of the rows get four fifths of the draws, at every scale
# A parameter file holds enough keys for the draws to reach every page of any table.
MIN_KEYS, _TABLE_BYTES_PER_KEY = 1_000_000, 4096
# Entries of this size or more are not keys, and a file of them has a limited size.
_WIDE_ENTRY_BYTES, _WIDE_FILE_BYTES = 64, 32 << 20
_MAX_ENTRY_BYTES = 4 << 20
_ODD_FACTOR = 0x9E3779B97F4A7C15F39CC0605CEDC835


class SourceColumn(TypedDict):
    """A column's position in a row file, and the form of its literals."""

    position: int
    form: row_files.LiteralForm


class ParameterSource(TypedDict):
    """The row file and the columns from which a parameter file is made."""

    file: str
    rows: int
    columns: list[SourceColumn]
    least_keys: NotRequired[int]


def write_parameter_file(source: ParameterSource, family: str, target: Path) -> None:
    """Write a parameter file of literals from the source's rows, and an index of where each entry ends."""
    columns = [(column["position"], column["form"]) for column in source["columns"]]
    last_position = max(position for position, _ in columns)

    def entries(limit: int) -> Iterator[bytes]:
        for line in _evenly_spaced_lines(Path(source["file"]), source["rows"], limit):
            values = line[:-1].split(b"\t", last_position + 1)
            yield b"\t".join(
                [row_files.literal(values[position], form, family) for position, form in columns]
            )

    lengths = list(map(len, islice(entries(100), 100)))
    mean_bytes = sum(lengths) // len(lengths)
    keys = max(
        source.get("least_keys", MIN_KEYS), Path(source["file"]).stat().st_size // _TABLE_BYTES_PER_KEY
    )
    ends = array("Q", [0])
    with target.open("wb") as file:
        for entry in entries(keys if mean_bytes < _WIDE_ENTRY_BYTES else _WIDE_FILE_BYTES // mean_bytes + 1):
            if len(entry) <= _MAX_ENTRY_BYTES:
                ends.append(ends[-1] + file.write(entry))
    if len(ends) == 1:
        raise ExpectedError("Every row is too long to be a statement's parameter: the limit is 4 MiB.")
    target.with_suffix(".ends").write_bytes(ends)


def random_row_reader(file: Path, skewed: bool, next_random: Callable[[], float]) -> Callable[[], bytes]:
    """Return a function that gives the literals of one random row, separated by tabs."""
    literals, ends = _map_file(file), memoryview(_map_file(file.with_suffix(".ends"))).cast("Q")
    row_count, power = len(ends) - 1, _SKEW if skewed else 1

    def draw() -> bytes:
        row = int(row_count * next_random() ** power)
        return literals[ends[row] : ends[row + 1]]

    return draw


def _evenly_spaced_lines(path: Path, line_count: int, limit: int) -> Iterator[bytes]:
    """Yield all the file's lines or, if there are more than `limit`, that many from all over it."""
    with path.open("rb") as file:
        if line_count <= limit:
            yield from file
            return
        size = path.stat().st_size
        for number in range(limit):
            row_files.seek_line(file, size * number // limit)
            if line := file.readline():
                yield line


def _map_file(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE, mmap.PROT_READ)
