"""Tells from a source's positions over time how far behind a replica is."""

from bisect import bisect_right
from typing import NamedTuple


class Moment(NamedTuple):
    """The state of a source at one time."""

    position: int
    seconds: float
    transactions: float


class SourceHistory:
    """The moments at which a source's position was read, in order."""

    def __init__(self) -> None:
        self._moments: list[Moment] = []

    def add(self, moment: Moment) -> None:
        self._moments.append(moment)

    @property
    def latest(self) -> Moment:
        return self._moments[-1]

    def left(self, position: int) -> Moment:
        """Return the moment at which the source went beyond a position, or the latest one if it has not.

        Between two readings, the source is taken to have written at an even pace.
        """
        index = bisect_right(self._moments, position, key=lambda moment: moment.position)
        if index in (0, len(self._moments)):
            return self._moments[-1 if index else 0]
        before, after = self._moments[index - 1 : index + 1]
        share = (position - before.position) / (after.position - before.position)
        return Moment(
            position,
            before.seconds + share * (after.seconds - before.seconds),
            before.transactions + share * (after.transactions - before.transactions),
        )
