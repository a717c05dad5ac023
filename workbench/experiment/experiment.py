"""The Experiment class: the parsed contents of an experiment file."""

from dataclasses import dataclass
from pathlib import Path

from workbench.datasets.source import DatasetSource
from workbench.model.variant import Value
from workbench.steps.options import StepOptions

DEFAULT_BUDGET_SECONDS = 600
AxisValues = dict[str, tuple[Value, ...]]
"""The values that `[matrix]` or one `[[variants]]` group lists, by the name of the axis."""


MAY_CHANGE = {
    "server": "Try the other product of the MySQL family, which takes a dump and a restore.",
    "filesystem": "Try a filesystem that compresses, which takes a new volume.",
    "keys": "Allow an engine that drops a table's foreign, FULLTEXT or spatial keys, or changes a collation.",
}
"""What a search leaves as it is, unless the user allows the change."""


@dataclass(frozen=True)
class SearchOptions:
    """The table `[search]`, which makes the variants the options from which a plan is put together."""

    priority: str = "size"
    production: tuple[tuple[str, str], ...] = ()
    may_change: tuple[str, ...] = ()


@dataclass(frozen=True)
class Experiment:
    """An experiment file after it has been checked, with all values in their canonical spelling."""

    name: str
    question: str
    repeats: int
    steps: dict[str, StepOptions]
    """The steps that each trial runs, by name and in order."""
    dataset: DatasetSource
    matrix: AxisValues
    """The axes that all groups share."""
    groups: tuple[AxisValues, ...]
    """The axes of each `[[variants]]` group, which override those of the matrix."""
    text: str
    """The file's text as it was typed, but without the password of a live database."""
    source: Path
    """The file's path. Relative paths in the experiment start from its folder."""
    unlisted_steps: tuple[str, ...] = ()
    """The user's own steps that are defined, but not listed in `steps` and therefore not run."""
    mapping: tuple[tuple[str, str], ...] = ()
    """Pairs of a column type in the dataset and the type that replaces it on the other server family."""
    time_budget_seconds: float | None = None
    """With `precision` or `search`, the time for measuring. Otherwise a run resizes its dataset to fit it."""
    choose: tuple[str, ...] = ()
    """The conditions that are to be compared as choices."""
    precision: float | None = None
    """If it is set, a run adds repeats until it knows each timing's ratio within this share."""
    limits: tuple[tuple[str, str], ...] = ()
    """Each figure's key with its limit as it was typed, which the run's goal begins with."""
    search: SearchOptions | None = None
    production: tuple[tuple[str, str], ...] = ()
    """Each fact about production as it was typed, which the run's goal begins with."""

    @property
    def measuring_budget_seconds(self) -> float | None:
        """How long a run may add trials. None unless it has a precision or is a search."""
        return self.time_budget_seconds or DEFAULT_BUDGET_SECONDS if self.precision or self.search else None

    @property
    def kinds(self) -> set[str]:
        """The kinds of the steps that run."""
        return {options.kind for options in self.steps.values()}

    @property
    def logs(self) -> list[str]:
        """The query logs from which the steps derive their mixes."""
        return list(dict.fromkeys(str(log) for options in self.steps.values() if (log := options.get("log"))))

    @property
    def hosts(self) -> list[str]:
        """The Docker contexts that the experiment names."""
        named = (host for axis_values in (self.matrix, *self.groups) for host in axis_values.get("host", ()))
        return list(dict.fromkeys(map(str, named)))
