"""Tells which timings and limits of a run with a `precision` are not settled yet."""

import math
from collections.abc import Iterator
from contextlib import suppress

from workbench.model.errors import BadInput
from workbench.model.figure import RATE, SECONDS, Figure, normalise_key
from workbench.model.records import Run, Status
from workbench.results.advice.decision import Decision
from workbench.results.advice.limits import LimitOutcome
from workbench.results.figures import is_about_storage
from workbench.results.formatting import join_with_and, truncate_list
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.confidence_sequence import PooledNoise, confidence_interval
from workbench.results.statistics.significance import RISK
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.load import LOAD_TIME, WRITE_AMPLIFICATION, load_of
from workbench.steps.workload import p99, traffic_of

_LOAD_SHARE_OF_BUDGET = 1 / 3


def needs_timed_loads(run: Run) -> bool:
    """Return whether the goal names the load's time or its writes."""
    named = {normalise_key(str(key)) for key in (run.goal.priority, *run.goal.limits)}
    return bool(named & {LOAD_TIME.key, WRITE_AMPLIFICATION.key})


def reuses_loads(run: Run) -> bool:
    """Return whether further repeats begin from a copy of an earlier load, which is then not timed again.

    They do once another repeat's loads would pass their share of the time budget, unless the goal needs them.
    """
    if not run.budget_seconds or len(run.steps) == 1 or needs_timed_loads(run):
        return False
    loads = [load for load in map(load_of, run.trials) if load and not load.measured_in]
    seconds = sum((load.seconds or 0) + (load.settle_seconds or 0) for load in loads)
    variants = len({trial.variant_index for trial in run.trials if trial.status is not Status.SKIPPED})
    return bool(loads) and seconds * (1 + variants / len(loads)) > _LOAD_SHARE_OF_BUDGET * run.budget_seconds


def unsettled(comparison: Comparison) -> dict[VariantResult, list[Figure]]:
    """Return the variants that need more repeats, each with the figures for which it needs them."""
    if not (precision := comparison.run.precision) or not comparison.all_variants:
        return {}
    timings, limits = list(timings_of(comparison)), []
    with suppress(BadInput):  # the window and `advise` report a goal that cannot be read
        decision = Decision(comparison)
        timings, limits = list(dict.fromkeys([*timings, decision.priority])), decision.limits
    found = {}
    for variant in filter(_can_be_repeated, comparison.all_variants):
        checks = {limit.figure: limit.check(variant, comparison) for limit in limits}
        is_baseline = variant is comparison.baseline_of(variant)
        if any(check.outcome is LimitOutcome.BROKEN and check.is_proven for check in checks.values()):
            continue
        figures = [
            figure
            for figure in (() if is_baseline and len(comparison.peers_of(variant)) > 1 else timings)
            if figure.scatter and _half_width(comparison, variant, figure) > math.log1p(precision)
        ]
        figures += [
            figure
            for figure, check in checks.items()
            if figure.scatter and check.value is not None and not check.is_proven
        ]
        if figures:
            found[variant] = list(dict.fromkeys(figures))
    return found


def describe_precision(comparison: Comparison) -> str:
    """Return a sentence on whether the run has reached its precision, or nothing if it has none."""
    run = comparison.run
    if not run.precision or run.status.is_open or not run.has_figures:
        return ""
    phrases = {figure.phrase: None for figures in unsettled(comparison).values() for figure in figures}
    if not phrases:
        return f"The measuring went on until it had reached its precision of {run.precision * 100:g}%."
    return (
        f"The measuring ended before it had settled the {join_with_and(truncate_list(list(phrases), 4))} "
        f"for every variant, at a precision of {run.precision * 100:g}%. Resume the run to measure for "
        "another time budget."
    )


def timings_of(comparison: Comparison) -> Iterator[Figure]:
    """Yield the main timing of each step."""
    run = comparison.run
    times_load = (len(run.steps) == 1 or is_about_storage(run)) and not reuses_loads(run)
    for step in run.steps:
        timings = [
            figure
            for figure in comparison.figures
            if figure.step == step and figure.better and figure.unit in (SECONDS, RATE)
        ]
        results = (trial.step(step) for trial in comparison.baseline.trials)
        if any(traffic.rate for result in results if result and (traffic := traffic_of(result))):
            yield p99(step)  # the throughput only repeats the rate
        elif timings and (timings[0] is not LOAD_TIME or times_load):
            yield timings[0]


def _can_be_repeated(variant: VariantResult) -> bool:
    has_failed = any(trial.status is Status.FAILED for trial in variant.trials)
    return not has_failed and variant.trials[-1].status is not Status.INTERRUPTED


def _half_width(comparison: Comparison, variant: VariantResult, figure: Figure) -> float:
    """Return the half-width of the logarithm of a ratio, or of the figure itself if it has no baseline.

    It is 0 where more repeats would not help.
    """
    baseline, spread = comparison.baseline_of(variant), variant.spread(figure)
    if baseline and not _can_be_repeated(baseline):
        return 0
    if not spread or spread.low <= 0:
        return 0 if variant.repeats else math.inf
    if not (difference := comparison.difference(variant, figure)):
        return confidence_interval(list(map(math.log, spread.values)), RISK, PooledNoise()).half_width
    return math.log(difference.interval[1] / difference.interval[0]) / 2 if difference.interval else math.inf
