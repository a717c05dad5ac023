"""Estimate how long a run's remaining trials will take, from the trials that are done."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

from workbench.experiment.plan import Plan
from workbench.model.records import Run, Status, Trial
from workbench.model.variant import Variant
from workbench.options.storage import STORAGES
from workbench.runner.shared_loads import WORTH_KEEPING_SECONDS, SharedLoads
from workbench.steps.load import load_of

_GROWING = ("range", "backup", "restore", "point-in-time", "replica", "galera-join")
_CACHING_SECONDS = 3
"""The time to copy a loaded data directory into the cache."""
_RECENT_TRIALS = 200


class _Durations(NamedTuple):
    """A trial's seconds, split by what they depend on. All but `fixed` depend on the storage."""

    fixed: float
    load: float
    growing: float
    """The steps whose time grows with the data, as the load's does."""
    counted: float
    """The steps that run a set number of statements, whatever the size of the data."""


class Forecast:
    """Estimates each variant's time from the most similar trials in `done`, which must not be empty."""

    def __init__(self, plan: Plan, loads: SharedLoads, done: Sequence[Trial]) -> None:
        self._plan, self._loads = plan, loads
        self._measured = [(trial.variant, self._durations(trial)) for trial in done[-_RECENT_TRIALS:]]
        self._estimates: dict[int, _Durations] = {}

    def seconds_left(self, run: Run, elapsed: Mapping[int, float], scale: float = 1) -> float:
        """Return the seconds until the slowest machine has finished its trials.

        `elapsed` has the seconds that each started trial has had, by position. `scale` multiplies the data.
        """
        machines: dict[str, float] = defaultdict(float)
        loaded = set()
        for trial in run.trials:
            if trial.status.is_open:
                seconds = self.trial_seconds(trial.variant_index, scale)
                key = self._loads.key(trial)
                load_seconds = scale * self._expected(trial.variant_index).load
                if key and load_seconds > WORTH_KEEPING_SECONDS:
                    is_copy = key in loaded or self._loads.is_kept(trial)
                    seconds += -load_seconds if is_copy else _CACHING_SECONDS
                    loaded.add(key)
                runtime = self._plan.variants[trial.variant_index].runtime
                machines[runtime.hardware if runtime else ""] += max(
                    seconds - elapsed.get(trial.position, 0), 0
                )
        return max(machines.values(), default=0)

    def trial_seconds(self, variant_index: int, scale: float) -> float:
        """Return the seconds for one trial of the variant, with the data multiplied by `scale`."""
        durations = self._expected(variant_index)
        return durations.fixed + durations.counted + scale * (durations.load + durations.growing)

    def _expected(self, variant_index: int) -> _Durations:
        """Return the median durations of the trials that differ from the variant in the fewest axes."""
        if variant_index not in self._estimates:
            wanted = self._plan.variants[variant_index].variant
            distances = [len(wanted.items() ^ variant.items()) for variant, _ in self._measured]
            least = min(distances)
            nearest = [
                [
                    durations.fixed,
                    *(seconds * _effort(wanted) / _effort(variant) for seconds in durations[1:]),
                ]
                for (variant, durations), distance in zip(self._measured, distances, strict=True)
                if distance == least
            ]
            self._estimates[variant_index] = _Durations(*map(median, zip(*nearest, strict=True)))
        return self._estimates[variant_index]

    @staticmethod
    def _durations(trial: Trial) -> _Durations:
        took = {step.name: (step.seconds or 0) + (step.settle_seconds or 0) for step in trial.steps}
        growing = sum(took[step.name] for step in trial.steps if step.kind in _GROWING)
        counted = sum(took[step.name] for step in trial.steps if step.kind == "update")
        own_load = 0 if (load := load_of(trial)) and load.measured_in else took["load"]
        fixed = (trial.seconds or 0) - trial.preparing_seconds - own_load - growing - counted
        return _Durations(max(fixed, 0), took["load"], growing, counted)


def done_trials(run: Run) -> list[Trial]:
    return [trial for trial in run.trials if trial.status is Status.DONE]


def _effort(variant: Variant) -> float:
    """Return how slow the variant's storage is expected to be, relative to other storages."""
    return STORAGES[str(variant["storage"])].relative_duration(variant)
