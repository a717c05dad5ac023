"""A migration plan as report blocks, and as text for the terminal and the clipboard."""

import textwrap
from collections.abc import Iterator

from workbench.model.figure import NOT_MEASURED
from workbench.results.formatting import rough_bytes, rough_seconds
from workbench.results.migration import MigrationPlan, MigrationStep, TableChange
from workbench.results.reports.blocks import Block, Bullets, Code, Heading, Paragraph, TableBlock, section

_HEADER = ("Table", "Now", "Afterwards", "Saves", "Blocks writes", "Spare space", "Duration")
_LOSSES_TITLE, _ONLINE_TITLE, _ROLLBACK_TITLE = "What you lose", "Without blocking writes", "The way back"
_WIDTH = 100


def migration_blocks(plan: MigrationPlan) -> list[Block]:
    """Return the plan as report blocks: the summary, the tables, the steps and how to undo them."""
    blocks: list[Block] = [Paragraph(" ".join(plan.summary))]
    blocks += section(_LOSSES_TITLE, Bullets(list(plan.losses)), level=3)
    table = TableBlock.of(_HEADER, map(_table_row, plan.tables), has_numbers=True)
    blocks += section("Tables, by saving", table, Paragraph(_left_out_note(plan)), level=3)
    blocks += section("Before you start", Bullets(list(plan.notes)), level=3)
    for number, step in enumerate(plan.steps, 1):
        blocks += [Heading(f"Step {number}: {step.title}", 3), *_step_blocks(step, step.explanation)]
    blocks += section(_ONLINE_TITLE, Paragraph(plan.online_note), Code(_online_commands(plan)), level=3)
    rollback = (
        block
        for number, step in enumerate(plan.way_back, 1)
        for block in _step_blocks(step, f"{number}. {step.title}. {step.explanation}")
    )
    blocks += section(_ROLLBACK_TITLE, *rollback, level=3)
    return blocks


def migration_text(plan: MigrationPlan) -> str:
    """Return the plan as a script.

    Everything but the steps' commands is a comment, so pasting the text runs the migration but not the
    rollback.
    """
    if not plan.steps:
        return " ".join(plan.summary)
    languages = {step.language for step in plan.steps}
    prefix = "--" if plan.family == "postgres" and "shell" not in languages and "sql" in languages else "#"
    parts = [_as_comment(prefix, f"From {plan.baseline} to {plan.winner}", " ".join(plan.summary))]
    if plan.losses:
        parts.append(_as_comment(prefix, f"{_LOSSES_TITLE}:", *(f"- {loss}" for loss in plan.losses)))
    if plan.tables:
        parts.append(_as_comment(prefix, _left_out_note(plan), verbatim=_aligned_rows(plan.tables)))
    if plan.notes:
        parts.append(_as_comment(prefix, "Before you start:", *(f"- {note}" for note in plan.notes)))
    for number, step in enumerate(plan.steps, 1):
        heading = _as_comment(
            _comment_prefix(plan, step), f"Step {number}: {step.title}", *_step_paragraphs(step)
        )
        parts.append(f"{heading}\n{step.commands}".rstrip())
    if plan.online_note:
        parts.append(
            _as_comment(prefix, f"{_ONLINE_TITLE}:", plan.online_note, verbatim=_online_commands(plan))
        )
    for number, step in enumerate(plan.way_back, 1):
        title = f"{_ROLLBACK_TITLE}, step {number}, commented out: {step.title}"
        parts.append(
            _as_comment(_comment_prefix(plan, step), title, *_step_paragraphs(step), verbatim=step.commands)
        )
    return "\n\n".join(parts)


def _step_blocks(step: MigrationStep, explanation: str) -> Iterator[Block]:
    yield Paragraph(explanation)
    if step.data_loss:
        yield Paragraph(_data_loss_warning(step), "bad")
    if step.commands:
        yield Code(step.commands)


def _data_loss_warning(step: MigrationStep) -> str:
    return f"CAN LOSE DATA: {step.data_loss}" if step.data_loss else ""


def _step_paragraphs(step: MigrationStep) -> tuple[str, str]:
    return step.explanation, _data_loss_warning(step)


def _table_row(table: TableChange) -> list[str]:
    """Return a table's row in the plan's overview, in the order of `_HEADER`."""

    def size(size_bytes: float | None) -> str:
        return NOT_MEASURED if size_bytes is None else rough_bytes(size_bytes)

    return [
        table.table,
        *map(size, (table.baseline_bytes, table.winner_bytes, table.saved_bytes)),
        {True: "yes", False: "no", None: NOT_MEASURED}[table.blocks_writes],
        size(table.spare_bytes),
        NOT_MEASURED if table.seconds is None else rough_seconds(table.seconds),
    ]


def _left_out_note(plan: MigrationPlan) -> str:
    names = ", ".join(plan.left_out)
    why = "" if plan.is_by_table else " would gain little or nothing, and"
    return f"These tables{why} stay as they are: {names}." if names else ""


def _online_commands(plan: MigrationPlan) -> str:
    return "\n".join(table.online_command for table in plan.tables if table.online_command)


def _aligned_rows(tables: tuple[TableChange, ...]) -> str:
    """Return the overview of the tables as plain text in aligned columns."""
    rows = [list(_HEADER), *map(_table_row, tables)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([name.ljust(first), *map(str.rjust, cells, others)]) for name, *cells in rows)


def _comment_prefix(plan: MigrationPlan, step: MigrationStep) -> str:
    """Return the comment prefix for a step.

    MySQL's client, its configuration and the shell all accept #, but psql does not.
    """
    return "--" if plan.family == "postgres" and step.language == "sql" else "#"


def _as_comment(prefix: str, *paragraphs: str, verbatim: str = "") -> str:
    """Return wrapped paragraphs and then `verbatim` as comments.

    Every line gets the prefix, even a line that begins after a line break in a table's name.
    """
    lines = verbatim.splitlines()
    prose = [line for paragraph in paragraphs for line in _wrap(paragraph)]
    return "\n".join(f"{prefix} {line}".rstrip() for line in (*prose, *lines))


def _wrap(paragraph: str) -> list[str]:
    indent = "  " if paragraph.startswith("- ") else ""
    return textwrap.wrap(
        paragraph, _WIDTH, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
