"""A log's shapes, which are read once and kept beside the prepared dataset."""

import csv
import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from pydantic import TypeAdapter, ValidationError

from workbench.datasets.database_url import SampleSpec
from workbench.datasets.digests import digest_of_text
from workbench.datasets.inputs.data_files import READ_ERRORS, decompressed, open_decompressed
from workbench.datasets.progress import ProgressSink, print_progress, run_with_progress
from workbench.datasets.query_logs.entries import Entry
from workbench.datasets.query_logs.grouping import Grouping, Shape, Usage
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset
from workbench.model.errors import BadInput

SOURCE = "source"
"""The value of `log` that stands for the digests of the dataset's live database."""
_UNREADABLE: tuple[type[Exception], ...] = (BadInput, csv.Error, json.JSONDecodeError, *READ_ERRORS)
_HEAD_BYTES = 1 << 20
_ENTRIES_PER_REPORT = 100_000


@dataclass(frozen=True)
class LogSummary:
    """What a log holds. The samples have their values, so they must not leave the workspace."""

    title: str
    family: str
    shapes: list[Shape]
    unshaped: dict[str, Usage]
    file_state: tuple[int, int] | None = None
    """The size and the time of the file when it was read."""

    @property
    def fingerprint(self) -> str:
        return digest_of_text(repr([(shape.sample, shape.usage.count) for shape in self.shapes]))


_SUMMARY = TypeAdapter(LogSummary)


def stored_summary(log: str, dataset: Dataset) -> LogSummary | None:
    """Return the summary that `prepare_log` has left beside the dataset, if it has."""
    with suppress(FileNotFoundError, ValidationError):  # a full disk may have cut the file short
        return _SUMMARY.validate_json(summary_file(log, dataset).read_bytes())
    return None


def summary_file(log: str, dataset: Dataset) -> Path:
    return dataset.folder / f"log-{digest_of_text(log)[:16]}.json"


def log_title(log: str) -> str:
    return "the live database's digests" if log == SOURCE else Path(log).name


def prepare_log(
    log: str, dataset: Dataset, source: object, progress: ProgressSink, cancel: CancelToken
) -> None:
    """Read a log in a helper process, unless it is unchanged since the last time.

    A live database's digests are read once for each sample of it.
    """
    stored = stored_summary(log, dataset)
    if not stored or (log != SOURCE and stored.file_state != _state_of(Path(log))):
        progress(activity := f"Reading {log_title(log)}")
        origin = source if log == SOURCE and isinstance(source, SampleSpec) else Path(log)
        run_with_progress(activity, partial(_store, origin, summary_file(log, dataset)), progress, cancel)


def summarise_file(file: Path) -> LogSummary:
    """Read a log, which may be compressed. Raise BadInput if it is none."""
    from workbench.datasets.query_logs.formats import format_of

    try:
        state = _state_of(file)
        with open_decompressed(file) as content:
            log_format = format_of(content.read(_HEAD_BYTES))
        with file.open("rb") as stored, decompressed(stored) as content:
            entries = _with_progress(log_format.entries(content), stored, file.name, state[0])
            return _summarise(entries, f"the {log_format.title} {file.name}", log_format.family, state)
    except _UNREADABLE as error:
        raise BadInput(f"{file.name} cannot be read as a query log: {error}") from None


def _summarise_live(source: SampleSpec) -> LogSummary:
    from workbench.agent.session import ServerError
    from workbench.datasets.query_logs.digests import live_entries

    remedy = {"postgres": "the extension pg_stat_statements", "mysql": "performance_schema"}[source.family]
    try:
        return _summarise(live_entries(source), f"the digests of {source.database}", source.family, None)
    except (ServerError, OSError, BadInput) as error:
        raise BadInput(
            f"The digests of {source.database} cannot be read: {str(error).strip()} "
            f"They need {remedy} to be switched on, and the right to read it."
        ) from None


def _summarise(
    entries: Iterable[Entry], title: str, family: str, state: tuple[int, int] | None
) -> LogSummary:
    grouping = Grouping(family)
    grouping.add(entries)
    if not (shapes := grouping.shapes()):
        raise BadInput("it holds no statement.")
    return LogSummary(title, family, shapes, grouping.unshaped, state)


def _with_progress(
    entries: Iterator[Entry], stored: IO[bytes], name: str, size_bytes: int
) -> Iterator[Entry]:
    for first in entries:
        position = size_bytes if stored.closed else stored.tell()
        print_progress(f"Reading {name}", min(100 * position // size_bytes, 100))
        yield first
        yield from islice(entries, _ENTRIES_PER_REPORT)


def _store(origin: Path | SampleSpec, target: Path) -> None:
    summary = summarise_file(origin) if isinstance(origin, Path) else _summarise_live(origin)
    target.write_bytes(_SUMMARY.dump_json(summary))


def _state_of(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_size, status.st_mtime_ns
