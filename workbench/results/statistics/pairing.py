"""Pairs the trials of two variants, so that what both trials of a pair suffered cancels out."""

import math
from collections.abc import Sequence
from typing import NamedTuple


class Measurement(NamedTuple):
    """One trial's value of a figure."""

    value: float
    round: str | None = None
    """Equal for the trials that ran side by side. It is None for a trial that ran by itself."""


class Pairs(NamedTuple):
    """The logarithm of the ratio within each pair of trials."""

    log_ratios: list[float]
    ran_together: bool
    """Whether any pair comes from one round."""


def pair(own: Sequence[Measurement], reference: Sequence[Measurement]) -> Pairs:
    """Pair the measurements of the same round, and then the remaining ones in their order."""
    rounds = {one.round for one in own} & {one.round for one in reference} - {None}
    by_round = {one.round: one for one in reference}
    together = [(one, by_round[one.round]) for one in own if one.round in rounds]
    rest = ([one for one in side if one.round not in rounds] for side in (own, reference))
    pairs = [*together, *zip(*rest, strict=False)]
    return Pairs([log_ratio(first.value, second.value) for first, second in pairs], bool(rounds))


def log_ratio(value: float, reference: float) -> float:
    """Return the logarithm of the ratio or, where there is none, the gap as a share of the mean size."""
    if min(value, reference) > 0:
        return math.log(value / reference)
    return 2 * (value - reference) / (abs(value) + abs(reference) or 1)
