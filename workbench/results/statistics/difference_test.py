"""The test that compares one figure between any two of a run's variants."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median

from workbench.model.figure import Figure
from workbench.results.statistics.confidence_sequence import Bounds, PooledNoise, confidence_interval
from workbench.results.statistics.pairing import log_ratio, pair
from workbench.results.statistics.significance import (
    LEAST_CHANGE,
    RISK,
    SAME_WITHIN,
    Difference,
    Support,
    exceed_scatter,
)
from workbench.results.statistics.variant_results import VariantResult

_WIDEST_SHOWN = math.log(10)
"""An interval that reaches further than this to either side says nothing, and is left out."""


@dataclass(frozen=True)
class DifferenceTest:
    """The test for one figure, with what it has learnt from all variants."""

    figure: Figure
    risk: float
    """The risk for one comparison."""
    noise: PooledNoise
    same_within: float
    """The widest band around a ratio of 1 that is reported as "the same"."""

    @classmethod
    def of(
        cls, figure: Figure, groups: Iterable[Sequence[VariantResult]], same_within: float
    ) -> "DifferenceTest":
        """Return the test for groups of variants that ran under equal conditions."""
        series = [log_ratios for variants in groups for log_ratios in paired_series(variants, figure)]
        return cls.of_series(figure, series, same_within)

    @classmethod
    def of_series(
        cls, figure: Figure, series: Sequence[Sequence[float]], same_within: float = SAME_WITHIN
    ) -> "DifferenceTest":
        """Return the test for each variant's log-ratios to its baseline.

        The risk is divided among the comparisons, or a large matrix would produce a winner by chance.
        """
        return cls(figure, RISK / max(len(series), 1), PooledNoise.of(series), same_within)

    def bounds(self, log_ratios: Sequence[float]) -> Bounds:
        """Return the interval of these log-ratios. A figure without scatter gets their range."""
        if self.figure.scatter:
            return confidence_interval(log_ratios, self.risk, self.noise)
        return Bounds(min(log_ratios), max(log_ratios))

    def difference(self, variant: VariantResult, other: VariantResult) -> Difference | None:
        """Return how a variant differs from another, or None unless both have the figure."""
        figure = self.figure
        value, reference = variant.median(figure), other.median(figure)
        if value is None or reference is None:
            return None
        own, others = variant.measurements(figure), other.measurements(figure)
        log_ratios, ran_together = pair(own, others)
        # The medians may come from different rounds, and then differ by the machine's drift too.
        centre = median(log_ratios) if ran_together else log_ratio(value, reference)
        bounds = self.bounds(log_ratios).including(centre)
        is_clear = bounds.excludes(0) and abs(math.expm1(centre)) > LEAST_CHANGE
        is_once = figure.scatter > 0 and len(log_ratios) == 1
        has_ratios = min(one.value for one in (*own, *others)) > 0
        is_bounded = has_ratios and bounds.half_width < _WIDEST_SHOWN
        return Difference(
            value,
            reference,
            Support.CLEAR if is_clear else Support.ONCE if is_once else Support.UNCLEAR,
            is_better=figure.sort_key(centre) < 0 if figure.better else None,
            interval=(math.exp(bounds.low), math.exp(bounds.high)) if is_bounded else None,
            log_ratios=tuple(log_ratios),
            paired_ratio=math.exp(centre) if ran_together and has_ratios else None,
            same_within=None if is_clear else self._same_within(bounds),
            every_run_agrees=exceed_scatter(log_ratios, max(figure.scatter, LEAST_CHANGE)),
        )

    def _same_within(self, bounds: Bounds) -> float | None:
        """Return the narrowest band of whole percent around 1 that holds the interval, if it is narrow."""
        if bounds.half_width > 1:
            return None
        share = max(math.ceil(round(100 * max(abs(math.expm1(end)) for end in bounds), 6)), 1) / 100
        return share if share <= self.same_within else None


def paired_series(variants: Iterable[VariantResult], figure: Figure) -> list[list[float]]:
    """Return the log-ratios of each variant to the first, leaving out those that lack the figure."""
    measured = [measurements for variant in variants if (measurements := variant.measurements(figure))]
    return [pair(measurements, measured[0]).log_ratios for measurements in measured[1:]]
