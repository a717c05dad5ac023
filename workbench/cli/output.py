"""Print plans, results and advice in the terminal. The user's text is never read as markup."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from workbench.cli.report_blocks import STYLES, print_blocks
from workbench.datasets.newest_time import newest_time
from workbench.experiment.plan import Plan
from workbench.experiment.resource_needs import estimated_disk_bytes
from workbench.model.dataset import Dataset
from workbench.model.figure import Figure
from workbench.model.records import DiskProbe, Status
from workbench.model.units import format_bytes, format_count, format_duration
from workbench.options.filesystems.disks import Disk
from workbench.results.advice.advice import CONFIDENCE, NEXT_STEP, Advice, Briefing, briefing
from workbench.results.advice.caveats import caveats, further_caveats, unfinished_trials
from workbench.results.advice.disk_warnings import disk_readings, disk_warnings
from workbench.results.advice.precision import describe_precision
from workbench.results.advice.verdict import explain_decision, nearest_miss
from workbench.results.projection.production import OBJECTIVES
from workbench.results.reports import schedule_blocks
from workbench.results.reports.choice_tables import estimate_cell, ruled_out_candidates
from workbench.results.reports.migration_plan import migration_text
from workbench.results.reports.search_tables import search_sections
from workbench.results.schedule import wording
from workbench.results.schedule.planner import Planner, has_objectives, is_about_schedule
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.significance import Difference
from workbench.results.store import RunSummary

EXIT_FAILED, EXIT_BAD_INPUT, EXIT_INTERRUPTED = 1, 2, 130
_LABEL_WIDTH = 20

stdout = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
stderr = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)


def print_plan(plan: Plan) -> None:
    experiment = plan.experiment
    stdout.print(experiment.name, style="bold")
    work = (
        f"A search among {format_count(len(plan.runnable), 'option')} with trials"
        if experiment.search
        else format_count(plan.trial_count, "trial")
    )
    stdout.print(
        f"{work} of {', '.join(experiment.steps)} on {experiment.dataset.title}"
        f", each needing about {format_bytes(estimated_disk_bytes(experiment))} of disk."
    )
    if experiment.search and (seconds := experiment.measuring_budget_seconds):
        stdout.print(
            f"It looks for the best {experiment.search.priority} for up to {format_duration(seconds)}."
        )
        if dict(experiment.search.production).keys() & OBJECTIVES:
            stdout.print("It then backs that plan up and recovers it, which takes a few more minutes.")
    elif experiment.precision and (seconds := experiment.measuring_budget_seconds):
        stdout.print(
            f"Repeats will be added until the timings are known within {experiment.precision * 100:g}%, "
            f"for up to {format_duration(seconds)}."
        )
    elif seconds := experiment.time_budget_seconds:
        stdout.print(f"A pilot trial will size the dataset for a run of {format_duration(seconds)}.")
    if experiment.limits:
        stdout.print(f"Limits: {'; '.join(f'{key} {text}' for key, text in experiment.limits)}")
    stdout.print(f"Servers: {plan.server_titles}")
    for line in plan.runtime_descriptions:
        stdout.print(f"Runtime: {line}")
    for planned in plan.variants:
        if planned.skipped:
            stdout.print(f"  skip  {planned.label}: {planned.skipped}", style="dim")
        else:
            stdout.print(f"  run   {planned.label}")
    for warning in (*plan.privilege_notices, *plan.custom_commands, *plan.warnings):
        stdout.print(warning, style="yellow")


def print_probe(disk: Disk, probe: DiskProbe) -> None:
    stdout.print(f"{disk.folder}: {disk}", style="bold")
    for name, value in disk_readings(probe).items():
        stdout.print(f"  {name:<34}{value:>12}")
    for warning in disk_warnings(probe):
        stdout.print(warning, style="yellow")


def print_dataset(dataset: Dataset, shown_rows: int) -> None:
    for table in dataset.tables:
        about = "" if table.full_logical_bytes else "about "  # a live server only estimates its rows
        of_total = f", of {about}{table.full_rows:,}" if (table.full_rows or 0) > table.rows else ""
        stdout.print(f"{dataset.title_of(table)}: {format_count(table.rows, 'row')}{of_total}", style="bold")
        keys = [("key", table.key), *((f"index {index.name}", index.columns) for index in table.indexes)]
        stdout.print("  " + ", ".join(f"{column.name} {column.type}" for column in table.columns))
        for name, columns in keys:
            if columns:
                stdout.print(f"  {name}: {', '.join(columns)}")
        for row in dataset.preview_rows(table, shown_rows):
            stdout.print("  " + " | ".join("NULL" if value is None else value for value in row), style="dim")
    if dataset.manifest.encodings:
        stdout.print(f"The text was read as {' and '.join(dataset.manifest.encodings)}.")
    for note in (*dataset.manifest.notes, str(newest_time(dataset))):
        stdout.print(note)


def print_sql(sql: dict[str, str]) -> None:
    width = max(map(len, sql), default=0) + 2
    for step, text in sql.items():
        stdout.print(
            Text.assemble((step.ljust(width), "bold"), (text.replace("\n", "\n" + " " * width), "dim"))
        )


def print_written(file: Path) -> None:
    stdout.print(f"Wrote {file.resolve()}")


def print_runs(summaries: list[RunSummary]) -> None:
    for summary in summaries:
        run = summary.run
        done = f"{summary.done_trials} of {summary.runnable_trials}"
        stdout.print(
            f"{run.id:>4}  {run.started.astimezone():%Y-%m-%d %H:%M}  {run.status:<11} {done:>10}  {run.name}"
        )
    if not summaries:
        stdout.print("There are no runs yet. Try `workbench run quick`, or `workbench demo`.")


def print_results(comparison: Comparison) -> None:
    """Print a run's closing tables, its verdict, and its failures and warnings."""
    run = comparison.run
    if run.search and run.has_figures:
        print_advice(Advice(comparison))
        if run.reason:
            stderr.print(run.reason, style="red")
        return
    sections = comparison.sections if run.has_figures and comparison.charted else {}
    for title, figures in sections.items():
        for columns in _split_to_fit(comparison, figures):
            table = _results_table(title if len(sections) > 1 else "Variant", comparison, columns)
            stdout.print("", table, soft_wrap=False)
    if sections:
        legend = "" if comparison.is_single_run else ", with their 95% intervals below them"
        stdout.print(f"Changes are against {comparison.baseline_text}{legend}.\n", style="dim")
        if has_objectives(run):
            print_schedule(Planner(comparison))
        else:
            stdout.print(Advice(comparison).verdict, style="bold")
        for text in filter(None, (describe_precision(comparison), comparison.describe_emulation())):
            stdout.print(text)
    _print_failures(comparison)
    warnings = caveats(comparison)
    for text in run.dataset.notes if run.dataset else ():
        if text not in warnings:
            stdout.print(f"Note: {text}")
    for text in warnings:
        stdout.print(f"Warning: {text}")
    if run.reason:
        stderr.print(run.reason, style="red")


def print_advice(advice: Advice) -> None:
    """Print the decision, the reasons for it, the estimates for production, and the migration plan."""
    if is_about_schedule(run := advice.comparison.run):
        print_schedule(Planner(advice.comparison))
        print_warnings(advice.comparison)
        return
    _print_briefing(briefing(advice))
    if run.search:
        print_blocks(stdout, search_sections(Outcome(run)))
    for text in explain_decision(advice):
        stdout.print(text)
    for candidate in ruled_out_candidates(advice):
        stdout.print(f"{candidate.label} is not chosen. {advice.rejection_reason(candidate)}", style="dim")
    _print_failures(advice.comparison)
    projection = advice.projection
    leading = [*advice.ranking[:2], nearest_miss(advice), advice.baseline]
    for candidate in dict.fromkeys(filter(None, leading)) if projection.estimates else ():
        cells = ((one.title, estimate_cell(advice, candidate, one).text) for one in projection.estimates)
        stdout.print(
            f"Estimated for {candidate.label}: {' '.join(f'{title} {text}.' for title, text in cells)}"
        )
    for text in projection.assumptions:
        stdout.print(f"Note: {text}", style="dim")
    for text in further_caveats(advice.comparison):
        stdout.print(f"Warning: {text}", style="dim")
    if advice.migration:
        stdout.print(f"\n{migration_text(advice.migration)}")
    if has_objectives(run):
        stdout.print()
        print_schedule(Planner(advice.comparison))


def print_schedule(planner: Planner, names_command: bool = True) -> None:
    """Print the backup schedule, the other strategies' best ones, and the assumptions."""
    stdout.print(wording.verdict(planner), style="bold")
    print_blocks(stdout, [*schedule_blocks.summary_blocks(planner), *schedule_blocks.detail_blocks(planner)])
    if planner.winner and names_command:
        run_id = planner.comparison.run.id
        stdout.print(
            f"For its scripts and timers, run with the same facts: workbench schedule {run_id} -o FOLDER"
        )


def print_warnings(comparison: Comparison) -> None:
    for text in caveats(comparison):
        stdout.print(f"Warning: {text}", style="dim")


def _print_briefing(brief: Briefing) -> None:
    stdout.print(brief.decision, style="bold")
    for one in brief.savings:
        stdout.print(
            Text.assemble(f"{one.title}: ", (one.amount, STYLES.get(one.tone, "")), f". {one.detail}.")
        )
    if brief.saving_note:
        stdout.print(brief.saving_note)
    if brief.rows:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for index, title in enumerate(brief.columns):
            table.add_column(Text(title), justify="right" if index else "left", overflow="fold")
        for row in brief.rows:
            table.add_row(*(Text(text, STYLES.get(tone, "")) for text, tone in row))
        stdout.print("", table, soft_wrap=False)
    if brief.trade_offs_note:
        stdout.print(brief.trade_offs_note, style="dim")
    stdout.print(f"\n{CONFIDENCE}: {' '.join(brief.confidence)}\n{NEXT_STEP}: {brief.next_step}\n")


def _print_failures(comparison: Comparison) -> None:
    for one in unfinished_trials(comparison, Status.FAILED):
        stdout.print(f"{one.subject}: {one.extent}. {one.cause}", style="red")


def _split_to_fit(comparison: Comparison, figures: list[Figure]) -> Iterator[list[Figure]]:
    """Split the figures into groups whose columns fit the terminal's width."""
    columns, used_width = list[Figure](), _LABEL_WIDTH
    for figure in figures:
        lines = (
            line
            for variant in comparison.variants
            for line in (variant.text(figure), *_change_lines(comparison.difference(variant, figure)))
        )
        width = 2 + max(map(len, (*figure.title.split(), *lines)))
        if columns and used_width + width > stdout.width:
            yield columns
            columns, used_width = [], _LABEL_WIDTH
        columns, used_width = [*columns, figure], used_width + width
    yield columns


def _results_table(heading: str, comparison: Comparison, figures: list[Figure]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(heading, overflow="fold")
    for figure in figures:
        table.add_column(figure.title.replace(" ", "\n"), justify="right", no_wrap=True)
    for variant in chain(*comparison.groups().values()):
        cells = (
            Text.assemble(
                variant.text(one),
                *((f"\n{line}", "dim") for line in _change_lines(comparison.difference(variant, one))),
            )
            for one in figures
        )
        label = Text.assemble((variant.label, variant.colour))
        if note := comparison.status_note(variant):
            label.append(f"\n{note}", "dim" if variant.status is Status.DONE else "red")
        table.add_row(label, *cells)
    return table


def _change_lines(difference: Difference | None) -> list[str]:
    return list(filter(None, difference.parts)) if difference else []
