"""Measures a fixed amount of SQL, as the steps `load`, `range` and `update` do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

from workbench.agent.load_generator.clients import ClientTask
from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.instance import Instance
from workbench.model.step_result import Result
from workbench.steps.context import TrialContext


class FixedWork(ABC):
    """Statements that are known before a step starts."""

    sql: str
    """The SQL as it is shown to the user."""
    session: tuple[str, ...]
    """The statements with which each connection begins."""
    operations: int
    cold: bool
    """Whether the server is restarted with empty caches first."""
    writes: bool

    @abstractmethod
    def clients(self, threads: int, dataset_folder: PurePosixPath) -> list[list[ClientTask]]:
        """Return the tasks of each connection."""

    @abstractmethod
    def check(self, instance: Instance, stats: LoadStats) -> str | None:
        """Raise Failure if the work was not done. Return an answer that all variants must share, if any."""

    def measure(
        self,
        context: TrialContext,
        result: Result,
        limit_seconds: float,
        finish: Callable[[], float] = lambda: 0,
    ) -> Result:
        """Run and check the work, and return the result with the measurements filled in."""
        with context.turns.untimed():
            if self.cold and not context.has_cold_start:
                context.restart_cold()
            context.has_cold_start = False
            context.progress("Waiting for writes to settle" if self.writes else "Connecting")
            context.meter.connect(self.clients(context.threads, context.dataset_folder), self.session)
            if context.turns.size > 1:  # or what follows its start would disturb another server's turn
                context.meter.settle(briefly=True)
        result, stats = context.meter.measure(
            result,
            self.cold,
            limit_seconds,
            lambda so_far: so_far.operations / self.operations,
            writes=self.writes,
            finish=finish,
        )
        with context.turns.untimed():
            context.progress("Checking", 1)
            return replace(result, answer=self.check(context.instance, stats))
