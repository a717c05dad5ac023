"""The sentences that say how far a decision can be trusted. They appear once, not beside each figure."""

from collections.abc import Iterator

from workbench.model.figure import SCATTER_OF_TIMES
from workbench.model.records import SearchStage, Status
from workbench.model.units import format_count, format_duration
from workbench.model.variant import table_axes
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.advice.limits import LimitOutcome
from workbench.results.advice.precision import describe_precision
from workbench.results.advice.recommendation import Action, Recommendation, favoured_by_page_cache
from workbench.results.advice.verdict import better_but_too_close
from workbench.results.formatting import format_range, join_with_and, rough_number, truncate_list
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.significance import Support


def confidence(decision: Decision, recommendation: Recommendation) -> list[str]:
    """Return short paragraphs on the repeats, the limits, close rivals, the page cache and the data."""
    comparison, subject = decision.comparison, recommendation.subject
    paragraphs = (
        [
            _describe_search(decision, subject) or _describe_repeats(comparison),
            *(_describe_significance(decision, subject) if subject else ()),
        ],
        _describe_limits(decision, subject) if subject and decision.limits else (),
        [describe_precision(comparison)],
        _describe_rivals(decision, subject) if subject and recommendation.action is Action.CHANGE else (),
        _describe_page_cache(decision, subject) if subject else (),
        _describe_data(decision),
    )
    return [text for sentences in paragraphs if (text := " ".join(filter(None, sentences)))]


def _describe_search(decision: Decision, subject: Candidate | None) -> str:
    """Return how a search has measured its plan and how it ended, or nothing for any other run."""
    run = decision.comparison.run
    if not (search := run.search):
        return ""
    sentences = [f"The search took {format_duration(search.seconds)}."]
    if subject:
        trials = decision.variant_of(subject).trials
        rounds = sum(trial.stage is SearchStage.CONFIRM and trial.status is Status.DONE for trial in trials)
        sentences.append(
            f"After {subject.label} was chosen, it ran beside the baseline on fresh servers in "
            f"{format_count(rounds, 'round')}."
        )
        used = {title for mix in run.mixes.values() for titles in mix.tables.values() for title in titles}
        if used and (unused := [title for title in table_axes(subject.choice.axes) if title not in used]):
            sentences.append(
                f"No query of the mix uses {join_with_and(truncate_list(unused, 5))}, so check any other "
                f"work on {'that table' if len(unused) == 1 else 'those tables'} before the migration."
            )
    if run.has_other_goal_than_search:
        sentences.append("The search had another goal, so a better plan for this one may exist.")
    elif search.is_out_of_time:
        sentences.append("With more time, the search might find a better plan.")
    return " ".join(sentences)


def _describe_repeats(comparison: Comparison) -> str:
    if comparison.is_single_run:
        return (
            f"Each variant has {Support.ONCE}. Sizes repeat closely, but times can differ by "
            f"{SCATTER_OF_TIMES:.0%} by chance."
        )
    if not (counts := sorted(variant.repeats for variant in comparison.charted if variant.repeats)):
        return "No trial has finished."
    text = f"Each variant ran {format_range(map(str, (counts[0], counts[-1])))} times."
    if once := {
        variant.index: variant.label
        for variant in comparison.charted
        if variant in comparison.unrepeated_variants
    }:
        names = "; ".join(truncate_list(comparison.choices.labels_for(once), 4))
        text += f" These ran only once, so a difference in their times may be chance: {names}."
    return text


def _describe_significance(decision: Decision, subject: Candidate) -> Iterator[str]:
    figure, choices = decision.deciding_figure, decision.comparison.choices
    differences = decision.differences(subject, decision.comparison.baseline_choice, figure)
    clear = [
        conditions
        for conditions, difference in differences.items()
        if difference.is_convincing(figure.scatter)
    ]
    topic = f"The difference in {figure.phrase}"
    if differences and all(shares := [difference.same_within or 0 for difference in differences.values()]):
        yield f"The {figure.phrase} is the same within {max(shares):.0%}."
    elif differences and not clear:
        yield f"{topic} cannot be told from chance."
    elif len(clear) < len(differences):
        yield f"{topic} is clear only {choices.describe(*clear)}."
    elif differences:
        yield f"{topic} is larger than chance explains."


def _describe_limits(decision: Decision, subject: Candidate) -> Iterator[str]:
    if subject.outcome is LimitOutcome.UNKNOWN:
        return
    if subject.outcome is LimitOutcome.KEPT:
        limits, choices = "limits" if len(decision.limits) > 1 else "limit", decision.comparison.choices
        conditions = f" {choices.describe(*decision.conditions)}" if len(decision.conditions) > 1 else ""
        yield f"{subject.label} keeps the {limits}{conditions}, by more than the measurement error."
        return
    if subject.outcome is LimitOutcome.BROKEN:
        yield f"{subject.label} misses a limit by more than the measurement error."
    else:
        yield f"{subject.label} cannot be judged yet."
    yield from (
        decision.sentence(check.finding, check.variant if decision.depends_on_conditions(limit) else None)
        for limit, check in subject.checks.items()
        if check.outcome is subject.outcome
    )


def _describe_rivals(decision: Decision, chosen: Candidate) -> Iterator[str]:
    for runner_up in decision.ranking[1:2]:
        if runner_up is not decision.baseline and not decision.beats(chosen, runner_up):
            yield f"{runner_up.label} also qualifies, and {chosen.label} does not clearly beat it."
    if better := [candidate.label for candidate in better_but_too_close(decision, chosen)[:2]]:
        yield f"{join_with_and(better)} would be better still, but may break a limit."


def _describe_page_cache(decision: Decision, subject: Candidate) -> Iterator[str]:
    if decision.baseline and (favoured := favoured_by_page_cache(subject, decision.baseline)):
        yield (
            f"The times favour {favoured.label}: it could also read from the operating system's page cache, "
            "which will hold far less of production's data."
        )


def _describe_data(decision: Decision) -> Iterator[str]:
    projection, run = decision.projection, decision.comparison.shown_run
    yield decision.comparison.describe_emulation()
    if projection.factor:
        times = rough_number(projection.factor)
        yield f"Figures for production are estimates for {times} times the measured data."
    if any(mix.is_guess for mix in run.mixes.values()):
        yield "The queries are a guess, because there was no query log."
    if projection.dataset and projection.dataset.generated:
        yield "The data was generated, and yours may compress differently."
    if failed := sum(trial.status is Status.FAILED for trial in run.trials):
        yield f"{format_count(failed, 'trial')} failed, and a choice with a failed trial cannot win."
