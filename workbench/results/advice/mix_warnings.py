"""The warnings about a mix that does not stand for production's traffic."""

from collections.abc import Iterator

from workbench.model.records import Run
from workbench.results.formatting import join_with_and, truncate_list
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.workload import WorkloadResult

_LEAST_COVERED_SHARE = 0.95
_MOST_ERROR_SHARE = 0.01


def coverage_warnings(run: Run) -> Iterator[str]:
    for step, mix in run.mixes.items():
        if mix.covered_share is not None and mix.covered_share < _LEAST_COVERED_SHARE:
            yield (
                f"The step {step} covers only {mix.covered_share:.0%} of its log. Its SQL says what was left "
                "out. Add the missing tables to the dataset, or add queries to the mix."
            )


def mix_warnings(step: WorkloadResult) -> Iterator[str]:
    """Yield warnings about a mix's errors, and about queries that never ran or find nothing."""
    queries = step.queries or ()
    has_many_errors = sum(query.errors for query in queries) > _MOST_ERROR_SHARE * (step.operations or 0)
    if failing := [
        f"{query.name} (error {query.error_code})"
        for query in queries
        if query.errors and (has_many_errors or not query.operations)
    ]:
        yield (
            f"In the step {step.name}, the server refused some runs of {_listed(failing)}, and those are not "
            "in the figures. Correct or remove these queries in the mix."
        )
    if unused := [query.name for query in queries if not query.operations and not query.errors]:
        yield f"The step {step.name} ended before it had run {_listed(unused)}. Raise its seconds."
    if empty := [query.name for query in queries if query.operations and query.found_share == 0]:
        yield (
            f"In the step {step.name}, a few checks of {_listed(empty)} found no rows, so production may "
            "do more work there. Correct the placeholders in the mix."
        )


def failing_queries(variant: VariantResult) -> set[tuple[str, str]]:
    """Return the step and the name of each query that mostly fails on this variant."""
    return {
        (step.name, query.name)
        for trial in variant.trials
        for step in trial.results(WorkloadResult)
        for query in step.queries or ()
        if query.errors > query.operations
    }


def _listed(names: list[str]) -> str:
    return join_with_and(truncate_list(names, 4))
