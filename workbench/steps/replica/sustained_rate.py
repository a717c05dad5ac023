"""Finds how fast a replica applies its log, and the highest rate of writes with which it keeps up."""

from collections.abc import Callable
from typing import NamedTuple

from workbench.steps.support.replicated_writes import ReplicatedWrites

_KEPT_UP_SHARE = 0.97
"""A replica keeps up if it applies this share of what is written meanwhile."""
_MOST_ATTEMPTS, _PRECISION = 5, 0.1
_LARGEST_STEP = 1.3


class Attempt(NamedTuple):
    """The transactions in a second that the source wrote and that the replica applied."""

    written: float
    applied: float

    @property
    def has_kept_up(self) -> bool:
        return self.applied >= _KEPT_UP_SHARE * self.written


class SustainedRate(NamedTuple):
    """The highest rate that a replica was seen to keep up with."""

    rate: float | None
    is_sources_limit: bool
    """Whether the source could write no faster, so that the replica's own limit is higher."""


def find_sustained_rate(attempt: Callable[[float | None], Attempt]) -> SustainedRate:
    """Search by bisection. `attempt` writes at a rate, or for None as fast as the source can."""
    if (last := attempt(None)).has_kept_up:
        return SustainedRate(last.written, is_sources_limit=True)
    # What the replica managed beside a source at full speed is a good first guess.
    best, too_high, rate = 0.0, last.written, last.applied
    for _ in range(_MOST_ATTEMPTS):
        if (last := attempt(max(rate, 1))).has_kept_up:
            best = max(best, last.written)
            low = rate
        else:
            too_high, low = rate, best
        if too_high - low <= _PRECISION * too_high:
            break
        rate = min((low + too_high) / 2, _LARGEST_STEP * low) if low else 0.9 * last.applied
    return SustainedRate(best or None, is_sources_limit=False)


def attempt_rate(
    writes: ReplicatedWrites, seconds: float, limit_seconds: float, rate: float | None
) -> Attempt:
    """Write at this rate for so long, and then let the replica finish."""
    writes.start(rate)
    began = writes.wait(seconds / 5)  # by then, the lag of a replica that keeps up has stopped growing
    ended = writes.wait(seconds)
    writes.stop()
    writes.drain(limit_seconds)
    return Attempt(ended.written_rate_since(began), ended.applied_rate_since(began))


def measure_apply_rate(
    writes: ReplicatedWrites, set_applying: Callable[[bool], None], seconds: float, limit_seconds: float
) -> float:
    """Return how fast the replica works off a backlog beside an idle source, as on a machine of its own."""
    set_applying(False)
    writes.start(None)
    writes.wait(seconds)
    writes.stop()
    began = writes.mark()
    set_applying(True)
    ended = writes.wait(limit_seconds, lambda _: writes.is_level, pause_seconds=0.02)
    return ended.applied_rate_since(began)
