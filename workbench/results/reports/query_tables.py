"""The tables of a mix's queries, for the reports and the window."""

from collections.abc import Iterator

from workbench.model.figure import Figure
from workbench.results.reports.blocks import Block, Heading, Paragraph, TableBlock, TableCell
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.workload import WorkloadResult
from workbench.steps.workload.result import SPEED_FIGURES, QueryResult, query_figures

MAX_VARIANTS = 5
_REPORTED = ("p50", "p99")


def query_blocks(comparison: Comparison, figure_names: tuple[str, ...] = _REPORTED) -> Iterator[Block]:
    """Yield a table for each mix and each of these figures, with a row for each query."""
    variants = comparison.charted[:MAX_VARIANTS]
    for step, mix in comparison.run.mixes.items():
        yield from (Paragraph(sentence, "muted") for sentence in mix.description)
        for position, figure in enumerate(SPEED_FIGURES):
            if figure.name in figure_names:
                header = [
                    TableCell("Query"),
                    *(TableCell(one.label, swatch_colour=one.colour) for one in variants),
                ]
                rows = [
                    [
                        _name_cell(variants, step, query),
                        *(
                            _figure_cell(comparison, one, query_figures(step, query)[position])
                            for one in variants
                        ),
                    ]
                    for query in mix.queries
                ]
                yield Heading(f"{figure.title} of each query in {step}", 3)
                yield TableBlock(header, rows, has_numbers=True)
    if comparison.run.mixes and len(comparison.charted) > MAX_VARIANTS:
        yield Paragraph(
            f"These are the first {MAX_VARIANTS} of {len(comparison.charted):,} variants. Hide some to see "
            "the others, which the JSON report also holds.",
            "muted",
        )


def _name_cell(variants: list[VariantResult], step: str, name: str) -> TableCell:
    results = [result for variant in variants for result in _results(variant, step, name)]
    if not results:
        return TableCell(name)
    errors, operations = sum(one.errors for one in results), sum(one.operations for one in results)
    failed = f", {errors / (errors + operations):.1%} failed" if errors else ""
    return TableCell(name, f"{results[0].share:.1%} of the mix{failed}", "muted", tooltip=results[0].sql)


def _results(variant: VariantResult, step: str, name: str) -> Iterator[QueryResult]:
    for trial in variant.usable_trials:
        if isinstance(result := trial.step(step), WorkloadResult) and (own := result.query(name)):
            yield own


def _figure_cell(comparison: Comparison, variant: VariantResult, figure: Figure) -> TableCell:
    return TableCell(variant.text(figure), *comparison.annotation(variant, figure))
