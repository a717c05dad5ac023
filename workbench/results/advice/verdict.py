"""The verdict on a decision in a sentence or two, and the reasons for it."""

from collections.abc import Iterable, Iterator

from workbench.model.figure import Figure
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.advice.limits import LimitOutcome
from workbench.results.advice.trade_offs import trade_offs
from workbench.results.formatting import format_range, join_with_and
from workbench.results.statistics.significance import Difference, Support

_ONE_RUN_SUFFIX = ", in one run only"


def verdict(decision: Decision, mentions_one_run: bool = True) -> str:
    """Return the verdict, which names the winner and its value.

    A briefing passes `mentions_one_run=False`, because it says elsewhere that each variant ran only once.
    """
    figure, chosen, ranking = decision.deciding_figure, decision.chosen, decision.ranking
    criterion = f"{figure.phrase}{' within the limits' if decision.limits else ''}"
    if not chosen:
        return " ".join(
            filter(None, (f"No variant can be chosen by {criterion}.", _describe_nearest_miss(decision)))
        )
    value = describe_priority_value(decision, chosen)
    is_baseline = chosen is decision.baseline
    from_baseline = _differences_from_baseline(decision, chosen)
    against = describe_against(decision.comparison.baseline_choice.label, from_baseline)
    if mentions_one_run and _are_from_one_run(from_baseline):
        against += _ONE_RUN_SUFFIX
    if len(ranking) == 1:
        name = _subject_name(decision, chosen)
        text = f"By {criterion}, only {name} can be chosen: {_join_clauses(value, against)}."
    elif is_baseline and decision.best_median and decision.best_median is not chosen:
        text = f"By {criterion}, nothing clearly beats the baseline, {chosen.label}, with its {value}. "
        text += _describe_mixed_result(decision, decision.best_median, chosen) or (
            f"{decision.best_median.label} has the best median: "
            f"{describe_priority_value(decision, decision.best_median)}."
        )
    elif (runner_up := ranking[1]) is decision.best_median:
        text = f"By {criterion}, {chosen.label} is the best choice: {_join_clauses(value, against)}. "
        text += (
            _describe_mixed_result(decision, runner_up, chosen) or f"{runner_up.label} is not clearly better."
        )
    elif not decision.beats(chosen, runner_up):
        text = (
            f"By {criterion}, {_subject_name(decision, chosen)} has the best median: "
            f"{_join_clauses(value, against)}. "
        )
        text += _describe_mixed_result(decision, runner_up, chosen) or _describe_tie(
            decision, chosen, runner_up
        )
    else:
        leads = list(decision.differences(chosen, runner_up.choice, figure).values())
        once = _ONE_RUN_SUFFIX if mentions_one_run and is_baseline and _are_from_one_run(leads) else ""
        text = (
            f"By {criterion}, {_subject_name(decision, chosen)} is best: "
            f"{_join_clauses(value, against)}{once}."
        )
    return " ".join(filter(None, (text, _describe_undecided(decision, chosen))))


def describe_priority_value(decision: Decision, candidate: Candidate) -> str:
    """Return a candidate's value of the priority figure, for use in a sentence."""
    text = format_value_range(candidate, decision.deciding_figure, marks_estimate=False)
    return f"about {text} in production" if decision.deciding_figure.is_estimate else text


def format_value_range(candidate: Candidate, figure: Figure, marks_estimate: bool = True) -> str:
    """Return a candidate's value of a figure as text, or the range of its values over the conditions."""
    measured = [variant for variant in candidate.variants.values() if variant.spread(figure)]
    lowest, highest = (pick(measured, key=lambda variant: variant.median(figure) or 0) for pick in (min, max))
    low = lowest.text(figure, marks_estimate)
    if lowest.text(figure) == highest.text(figure):
        return low
    return f"{low} to {highest.text(figure, marks_estimate=False)}"


def describe_against(other: str, differences: list[Difference]) -> str:
    """Return a phrase such as "−46% against InnoDB", where `other` is the label to compare with."""
    if not differences:
        return ""
    if all(difference.same_within for difference in differences):
        return f"the same as {other} within {max(one.same_within or 0 for one in differences):.0%}"
    if all(difference.is_unclear for difference in differences):
        return f"with no clear difference from {other}"
    interval = differences[0].range_text if len(differences) == 1 else ""
    return f"{format_changes(differences)} against {other}{f' ({interval})' if interval else ''}"


def format_changes(differences: Iterable[Difference]) -> str:
    """Return the change as text, or the range from the smallest change to the largest."""
    ordered = sorted(differences, key=lambda difference: difference.size)
    return format_range(difference.change for difference in (ordered[0], ordered[-1]))


def _are_from_one_run(differences: list[Difference]) -> bool:
    return {difference.support for difference in differences} == {Support.ONCE}


def _join_clauses(*parts: str) -> str:
    return ", ".join(filter(None, parts))


def _subject_name(decision: Decision, candidate: Candidate) -> str:
    return f"{candidate.label}, the baseline," if candidate is decision.baseline else candidate.label


def _differences_from_baseline(decision: Decision, candidate: Candidate) -> list[Difference]:
    return list(
        decision.differences(
            candidate, decision.comparison.baseline_choice, decision.deciding_figure
        ).values()
    )


def _describe_mixed_result(decision: Decision, loser: Candidate, winner: Candidate) -> str:
    """Return a sentence on the conditions under which the losing choice is better.

    Empty if there are none.
    """
    differences = decision.differences(loser, winner.choice, decision.deciding_figure)
    is_better_under = {
        key: difference.is_better
        for key, difference in differences.items()
        if difference.is_convincing(decision.deciding_figure.scatter)
    }
    better, worse = (
        [key for key, is_better in is_better_under.items() if is_better is wanted] for wanted in (True, False)
    )
    describe = decision.comparison.choices.describe
    losses = f", and worse {describe(*worse)}" if worse else ""
    return f"{loser.label} is better {describe(*better)}{losses}." if better else ""


def _describe_tie(decision: Decision, chosen: Candidate, runner_up: Candidate) -> str:
    differences = decision.differences(runner_up, chosen.choice, decision.deciding_figure).values()
    if all(shares := [difference.same_within or 0 for difference in differences]) and shares:
        return f"{runner_up.label} is the same within {max(shares):.0%}."
    return f"There is no clear difference between it and {runner_up.label}."


def _too_close_candidates(decision: Decision) -> list[Candidate]:
    return decision.best_first(
        [candidate for candidate in decision.candidates if candidate.outcome is LimitOutcome.TOO_CLOSE],
        decision.deciding_figure,
    )


def better_but_too_close(decision: Decision, chosen: Candidate) -> list[Candidate]:
    """Return the choices that beat the chosen one, and may yet turn out to keep the limits."""
    return [candidate for candidate in _too_close_candidates(decision) if decision.beats(candidate, chosen)]


def _describe_undecided(decision: Decision, chosen: Candidate) -> str:
    if not (better := [candidate.label for candidate in better_but_too_close(decision, chosen)[:2]]):
        return ""
    whether = "it keeps" if len(better) == 1 else "they keep"
    return (
        f"{join_with_and(better)} would be better, but it is too close to call whether {whether} the limits."
    )


def _describe_nearest_miss(decision: Decision) -> str:
    if close := _too_close_candidates(decision):
        return f"{close[0].label} may yet qualify. {decision.rejection_reason(close[0])}"
    if not (nearest := nearest_miss(decision)):
        return ""
    return f"The nearest miss is {nearest.label}. {decision.rejection_reason(nearest)}"


def nearest_miss(decision: Decision) -> Candidate | None:
    """Return the choice that comes nearest to keeping the limits, or None if there is a winner.

    A choice that is too close to call comes first. Among those that break a limit, the baseline comes last.
    """
    if decision.chosen:
        return None
    excess_by_candidate = {
        candidate: candidate.worst.excess
        for candidate in decision.candidates
        if candidate.outcome is LimitOutcome.BROKEN and candidate.worst
    }
    nearest = min(
        excess_by_candidate,
        key=lambda candidate: (candidate is decision.baseline, excess_by_candidate[candidate]),
        default=None,
    )
    return next(iter(_too_close_candidates(decision)), nearest)


def explain_decision(decision: Decision) -> Iterator[str]:
    """Yield the paragraphs that follow a briefing: verdict, limits, conditions and runner-up."""
    yield verdict(decision, mentions_one_run=False)
    yield from _describe_goal(decision)
    yield from (_describe_runner_up(decision, runner_up) for runner_up in decision.ranking[1:2])


def reasons(decision: Decision) -> Iterator[str]:
    """Yield the goal and the two best choices' gains and costs, for formats without a table of them."""
    yield from _describe_goal(decision)
    for candidate in decision.ranking[:2]:
        if text := " ".join(_describe_gains_and_costs(decision, candidate)):
            yield text


def _describe_goal(decision: Decision) -> Iterator[str]:
    if decision.limits:
        yield f"The limits: {'; '.join(limit.text for limit in decision.limits)}."
    if len(decision.conditions) > 1:
        conditions = decision.comparison.choices.describe(*decision.conditions)
        limits_note = " It had to keep the limits under all of them." if decision.limits else ""
        yield (
            f"Each choice ran {conditions}, and was compared with the baseline under the same "
            f"conditions.{limits_note}"
        )


def _describe_runner_up(decision: Decision, runner_up: Candidate) -> str:
    chosen = decision.ranking[0]
    differences = list(decision.differences(runner_up, chosen.choice, decision.deciding_figure).values())
    return (
        f"The runner-up is {runner_up.label}: {describe_priority_value(decision, runner_up)}, "
        f"{describe_against(chosen.label, differences)}."
    )


def _describe_gains_and_costs(decision: Decision, candidate: Candidate) -> Iterator[str]:
    is_chosen = candidate is decision.chosen
    if not is_chosen:
        yield _describe_runner_up(decision, candidate)
    if candidate is decision.baseline:
        if is_chosen:
            yield "There is nothing to change."
        return
    rows = [row for row in trade_offs(decision, candidate) if row.figure is not decision.deciding_figure]
    costs, gains = (
        [
            f"{row.amount} in {row.figure.phrase} {row.conditions}".strip()
            + (f" ({row.range_text})" if row.range_text else "")
            for row in rows
            if row.is_notable and row.tone == tone
        ]
        for tone in ("bad", "good")
    )
    subject = candidate.label if is_chosen else "it"
    if costs:
        yield f"Against the baseline, {subject} is {join_with_and(costs)}."
    elif any(row.difference for row in rows):
        yield f"In no other figure is {subject} clearly worse than the baseline."
    if gains:
        yield f"It is {join_with_and(gains)}."
