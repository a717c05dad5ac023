"""The result of a search, table by table: the storage that each gets, and why each other option lost."""

from functools import cached_property
from typing import NamedTuple

from workbench.model.figure import Figure
from workbench.model.records import Run, SearchStage
from workbench.results.advice.decision import Candidate
from workbench.results.advice.limits import LimitOutcome
from workbench.results.formatting import join_with_and
from workbench.results.search.evidence import Evidence, is_size, measured_trials
from workbench.results.statistics.variant_results import VariantResult

_STAGES = {
    SearchStage.SCREEN: "Measuring the sizes",
    SearchStage.RACE: "Racing the options",
    SearchStage.CONFIRM: "Confirming",
    SearchStage.MIGRATION: "Timing the migration to",
    SearchStage.RECOVERY: "Backing up and recovering with",
}


class PlanState(NamedTuple):
    """How far the confirmation of a plan has come."""

    text: str
    tone: str


class Outcome:
    """What a search recommends so far. Its evidence may still be growing."""

    def __init__(self, run: Run) -> None:
        self.evidence = evidence = Evidence(run)
        self._decision = decision = evidence.decision
        self._candidates = {decision.variant_of(candidate): candidate for candidate in decision.candidates}
        self.plan = decision.winner if decision.winner in evidence.plans else None
        """The best plan that was confirmed. Without one, the advice is to change nothing."""
        self.recommended = self.plan or evidence.baseline
        self.assignment = evidence.assignment(self.recommended)

    @cached_property
    def leading_plan(self) -> VariantResult | None:
        """The confirmed plan or, while the search has none, the best plan that seems to keep the limits."""
        decision = self._decision
        hopeful = [
            candidate
            for candidate in map(self.candidate_of, self.evidence.plans)
            if not candidate.disqualification and not (candidate.worst and candidate.worst.excess > 0)
        ]
        best = decision.best_first(hopeful, decision.deciding_figure)[:1]
        return self.plan or next(map(decision.variant_of, best), None)

    def candidate_of(self, variant: VariantResult) -> Candidate:
        return self._candidates[variant]

    def state_of(self, plan: VariantResult) -> PlanState:
        candidate = self._candidates[plan]
        if plan is self.plan:
            return PlanState("recommended", "good")
        if not measured_trials(plan) and not plan.has_failed:
            return PlanState(
                "not measured yet" if self.evidence.run.status.is_open else "not measured", "muted"
            )
        if candidate.disqualification:
            return PlanState(candidate.disqualification[0].lower() + candidate.disqualification[1:-1], "bad")
        if candidate.outcome is LimitOutcome.KEPT:
            return PlanState("qualifies, but is not the best", "text")
        checks = candidate.checks.items()
        figures = [limit.figure.phrase for limit, check in checks if check.outcome is candidate.outcome]
        limit = f"the limit on {join_with_and(figures)}" if len(checks) > 1 else "the limit"
        if candidate.outcome is LimitOutcome.BROKEN:
            return PlanState(f"breaks {limit}", "bad")
        if candidate.worst and candidate.worst.excess > 0:
            return PlanState(f"seems to break {limit}", "bad")
        return PlanState(f"is not yet shown to keep {limit}", "muted")

    def why_lost(self, title: str, option: VariantResult) -> str | None:
        """Return a clause on why the table does not get this option, or None if it does."""
        evidence, chosen, priority = self.evidence, self.assignment[title], self._decision.priority
        if option is chosen:
            return None
        if obstacle := evidence.obstacle(title, option):
            return obstacle
        default = evidence.default_for(option)
        if option is not default and not evidence.is_worth_it(title, option):
            if not is_size(priority):
                return f"it gains too little in {priority.phrase}"
            own_bytes, default_bytes = (evidence.used_bytes[one].get(title, 0) for one in (option, default))
            return "it is larger" if own_bytes > default_bytes else "it saves too little"
        own, best = (evidence.effect(priority, title, one) for one in (option, chosen))
        is_measured = is_size(priority) or evidence.is_used(title)
        if own and best and is_measured and own.share >= best.share:
            return f"{chosen.label} is {'smaller' if is_size(priority) else f'better in {priority.phrase}'}"
        neighbours = (
            dict.fromkeys(self.assignment.values()) if default is evidence.default_for(chosen) else ()
        )
        if rival := next((one for one in neighbours if evidence.conflict(option, one)), None):
            return f"it cannot share a server with {rival.label}"
        if plan := next(
            (one for one in reversed(evidence.plans) if self._assignments[one][title] is option), None
        ):
            state = self.state_of(plan).text
            return f"it is part of {plan.label}, which {'was ' if state.startswith('not') else ''}{state}"
        if default is not evidence.default_for(chosen):
            return "no plan on its server and filesystem did better within the limits"
        return self._describe_cost(title, option, chosen)

    @cached_property
    def timing(self) -> Figure | None:
        """The first timing that the goal names."""
        return next((figure for figure in self.evidence.figures if not is_size(figure)), None)

    def change_in(self, figure: Figure, title: str, option: VariantResult) -> float | None:
        """Return the estimated change of a figure if this table alone had the option, as a signed share."""
        if not (effect := self.evidence.effect(figure, title, option)):
            return None
        return 1 / max(1 + effect.share, 0.1) - 1 if figure.better == "Higher" else effect.share

    def _describe_cost(self, title: str, option: VariantResult, chosen: VariantResult) -> str:
        evidence = self.evidence
        for limit in self._decision.limits:
            own, other = (evidence.effect(limit.figure, title, one) for one in (option, chosen))
            if not own:
                return "the time ended before its speed was measured"
            if own.share > (other.share if other else 0):
                return f"the limit on {limit.figure.phrase} leaves too little room for it"
        if evidence.run.search and evidence.run.search.is_out_of_time:
            return "no plan with it was tried in the time"
        return "no plan with it was likely to do better within the limits"

    @cached_property
    def _assignments(self) -> dict[VariantResult, dict[str, VariantResult]]:
        return {plan: self.evidence.assignment(plan) for plan in self.evidence.plans}


def describe_stage(run: Run) -> str:
    """Return what a search is doing, such as "Confirming Plan 1 and Plan 2"."""
    trials = [trial for trial in run.trials if trial.status.is_open and trial.stage]
    if not trials or not (stage := trials[0].stage):
        return "Choosing what to measure next"
    if stage is SearchStage.RECOVERY:
        return f"{_STAGES[stage]} {trials[0].label}"
    plans = sorted(
        trial.label for trial in trials if trial.stage is stage and run.is_plan(trial.variant_index)
    )
    action = "Loading" if plans and stage is SearchStage.SCREEN else _STAGES[stage]
    return f"{action} {join_with_and(plans)}".strip()
