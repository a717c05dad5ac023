"""The results of a run by variant: each figure's median over the repeats, with its spread."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from statistics import median

from workbench.model.figure import NOT_MEASURED, SECONDS, Figure
from workbench.model.records import PART, Run, Status, Trial
from workbench.model.variant import Variant
from workbench.results.formatting import format_unmarked
from workbench.results.statistics.pairing import Measurement
from workbench.steps import workloads_of
from workbench.steps.backup import ADDED_SIZE, BACKUP_SIZE, BACKUP_TIME, BackupResult, restore_of
from workbench.steps.restore import RESTART_TIME

# Okabe and Ito's palette, followed by colours from Paul Tol's. They can be told apart with any kind of colour
# vision, on light and dark backgrounds.
_COLOURS = (
    "#3d8fd1",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#7fd0f0",
    "#8a7bd8",
    "#b5b032",
    "#a04d6e",
    "#8c96a0",
)
_MAX_PALENESS = 0.75
_STATUS_PRECEDENCE = (
    Status.RUNNING,
    Status.FAILED,
    Status.PENDING,
    Status.INTERRUPTED,
    Status.CANCELLED,
    Status.DONE,
)
_OUTLIER_DEVIATIONS = 15  # this is high because two of three repeats often lie close together by chance
_OUTLIER_SHARE = 0.15


def without_threads(variant: Variant) -> Variant:
    """Return a variant's axes without those that set a number of connections."""
    return {name: value for name, value in variant.items() if name.rpartition(".")[2] != "threads"}


def curve_key(variant: Variant) -> str:
    """Return a key that is equal for variants that differ only in their number of connections."""
    return repr(sorted(without_threads(variant).items()))


def variant_colours(variants: Iterable[Variant], is_sweep: bool) -> list[str]:
    """Return a colour for each variant.

    In a thread sweep, the variants of a curve get shades of one colour.
    """
    keys = [curve_key(axes) if is_sweep else number for number, axes in enumerate(variants)]
    ranks = {key: rank for rank, key in enumerate(dict.fromkeys(keys))}
    sizes, seen = Counter(keys), Counter[object]()
    shades = []
    for key in keys:
        paleness = _MAX_PALENESS * seen[key] / sizes[key]
        channels = bytes.fromhex(_COLOURS[ranks[key] % len(_COLOURS)][1:])
        shades.append("#" + bytes(round(channel + (255 - channel) * paleness) for channel in channels).hex())
        seen[key] += 1
    return shades


@dataclass(frozen=True)
class Spread:
    """The values of one figure over a variant's repeats, with their median and range."""

    values: tuple[float, ...]
    median: float
    low: float
    high: float

    @classmethod
    def of(cls, values: list[float]) -> "Spread":
        return cls(tuple(values), median(values), min(values), max(values))

    @cached_property
    def outliers(self) -> list[float]:
        """The values that are far from the median.

        The distance must be large relative both to the median absolute deviation and to the median itself.
        """
        deviation = median(abs(value - self.median) for value in self.values)
        threshold = max(_OUTLIER_DEVIATIONS * deviation, _OUTLIER_SHARE * abs(self.median))
        return [value for value in self.values if abs(value - self.median) > threshold]


@dataclass(frozen=True, eq=False)
class VariantResult:
    """The trials of one variant, and the figures over those repeats."""

    label: str
    colour: str
    trials: tuple[Trial, ...]
    _spreads: dict[Figure, Spread | None] = field(default_factory=dict)
    _measurements: dict[Figure, list[Measurement]] = field(default_factory=dict)

    @property
    def index(self) -> int:
        return self.trials[0].variant_index

    @property
    def axes(self) -> Variant:
        return self.trials[0].variant

    @cached_property
    def status(self) -> Status:
        """The most informative status among the variant's trials."""
        return min((trial.status for trial in self.trials), key=_STATUS_PRECEDENCE.index)

    @cached_property
    def repeats(self) -> int:
        """The number of the variant's trials that are done."""
        return sum(trial.status is Status.DONE for trial in self.trials)

    @cached_property
    def has_failed(self) -> bool:
        """Whether a trial failed, and none finished or is still to run."""
        return self.status is Status.FAILED and not any(
            trial.status is Status.DONE or trial.status.is_open for trial in self.trials
        )

    @cached_property
    def usable_trials(self) -> tuple[Trial, ...]:
        """The trials that did not fail, or all trials if the variant failed, to show how far it got."""
        return tuple(trial for trial in self.trials if self.has_failed or trial.status is not Status.FAILED)

    def spread(self, figure: Figure) -> Spread | None:
        """Return a figure's values over the repeats, or None if it was not measured or not verified."""
        if figure not in self._spreads:
            values = [measurement.value for measurement in self.measurements(figure)]
            self._spreads[figure] = Spread.of(values) if values else None
        return self._spreads[figure]

    def measurements(self, figure: Figure) -> list[Measurement]:
        """Return the values of `spread`, each with the round in which it was measured."""
        if figure not in self._measurements:
            part = self.axes.get(PART, "")  # each of the runs that were combined has its own rounds
            self._measurements[figure] = [
                Measurement(value, None if trial.round is None else f"{part} {trial.round}")
                for trial in (() if self._is_void(figure) else self.usable_trials)
                if (value := figure.of(trial)) is not None
            ]
        return self._measurements[figure]

    def median(self, figure: Figure) -> float | None:
        return spread.median if (spread := self.spread(figure)) else None

    def median_trial(self, figure: Figure) -> Trial | None:
        """Return the trial whose figure is nearest to the median, for details that need a single trial."""
        if (median_value := self.median(figure)) is None:
            return None
        distances = [
            (abs(value - median_value), trial)
            for trial in self.usable_trials
            if (value := figure.of(trial)) is not None
        ]
        return min(distances, key=lambda pair: pair[0])[1]

    def text(self, figure: Figure, marks_estimate: bool = True) -> str:
        """Return a figure's median as text, or the reason why there is none.

        An estimate begins with the sign ≈, unless `marks_estimate` is false.
        """
        if spread := self.spread(figure):
            layers = [trial.timed_through for trial in self.trials if trial.timed_through]
            amount = (
                figure.format(spread.median)
                if marks_estimate
                else format_unmarked(figure.unit, spread.median)
            )
            amount = f"≥ {amount}" if self.is_lower_bound(figure) else amount
            return f"{amount} via {layers[0]}" if layers and figure.unit.name == SECONDS.name else amount
        steps = [step for trial in self.trials if (step := trial.step(figure.step))]
        if self._is_void(figure):
            return "not verified"
        if steps and figure.name == RESTART_TIME.name:
            return "none needed"
        if any(step.not_applicable for step in steps):
            return "not applicable"
        return "not estimated" if figure.is_estimate else NOT_MEASURED

    def is_lower_bound(self, figure: Figure) -> bool:
        """Return whether some repeat could show only that the figure is at least as high as its value."""
        return any(figure.is_lower_bound(step) for trial in self.trials if (step := trial.step(figure.step)))

    def disqualification(self, figure: Figure) -> str | None:
        """Return why the variant cannot be ranked by this figure, or None if it can."""
        if self._failure_reason:
            return self._failure_reason
        if not self.spread(figure):
            return f"Its {figure.phrase} is {self.text(figure)}."
        is_backup = any(isinstance(trial.step(figure.step), BackupResult) for trial in self.trials)
        if is_backup and not any(restore_of(trial, figure.step) for trial in self.trials):
            return "Its backup was never restored, so it is not proven."
        is_increment = self.axes.get("incremental") or self.axes.get("differential")
        if figure.name in (BACKUP_SIZE.name, BACKUP_TIME.name) and is_increment:
            return "An incremental backup cannot be restored without its base."
        if (
            figure.name == BACKUP_SIZE.name
            and "repository" in self.axes
            and self.spread(ADDED_SIZE.for_step(figure.step))
        ):
            return "Its last backup shares its data with the earlier ones. Compare chain_size instead."
        return None

    @cached_property
    def _failure_reason(self) -> str | None:
        statuses = {trial.status for trial in self.trials}
        if any(trial.lost_data for trial in self.trials):
            return "Its data did not come back intact."
        if Status.FAILED in statuses:
            return "One of its trials failed."
        return None if Status.DONE in statuses else "None of its trials has finished."

    def _is_void(self, figure: Figure) -> bool:
        """Return whether any repeat lost data, which invalidates the figure however many others did not."""
        return any(map(figure.is_void_in, self.trials))


def results_by_variant(run: Run) -> list[VariantResult]:
    """Return a result for each variant of the run that was not skipped."""
    trials: dict[int, list[Trial]] = defaultdict(list)
    for trial in run.compared_trials:
        if trial.status is not Status.SKIPPED:
            trials[trial.variant_index].append(trial)
    palette = variant_colours((repeats[0].variant for repeats in trials.values()), bool(workloads_of(run)))
    return [
        VariantResult(repeats[0].label, colour, tuple(repeats))
        for repeats, colour in zip(trials.values(), palette, strict=True)
    ]
