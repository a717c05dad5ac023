"""The parts of a report on the backup schedule, and the schedule's fields in the JSON report."""

from collections.abc import Iterator
from typing import Any

from workbench.model.figure import ABOUT
from workbench.model.units import DAY
from workbench.model.variant import nested_variant
from workbench.results.charts.schedule_chart import schedule_chart
from workbench.results.formatting import rough_bytes, rough_seconds
from workbench.results.reports.blocks import (
    Block,
    Bullets,
    Cards,
    Charts,
    Code,
    Collapsible,
    Paragraph,
    TableBlock,
    TableCell,
    section,
)
from workbench.results.schedule import wording
from workbench.results.schedule.adoption import NO_FILES, files_of
from workbench.results.schedule.planner import Planner
from workbench.results.schedule.schedule import Schedule


def summary_blocks(planner: Planner) -> Iterator[Block]:
    """Yield what a manager needs below the verdict: the main figures, and what to do about a shortfall."""
    if schedule := planner.shown:
        if not planner.winner:
            yield Paragraph(f"The nearest is {schedule.model.label}, with {wording.describe(schedule)}.")
        yield Cards([], [list(map(TableCell, card)) for card in _cards(planner, schedule)])
        yield from map(
            Paragraph,
            [
                *wording.remedies(planner),
                *wording.unused_increments(planner, schedule),
                *wording.doubts(planner, schedule),
                wording.load(schedule),
            ],
        )


def chart_blocks(planner: Planner) -> list[Block]:
    return [Charts([chart])] if (chart := schedule_chart(planner)) else []


def detail_blocks(planner: Planner) -> Iterator[Block]:
    """Yield the comparison of the strategies, and the assumptions."""
    yield from section("The best schedule of each strategy", _table(planner))
    left_out = [f"{label}: {reason}" for label, reason in planner.left_out.items()]
    yield from section("Without a schedule", Bullets(left_out))
    if schedule := planner.shown:
        yield from section("What the schedule assumes", Bullets(list(wording.assumptions(planner, schedule))))


def adoption_blocks(planner: Planner) -> list[Block]:
    """Return the steps that adopt the winning schedule, and its files."""
    if not planner.winner:
        return []
    if not (files := files_of(planner.winner)):
        return section("How to adopt the schedule", Paragraph(NO_FILES))
    writing = f"workbench schedule {planner.comparison.run.id} -o FOLDER"
    return section(
        "How to adopt the schedule",
        Paragraph("This writes the scripts and timers. Give it the same objectives and facts."),
        Code(writing),
        *(block for text, command in files.steps for block in (Paragraph(text), Code(command))),
        *(Collapsible(name, [Code(text)]) for name, text in files.files().items()),
    )


def schedule_fields(planner: Planner) -> dict[str, Any]:
    """Return the field `schedule` of the JSON report."""
    winner, shown = planner.winner, planner.shown
    files = files_of(winner) if winner else None
    return {
        "verdict": wording.verdict(planner),
        "rpo_seconds": planner.rpo_seconds,
        "rto_seconds": planner.facts.get("rto"),
        "retention_seconds": planner.retention_seconds,
        "winner": _fields(planner, winner) if winner else None,
        "candidates": [_fields(planner, one) for one in planner.best_of_each],
        "left_out": planner.left_out,
        "remedies": list(wording.remedies(planner)),
        "assumptions": [*wording.doubts(planner, shown), *wording.assumptions(planner, shown)]
        if shown
        else [],
        "files": files.files() if files else None,
    }


def _fields(planner: Planner, schedule: Schedule) -> dict[str, Any]:
    recovery = schedule.recovery
    return {
        "label": schedule.model.label,
        "variant": nested_variant(schedule.model.variant),
        "description": wording.describe(schedule),
        "meets_objectives": planner.meets(schedule),
        "interval_seconds": schedule.interval_seconds,
        "increments": schedule.increments,
        "log_interval_seconds": schedule.log_interval_seconds,
        "loss_seconds": schedule.loss_seconds,
        "recovery_seconds": {"total": recovery.total, **recovery._asdict()},
        "mean_bytes": schedule.mean_bytes,
        "peak_bytes": schedule.peak_bytes,
        "restored_bytes": schedule.model.restored_bytes,
        "monthly_cost": planner.monthly_cost(schedule),
        "full_backup_seconds": schedule.full_seconds,
        "daily_backup_seconds": schedule.busy_share * DAY,
        "daily_cpu_seconds": schedule.daily_cpu_seconds,
    }


def _parts(schedule: Schedule) -> str:
    parts = schedule.recovery._asdict().items()
    return ", ".join(f"{name} {rough_seconds(seconds)}" for name, seconds in parts if seconds)


def _cards(planner: Planner, schedule: Schedule) -> Iterator[tuple[str, str, str]]:
    yield (
        "Data lost at worst",
        ABOUT + rough_seconds(schedule.loss_seconds),
        f"You allow {wording.period(planner.rpo_seconds)}",
    )
    yield "Worst recovery", ABOUT + rough_seconds(schedule.recovery.total), _parts(schedule).capitalize()
    yield (
        "Storage",
        ABOUT + rough_bytes(schedule.mean_bytes),
        f"{rough_bytes(schedule.peak_bytes)} at its peak",
    )
    if cost := wording.monthly_cost(planner, schedule):
        yield "Cost a month", ABOUT + cost, "For the backups' storage"


def _table(planner: Planner) -> TableBlock:
    def row(schedule: Schedule) -> list[TableCell]:
        missed, cost = wording.shortfall(planner, schedule), wording.monthly_cost(planner, schedule)
        return [
            TableCell(schedule.model.label, wording.describe(schedule), swatch_colour=schedule.model.colour),
            TableCell(ABOUT + rough_seconds(schedule.loss_seconds)),
            TableCell(ABOUT + rough_seconds(schedule.recovery.total), _parts(schedule)),
            TableCell(ABOUT + rough_bytes(schedule.mean_bytes), f"{cost} a month" if cost else ""),
            TableCell(missed or "met", text_colour="bad" if missed else "good"),
        ]

    header = ("Strategy", "Loss", "Worst recovery", "Storage", "Objectives")
    return TableBlock(list(map(TableCell, header)), list(map(row, planner.best_of_each)))
