"""The decision as a manager reads it: one sentence that says what to do, and the next step."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import NamedTuple

from workbench.model.records import Run, Status
from workbench.model.units import format_count
from workbench.model.variant import table_axes, without_tables
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.advice.limits import LimitOutcome
from workbench.results.advice.verdict import better_but_too_close, nearest_miss
from workbench.results.formatting import format_range, join_with_and
from workbench.results.migration import MigrationPlan
from workbench.results.statistics.significance import Difference
from workbench.steps.workload import traffic_of


class Action(StrEnum):
    """The kind of recommendation."""

    CHANGE = "change"
    STAY = "stay"
    TOO_CLOSE = "too close to call"
    NONE_QUALIFIES = "nothing qualifies"
    NOT_COMPARED = "nothing to compare"


class Recommendation(NamedTuple):
    """What to do, as an action and as a sentence."""

    action: Action
    sentence: str
    subject: Candidate | None = None
    """The choice that is compared with the baseline: the winner, or else the choice that came nearest."""


def recommend(decision: Decision) -> Recommendation:
    """Return the recommendation that follows from a decision."""
    chosen, baseline = decision.chosen, decision.baseline
    run = decision.comparison.run
    if (
        run.search
        and chosen in (None, baseline)
        and all(one.disqualification for one in _alternatives(decision))
    ):
        return _recommend_without_plan(decision)
    if baseline and decision.candidates == [baseline]:
        return Recommendation(Action.NOT_COMPARED, _describe_only_choice(decision, baseline))
    if chosen and chosen is not baseline:
        return Recommendation(Action.CHANGE, _describe_change(decision, chosen), chosen)
    if chosen and (undecided := better_but_too_close(decision, chosen)):
        sentence = f"Stay with {chosen.label} for now: {undecided[0].label} would be better, but "
        return Recommendation(
            Action.TOO_CLOSE, f"{sentence}{_describe_close_call(undecided[0])}.", undecided[0]
        )
    if chosen:
        return _recommend_staying(decision, chosen)
    if not (nearest := nearest_miss(decision)):
        sentence = "No choice can be recommended, because none has all the figures that the goal needs."
        return Recommendation(Action.NONE_QUALIFIES, sentence)
    subject = None if nearest is baseline else nearest
    if nearest.outcome is LimitOutcome.TOO_CLOSE:
        sentence = f"Do not decide yet: {nearest.label} may qualify, but {_describe_close_call(nearest)}."
        return Recommendation(Action.TOO_CLOSE, sentence, subject)
    sentence = f"No choice qualifies: the nearest, {nearest.label}, breaks {_name_limits(nearest)}."
    return Recommendation(Action.NONE_QUALIFIES, sentence, subject)


def next_step(decision: Decision, recommendation: Recommendation, plan: MigrationPlan | None) -> str:
    """Return what the reader should do next, in one or two sentences."""
    if (run := decision.comparison.run).status.is_open:
        return "Wait until the run has finished, because the decision may still change."
    action, _, subject = recommendation
    nearest = subject or nearest_miss(decision)
    if action is Action.CHANGE and subject:
        return _adoption_step(decision, subject, plan)
    if run.has_other_goal_than_search:
        return "Search again with this goal, because the plans were chosen for another."
    if run.search and (_is_unfinished(run) or action is Action.TOO_CLOSE):
        return (
            "Resume the search, to give it more time."
            if _is_unfinished(run)
            else "Relax the limit a little, or keep the tables as they are."
        )
    if run.search and not subject:
        return "Nothing needs to change." if action is Action.STAY else "Relax the limits, and search again."
    if action is Action.NOT_COMPARED:
        if len(decision.comparison.choices.all) > 1:
            return "Show the run's other choices too, to compare them."
        return "Add another choice to the experiment, and run it again."
    if action is Action.TOO_CLOSE and nearest:
        return " ".join(_close_call_remedies(nearest))
    if nearest and nearest.outcome is LimitOutcome.BROKEN:
        staying = "Nothing needs to change. " if action is Action.STAY else ""
        return (
            f"{staying}Relax {_name_limits(nearest)} if you can accept {nearest.label}, or test other "
            "choices."
        )
    if action is Action.NONE_QUALIFIES or all(
        candidate.disqualification for candidate in _alternatives(decision)
    ):
        return "Fix what made the choices fail or ruled them out, and run the experiment again."
    if subject and _may_still_win(decision, subject):
        more = "Resume the run" if run.budget_seconds else "Add repeats"
        return f"{more} before you rule out {subject.label}, because it may still turn out to be better."
    if decision.comparison.is_single_run:
        return "Nothing needs to change. Add repeats if a small difference would matter."
    return "Nothing needs to change."


def favoured_by_page_cache(*pair: Candidate) -> Candidate | None:
    """Return the choice whose queries could use an unlimited page cache, if only one of the two could."""
    favoured = [
        candidate
        for candidate in pair
        if any(
            trial.uses_system_cache and "memory" not in trial.variant and any(map(traffic_of, trial.steps))
            for variant in candidate.variants.values()
            for trial in variant.trials
        )
    ]
    return favoured[0] if len(favoured) == 1 else None


def _is_unfinished(run: Run) -> bool:
    """Return whether a search was stopped, or had work left at the end of its budget."""
    return bool(run.search and run.search.is_out_of_time) or run.status not in (Status.DONE, Status.FAILED)


def _recommend_without_plan(decision: Decision) -> Recommendation:
    """Return the recommendation of a search in which no plan has been measured."""
    run, baseline = decision.comparison.run, decision.baseline
    if run.status.is_open:
        return Recommendation(Action.NOT_COMPARED, "No plan has been measured yet.")
    if run.has_other_goal_than_search:
        return Recommendation(
            Action.NOT_COMPARED, "Change nothing for now: no plan was sought for this goal."
        )
    if _is_unfinished(run) or not baseline or baseline.has_failed:
        return Recommendation(
            Action.NOT_COMPARED, "Change nothing for now: the search ended before it had measured a plan."
        )
    if baseline.outcome is LimitOutcome.BROKEN:
        figures = [limit.figure.phrase for limit in decision.limits]
        limits = f"the limits on {join_with_and(figures)} together" if figures[1:] else _name_limits(baseline)
        sentence = f"No plan qualifies: no combination of the options is likely to keep {limits}."
        return Recommendation(Action.NONE_QUALIFIES, sentence)
    within = " within the limits" if decision.limits else ""
    sentence = (
        f"Change nothing: no combination of the options gains enough in {decision.priority.phrase}{within}."
    )
    return Recommendation(Action.STAY, sentence)


def _describe_only_choice(decision: Decision, only: Candidate) -> str:
    verb = "is shown" if len(decision.comparison.choices.all) > 1 else "was run"
    sentence = f"Only {only.label} {verb}, so there is nothing to choose between"
    if only.disqualification or not decision.limits or only.outcome is LimitOutcome.UNKNOWN:
        return f"{sentence}."
    if only.outcome is LimitOutcome.TOO_CLOSE:
        return f"{sentence}; {_describe_close_call(only)}."
    return (
        f"{sentence}; it {'keeps' if only.outcome is LimitOutcome.KEPT else 'breaks'} {_name_limits(only)}."
    )


def _describe_change(decision: Decision, chosen: Candidate) -> str:
    figure, baseline = decision.deciding_figure, decision.comparison.baseline_choice
    differences = list(decision.differences(chosen, baseline, figure).values())
    opening = f"Move from {baseline.label} to {chosen.label}, which"
    run, dataset = decision.comparison.run, decision.projection.dataset
    if (
        run.search
        and dataset
        and without_tables(chosen.choice.axes) | {"label": ""} == baseline.axes | {"label": ""}
    ):
        converted = f"{len(table_axes(chosen.choice.axes)):,} of {format_count(dataset.tables, 'table')}"
        opening = f"Follow {chosen.label}, which converts {converted},"
    keeps = f" and keeps {'every' if len(decision.limits) > 1 else 'the'} limit" if decision.limits else ""
    clear = [difference for difference in differences if difference.is_convincing(figure.scatter)]
    if {difference.is_better for difference in clear} == {True}:
        verb = "raises" if figure.better == "Higher" else "lowers"
        amount = _describe_amount(clear, is_everywhere=len(clear) == len(differences))
        where = " in production" if figure.is_estimate else ""
        return f"{opening} {verb} the {figure.phrase}{where}{amount}{keeps}."
    # It won without beating the baseline, so the baseline does not qualify or does not compete.
    if not (baseline_candidate := decision.baseline) or not decision.comparison.baseline_competes:
        return (
            f"Of the choices that were selected, take {chosen.label}, which leads in {figure.phrase}{keeps}."
        )
    if baseline_candidate.outcome is LimitOutcome.BROKEN:
        opening += " and" if opening.endswith(",") else ""
        return f"{opening} keeps {_name_limits(baseline_candidate)} that {baseline.label} breaks."
    problem = (
        "may break a limit" if baseline_candidate.outcome is LimitOutcome.TOO_CLOSE else "could not be judged"
    )
    return (
        f"Take {chosen.label}, which leads the choices that qualify; the baseline, "
        f"{baseline_candidate.label}, {problem}."
    )


def _describe_amount(differences: Iterable[Difference], is_everywhere: bool) -> str:
    """Return a phrase such as " by 40% to 45%", or " by up to 45%" if only some conditions show a gain."""
    shares = sorted(abs(difference.ratio - 1) for difference in differences if difference.ratio is not None)
    if not shares:
        return ""
    if not is_everywhere:
        return f" by up to {shares[-1]:.0%}"
    return f" by {format_range(f'{share:.0%}' for share in (shares[0], shares[-1]))}"


def _recommend_staying(decision: Decision, baseline: Candidate) -> Recommendation:
    """Recommend keeping the baseline, and name its strongest rival by the priority, whatever the limits."""
    others = _alternatives(decision)
    opening = f"Stay with {baseline.label}"
    if not (
        eligible := decision.best_first(
            [candidate for candidate in others if not candidate.disqualification], decision.deciding_figure
        )
    ):
        return Recommendation(Action.STAY, f"{opening}, because no other choice could be judged.")
    better = [candidate for candidate in eligible if decision.beats(candidate, baseline)]
    if broken := [candidate for candidate in better if candidate.outcome is LimitOutcome.BROKEN]:
        rival = min(broken, key=lambda candidate: candidate.worst.excess if candidate.worst else 0)
        sentence = (
            f"{opening}: {rival.label} is better in {decision.deciding_figure.phrase}, but breaks "
            f"{_name_limits(rival)}."
        )
        return Recommendation(Action.STAY, sentence, rival)
    within = " within the limits" if decision.limits else ""
    everywhere = " under all conditions" if len(decision.conditions) > 1 else ""
    sentence = (
        f"{opening}: no other choice{within} is clearly better in "
        f"{decision.deciding_figure.phrase}{everywhere}."
    )
    return Recommendation(Action.STAY, sentence, next(iter(decision.ranking[1:]), eligible[0]))


def _may_still_win(decision: Decision, rival: Candidate) -> bool:
    """Return whether the rival's timings are too few or too scattered to show that it is no better.

    A single run is all that the user asked for, unless the run has a precision.
    """
    figure, comparison = decision.deciding_figure, decision.comparison
    if not figure.scatter or (comparison.is_single_run and not comparison.run.precision):
        return False
    differences = decision.differences(rival, comparison.baseline_choice, figure).values()
    clear = [difference for difference in differences if difference.is_convincing(figure.scatter)]
    is_open = any(one not in clear and not one.same_within for one in differences)
    return is_open and all(difference.is_better for difference in clear)


def _alternatives(decision: Decision) -> list[Candidate]:
    return [candidate for candidate in decision.candidates if candidate is not decision.baseline]


def _describe_close_call(candidate: Candidate) -> str:
    return f"it is too close to call whether it keeps {_name_limits(candidate)}"


def _name_limits(candidate: Candidate) -> str:
    """Return a phrase that names the limits which determine a candidate's outcome."""
    phrases = [
        limit.figure.phrase for limit, check in candidate.checks.items() if check.outcome is candidate.outcome
    ]
    return f"the {'limits' if len(phrases) > 1 else 'limit'} on {join_with_and(phrases)}"


def _close_call_remedies(candidate: Candidate) -> Iterator[str]:
    """Yield each remedy for the limits that are too close to call, with the limits that it would decide."""
    figures_by_remedy: dict[str, list[str]] = {}
    for limit, check in candidate.checks.items():
        if check.outcome is LimitOutcome.TOO_CLOSE:
            figures_by_remedy.setdefault(check.remedy, []).append(limit.figure.phrase)
    for remedy, figures in figures_by_remedy.items():
        yield (
            f"Find out whether the {join_with_and(figures)} {'are' if len(figures) > 1 else 'is'} within the "
            f"limit. {remedy}"
        )


def _adoption_step(decision: Decision, chosen: Candidate, plan: MigrationPlan | None) -> str:
    """Return the next step towards adopting the winner, with the checks that should come first."""
    comparison, dataset = decision.comparison, decision.projection.dataset
    checks = []
    if not comparison.unrepeated_variants.isdisjoint(chosen.variants.values()):
        checks.append("with more repeats")
    if decision.baseline and favoured_by_page_cache(chosen, decision.baseline) is chosen:
        checks.append("with a limit on the server's memory")
    if any(mix.is_guess for mix in comparison.run.mixes.values()):
        checks.append("with a log of your queries")
    if dataset and dataset.generated:
        checks.append("on your own data")
    adopt = (
        "rehearse the migration plan on a copy of production" if plan and plan.steps else "make the change"
    )
    return f"Confirm this {join_with_and(checks)}, and then {adopt}." if checks else f"{adopt.capitalize()}."
