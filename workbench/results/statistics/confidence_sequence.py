"""Confidence intervals that stay valid however often they are looked at, and whenever the measuring stops.

An interval is the overlap of two confidence sequences. One inverts the mixture t-test of Wang and Ramdas
(arXiv 2310.03722), and the other a sequential sign test, which an outlier cannot widen.
resources/report/difference.js repeats this module for the HTML report.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_PRIOR_PRECISION = 0.04
"""The paper's c². A small value favours the first few repeats, where most runs end."""
_SIGN_TEST_SHARE = 0.2
"""The share of the risk that the sign test gets."""
_SIGN_ALTERNATIVE = 0.95
"""The sign test bets that this share of the values lies on one side."""
_MOST_BORROWED_DEGREES = 4
_MOST_VALUES_TO_BORROW = 8


class Bounds(NamedTuple):
    """The two ends of an interval. They are infinite while there are too few values."""

    low: float
    high: float

    @property
    def half_width(self) -> float:
        return (self.high - self.low) / 2

    def including(self, value: float) -> "Bounds":
        return Bounds(min(self.low, value), max(self.high, value))

    def excludes(self, value: float) -> bool:
        return not self.low <= value <= self.high


UNBOUNDED = Bounds(-math.inf, math.inf)


class PooledNoise(NamedTuple):
    """The variance that several series of one figure have in common."""

    variance: float = 0
    series: int = 0

    @classmethod
    def of(cls, all_series: Iterable[Sequence[float]]) -> "PooledNoise":
        repeated = [values for values in all_series if len(values) > 1]
        degrees = sum(len(values) - 1 for values in repeated)
        return cls(sum(map(_sum_of_squares, repeated)) / degrees, len(repeated)) if repeated else cls()


def confidence_interval(values: Sequence[float], risk: float, noise: PooledNoise) -> Bounds:
    """Return an interval for the centre of the values. The chance that it ever misses is at most `risk`."""
    if len(values) < 2:
        return UNBOUNDED
    by_mean = _t_interval(values, risk * (1 - _SIGN_TEST_SHARE), noise)
    by_sign = _sign_interval(values, risk * _SIGN_TEST_SHARE)
    overlap = Bounds(max(by_mean.low, by_sign.low), min(by_mean.high, by_sign.high))
    return overlap if overlap.low <= overlap.high else by_sign


def values_needed(values: Sequence[float], risk: float, noise: PooledNoise, margin: float, most: int) -> int:
    """Estimate how many such values in all would bring the half-width below a margin, or 0 if over `most`."""
    for count in range(len(values) + 1, most + 1):
        variance, degrees = _variance(values, count, noise)
        if _critical_t(count, degrees, risk * (1 - _SIGN_TEST_SHARE)) * math.sqrt(variance / count) < margin:
            return count
    return 0


def _t_interval(values: Sequence[float], risk: float, noise: PooledNoise) -> Bounds:
    count = len(values)
    variance, degrees = _variance(values, count, noise)
    if math.isinf(critical := _critical_t(count, degrees, risk)):
        return UNBOUNDED
    mean, margin = sum(values) / count, critical * math.sqrt(variance / count)
    return Bounds(mean - margin, mean + margin)


def _variance(values: Sequence[float], count: int, noise: PooledNoise) -> tuple[float, float]:
    """Return the variance of the values, and its degrees of freedom once there are `count` of them.

    A few values may agree by chance. They borrow some degrees of freedom from the other series, and in return
    their variance is never taken to be below the pooled one.
    """
    own = _sum_of_squares(values) / (len(values) - 1)
    if count > _MOST_VALUES_TO_BORROW or noise.series < 2:
        return own, count - 1
    # Series that share a baseline are correlated, so each of the others counts by half.
    borrowed = min((noise.series - 1) * (count - 1) / 2, _MOST_BORROWED_DEGREES)
    return max(own, noise.variance), count - 1 + borrowed


def _critical_t(count: int, degrees: float, risk: float) -> float:
    """Return the t statistic at which the mixture test's e-value reaches 1 / risk."""
    shrinkage = _PRIOR_PRECISION / (count + _PRIOR_PRECISION)
    root = (risk**2 * shrinkage) ** (1 / (degrees + 1))
    return math.sqrt(degrees * (1 - root) / (root - shrinkage)) if root > shrinkage else math.inf


def _sign_interval(values: Sequence[float], risk: float) -> Bounds:
    """Return the range of the values, without as many extreme ones as the sign test can spare."""
    agreeing, opposing = math.log(2 * _SIGN_ALTERNATIVE), math.log(2 * (1 - _SIGN_ALTERNATIVE))
    spared = math.floor((len(values) * agreeing - math.log(2 / risk)) / (agreeing - opposing))
    ordered = sorted(values)
    return Bounds(ordered[spared], ordered[-1 - spared]) if spared >= 0 else UNBOUNDED


def _sum_of_squares(values: Sequence[float]) -> float:
    mean = sum(values) / len(values)
    return sum((value - mean) ** 2 for value in values)
