"""The contents of a report, in order: a first page for a manager, the figures, and how they were measured."""

import json
from collections.abc import Iterator

from workbench.model.figure import Figure
from workbench.model.records import Status
from workbench.results.advice.advice import Advice, briefing
from workbench.results.advice.caveats import further_caveats
from workbench.results.advice.decision import Candidate
from workbench.results.advice.verdict import format_changes, format_value_range
from workbench.results.charts.ranking import ranking_chart
from workbench.results.charts.search_chart import search_chart
from workbench.results.charts.selection import (
    detail_charts,
    goal_figures,
    key_figures,
    overview_charts,
    sort_by_priority,
)
from workbench.results.reports import choice_tables, evidence, first_page, schedule_blocks
from workbench.results.reports.blocks import (
    Block,
    Bullets,
    Charts,
    Collapsible,
    Heading,
    Page,
    Paragraph,
    TableBlock,
    TableCell,
    section,
)
from workbench.results.reports.method import differing_defaults, method_blocks
from workbench.results.reports.migration_plan import migration_blocks
from workbench.results.reports.query_tables import query_blocks
from workbench.results.reports.search_tables import search_sections
from workbench.results.reports.sizes_by_table import sizes_by_table_blocks
from workbench.results.schedule import wording
from workbench.results.schedule.planner import Planner, has_objectives, is_about_schedule
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult


def report_blocks(comparison: Comparison) -> Iterator[Block]:
    """Yield all blocks of the report, except the evidence, which only the HTML report has."""
    run = comparison.shown_run
    if run.has_figures:
        advice, warnings = Advice(comparison), further_caveats(comparison)
        planner = Planner(comparison) if has_objectives(run) else None
        if planner and is_about_schedule(run):
            yield Page([*_heading(comparison), *_schedule_page(planner)])
            yield from _schedule_details(planner)
            yield from section("Before you decide", Bullets(warnings))
            yield from _results(advice)
        else:
            yield Page([*_heading(comparison), *_first_page(advice, len(warnings))])
            if planner:
                yield Page([Heading("The backup schedule"), *_schedule_page(planner)])
                yield from _schedule_details(planner)
            yield from _findings(advice, warnings)
    else:
        yield from _heading(comparison)
    yield from section(
        "Not measured", choice_tables.unfinished_table(comparison, *set(Status) - {Status.DONE})
    )
    yield from method_blocks(run)


def evidence_section(comparison: Comparison) -> list[Block]:
    """Return the evidence section, with a collapsible block for each variant.

    All repeats of a variant have the same settings and statements, so these are listed once.
    """
    run = comparison.run
    collapsibles = differing_defaults(comparison.shown_run)
    for variant in comparison.variants:
        if trials := [trial for trial in variant.trials if trial.steps]:
            blocks = [*evidence.settings(trials[0], run), *evidence.statements(trials[0], run)]
            blocks += [
                Collapsible(
                    f"Repeat {trial.repeat}", [*evidence.readings(trial, run), *evidence.counters(trial, run)]
                )
                for trial in trials
            ]
            collapsibles.append(Collapsible(variant.label, blocks, _anchor(variant)))
    return section("Evidence", *collapsibles)


def migration_section(advice: Advice) -> list[Block]:
    """Return the section on how to migrate to the recommended choice, or nothing if there is no plan."""
    if not (plan := advice.migration):
        return []
    return section(f"How to move from {plan.baseline} to {plan.winner}", *migration_blocks(plan))


def _heading(comparison: Comparison) -> Iterator[Block]:
    run = comparison.run
    yield Paragraph(f"Storage Workbench · run {run.id} · {run.started:%Y-%m-%d %H:%M} UTC", "muted")
    yield Heading(run.name, 1)
    yield from (Paragraph(text, "muted") for text in (run.question, comparison.scope) if text)
    if run.status.is_open:
        yield Paragraph("This run is still going; these are its figures so far.", "bad")
    elif run.reason:
        yield Paragraph(f"This run did not finish. {run.reason}", "bad")
    if run.note and not comparison.shown_run.has_figures:
        yield Paragraph(run.note, "muted")


def _first_page(advice: Advice, warning_count: int) -> Iterator[Block]:
    """Yield the first page's blocks below the heading."""
    brief = briefing(advice)
    yield Paragraph(brief.decision, "verdict")
    yield from first_page.saving(brief)
    yield from first_page.gains_and_costs(brief)
    if chart := ranking_chart(advice):
        yield Charts([chart], is_compact=True)
    yield from first_page.confidence(brief, warning_count)
    yield from first_page.next_step(brief)


def _schedule_page(planner: Planner) -> Iterator[Block]:
    yield Paragraph(wording.verdict(planner), "verdict")
    yield from schedule_blocks.summary_blocks(planner)
    yield from schedule_blocks.chart_blocks(planner)


def _schedule_details(planner: Planner) -> list[Block]:
    return [*schedule_blocks.detail_blocks(planner), *schedule_blocks.adoption_blocks(planner)]


def _findings(advice: Advice, warnings: list[str]) -> Iterator[Block]:
    """Yield the sections between the first page and the method."""
    comparison, candidates = advice.comparison, choice_tables.ranked_candidates(advice)
    yield from section("Note", Paragraph(comparison.run.note))
    if is_search := bool(comparison.run.search):  # its own sections have the limits and the sizes by table
        outcome = Outcome(comparison.run)
        yield from search_sections(outcome)
        yield from section(
            "What each saving costs", Charts([chart] if (chart := search_chart(outcome)) else [])
        )
    yield from choice_tables.judgement_section(advice)
    if not is_search:
        yield from section("Against the limits", *choice_tables.limits_table(advice, candidates))
    yield from section(
        "Ruled out", choice_tables.objections_table(advice, choice_tables.ruled_out_candidates(advice))
    )
    yield from section("Estimates for production", *choice_tables.estimates_blocks(advice, candidates))
    yield from section("Before you decide", Bullets(warnings))
    is_by_size = goal_figures(advice)[0] is comparison.size
    sizes = [] if is_search else section("Sizes by table", *sizes_by_table_blocks(advice))
    results = list(_results(advice))
    yield from (*sizes, *results) if is_by_size else (*results, *sizes)
    yield from section("Each query of the mix", *query_blocks(comparison))
    yield from section("The best choice for each figure, ignoring the limits", _best_choices_table(advice))
    yield from section("At a glance", Charts(overview_charts(advice)))
    yield from migration_section(advice)
    yield from section("Side by side", Charts(detail_charts(comparison, goal_figures(advice))))


def _best_choices_table(advice: Advice) -> TableBlock:
    """Return a table of the best choice by each key figure."""
    rows = [
        [
            TableCell(figure.headline or figure.heading),
            TableCell(ranked[0].label, swatch_colour=ranked[0].choice.colour),
            _best_result_cell(advice, ranked[0], figure),
        ]
        for figure in key_figures(advice)
        if len(ranked := advice.ranked_by(figure)) > 1
    ]
    return TableBlock([TableCell("Figure"), TableCell("Best choice"), TableCell("Its result")], rows)


def _best_result_cell(advice: Advice, leader: Candidate, figure: Figure) -> TableCell:
    if len(leader.variants) == 1:
        variant = advice.variant_of(leader)
        return TableCell(variant.text(figure), *advice.comparison.annotation(variant, figure))
    differences = advice.differences(leader, advice.comparison.baseline_choice, figure).values()
    return TableCell(
        format_value_range(leader, figure), format_changes(differences) if differences else "baseline"
    )


def _results(advice: Advice) -> Iterator[Block]:
    """Yield the tables of results. The priority decides which table, column and row comes first."""
    comparison, goal = advice.comparison, goal_figures(advice)
    yield Heading("Results")
    yield Paragraph(f"Differences are from {comparison.baseline_text}.", "baseline")
    titles = {figure: title for title, figures in comparison.sections.items() for figure in figures}
    titles |= {figure: f"{figure.step}, by query" for figure in goal if figure not in titles}
    ordered = sort_by_priority(comparison.figures, goal)
    for title in dict.fromkeys(map(titles.__getitem__, ordered)) if comparison.charted else ():
        if len(comparison.sections) > 1:
            yield Heading(title, 3)
        yield _results_table(comparison, [figure for figure in ordered if titles[figure] == title], goal[0])
    spreads = (variant.spread(figure) for variant in comparison.charted for figure in comparison.figures)
    if any(spread and spread.outliers for spread in spreads):
        yield Paragraph("* One repeat of this figure is an outlier. It was kept in the results.", "muted")


def _results_table(comparison: Comparison, figures: list[Figure], priority: Figure) -> TableBlock:
    header = [
        TableCell(
            figure.title, figure.direction.lower(), tooltip=figure.help, data=_test_data(comparison, figure)
        )
        for figure in figures
    ]
    rows = [
        [_label_cell(comparison, variant), *(_figure_cell(comparison, variant, figure) for figure in figures)]
        for variants in comparison.groups(priority).values()
        for variant in variants
    ]
    return TableBlock([TableCell("Variant"), *header], rows, has_numbers=True)


def _test_data(comparison: Comparison, figure: Figure) -> dict[str, float | str]:
    """Return what the HTML report's script needs to test a figure against another baseline."""
    test = comparison.test_of(figure)
    fields = {
        "better": figure.better,
        "scatter": figure.scatter,
        "risk": test.risk,
        "same": test.same_within,
    }
    return {"test": json.dumps(fields | test.noise._asdict())}


def _label_cell(comparison: Comparison, variant: VariantResult) -> TableCell:
    choices = comparison.choices
    note = comparison.status_note(variant)
    note_colour = "muted" if variant.status is Status.DONE else "bad"
    data: dict[str, float | str] = {
        "variant": variant.index,
        "choice": choices.of(variant).index,
        "conditions": repr(choices.conditions_of(variant)),
    }
    return TableCell(variant.label, note, note_colour, variant.colour, link=_anchor(variant), data=data)


def _figure_cell(comparison: Comparison, variant: VariantResult, figure: Figure) -> TableCell:
    if not (spread := variant.spread(figure)):
        return TableCell(variant.text(figure))
    return TableCell(
        f"{variant.text(figure)}*" if spread.outliers else variant.text(figure),
        *comparison.annotation(variant, figure),
        tooltip=f"Repeats: {', '.join(map(figure.format, spread.values))}",
        data={"value": spread.median, "measurements": json.dumps(variant.measurements(figure))},
    )


def _anchor(variant: VariantResult) -> str:
    return f"variant-{variant.index + 1}"
