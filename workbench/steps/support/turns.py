"""Lets the trials of a round take turns, so that they are measured close together and in random order.

Each trial has a thread and a server of its own. While one trial measures, the other threads wait and their
servers are idle.
"""

import random
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple


class _Request(NamedTuple):
    """A trial's wish to go on. The lowest request is served first."""

    phase: int
    number: int
    is_alone: bool


class Round:
    """Decides which of several trials may work. None waits for long, because a stop ends each one's work."""

    def __init__(self, size: int, is_timed: bool = True) -> None:
        """In a round that times nothing, no trial needs the machine to itself."""
        self._is_timed = is_timed
        self.members = [Turns(self, size) for _ in range(size)]
        self._working = set(self.members)
        self._waiting: dict[Turns, _Request] = {}
        self._changed = threading.Condition()

    def wait(self, member: "Turns", request: _Request) -> None:
        """End the member's turn, and return when its next one begins."""
        with self._changed:
            self._waiting[member] = request
            self.leave(member)
            self._changed.wait_for(lambda: member in self._working)

    def leave(self, member: "Turns") -> None:
        """End the member's turn. Once nobody works, the next turn begins."""
        with self._changed:
            self._working.discard(member)
            if self._working or not self._waiting:
                return
            lowest = min(self._waiting.values())
            due = [other for other, request in self._waiting.items() if request == lowest]
            for other in [random.choice(due)] if lowest.is_alone and self._is_timed else due:
                del self._waiting[other]
                self._working.add(other)
            self._changed.notify_all()


class Turns:
    """One trial's turns in its round, and the trial's clock, which stands still while it waits.

    A trial without a round never waits.
    """

    def __init__(self, round: Round | None = None, size: int = 1) -> None:
        self._round = round
        self.size = size
        """The number of trials in the round."""
        self._phase = self._number = 0
        self._is_untimed = False
        self._waited_seconds = 0.0

    def begin_phase(self, is_timed: bool = True) -> None:
        """Wait until all trials have finished the previous phase, such as a step.

        A timed phase begins with a turn of the trial's own. The trials run any other at the same time.
        """
        self._phase, self._number = self._phase + 1, 0
        self._wait(is_alone=is_timed)

    def next_turn(self, length: int = 1) -> None:
        """Let the other trials have their turns, and return when this one has the machine to itself again.

        A turn that takes `length` times as long as the others' comes that much less often.
        """
        self._wait(is_alone=True)
        self._number += length - 1

    @contextmanager
    def untimed(self) -> Iterator[None]:
        """Run the block at the same time as the other trials run theirs, and then wait for a turn."""
        if self._is_untimed:
            yield
            return
        self._wait(is_alone=False)
        self._is_untimed = True
        try:
            yield
        finally:
            self._is_untimed = False
        self.next_turn()

    def leave(self) -> None:
        """Take no more turns."""
        if self._round:
            self._round.leave(self)

    def monotonic(self) -> float:
        return time.monotonic() - self._waited_seconds

    def sleep(self, seconds: float, /) -> None:
        time.sleep(seconds)

    def _wait(self, is_alone: bool) -> None:
        self._number += 1
        if self._round:
            began = time.monotonic()
            self._round.wait(self, _Request(self._phase, self._number, is_alone))
            self._waited_seconds += time.monotonic() - began
