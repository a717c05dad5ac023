"""Student's t-intervals for a number of repeats that was fixed in advance.

They are part of the Python interface. No verdict rests on them, because they stop being valid once a user
adds repeats after looking at the results.
"""

import math
from bisect import bisect
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from workbench.results.statistics.significance import LEAST_CHANGE, RISK, Support

_MAX_POOLED_DEGREES = 8
"""The most degrees of freedom that a variant's interval may gain from the other variants' repeats."""
_ANGLE_STEPS = 1 << 30


class Interval(NamedTuple):
    """A confidence interval, as its centre and its half-width."""

    centre: float
    margin: float


def intervals(groups: Sequence[Sequence[float]], risk: float | None = None) -> list[Interval | None]:
    """Return a confidence interval for each variant's repeats of one figure, or None for a single repeat.

    The intervals are on a logarithmic scale if every value is positive. A few repeats may agree by chance, so
    no variant's variance is taken to be below the pooled variance of all variants.

    Unless a risk is given, a risk of 5% is divided among the comparisons (the Bonferroni correction).
    Otherwise a large matrix would produce a winner by chance.
    """
    if is_logarithmic := all(value > 0 for values in groups for value in values):
        groups = [[math.log(value) for value in values] for values in groups]
    centres = [sum(values) / len(values) for values in groups]
    sums_of_squares = [
        sum((value - centre) ** 2 for value in values) for values, centre in zip(groups, centres, strict=True)
    ]
    # The relative variance is pooled. Logarithms are already relative, and other values are scaled.
    scales = [1 if is_logarithmic else sum(value**2 for value in values) / len(values) for values in groups]
    pooled = sum(
        sum_of_squares / scale for sum_of_squares, scale in zip(sums_of_squares, scales, strict=True) if scale
    )
    degrees = sum(len(values) - 1 for values in groups)
    risk_per_comparison = risk or RISK / max(len(groups) - 1, 1)

    def margin(count: int, sum_of_squares: float, scale: float) -> float:
        variance = max(sum_of_squares / (count - 1), scale * pooled / degrees)
        return critical_t(min(degrees, count - 1 + _MAX_POOLED_DEGREES), risk_per_comparison) * math.sqrt(
            variance / count
        )

    return [
        Interval(centre, margin(len(values), sum_of_squares, scale)) if len(values) > 1 else None
        for values, centre, sum_of_squares, scale in zip(
            groups, centres, sums_of_squares, scales, strict=True
        )
    ]


def support_of(
    value: float, reference: float, interval: Interval | None, reference_interval: Interval | None
) -> Support:
    """Return how well the repeats support a difference of two medians.

    A clear difference is both statistically significant and larger than `LEAST_CHANGE`.
    """
    if not interval or not reference_interval:
        return Support.ONCE
    gap = math.copysign(1, value - reference) * (interval.centre - reference_interval.centre)
    is_large = abs(value - reference) > LEAST_CHANGE * abs(reference)
    is_clear = is_large and gap > math.hypot(interval.margin, reference_interval.margin)
    return Support.CLEAR if is_clear else Support.UNCLEAR


@cache
def critical_t(degrees: int, risk: float) -> float:
    """Return the two-sided critical value of Student's t distribution.

    It is computed from the finite series for whole degrees of freedom, because SciPy is too slow to import.
    """

    def probability_within(angle: float) -> float:
        cosine = math.cos(angle)
        parity = degrees % 2
        term, total = cosine**parity, 0.0
        for power in range(parity, degrees - 1, 2):
            total += term
            term *= cosine**2 * (power + 1) / (power + 2)
        return (angle + math.sin(angle) * total) * 2 / math.pi if parity else math.sin(angle) * total

    step = math.pi / 2 / _ANGLE_STEPS
    return math.sqrt(degrees) * math.tan(
        step * bisect(range(_ANGLE_STEPS), 1 - risk, key=lambda n: probability_within(n * step))
    )
