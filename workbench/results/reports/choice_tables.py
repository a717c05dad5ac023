"""The sections of a report that show how each choice does against the limits, and in production."""

from collections.abc import Sequence

from workbench.model.figure import ABOUT
from workbench.model.records import Status
from workbench.results.advice.caveats import unfinished_trials
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.advice.limits import OUTCOME_TONES, Limit
from workbench.results.advice.verdict import explain_decision, format_changes, format_value_range
from workbench.results.formatting import format_range, format_unmarked
from workbench.results.projection.estimates import Estimate
from workbench.results.reports.blocks import Block, Bullets, Paragraph, TableBlock, TableCell, section
from workbench.results.statistics.comparison import Comparison
from workbench.steps.load import SIZE


def judgement_section(decision: Decision) -> list[Block]:
    """Return the section that explains how the choices were judged."""
    return section("How the choices were judged", *map(Paragraph, explain_decision(decision)))


def limits_table(decision: Decision, candidates: Sequence[Candidate]) -> list[Block]:
    """Return a table of each choice's worst result for each limit, or nothing if no limit was checked."""
    header = [
        TableCell("Choice"),
        *(TableCell(limit.deciding_figure.heading, limit.requirement) for limit in decision.limits),
    ]
    rows = [
        [_choice_cell(candidate), *(_check_cell(decision, candidate, limit) for limit in decision.limits)]
        for candidate in candidates
        if candidate.checks
    ]
    return [TableBlock(header, rows, has_numbers=True)] if rows else []


def ranked_candidates(decision: Decision) -> list[Candidate]:
    """Return the choices that keep the limits by their rank, and then the others by the priority."""
    ranked = [*decision.ranking, *decision.ranked_by(decision.deciding_figure), *decision.candidates]
    return [candidate for candidate in dict.fromkeys(ranked) if not candidate.is_only_an_option]


def ruled_out_candidates(decision: Decision) -> list[Candidate]:
    """Return the choices that cannot be recommended.

    Those that failed altogether are left to `unfinished_table`, and a search's to its own sections.
    """
    return [
        candidate
        for candidate in ranked_candidates(decision)
        if candidate not in decision.ranking
        and not candidate.has_failed
        and not decision.comparison.run.search
    ]


def objections_table(decision: Decision, candidates: Sequence[Candidate]) -> TableBlock:
    """Return a table of why each choice cannot be chosen.

    A remedy that several choices share is given only with the first.
    """
    rows, remedies = [], set()
    for candidate in candidates:
        text = decision.rejection_reason(candidate, with_remedy=candidate.remedy not in remedies) or ""
        remedies.add(candidate.remedy)
        rows.append([_choice_cell(candidate), TableCell(text)])
    return TableBlock([TableCell("Choice"), TableCell("Why it cannot be chosen")], rows)


def unfinished_table(comparison: Comparison, *statuses: Status) -> TableBlock:
    """Return a table of the trials that have one of these statuses, grouped by cause."""
    rows = ((group.subject, group.extent, group.cause) for group in unfinished_trials(comparison, *statuses))
    return TableBlock.of(("Variants", "Trials", "Cause"), rows)


def estimates_blocks(decision: Decision, candidates: Sequence[Candidate]) -> list[Block]:
    """Return the table of estimates for production and their assumptions, or nothing if there are no
    estimates.
    """
    projection = decision.projection
    if not projection.estimates:
        return []
    header = [TableCell("Choice"), *(TableCell(estimate.title) for estimate in projection.estimates)]
    rows = [
        [
            _choice_cell(candidate),
            *(estimate_cell(decision, candidate, estimate) for estimate in projection.estimates),
        ]
        for candidate in candidates
        if not candidate.has_failed
    ]
    remark = Paragraph("These are estimates, not measurements. They rest on these assumptions:", "muted")
    return [TableBlock(header, rows, has_numbers=True), remark, Bullets(projection.assumptions)]


def estimate_cell(decision: Decision, candidate: Candidate, estimate: Estimate) -> TableCell:
    """Return a cell with a choice's estimate, or with the estimate's range over the conditions."""
    values = sorted(value for one in candidate.variants.values() if (value := estimate.of(one)) is not None)
    if not values:
        return TableCell(estimate.text(decision.variant_of(candidate)))
    text = ABOUT + format_range(format_unmarked(estimate.unit, one) for one in (values[0], values[-1]))
    size, baseline = decision.projection.projected(SIZE), decision.comparison.baseline_choice
    differences = decision.differences(candidate, baseline, size) if estimate.key == "disk_bytes" else {}
    return TableCell(
        text, format_changes(differences.values()) if differences else "", data={"value": values[-1]}
    )


def _choice_cell(candidate: Candidate) -> TableCell:
    return TableCell(candidate.label, swatch_colour=candidate.choice.colour)


def _check_cell(decision: Decision, candidate: Candidate, limit: Limit) -> TableCell:
    """Return a cell with a choice's worst value for a limit, and whether that keeps the limit."""
    comparison, check = decision.comparison, candidate.checks[limit]
    if check.value is None:
        return TableCell(str(check.outcome))
    if candidate is decision.baseline and limit.is_relative:
        return TableCell(
            format_value_range(candidate, limit.deciding_figure),
            str(check.outcome),
            OUTCOME_TONES[check.outcome],
        )
    difference = comparison.difference(check.variant, limit.deciding_figure)
    text = limit.deciding_figure.format(check.value) + (f" ({difference.change})" if difference else "")
    where = comparison.choices.describe(comparison.choices.conditions_of(check.variant))
    note = f"{check.outcome}, worst {where}" if decision.depends_on_conditions(limit) else str(check.outcome)
    return TableCell(
        text, note, OUTCOME_TONES.get(check.outcome, "muted"), tooltip=decision.sentence(check.finding, None)
    )
