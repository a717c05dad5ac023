"""Runs a workload in short slices, between which the round's other trials run theirs.

Whatever disturbs the machine for longer than a few slices then affects all of them alike.
"""

import math
from collections.abc import Callable
from contextlib import nullcontext

from workbench.agent.load_generator.stats import LoadStats
from workbench.steps.context import TrialContext
from workbench.steps.support.meter import SAMPLE_SECONDS

SLICE_SECONDS = 0.05
DEFAULT_SLICED_SECONDS = 2
_LATENCIES_PER_SLICE = 20
"""At the end of a slice, connections idle until the last has its reply. This keeps that loss below 3%."""
_WARMING_SECONDS = 0.25
_WARM_READ_BYTES = 64 << 10


class Slices:
    """The slices of one measurement of a workload."""

    def __init__(self, context: TrialContext, seconds: float, suspends: bool) -> None:
        """With `suspends`, the server does not run between its slices, so it cannot flush or compact then."""
        self._context, self._seconds, self._suspends = context, seconds, suspends
        self.count = 0

    def warm(self, most_seconds: float, limit_seconds: float) -> None:
        """Run the connected clients until the server no longer reads from storage, or for this long."""
        meter, name = self._context.meter, self._context.step_name
        with meter.within_limit(name, limit_seconds):
            for number in range(math.ceil(most_seconds / _WARMING_SECONDS)):
                before = meter.read_counters()
                stats = meter.load_stats(name, _WARMING_SECONDS, is_slice=True)
                read_bytes, _ = meter.read_counters().since(before, "read_bytes")
                is_cached = read_bytes is not None and read_bytes < _WARM_READ_BYTES
                if (number and is_cached) or stats.seconds >= most_seconds:
                    break
            meter.load_stats(name, 0, stop=True, is_slice=True)

    def run(self, name: str, limit_seconds: float, sample: Callable[[LoadStats], None]) -> LoadStats:
        """Run the connected clients, as `Meter.run` does."""
        meter, turns = self._context.meter, self._context.turns
        stats, length, sampled_seconds, began = LoadStats(), 1, 0.0, turns.monotonic()
        sample(stats)
        while stats.seconds < self._seconds:
            self._await_turn(length)
            with meter.within_limit(name, limit_seconds, spent_seconds=turns.monotonic() - began):
                stats = meter.load_stats(name, length * SLICE_SECONDS, is_slice=True)
            self.count += 1
            if stats.seconds >= sampled_seconds + SAMPLE_SECONDS:
                sampled_seconds = stats.seconds
                sample(stats)
            if self._context.threads > 1:
                mean_latency = stats.busy_seconds / max(stats.statements, 1)
                wanted_seconds = min(_LATENCIES_PER_SLICE * mean_latency, self._seconds - stats.seconds)
                length = max(round(wanted_seconds / SLICE_SECONDS), 1)
        self._await_turn()  # what follows takes time, which must not lie between the last slices
        sample(stats := meter.load_stats(name, 0, stop=True, is_slice=True))
        return stats

    def _await_turn(self, length: int = 1) -> None:
        with self._context.instance.suspended() if self._suspends else nullcontext():
            self._context.turns.next_turn(length)
