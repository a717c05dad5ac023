"""The limits that a variant must keep to be chosen. A limit is kept, broken, or too close to call."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from workbench.model.errors import BadInput
from workbench.model.figure import SHARE, Figure
from workbench.model.units import format_count
from workbench.results.formatting import EstimateUnit, format_unmarked
from workbench.results.projection.estimates import Projection
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.confidence_sequence import PooledNoise, confidence_interval, values_needed
from workbench.results.statistics.difference_test import paired_series
from workbench.results.statistics.pairing import log_ratio
from workbench.results.statistics.significance import RISK_OF_LIMITS, exceed_scatter
from workbench.results.statistics.variant_results import Spread, VariantResult

_FIRST_USEFUL_REPEATS, _MOST_USEFUL_REPEATS = 4, 20
_LARGE_GAP = 0.2  # if a larger gap is too close to call, the finding also gives the repeats' range


class LimitOutcome(StrEnum):
    """The outcome of checking a limit. The members are in order from best to worst."""

    KEPT = "kept"
    TOO_CLOSE = "too close to call"
    BROKEN = "broken"
    UNKNOWN = "not measured"


OUTCOME_TONES = {LimitOutcome.KEPT: "good", LimitOutcome.BROKEN: "bad"}


@dataclass(frozen=True)
class LimitCheck:
    """The result of checking one limit on one variant."""

    variant: VariantResult
    outcome: LimitOutcome
    finding: str
    """A clause that states the result, such as "its load time is 20.0 s; the limit is 12.0 s"."""
    value: float | None = None
    bound: float | None = None
    excess: float = math.inf
    """How far the value exceeds the bound, as a share of the bound. Negative if it is within the bound."""
    remedy: str = ""
    """What would decide a result that is too close to call."""
    repeats: int = 0
    """How many more repeats would decide the result, or 0 if repeats cannot."""
    is_proven: bool = False
    """Whether more repeats cannot change the outcome, because the confidence interval has decided it."""

    @property
    def severity(self) -> tuple[int, float]:
        """A sort key that is larger for a worse result."""
        return list(LimitOutcome).index(self.outcome), self.excess


class _Distances(NamedTuple):
    """How far each repeat lies above a limit's bound, as logarithms."""

    values: Sequence[float]
    centre: float
    scatter: float
    noise: PooledNoise

    @property
    def pass_test(self) -> bool:
        """Whether the confidence interval lies on one side of the bound. A size needs no test."""
        if not self.scatter:
            return min(self.values) >= 0 or max(self.values) <= 0
        return confidence_interval(self.values, RISK_OF_LIMITS, self.noise).including(self.centre).excludes(0)


@dataclass(frozen=True, eq=False)
class Limit:
    """A bound on a figure, which is either absolute or relative to the baseline."""

    figure: Figure
    """The figure that the user named."""
    deciding_figure: Figure
    """The figure that is compared with the bound. See `Projection.deciding_figure`."""
    amount: float
    is_relative: bool
    """Whether `amount` is the share by which a variant may be worse than the baseline.

    A negative share means that the variant must be that much better.
    """

    @classmethod
    def parse(cls, figure: Figure, typed: str, projection: Projection) -> "Limit":
        """Parse a limit as the user typed it, or raise BadInput.

        A percentage is relative to the baseline under the same conditions. Any other amount is an absolute
        bound, and so is a percentage without a sign on a figure that is itself a share.
        """
        typed = typed.strip().replace("−", "-").replace("–", "-")
        deciding_figure = projection.deciding_figure(figure)
        try:
            if not typed.endswith("%") or (figure.unit is SHARE and not typed.startswith(("+", "-"))):
                return cls(figure, deciding_figure, figure.unit.parse(typed), is_relative=False)
            share = -SHARE.parse(typed[1:]) if typed[0] == "-" else SHARE.parse(typed.removeprefix("+"))
            if share <= -1 and figure.better == "Lower":
                raise ValueError("nothing can fall by 100% or more.")
            return cls(figure, deciding_figure, share, is_relative=True)
        except ValueError as error:
            raise BadInput(
                f"The limit on {figure.phrase}: {error} Or write 20% for at most that much worse than the "
                "baseline, or -40% for at least that much better."
            ) from None

    @property
    def text(self) -> str:
        """The whole limit as a phrase, such as "load time at most 12.0 s", for use in a sentence."""
        figure, where = (
            self.deciding_figure,
            " at production size" if self.deciding_figure.is_estimate else "",
        )
        return f"{figure.phrase} {self.requirement}{where}"

    @property
    def requirement(self) -> str:
        """The requirement without the figure, such as "at most 20% worse than the baseline's"."""
        return f"{self.short_requirement} than the baseline's" if self.is_relative else self.short_requirement

    @property
    def short_requirement(self) -> str:
        """The requirement without the figure or the baseline, such as "at most 20% worse", for a table."""
        if not self.is_relative:
            comparator = "at least" if self.figure.better == "Higher" else "at most"
            return f"{comparator} {self._format_bound(self.amount)}"
        if self.amount < 0:
            return f"at least {-self.amount * 100:g}% better"
        return f"at most {self.amount * 100:g}% worse"

    def check(self, variant: VariantResult, comparison: Comparison) -> LimitCheck:
        """Check the limit on a variant, taking the measurement error into account."""
        figure, baseline = self.deciding_figure, comparison.baseline_of(variant)
        value, baseline_value = variant.median(figure), baseline.median(figure) if baseline else None
        if self.is_relative and not baseline:
            return LimitCheck(
                variant, LimitOutcome.UNKNOWN, "the baseline did not run, so a limit cannot be checked"
            )
        if baseline_value is None and (self.is_relative or (figure.is_estimate and value is None)):
            finding = f"the limit on {figure.phrase} needs a figure that the baseline lacks"
            return LimitCheck(variant, LimitOutcome.UNKNOWN, finding)
        if value is None:
            return LimitCheck(variant, LimitOutcome.UNKNOWN, f"its {figure.phrase} is {variant.text(figure)}")
        if self.is_relative and (difference := comparison.difference(variant, figure)) and difference.ratio:
            baseline_value = value / difference.ratio  # what the baseline gave beside this variant
        return self._compare_with_bound(variant, value, self._bound(baseline_value), comparison)

    def bound_for(self, variant: VariantResult, comparison: Comparison) -> float | None:
        """Return the value that the variant must keep to, or None if the limit cannot be checked."""
        figure, baseline = self.deciding_figure, comparison.baseline_of(variant)
        baseline_value = baseline.median(figure) if baseline else None
        if variant.median(figure) is None or (self.is_relative and baseline_value is None):
            return None
        return self._bound(baseline_value)

    def _bound(self, baseline_value: float | None) -> float:
        if not self.is_relative or baseline_value is None:
            return self.amount
        return baseline_value + self.deciding_figure.sort_key(abs(baseline_value) * self.amount)

    def _spreads(self, variant: VariantResult, comparison: Comparison) -> list[Spread]:
        """Return the variant's repeats and, for a relative limit, the baseline's."""
        judged = (variant, comparison.baseline_of(variant) if self.is_relative else None)
        return [spread for result in judged if result and (spread := result.spread(self.deciding_figure))]

    def _distances(
        self, variant: VariantResult, value: float, bound: float, comparison: Comparison
    ) -> _Distances:
        figure, peers = self.deciding_figure, comparison.peers_of(variant)
        centre = log_ratio(value, bound)
        if self.is_relative and (difference := comparison.difference(variant, figure)):
            allowed = log_ratio(self._bound(1), 1)
            values = [one - allowed for one in difference.log_ratios]
            return _Distances(values, centre, figure.scatter, PooledNoise.of(paired_series(peers, figure)))
        series = {peer: [log_ratio(one.value, bound) for one in peer.measurements(figure)] for peer in peers}
        # A figure's `scatter` applies to the ratio of two trials, each of which adds half of the variance.
        scatter = math.expm1(math.log1p(figure.scatter) / math.sqrt(2))
        return _Distances(series[variant], centre, scatter, PooledNoise.of(series.values()))

    def _compare_with_bound(
        self, variant: VariantResult, value: float, bound: float, comparison: Comparison
    ) -> LimitCheck:
        figure = self.deciding_figure
        excess = (figure.sort_key(value) - figure.sort_key(bound)) / (abs(bound) or abs(value) or 1)
        value_text, bound_text = format_unmarked(figure.unit, value), self._format_bound(bound)
        amount = f"about {value_text}" if isinstance(figure.unit, EstimateUnit) else value_text
        statement = f"its {figure.phrase} {'would be' if figure.is_estimate else 'is'} {amount}"
        finding = f"{statement} against a limit of {bound_text}"
        check = LimitCheck(variant, LimitOutcome.TOO_CLOSE, finding, value, bound, excess, is_proven=True)
        if excess > 0 and variant.is_lower_bound(figure):
            finding = f"its {figure.phrase} is at least {value_text}, against a limit of {bound_text}"
            return replace(
                check, finding=finding, remedy="More threads may let the step measure a higher one."
            )
        if not (self.is_relative and variant is comparison.baseline_of(variant)):
            distances = self._distances(variant, value, bound, comparison)
            check = replace(check, is_proven=distances.pass_test)
            # A search has picked its plan from many, so it takes no limit as kept without the test.
            needs_test = comparison.run.search and excess <= 0
            is_evident = not needs_test and exceed_scatter(distances.values, distances.scatter)
            if not (check.is_proven or is_evident):
                return self._within_noise(check, distances, comparison)
            if abs(distances.centre) < figure.model_error:
                return replace(
                    check,
                    finding=f"{finding}, which is within the error of a projection",
                    remedy="A run on more of production's rows would settle it.",
                )
        if excess > 0 and value_text == bound_text:  # rounding would hide the difference
            statement = f"its {figure.phrase} is {excess:.1%} beyond the limit"
        outcome = LimitOutcome.BROKEN if excess > 0 else LimitOutcome.KEPT
        return replace(check, outcome=outcome, finding=f"{statement}; the limit is {bound_text}")

    def _within_noise(self, check: LimitCheck, distances: _Distances, comparison: Comparison) -> LimitCheck:
        """Complete the check of a limit that lies within the measurement error."""
        figure, spreads = self.deciding_figure, self._spreads(check.variant, comparison)
        finding = f"{check.finding}, which is too close to call"
        widest = max(spreads, key=lambda spread: spread.high - spread.low)
        if abs(distances.centre) > _LARGE_GAP and widest.low < widest.high:
            whose = "its" if widest is spreads[0] else "the baseline's"
            low, high = figure.format(widest.low), figure.format(widest.high)
            finding += f": {whose} repeats range from {low} to {high}"
        remedy, repeats = _remedy_for_close_call(distances, any(spread.outliers for spread in spreads))
        return replace(check, finding=finding, remedy=remedy, repeats=repeats)

    def _format_bound(self, bound: float) -> str:
        """Format a bound. An amount that the user typed is shown exactly, not rounded like an estimate."""
        if self.is_relative:
            return format_unmarked(self.deciding_figure.unit, bound)
        return self.figure.unit.format_exactly(bound)


def _remedy_for_close_call(distances: _Distances, has_outlier: bool) -> tuple[str, int]:
    """Return how to decide a limit that lies within the measurement error, and the repeats that it takes."""
    done = len(distances.values)
    if done <= 2:
        runs, more = "One run" if done == 1 else "Two runs", _FIRST_USEFUL_REPEATS - done
        return f"{runs} cannot tell. Add {more} repeats to see how much the figure varies.", more
    most = done + _MOST_USEFUL_REPEATS
    needed = values_needed(distances.values, RISK_OF_LIMITS, distances.noise, abs(distances.centre), most)
    if has_outlier and done < _MOST_USEFUL_REPEATS / 2 and not 0 < needed <= 2 * done:
        return f"One repeat lies far from the others. Add {done} repeats, so that it counts for less.", done
    if not needed:
        return "Repeats are unlikely to settle so small a gap. Make the step longer, or move the limit.", 0
    return f"About {format_count(needed - done, 'more repeat')} would settle it.", needed - done
