"""The section of a report that gives the size of each database table under each choice."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from workbench.model.figure import ABOUT, NOT_MEASURED
from workbench.model.units import format_bytes, format_count
from workbench.model.variant import TABLE
from workbench.options.storage.by_table import storage_title, variant_of_table
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.formatting import rough_bytes
from workbench.results.projection.table_sizes import StoredTable, tables_of_variant
from workbench.results.reports.blocks import Block, Paragraph, TableBlock, TableCell, section
from workbench.results.statistics.significance import Difference, Support
from workbench.results.statistics.variant_results import VariantResult

MAX_CHOICES, _MAX_TABLES = 6, 30


class TableFigure(NamedTuple):
    """One kind of size that is known for each table, such as its data or its indexes."""

    title: str
    help: str
    of: Callable[[VariantResult], dict[str, float]]
    """A function that returns a variant's sizes in bytes, by table name."""
    format: Callable[[float], str] = format_bytes


def _measured_figure(title: str, help: str, size_of: Callable[[StoredTable], float]) -> TableFigure:
    return TableFigure(
        title,
        help,
        lambda variant: {name: size_of(table) for name, table in tables_of_variant(variant).items()},
    )


_IN_USE = _measured_figure(
    "Size in use", "Data and indexes, without reserved space.", lambda table: table.used_bytes
)
_DATA = _measured_figure(
    "Data",
    "The rows and their long values. In InnoDB, MyRocks and TokuDB, this includes the primary key.",
    lambda table: table.used_bytes - table.index_bytes,
)
_INDEXES = _measured_figure(
    "Indexes", "The indexes that are stored apart from the rows.", lambda table: table.index_bytes
)
_ALLOCATED = _measured_figure(
    "Size on disk", "Allocated blocks, with reserved space.", lambda table: table.data_bytes
)


def table_figures(decision: Decision) -> list[TableFigure]:
    """Return the kinds of size that can be shown. The kind that the decision is based on comes first."""
    projection = decision.projection
    in_production = TableFigure(
        "In production",
        "Data and indexes at production's size. These are estimates.",
        projection.table_bytes,
        lambda size: ABOUT + rough_bytes(size),
    )
    return [*([in_production] if projection.table_factors else ()), _IN_USE, _DATA, _INDEXES, _ALLOCATED]


def choices_with_table_sizes(decision: Decision, wanted: frozenset[int] = frozenset()) -> list[Candidate]:
    """Return the choices whose tables were measured.

    The baseline comes first, then the choices with a variant whose index is in `wanted`, and then the best.
    """
    measured = [
        candidate
        for candidate in decision.candidates
        if not candidate.has_failed and tables_of_variant(decision.variant_of(candidate))
    ]
    order = [*decision.ranking[:2], *decision.ranked_by(decision.comparison.size), *measured]

    def rank(candidate: Candidate) -> tuple[bool, bool, int]:
        is_wanted = any(variant.index in wanted for variant in candidate.variants.values())
        return candidate is not decision.baseline, not is_wanted, order.index(candidate)

    return sorted(measured, key=rank)


def sizes_by_table_blocks(decision: Decision) -> list[Block]:
    """Return the blocks of the report's section, or nothing if the dataset is one table without indexes."""
    candidates = choices_with_table_sizes(decision)
    tables = tables_of_variant(decision.variant_of(candidates[0])) if candidates else {}
    if len(tables) < 2 and not any(table.index_bytes for table in tables.values()):
        return []
    blocks = [
        block
        for figure in table_figures(decision)
        if figure not in (_IN_USE, _ALLOCATED)
        for block in section(
            figure.title, Paragraph(figure.help, "muted"), sizes_table(decision, candidates, figure), level=3
        )
    ]
    if len(candidates) > MAX_CHOICES:
        remark = (
            f"Only {MAX_CHOICES} of {len(candidates):,} choices are shown. "
            "The XLSX and JSON reports have all of them."
        )
        blocks.insert(0, Paragraph(remark, "muted"))
    return blocks


def sizes_table(decision: Decision, candidates: Sequence[Candidate], figure: TableFigure) -> TableBlock:
    """Return a table with a row for each database table, largest first, and a column for each choice.

    Each size is compared with the baseline under the same conditions.
    """
    candidates = candidates[:MAX_CHOICES]
    variants = list(map(decision.variant_of, candidates))
    baselines = map(decision.comparison.baseline_of, variants)
    columns = [
        (figure.of(variant), figure.of(baseline) if baseline and baseline is not variant else {})
        for variant, baseline in zip(variants, baselines, strict=True)
    ]
    largest = table_figures(decision)[0].of(variants[0]) or _IN_USE.of(variants[0])
    names = sorted(largest, key=lambda name: -largest[name])
    groups = {(name,): name for name in names[:_MAX_TABLES]} | {
        tuple(names[_MAX_TABLES:]): format_count(len(names) - _MAX_TABLES, "other table")
    }
    groups.setdefault(tuple(names), "All tables")
    rows = [
        [
            TableCell(title),
            *(
                _with_storage(_cell(group, *sizes, figure), group, variant)
                for variant, sizes in zip(variants, columns, strict=True)
            ),
        ]
        for group, title in groups.items()
        if group
    ]
    header = [
        TableCell("Table"),
        *(TableCell(candidate.label, swatch_colour=candidate.choice.colour) for candidate in candidates),
    ]
    return TableBlock(header, rows, has_numbers=True)


def _with_storage(cell: TableCell, names: Sequence[str], variant: VariantResult) -> TableCell:
    """Add the storage to the cell of a table that has one of its own in this variant."""
    if len(names) > 1 or f"{TABLE}{names[0]}.storage" not in variant.axes:
        return cell
    title = storage_title(variant_of_table(variant.axes, names[0]))
    return replace(cell, note=" · ".join(filter(None, (title, cell.note))))


def _cell(
    names: Sequence[str], own_sizes: dict[str, float], baseline_sizes: dict[str, float], figure: TableFigure
) -> TableCell:
    """Return a cell with the total size of the named tables, and its change from the baseline."""
    if not own_sizes.keys() >= set(names):
        return TableCell(NOT_MEASURED)
    size = sum(own_sizes.get(name, 0) for name in names)
    baseline_size = sum(baseline_sizes.get(name, 0) for name in names)
    change = Difference(size, baseline_size, Support.ONCE, None).change if baseline_size else ""
    return TableCell(figure.format(size) if size else "none", change)
