"""The base class of all steps. With `TrialContext`, it is the interface for writing a step."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from workbench.databases.dialects.base import Dialect
from workbench.model.dataset import Dataset
from workbench.model.errors import Failure
from workbench.model.figure import Figure
from workbench.model.step_result import StepResult
from workbench.model.units import format_seconds
from workbench.model.variant import Axis
from workbench.options.backups.base import BackupJob, Strategy
from workbench.options.storage.base import Storage
from workbench.steps.context import TrialContext
from workbench.steps.options import StepOptions
from workbench.steps.support.statements import candidate_tables

Options = TypeVar("Options", bound=StepOptions)
STORAGE_SECTION = "Storage"


class NotApplicable(Exception):
    """The dataset or the variant gives this step nothing to do. The trial goes on."""


class Disproven(Failure):
    """The step was measured, but the data did not come back. The trial keeps the result and fails."""

    def __init__(self, result: StepResult, problems: list[str]) -> None:
        super().__init__("\n".join(problems))
        self.result = result


class PlannedSql(Protocol):
    """What a step has derived from the dataset before a run."""

    @property
    def sql(self) -> str:
        """The SQL as it is shown to the user."""


class Step(ABC, Generic[Options]):
    """One kind of measured phase of a trial.

    A subclass sets `name`, `help` and `options_type`, and implements `run`. One instance serves all trials,
    and an experiment can run it under several names, so it must keep no state.
    """

    name: str
    """The kind, which is also the step's name unless the user gives another."""
    help: str
    options_type: type[Options]
    result_type: type[StepResult] = StepResult
    figures: tuple[Figure, ...] = ()
    """What variants are compared by. Each figure's `step` is this kind."""
    section = ""
    """The heading of the figures in tables and reports. The default is the step's name."""
    choice_keys: tuple[str, ...] = ()
    """The keys whose value the user can adopt. All other keys are conditions."""
    form_keys: tuple[str, ...] = ()
    """The keys that the window offers in its workload form."""

    follows: str | None = None
    """The kind of step that must run before this one."""
    comes_first = False
    """Whether the step fills the tables. Every trial begins with it, and runs it once."""
    comes_last = False
    """Whether the step may stop, kill or replace the server, so that it must follow all other steps."""
    is_workload = False
    """Whether the step repeats an operation on many connections, and returns a `WorkloadResult`."""
    needs_sql = False
    """Whether the step has no SQL but the user's."""
    reads_contents = False
    """Whether the step begins with `TrialContext.read_contents`, which trials that share a load do once."""
    uses_strategy = False
    """Whether the step takes a backup, so that every variant has a backup strategy."""
    servers = 1
    """How many servers with the dataset the step runs at once."""
    refuses_root = False
    """Whether the trial's servers must run as another user than root."""

    @abstractmethod
    def run(self, context: TrialContext, options: Options) -> StepResult:
        """Measure the step, and return a `result_type` that is named `context.step_name`.

        Raise NotApplicable to skip the step, and Failure or Disproven to fail the trial.
        """

    def plan(self, dataset: Dataset, options: Options, dialect: Dialect) -> PlannedSql | None:
        """Derive the step's SQL without a server. Return None if there is no SQL to show."""
        return None

    def check(self, dataset: Dataset, options: Options, dialect: Dialect) -> None:
        """Raise BadInput if the options do not fit the tables, whose rows may not exist yet."""
        table = options.get("table")
        candidate_tables(dataset, str(table) if table else None)

    def why_not(self, options: Options, storage: Storage) -> str | None:
        """Return why a variant with this storage must be skipped, or None if it can run."""
        return None

    def why_not_on(self, options: Options, job: BackupJob, strategy: Strategy | None) -> str | None:
        """Return why the variant must be skipped on the job's server or with its strategy, or None."""
        return None

    def starts_warm(self, options: Options) -> bool:
        """Return whether the result depends on what the previous step left in the caches."""
        return False

    def try_sql(self, context: TrialContext, options: Options) -> str:
        """Run the user's SQL once. Return the end of the sentence "It ran with 10 rows loaded, ..."."""
        seconds = self.run(context, options).seconds
        return f"and took {format_seconds(seconds)}." if seconds else "without an error."

    def sections(self, name: str) -> dict[str, list[Figure]]:
        """Return the figures of the step with this name, by their heading."""
        return {self.section or self.name: [figure.for_step(name) for figure in self.figures]}

    def check_declaration(self) -> None:
        """Raise ValueError for a mistake in the class that would otherwise give wrong results silently."""
        for key, axis in self.options.items():
            if axis.name != key:
                raise ValueError(f'The option {key} of the step {self.name} has an axis named "{axis.name}".')
        for figure in self.figures:
            if figure.step != self.name and not figure.of_workload:
                raise ValueError(
                    f'The figure {figure.name} of the step {self.name} has step="{figure.step}".'
                )

    @cached_property
    def options(self) -> dict[str, Axis]:
        """The keys that the table `[step.NAME]` takes."""
        return self.options_type.axes()

    @property
    def shows_sql(self) -> bool:
        """Whether the user can give the step SQL or a setup, so that the window shows its SQL."""
        return "sql" in self.options or "setup" in self.options
