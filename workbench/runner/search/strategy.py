"""Decides what a search measures next. It is a pure function of the run's trials and of the time left.

The options race by successive halving. Plans are then chosen from that evidence, and confirmed beside the
baseline in rounds of their own. docs/recommend.md describes the stages.
"""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from workbench.model.records import Run, SearchStage, Status
from workbench.model.variant import Variant
from workbench.options.storage.by_table import storage_named_in
from workbench.results.advice.decision import Candidate
from workbench.results.advice.limits import LimitOutcome
from workbench.results.search.evidence import Evidence, measured_trials
from workbench.results.statistics.significance import LEAST_CHANGE
from workbench.results.statistics.variant_results import VariantResult
from workbench.runner.search.proposals import Assignment, Proposal, Proposals

_RACE_SHARE = 0.15
"""The share of the budget after which the race gets no further round."""
_LEAST_ROUNDS, _USUAL_ROUNDS, _MOST_ROUNDS = 4, 8, 60
"""A plan is seldom confirmed in fewer than the least rounds, and is given up after the most."""
_PLANS_AT_ONCE, _MOST_PLANS = 2, 12
_CRITICAL_VALUE = 3.5
"""About how many standard errors the test of a limit needs after five to ten rounds."""
_PROMISING, _HOPELESS = -0.7, -2
"""The standard errors by which a plan may fall short of what can be confirmed in the time that is left."""


class Clock(NamedTuple):
    """The time that a search has, and what its trials take."""

    budget_seconds: float
    seconds_left: float
    """The time until the last round must end."""
    trial_seconds: float
    """What one more trial adds to a round."""
    load_seconds: float
    """What it takes to load a new plan."""


class NextRound(NamedTuple):
    """The trials that are to run side by side."""

    stage: SearchStage
    indexes: tuple[int, ...] = ()
    """The variants that the run has."""
    new_plans: tuple[Variant, ...] = ()


def next_round(run: Run, clock: Clock) -> NextRound | None:
    """Return the next round of a search that has no trial waiting, or None if the search is over."""
    first = next((trial for trial in run.trials if trial.status is not Status.SKIPPED), None)
    of_baseline = [
        trial for trial in run.compared_trials if first and trial.variant_index == first.variant_index
    ]
    if (
        not first
        or first.status is not Status.DONE
        or any(one.status is Status.FAILED for one in of_baseline)
    ):
        return None
    strategy = _Strategy(Evidence(run), clock)
    return strategy.race() or strategy.confirm() or strategy.time_migration()


class _Strategy:
    def __init__(self, evidence: Evidence, clock: Clock) -> None:
        self._evidence, self._clock, self._decision = evidence, clock, evidence.decision
        self._proposals = Proposals(evidence)
        self._candidates = {self._decision.variant_of(one): one for one in self._decision.candidates}

    def race(self) -> NextRound | None:
        """Run every option that a used table could gain from, and then the better half again and again."""
        evidence, clock = self._evidence, self._clock
        rounds = len(measured_trials(evidence.baseline, SearchStage.RACE))
        has_most_time = clock.seconds_left > clock.budget_seconds / 2
        entrants = [option for option in evidence.options[1:] if self._could_help(option)]
        unraced = [option for option in entrants if not _has_tried(option, SearchStage.RACE)]
        if unraced and (has_most_time or not rounds):
            # With little time, the lightest options go first, because they are the likeliest to qualify.
            unraced.sort(key=lambda option: storage_named_in(option.axes).relative_duration(option.axes))
            affordable = int(clock.seconds_left / 2 / clock.trial_seconds) - 1
            return self._round(SearchStage.RACE, unraced[: max(affordable, 1)])
        needs_baseline = None in map(evidence.allowance, self._decision.limits)
        if needs_baseline and not _has_tried(evidence.baseline, SearchStage.RACE):
            return NextRound(SearchStage.RACE, (evidence.baseline.index,))
        if evidence.plans or not has_most_time:
            return None
        leading = dict.fromkeys(
            option
            for proposal in self._proposals.hopeful
            if proposal.slack > 0 and proposal.worsening < self._to_beat
            for title, option in proposal.assignment.items()
            if option in entrants and evidence.is_used(title)
        )
        survivors = list(leading)[: max(math.ceil(len(entrants) / 2**rounds), 2)]
        trials = sum(trial.stage is SearchStage.RACE for trial in evidence.run.trials) + len(survivors) + 1
        has_time = trials * clock.trial_seconds <= _RACE_SHARE * clock.budget_seconds
        is_open = rounds <= math.log2(max(len(entrants), 1)) + clock.budget_seconds / 1000
        return self._round(SearchStage.RACE, survivors) if has_time and is_open else None

    def confirm(self) -> NextRound | None:
        """Measure the plans that may still win: one that is likely to keep the limits, and a bolder one."""
        undecided = sorted(filter(self._is_undecided, self._evidence.plans), key=self._worsening_of)
        promising = [plan for plan in undecided if self._prospect(plan) > _PROMISING]
        if new_plans := self._new_plans(promising):
            return NextRound(SearchStage.SCREEN, new_plans=tuple(map(self._proposals.variant_of, new_plans)))
        if not promising:  # with nothing better to do, a doubtful plan gets the time
            promising = [plan for plan in undecided if self._prospect(plan) > _HOPELESS]
            promising = sorted(promising, key=self._prospect)[-1:]
        members = [*promising[:1], *promising[1:][-1:]]
        return self._round(SearchStage.CONFIRM, members) or self._round(SearchStage.CONFIRM, members[-1:])

    def time_migration(self) -> NextRound | None:
        winner = self._decision.winner
        if winner in self._evidence.plans and winner and not _has_tried(winner, SearchStage.MIGRATION):
            return NextRound(SearchStage.MIGRATION, (winner.index,))
        return None

    def _round(self, stage: SearchStage, variants: list[VariantResult]) -> NextRound | None:
        """Return a round of these variants and the baseline, if there are any and the time suffices."""
        if not variants or self._rounds_left(len(variants)) < 1:
            return None
        return NextRound(stage, tuple(variant.index for variant in (self._evidence.baseline, *variants)))

    def _rounds_left(self, plans: int, new_plans: int = 0) -> float:
        clock = self._clock
        seconds = clock.seconds_left - new_plans * clock.load_seconds
        return min(seconds / ((plans + 1) * clock.trial_seconds), _MOST_ROUNDS)

    def _could_help(self, option: VariantResult) -> bool:
        evidence = self._evidence
        return any(
            option is evidence.default_for(option) or evidence.is_worth_it(title, option)
            for title in evidence.tables
            if evidence.is_used(title) and not evidence.obstacle(title, option)
        )

    @cached_property
    def _to_beat(self) -> float:
        """The worsening of the priority that a plan must stay below."""
        winner, baseline = self._decision.winner, self._decision.baseline
        if winner and winner in self._evidence.plans:
            return _clearly_below(self._worsening_of(winner))
        breaks_limit = baseline and any(
            check.excess > 0 and check.value for check in baseline.checks.values()
        )
        return math.inf if breaks_limit else _clearly_below(0)

    def _worsening_of(self, plan: VariantResult) -> float:
        return self._prediction_for(plan).worsening

    def _prediction_for(self, plan: VariantResult) -> Proposal:
        return self._proposals.predict(self._evidence.assignment(plan))

    def _is_undecided(self, plan: VariantResult) -> bool:
        """Return whether a plan would be the best so far, and has neither won nor broken a limit."""
        candidate, rounds = self._candidates[plan], len(measured_trials(plan))
        if any(trial.status not in (Status.DONE, Status.CANCELLED) for trial in plan.trials):
            return False
        if plan is self._decision.winner:  # without a limit on a timing, it has won by its size alone
            return rounds < _LEAST_ROUNDS and not any(one.scatter for one in self._evidence.figures)
        if rounds and (candidate.disqualification or rounds >= _MOST_ROUNDS or _has_proven_breach(candidate)):
            return False
        is_too_early = 0 < rounds < _LEAST_ROUNDS and self._decision.priority.scatter > 0
        return is_too_early or self._worsening_of(plan) < self._to_beat

    def _prospect(self, plan: VariantResult) -> float:
        """Return by how many standard errors a plan's slack exceeds what the rounds left can confirm."""
        if not (rounds := len(measured_trials(plan))):
            return 0
        slack = self._proposals.measured_slack(self._candidates[plan])
        needed = _CRITICAL_VALUE / math.sqrt(min(rounds + max(self._rounds_left(1), 0), _MOST_ROUNDS))
        return (slack - needed) * math.sqrt(rounds)

    def _new_plans(self, promising: list[VariantResult]) -> list[Assignment]:
        """Return the plans to add: a likely one until one is confirmed, and a bold one if there is room."""
        tried = [self._evidence.assignment(plan) for plan in self._evidence.plans]
        if len(tried) >= _MOST_PLANS or any(not measured_trials(plan) for plan in promising):
            return []
        added: list[Proposal] = []
        bar = min([self._to_beat, *(_clearly_below(self._worsening_of(plan)) for plan in promising)])
        has_winner = self._decision.winner in self._evidence.plans
        rounds = self._rounds_left(len(promising) + 1, 1)
        has_likely = any(self._prospect(plan) > 0 for plan in promising)
        has_room = len(promising) < _PLANS_AT_ONCE and rounds >= (_LEAST_ROUNDS if tried else 1)
        if has_room and not (has_winner or has_likely):
            fitting = [
                one
                for one in self._proposals.expected
                if one.slack > 0 and one.worsening < self._to_beat
                if one.assignment not in tried
            ]
            # It must be safer than the plans that are in doubt, and it should not need all the rounds.
            needed = _CRITICAL_VALUE / math.sqrt(min(rounds, _USUAL_ROUNDS))
            needed = max([needed, *(self._prediction_for(plan).slack + 1 for plan in promising)])
            likely = [one for one in fitting if one.slack >= needed]
            added += _safest_of_best(likely) or sorted(fitting, key=lambda one: -one.slack)[:1]
            bar = min([bar, *(_clearly_below(one.worsening) for one in added)])
        plans = len(promising) + len(added) + 1
        rounds = self._rounds_left(plans, len(added) + 1)
        if plans <= _PLANS_AT_ONCE and rounds >= (_LEAST_ROUNDS + 2 if plans > 1 else _LEAST_ROUNDS):
            added += self._bold_plan(bar, _CRITICAL_VALUE / 2 / math.sqrt(rounds), tried)
        return [one.assignment for one in added]

    def _bold_plan(self, bar: float, least_slack: float, tried: Sequence[Assignment]) -> list[Proposal]:
        """Return a plan that beats the bar and may keep the limits, or nothing if there is none."""

        def fitting(proposals: list[Proposal]) -> list[Proposal]:
            return [
                one
                for one in proposals
                if one.slack >= least_slack and one.worsening < bar and one.assignment not in tried
            ]

        def expected_slack(proposal: Proposal) -> float:
            return self._proposals.predict(proposal.assignment).slack

        hopeful = fitting(self._proposals.hopeful)
        if within := [one for one in hopeful if expected_slack(one) > 0]:
            return _safest_of_best(within)
        # A plan that is expected to break a limit gets no time until another plan is confirmed.
        if self._decision.winner not in self._evidence.plans:
            return []
        return sorted(hopeful or fitting(self._proposals.best_case), key=expected_slack)[-1:]


def _clearly_below(worsening: float) -> float:
    """Return the worsening that a plan must stay below, for the decision to prefer it to one with this."""
    return (1 + worsening) * (1 - LEAST_CHANGE) - 1


def _safest_of_best(proposals: list[Proposal]) -> list[Proposal]:
    """Return the one that is farthest from the limits, of those that the first does not clearly beat."""
    equals = [one for one in proposals if _clearly_below(one.worsening) <= proposals[0].worsening]
    return sorted(equals, key=lambda one: -one.slack)[:1]


def _has_tried(variant: VariantResult, stage: SearchStage) -> bool:
    return any(trial.stage is stage for trial in variant.trials)


def _has_proven_breach(candidate: Candidate) -> bool:
    return any(
        check.outcome is LimitOutcome.BROKEN and check.is_proven for check in candidate.checks.values()
    )
