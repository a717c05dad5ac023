"""Clients that run fixed lists of statements, each on its own connection and in its own thread."""

import random
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import NotRequired, TypedDict, final

from workbench.agent import row_files
from workbench.agent.load_generator.stats import LoadStats, latency_bucket
from workbench.agent.query_checks import checksum_rows
from workbench.agent.session import Deadlock, Login, QueryResult, ServerError, open_session

_MOST_DELAY_SECONDS = 0.05
"""A paced writer makes up for a delay of this length, as the scheduler causes it, and no more."""


@final
class StatementsTask(TypedDict):
    """Run these statements once, in order."""

    statements: list[str]


@final
class InsertTask(TypedDict):
    """Insert one of several equal parts of a row file."""

    insert: str
    """The INSERT statement up to and including VALUES."""
    family: str
    file: str
    binary: list[bool]
    """For each column, whether the file holds its values in hexadecimal."""
    part: int
    parts: int


@final
class WriterTask(TypedDict):
    """Repeat these transactions until told to stop. This must be its client's only task."""

    writer: str
    """The name under which the commits are counted."""
    transactions: list[str]
    pause_seconds: NotRequired[float]
    """The time from one transaction's start to the next one's. What a stall has missed is not made up for."""


ClientTask = StatementsTask | InsertTask | WriterTask


class TaskClient(threading.Thread):
    """A thread that runs its tasks on one connection and times each statement."""

    def __init__(self, login: Login, tasks: Sequence[ClientTask]) -> None:
        super().__init__(daemon=True)
        self.stopping = False
        self._login, self._session = login, open_session(login)
        self._tasks = tasks
        self._stats = LoadStats()
        self._buckets: Counter[int] = Counter()

    def run(self) -> None:
        try:
            self._run_tasks()
        except Exception as error:
            self._stats.record_error(error)
        self._session.close()
        self._stats.finished = True

    def stats(self) -> LoadStats:
        """Return a copy of the statistics so far."""
        return replace(self._stats, buckets=list(self._buckets.items()))

    def _run_tasks(self) -> None:
        for task in self._tasks:
            for sql, operations in _statements(task):
                started = time.monotonic()  # all processes of a machine share this clock
                while (result := self._try_execute(sql)) is None:
                    self._stats.retries += 1
                self._record(started, operations)
                self._stats.changed_rows += result.changed_rows
                if result.rows is not None:
                    self._stats.answer = checksum_rows(result.rows)

    def _record(self, started: float, operations: int) -> None:
        stats = self._stats
        stats.ended = time.monotonic()
        seconds = stats.ended - started
        stats.started = min(stats.started, started)
        stats.operations += operations
        stats.statements += 1
        stats.busy_seconds += seconds
        stats.slowest_seconds = max(stats.slowest_seconds, seconds)
        self._buckets[latency_bucket(seconds)] += 1

    def _try_execute(self, sql: bytes) -> QueryResult | None:
        """Run a statement, or return None if it must be tried again."""
        try:
            return self._session.execute(sql)
        except Deadlock:
            return None


class WriterClient(TaskClient):
    """A client that repeats its transactions until it is stopped, and reconnects after any server error."""

    def __init__(self, login: Login, task: WriterTask) -> None:
        super().__init__(login, [task])
        self._task = task

    def stats(self) -> LoadStats:
        stats = super().stats()
        return replace(stats, acknowledged={self._task["writer"]: stats.operations})

    def _run_tasks(self) -> None:
        pause_seconds = self._task.get("pause_seconds", 0)
        due = time.monotonic() + random.uniform(0, pause_seconds)  # so that the writers do not commit in step
        for sql in cycle(map(str.encode, self._task["transactions"])):
            if pause_seconds:
                time.sleep(max(due - time.monotonic(), 0))
                due = max(due, time.monotonic() - _MOST_DELAY_SECONDS) + pause_seconds
            started = time.monotonic()
            while not (result := self._try_execute(sql)) and not self.stopping:
                self._stats.retries += 1
            self._record(started, 1 if result else 0)
            if self.stopping:
                return

    def _try_execute(self, sql: bytes) -> QueryResult | None:
        try:
            return super()._try_execute(sql)
        except ServerError as error:
            self._stats.interruption = self._stats.interruption or str(error)
        self._session.close()  # closing rolls back any open transaction
        while not self.stopping:
            time.sleep(0.02)
            with suppress(ServerError):
                self._session = open_session(self._login)
                break
        return None


def _statements(task: ClientTask) -> Iterator[tuple[bytes, int]]:
    """Yield each statement of a task, with the number of operations that it stands for."""
    assert "writer" not in task, "A writer task needs a WriterClient."
    if "statements" in task:
        yield from ((sql.encode(), 1) for sql in task["statements"])
        return
    inserts = (
        (
            task["insert"].encode() + row_files.as_values_list(lines, task["binary"], task["family"]),
            lines.count(b"\n"),
        )
        for lines in row_files.batches(Path(task["file"]), task["part"], task["parts"])
    )
    # The next INSERT is built while the server works on this one.
    with ThreadPoolExecutor(1) as builder:
        upcoming = builder.submit(next, inserts, None)
        while statement := upcoming.result():
            upcoming = builder.submit(next, inserts, None)
            yield statement
