"""The sections of a report on a search: each table's storage, the plans, and the options that lost."""

from collections import defaultdict

from workbench.model.figure import ABOUT
from workbench.model.units import format_bytes, format_count
from workbench.results.advice.limits import OUTCOME_TONES
from workbench.results.formatting import join_with_and, rough_bytes, truncate_list
from workbench.results.reports.blocks import Block, Paragraph, TableBlock, TableCell, section
from workbench.results.search.evidence import measured_trials
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.significance import format_change
from workbench.results.statistics.variant_results import VariantResult

_MAX_TABLES = 30
GRID_HELP = (
    "Each cell has the measured change in the table's size in use. Below it is the estimated change in "
    "{timing} if only that table had the option. A tick marks the recommended storage."
)


def search_sections(outcome: Outcome) -> list[Block]:
    """Return all sections on a search."""
    if not outcome.evidence.sizes[outcome.evidence.baseline]:
        return []
    return [
        *section("The storage of each table", tables_table(outcome)),
        *section("The plans that were tried", plans_table(outcome)),
        *section("Every table with every option", Paragraph(describe_grid(outcome), "muted"), grid(outcome)),
        *section("Why the other options lost", losers_table(outcome)),
    ]


def tables_table(outcome: Outcome) -> TableBlock:
    """Return each table's recommended storage with its sizes. The converted tables come first."""
    evidence = outcome.evidence
    before, after = evidence.sizes[evidence.baseline], evidence.sizes[outcome.recommended]

    def row(title: str, titles: list[str], storage: TableCell) -> list[TableCell]:
        old, new = (sum(sizes[name] for name in titles) for sizes in (before, after))
        change = _change(new, old) if new != old else ""
        return [
            TableCell(title),
            storage,
            *(TableCell(_size(outcome, size)) for size in (old, new)),
            TableCell(change),
        ]

    titles = sorted(evidence.tables, key=lambda title: outcome.assignment[title] is evidence.baseline)
    rows = []
    for title in titles[:_MAX_TABLES]:
        option = outcome.assignment[title]
        storage = TableCell(option.label, swatch_colour=option.colour)
        rows.append(
            row(
                title,
                [title],
                TableCell("stays as it is", text_colour="muted") if option is evidence.baseline else storage,
            )
        )
    if others := titles[_MAX_TABLES:]:
        converted = sum(outcome.assignment[title] is not evidence.baseline for title in others)
        rows.append(
            row(format_count(len(others), "other table"), others, TableCell(f"{converted:,} converted"))
        )
    rows.append(row("All tables", titles, TableCell("")))
    header = ("Table", "Storage", "Today", "With the plan", "Change")
    return TableBlock(list(map(TableCell, header)), rows if outcome.plan else [], has_numbers=True)


def plans_table(outcome: Outcome) -> TableBlock:
    """Return each plan with its size, the interval of each limited figure, and its state, the best first."""
    evidence, decision = outcome.evidence, outcome.evidence.decision
    figures = list(
        dict.fromkeys([decision.deciding_figure, *(one.deciding_figure for one in decision.limits)])
    )
    requirements = {limit.deciding_figure: limit.short_requirement for limit in decision.limits}
    rows = []
    for plan in sorted(evidence.plans, key=lambda plan: (plan is not outcome.leading_plan, -plan.index)):
        checks = {limit.deciding_figure: check for limit, check in outcome.candidate_of(plan).checks.items()}
        converted = [
            title for title, option in evidence.assignment(plan).items() if option is not evidence.baseline
        ]
        cells = [TableCell(plan.label, format_count(len(converted), "table"), swatch_colour=plan.colour)]
        for figure in figures:
            difference = evidence.comparison.difference(plan, figure)
            tone = OUTCOME_TONES.get(checks[figure].outcome, "text") if figure in checks else "text"
            cells.append(
                TableCell(difference.change, difference.range_text, text_colour=tone)
                if difference
                else TableCell("")
            )
        state = outcome.state_of(plan)
        rounds = TableCell(str(len(measured_trials(plan))))
        rows.append([*cells, rounds, TableCell(state.text, text_colour=state.tone)])
    header = [TableCell(figure.title, requirements.get(figure, "")) for figure in figures]
    return TableBlock(
        [TableCell("Plan"), *header, TableCell("Rounds"), TableCell("Result")], rows, has_numbers=True
    )


def describe_grid(outcome: Outcome) -> str:
    return GRID_HELP.format(timing=outcome.timing.phrase if outcome.timing else "speed")


def grid(outcome: Outcome) -> TableBlock:
    """Return a row for each of the largest tables, and a column for each option."""
    evidence = outcome.evidence
    header = [TableCell(option.label, swatch_colour=option.colour) for option in evidence.options]
    rows = [
        [TableCell(title), *(_grid_cell(outcome, title, option) for option in evidence.options)]
        for title in evidence.tables[:_MAX_TABLES]
    ]
    return TableBlock([TableCell("Table"), *header], rows, has_numbers=True)


def losers_table(outcome: Outcome) -> TableBlock:
    """Return each option with the reasons why tables do not get it."""
    evidence, rows = outcome.evidence, []
    for option in evidence.options[1:]:
        by_reason = defaultdict(list)
        for title in evidence.tables:
            if reason := outcome.why_lost(title, option):
                by_reason[reason].append(title)
        for number, (reason, titles) in enumerate(by_reason.items()):
            tables = "every table" if titles == evidence.tables else join_with_and(truncate_list(titles, 4))
            name = TableCell("") if number else TableCell(option.label, swatch_colour=option.colour)
            rows.append([name, TableCell(tables), TableCell(f"{reason[0].upper()}{reason[1:]}.")])
    return TableBlock(list(map(TableCell, ("Option", "Tables", "Reason"))), rows)


def _grid_cell(outcome: Outcome, title: str, option: VariantResult) -> TableCell:
    evidence = outcome.evidence
    size, before = (evidence.sizes[one].get(title) for one in (option, evidence.baseline))
    if size is None or before is None:
        return TableCell(
            "…" if option.status.is_open else "failed" if option.has_failed else "not measured",
            text_colour="muted",
        )
    if refusal := evidence.refusal(title, option):
        return TableCell("impossible", tooltip=f"Not chosen, because {refusal}.", text_colour="muted")
    is_decided = outcome.plan or not evidence.run.status.is_open
    tick = "✓ " if is_decided and outcome.assignment[title] is option else ""
    if option is evidence.baseline:
        return TableCell(tick + _size(outcome, size))
    is_usable = not evidence.obstacle(title, option)
    is_in_play = is_usable and (option is evidence.default_for(option) or evidence.is_worth_it(title, option))
    note = "" if is_usable else "ruled out"
    if is_in_play and outcome.timing:
        change = outcome.change_in(outcome.timing, title, option)
        if not change and not evidence.is_used(title):
            note = "no limit" if title in evidence.queried else "no queries"
        elif change is not None:
            note = ABOUT + format_change(1 + change)
    reason = outcome.why_lost(title, option) if is_decided or not is_in_play else None
    return TableCell(
        tick + _change(*(evidence.used_bytes[one].get(title, 0) for one in (option, evidence.baseline))),
        note,
        tooltip=f"{_size(outcome, size)}" + (f". Not chosen, because {reason}." if reason else ""),
        text_colour="good" if tick else "text" if is_in_play else "muted",
    )


def _size(outcome: Outcome, size_bytes: float) -> str:
    is_estimate = outcome.evidence.decision.projection.factor
    return ABOUT + rough_bytes(size_bytes) if is_estimate else format_bytes(size_bytes)


def _change(size_bytes: float, before_bytes: float) -> str:
    return format_change(size_bytes / before_bytes) if before_bytes else ""
