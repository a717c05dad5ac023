"""One process of the load generator, with a thread for each connection.

It reads its job, connects and replies. Each later line is a time to wait before it replies with its
tally; the first such line starts the work.
"""

import hashlib
import json
import re
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from workbench.agent import rows
from workbench.agent.session import Deadlock, Outcome, ServerError, Session, open_session
from workbench.agent.tally import Tally, bucket_of

Statement = tuple[bytes, int]  # the SQL, and how many operations it stands for
_FRACTION = re.compile(rb"-?\d+\.\d{5,}(e[-+]?\d+)?")


class Client(threading.Thread):
    def __init__(self, session: Session, tasks: list[dict[str, Any]]) -> None:
        super().__init__(daemon=True)
        self._session = session
        self._tasks = tasks
        self._tally = Tally()
        self._buckets: Counter[int] = Counter()

    def run(self) -> None:
        try:
            for task in self._tasks:
                for sql, operations in _statements(task):
                    self._execute(sql, operations)
        except Exception as error:
            self._tally.error = str(error)
        self._session.close()
        self._tally.finished = True

    def tally(self) -> Tally:
        return replace(self._tally, buckets=list(self._buckets.items()))

    def _execute(self, sql: bytes, operations: int) -> None:
        tally = self._tally
        started = time.monotonic()  # one clock for all processes of a machine
        while (outcome := self._attempt(sql)) is None:
            tally.retries += 1
        tally.ended = time.monotonic()
        seconds = tally.ended - started
        tally.started = min(tally.started, started)
        tally.operations += operations
        tally.statements += 1
        tally.busy_seconds += seconds
        tally.slowest_seconds = max(tally.slowest_seconds, seconds)
        self._buckets[bucket_of(seconds)] += 1
        tally.changed_rows += outcome.changed_rows
        if outcome.rows is not None:
            tally.answer = _digest(outcome.rows)

    def _attempt(self, sql: bytes) -> Outcome | None:
        try:
            return self._session.execute(sql)
        except Deadlock:
            return None


def _digest(answer: Sequence[Sequence[bytes | None]]) -> str:
    """Long fractions are rounded: the last digits of a sum of floats depend on the order of its rows."""
    rounded = (
        [f"{float(one):.9g}" if one and _FRACTION.fullmatch(one) else one for one in row] for row in answer
    )
    return hashlib.sha256(repr(sorted(map(repr, rounded))).encode()).hexdigest()[:16]


def _statements(task: dict[str, Any]) -> Iterator[Statement]:
    if "statements" in task:
        yield from ((sql.encode(), 1) for sql in task["statements"])
        return
    inserts = (
        (task["insert"].encode() + rows.as_sql(lines, task["binary"], task["family"]), lines.count(b"\n"))
        for lines in rows.batches(Path(task["file"]), task["part"], task["parts"])
    )
    # The next INSERT is built while the server works on this one.
    with ThreadPoolExecutor(1) as builder:
        coming = builder.submit(next, inserts, None)
        while statement := coming.result():
            coming = builder.submit(next, inserts, None)
            yield statement


def _reply(tally: Tally) -> None:
    print(json.dumps(asdict(tally)), flush=True)


def main() -> None:
    job = json.loads(sys.stdin.readline())
    try:
        clients = [Client(open_session(job["login"]), tasks) for tasks in job["clients"]]
    except ServerError as error:
        _reply(Tally(error=str(error)))
        return
    _reply(Tally())
    idle_cpu_seconds = time.process_time()
    for line in sys.stdin:
        deadline = time.monotonic() + float(line)
        for client in clients:
            if client.ident is None:
                client.start()
            client.join(max(deadline - time.monotonic(), 0))
        total = Tally.merged([client.tally() for client in clients])
        _reply(replace(total, cpu_seconds=time.process_time() - idle_cpu_seconds))


if __name__ == "__main__":
    main()
