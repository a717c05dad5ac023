"""Plans the rounds of a run with a precision: which trials run side by side, and which need repeating."""

import random
import time
from collections.abc import Callable
from dataclasses import replace

from workbench.experiment.reading import MAX_REPEATS
from workbench.model.records import Status, Trial
from workbench.results.advice.precision import reuses_loads, unsettled
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.runner.recorder import Recorder
from workbench.runner.schedule import Schedule
from workbench.steps.load import load_of

MOST_AT_ONCE = 4


class Rounds:
    """Forms each round from the queue, and adds trials while the time budget lasts. Any thread may use it."""

    def __init__(self, schedule: Schedule, recorder: Recorder, capacity: Callable[[int], int]) -> None:
        """`capacity` gives, for a variant's index, how many such servers fit on its machine at once."""
        self._schedule, self._recorder, self._capacity = schedule, recorder, capacity
        self._last_round = max((trial.round or 0 for trial in recorder.run.trials), default=0)
        self._trial_seconds = 0.0
        """The latest round's time for each of its trials."""

    def around(self, first: Trial) -> list[Trial]:
        """Return the trial with its baseline's and other waiting ones that ran under the same conditions."""
        with self._recorder.lock:
            comparison = self._comparison()
            variant = next(one for one in comparison.all_variants if one.index == first.variant_index)
            baseline, members = comparison.baseline_of(variant), [first]
            peers = sorted(
                comparison.peers_of(variant), key=lambda peer: (peer is not baseline, peer.repeats)
            )
            for peer in peers:
                if peer is variant or not self._fit([peer.index, *(one.variant_index for one in members)]):
                    continue
                if peer is baseline and peer.status is not Status.FAILED and not _is_waiting(peer):
                    self._schedule.add_repeat(peer.index, is_limited=False)
                if trial := self._schedule.queue.take_variant(self._machine_of(peer.index), peer.index):
                    members.append(trial)
            if len(members) == 1:
                return [first.reset()]
            self._last_round += 1
            return [replace(trial.reset(), round=self._last_round) for trial in members]

    def note_time(self, members: list[Trial], began: float) -> None:
        """Note how long a round took, without the work that later rounds reuse."""
        run = self._recorder.run
        trials = [run.trials[member.position] for member in members]
        unrepeated_seconds = max(trial.preparing_seconds for trial in trials)
        if reuses_loads(run):
            loads = filter(None, map(load_of, trials))
            unrepeated_seconds += sum(load.seconds or 0 for load in loads if not load.measured_in)
        self._trial_seconds = (time.monotonic() - began - unrepeated_seconds) / len(members)

    def extend(self) -> None:
        """While time is left, give each idle machine a round of its least repeated unsettled variants."""
        with self._recorder.lock:
            self._recorder.read_goal()
            comparison = self._comparison()
            busy = {
                self._machine_of(one.variant_index) for one in comparison.run.trials if one.status.is_open
            }
            waiting = [variant for variant in unsettled(comparison) if len(variant.trials) < MAX_REPEATS]
            waiting.sort(key=lambda variant: len(variant.trials))
            for variant in waiting:
                members = list(dict.fromkeys([comparison.baseline_of(variant) or variant, variant]))
                peers = set(comparison.peers_of(variant)).difference(members)
                for peer in waiting:
                    if peer in peers and self._fit([member.index for member in (*members, peer)]):
                        members.append(peer)
                machines = {self._machine_of(member.index) for member in members}
                if busy.isdisjoint(machines) and self._schedule.has_time_for(
                    len(members) * self._trial_seconds
                ):
                    busy |= machines
                    for member in random.sample(members, len(members)):
                        self._schedule.add_repeat(member.index, is_limited=False)

    def _comparison(self) -> Comparison:
        return Comparison.of(self._recorder.run)

    def _machine_of(self, variant_index: int) -> str:
        runtime = self._schedule.plan.variants[variant_index].runtime
        return runtime.hardware if runtime else ""

    def _fit(self, indexes: list[int]) -> bool:
        """Return whether the variants with these indexes can run in one round."""
        is_same_machine = len(set(map(self._machine_of, indexes))) == 1
        return is_same_machine and len(indexes) <= min(MOST_AT_ONCE, *map(self._capacity, indexes))


def _is_waiting(variant: VariantResult) -> bool:
    return any(trial.status is Status.PENDING for trial in variant.trials)
