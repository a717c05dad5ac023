"""The measured figures, scaled to the user's production. Every value here is an estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

from workbench.model.figure import BYTES, SECONDS, Figure, TrialFigure, Unit, per
from workbench.model.records import Trial
from workbench.model.units import GIB
from workbench.results.figures import for_first_step
from workbench.results.formatting import estimate_unit, rough_bytes, rough_number, rough_seconds
from workbench.results.projection.assumptions import assumptions
from workbench.results.projection.growth import Growth
from workbench.results.projection.production import PRODUCTION, Money, Production
from workbench.results.projection.scaling import Scaling
from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.backup import BACKUP_RATIO
from workbench.steps.load import SIZE, SIZE_IN_USE, WRITE_AMPLIFICATION
from workbench.steps.restore import RESTORE_TIME
from workbench.steps.update import UPDATE_WRITES

__all__ = ["COST", "PRODUCTION", "Estimate", "Projection", "basis_of"]

COST = "cost"
"""The key of the monthly cost, as a priority or a limit."""
_SIZE_ERROR, _TIME_ERROR = 0.03, 0.1

_ESTIMATE_UNITS: dict[Unit, Unit] = {
    BYTES: estimate_unit(BYTES, rough_bytes),
    SECONDS: estimate_unit(SECONDS, rough_seconds),
}
_YEARS = estimate_unit(Unit("years", lambda years: f"{rough_number(years)} years"))


@dataclass(frozen=True)
class Estimate:
    """A quantity that is estimated for production, such as the disk space or the monthly cost."""

    key: str
    title: str
    unit: Unit
    of: Callable[[VariantResult], float | None]

    def text(self, variant: VariantResult) -> str:
        return "not estimated" if (value := self.of(variant)) is None else self.unit.format(value)


class Projection:
    """The estimates for production, for each variant of a comparison."""

    def __init__(self, comparison: Comparison) -> None:
        """Prepare the estimates. Raise BadInput if a fact about production is invalid."""
        self.comparison = comparison
        baseline, run = comparison.baseline, comparison.run
        self.production = Production(run.goal.production)
        self.dataset = run.origin_of(baseline.trials[0]).dataset
        self.growth = Growth(self.production, baseline, self.dataset, comparison.size)
        self._scaling = Scaling(self.growth, comparison.size)
        self.factor = self.growth.overall
        """How many times larger production is than the measured data. None if that is not known."""
        self.table_factors = self.growth.factors
        self.lacks_baseline_size = not self.factor and self.production.has_size
        """Whether the user gave production's size, but the baseline has no measured size to scale from."""
        self._projected: dict[Figure, Figure] = {}

    def deciding_figure(self, figure: Figure) -> Figure:
        """Return the figure that decisions use in place of this one.

        For a figure that grows with the data, that is its estimate for production if one is asked for.
        Otherwise the size is replaced by the size in use where possible, and any other figure stands for
        itself.
        """
        if figure.grows and (self.factor or self.lacks_baseline_size):
            return self.projected(figure)
        return self.comparison.size if figure is SIZE else figure

    def projected(self, figure: Figure) -> Figure:
        """Return the figure as it would be at production's size."""
        figure = SIZE if figure is SIZE_IN_USE else figure
        if figure not in self._projected:
            self._projected[figure] = TrialFigure.like(
                figure,
                self._only_on_baseline_data(partial(self._scaling.of, figure)),
                unit=_ESTIMATE_UNITS.get(figure.unit, figure.unit),
                is_estimate=True,
                model_error=_SIZE_ERROR if figure.unit is BYTES else _TIME_ERROR,
            )
        return self._projected[figure]

    def scaled(self, figure: Figure, variant: VariantResult) -> float | None:
        """Return the median of a variant's figure at production's size."""
        return variant.median(self.projected(figure))

    def table_bytes(self, variant: VariantResult) -> dict[str, float]:
        """Return each table's size in production or, where that is not known, its measured bytes in use."""
        if not self.factor:
            return {name: table.used_bytes for name, table in tables_of_variant(variant).items()}
        trial = variant.median_trial(self.projected(SIZE))
        return self._scaling.table_bytes(trial) if trial else {}

    def ran_on_baseline_data(self, variant: VariantResult) -> bool:
        """Return whether a variant ran on the same data as the baseline.

        In a combined run it may not have.
        """
        return self.has_baseline_data(variant.trials[0])

    @cached_property
    def cost(self) -> Figure | None:
        """The figure for the monthly cost, or None unless a price and production's size are given."""
        if "price" not in self.production.facts or not (self.factor or self.lacks_baseline_size):
            return None
        money = self.production.with_currency
        unit = Unit(
            "money",
            lambda amount: money(rough_number(amount)),
            self._parse_cost,
            lambda amount: money(f"{amount:,.15g}"),
        )
        return TrialFigure.like(
            self.projected(SIZE),
            self._monthly_cost,
            name=COST,
            title="Cost a month",
            help="Disk space and backup storage in production, at your prices.",
            unit=estimate_unit(unit),
            headline="",
            grows=False,
        )

    @cached_property
    def estimates(self) -> list[Estimate]:
        """The estimates that can be made from the given facts and the measured figures."""

        def median_of(key: str, title: str, figure: Figure) -> Estimate:
            return Estimate(key, title, figure.unit, lambda variant: variant.median(figure))

        backups = TrialFigure.like(BACKUP_RATIO, self._backup_bytes, unit=_ESTIMATE_UNITS[BYTES])
        restore_time = for_first_step(self.comparison.run, RESTORE_TIME)
        possible = (
            median_of("disk_bytes", "Disk space", self.projected(SIZE)),
            median_of("backup_bytes", "Backup storage", backups),
            median_of(
                "restore_seconds",
                "Restore time",
                self.projected(restore_time),
            ),
            *([median_of("monthly_cost", self.cost.title, self.cost)] if self.cost else ()),
            Estimate(
                "daily_written_bytes", "Written a day", _ESTIMATE_UNITS[BYTES], self._daily_written_bytes
            ),
            Estimate("ssd_years", "SSD lasts", _YEARS, self._ssd_years),
        )
        variants = self.comparison.variants if self.factor or self.production.facts else ()
        return [
            estimate for estimate in possible if any(estimate.of(variant) is not None for variant in variants)
        ]

    @property
    def assumptions(self) -> list[str]:
        keys = {estimate.key for estimate in self.estimates}
        return list(assumptions(self.comparison, self.production, self.growth, keys, self.write_figure))

    @cached_property
    def write_figure(self) -> Figure:
        """The figure for bytes written that best represents production's writes.

        A workload that changes rows is preferred, then the update step, and then the load.
        """
        baseline, figures = self.comparison.baseline, self.comparison.figures
        writing_steps = {step.name for trial in baseline.trials for step in trial.steps if step.changed_rows}
        workload_figures = [
            figure
            for figure in figures
            if figure.name == "written_per_operation" and figure.step in writing_steps
        ]
        of_updates = for_first_step(self.comparison.run, UPDATE_WRITES)
        measured = (figure for figure in (*workload_figures, of_updates) if baseline.median(figure))
        return next(measured, WRITE_AMPLIFICATION)

    def has_baseline_data(self, trial: Trial) -> bool:
        """Return whether a trial ran on the same data as the baseline."""
        if not self.comparison.run.parts:
            return True
        dataset, reference = self.comparison.run.origin_of(trial).dataset, self.dataset
        if not dataset or not reference:
            return dataset is reference
        return (dataset.rows, dataset.logical_bytes) == (reference.rows, reference.logical_bytes)

    def _only_on_baseline_data(
        self, value_in: Callable[[Trial], float | None]
    ) -> Callable[[Trial], float | None]:
        return lambda trial: value_in(trial) if self.has_baseline_data(trial) else None

    def _parse_cost(self, text: str) -> float:
        if not (money := Money.parse(text)).is_in(currency := self.production.currency):
            raise ValueError(f'"{text}" is not in {currency}, as the price is.')
        return money.amount

    def _backup_bytes(self, trial: Trial) -> float | None:
        # For an incremental backup, the ratio includes its base.
        share = for_first_step(self.comparison.run, BACKUP_RATIO).of(trial)
        if share is None or not self.dataset or not self.factor or not self.has_baseline_data(trial):
            return None
        kept = self.production.facts.get("backups", 1)
        return share * self.dataset.logical_bytes * self._scaling.backup_factor(trial) * kept

    def _monthly_cost(self, trial: Trial) -> float | None:
        disk_bytes, backup_bytes = self.projected(SIZE).of(trial), self._backup_bytes(trial)
        if disk_bytes is None or (backup_bytes is None and self.comparison.run.steps_of("backup")):
            return None
        price = (facts := self.production.facts)["price"]
        return (disk_bytes * price + (backup_bytes or 0) * facts.get("backup_price", price)) / GIB

    def _daily_written_bytes(self, variant: VariantResult) -> float | None:
        baseline, writes = self.comparison.baseline_of(variant), self.production.facts.get("writes")
        if not baseline or not writes or not self.ran_on_baseline_data(variant):
            return None
        ratio = per(variant.median(self.write_figure), baseline.median(self.write_figure))
        return ratio * writes if ratio else None

    def _ssd_years(self, variant: VariantResult) -> float | None:
        days = per(self.production.facts.get("endurance"), self._daily_written_bytes(variant))
        return None if days is None else days / 365


def basis_of(figure: Figure) -> Figure:
    """Return the figure to scale in place of this one. Reserved space does not grow with the data."""
    return SIZE_IN_USE if figure is SIZE else figure
