"""Start the load generator's worker processes, divide the connections among them and add up their results."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Sequence

from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.event_loop import WorkloadSpec
from workbench.agent.load_generator.stats import LoadStats
from workbench.agent.load_generator.worker import Assignment
from workbench.agent.session import Login

_MAX_WORKERS = 16


class WorkerPool:
    """The worker processes of one step. They connect at once, so that start-up and logins are not timed."""

    def __init__(self, assignments: Sequence[Assignment], on_traceback: Callable[[str], None]) -> None:
        """Start a worker for each assignment. `on_traceback` gets the frames of a worker's bug."""
        self._on_traceback = on_traceback
        command = [sys.executable, "-P", "-m", "workbench.agent.load_generator.worker"]
        self._workers = [
            subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            for _ in assignments
        ]
        if error := self._exchange(assignments).error:
            raise ConnectionError(error)

    @classmethod
    def for_clients(
        cls, login: Login, clients: list[list[ClientTask]], on_traceback: Callable[[str], None]
    ) -> "WorkerPool":
        count = _worker_count(len(clients))
        return cls(
            [{"login": login, "clients": clients[first::count]} for first in range(count)], on_traceback
        )

    @classmethod
    def for_workload(
        cls, login: Login, spec: WorkloadSpec, on_traceback: Callable[[str], None]
    ) -> "WorkerPool":
        count = _worker_count(spec["pace"]["connections"])
        return cls(
            [{"login": login, "spec": spec, "worker": worker, "workers": count} for worker in range(count)],
            on_traceback,
        )

    def wait(self, seconds: float, stop: bool, is_slice: bool = False) -> LoadStats:
        """Return the statistics when the work has finished, or after `seconds`. The first wait starts it."""
        stats = self._exchange([(seconds, stop, is_slice)] * len(self._workers))
        if stats.finished:
            for worker in self._workers:
                worker.communicate()
        return stats

    def _exchange(self, messages: Sequence[object]) -> LoadStats:
        """Send each worker its message, and return the sum of the statistics that they reply with."""
        for worker, message in zip(self._workers, messages, strict=True):
            print(json.dumps(message), file=worker.stdin, flush=True)
        replies = [worker.stdout.readline() for worker in self._workers if worker.stdout]
        if not all(replies):
            raise ChildProcessError("A worker process of the load generator died.")
        stats = LoadStats.merged([LoadStats.from_message(json.loads(reply)) for reply in replies])
        if stats.traceback:
            self._on_traceback(stats.traceback)
        return stats


def _worker_count(connections: int) -> int:
    """Return how many workers to start: at most one for every two cores.

    A busier worker handles more replies each time it wakes, which leaves more CPU time to the server.
    """
    return min(connections, max(len(os.sched_getaffinity(0)) // 2, 1), _MAX_WORKERS)
