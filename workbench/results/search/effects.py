"""Divides the change in a trial's figure among the tables whose storage differs from the baseline's.

One trial changes many tables at once. Each query of a mix has its own latency and names its own tables, so
the time that a query gains or loses shows which tables caused the change.
"""

from collections.abc import Collection, Mapping

from workbench.model.figure import Figure
from workbench.model.records import Run, Trial
from workbench.steps.workload import WorkloadResult

_WEIGHT_OF_USE = 0.1
"""How much a table's share of the time counts, beside the time that it adds. It decides if none adds any."""


def worsening(figure: Figure, value: float, baseline_value: float) -> float:
    """Return by which share a value is worse than the baseline's. A rate counts as its inverse, a time."""
    return (baseline_value / value if figure.better == "Higher" else value / baseline_value) - 1


def tables_by_query(run: Run, step: str) -> dict[str, tuple[str, ...]]:
    """Return the tables that each query of a step's mix uses. A query of a view may use any."""
    everything = tuple(run.dataset.by_table) if run.dataset else ()
    mix = run.mixes.get(step)
    return {query: titles or everything for query, titles in mix.tables.items()} if mix else {}


def affecting_tables(run: Run, figure: Figure) -> set[str]:
    """Return the tables whose storage has a direct effect on a figure."""
    if not (by_query := tables_by_query(run, figure.step)):
        return set(run.dataset.by_table if run.dataset else ())
    return set(by_query.get(figure.name.rpartition(".")[0]) or set[str]().union(*by_query.values()))


def divide_change(
    run: Run,
    figure: Figure,
    trial: Trial,
    baseline: Trial,
    changed: Collection[str],
    suspects: Collection[str],
) -> dict[str, float]:
    """Return each changed table's part of the figure's worsening. It is empty if a trial lacks the figure.

    `suspects` are the changed tables that can slow down queries of other tables, by taking their cache.
    """
    value, baseline_value = figure.of(trial), figure.of(baseline)
    if not (value and baseline_value and changed and run.dataset):
        return {}
    total = worsening(figure, value, baseline_value)
    used, added = _time_by_table(run, figure, trial, baseline, changed)
    if not run.mixes.get(figure.step):
        used = {title: run.dataset.by_table[title].logical_bytes for title in changed}
    # The times of the queries add up to the inverse of the throughput, and to no other figure.
    direct = added if figure.name == "throughput" else {}
    rest = total - sum(direct.values())
    sign = 1 if total > 0 else -1
    weights = {
        title: max(sign * added.get(title, 0), 0) + _WEIGHT_OF_USE * used.get(title, 0) + (title in suspects)
        for title in changed
    }
    shares = _shares(weights) if any(weights.values()) else _shares(dict.fromkeys(changed, 1))
    return {title: direct.get(title, 0) + rest * shares[title] for title in changed}


def _time_by_table(
    run: Run, figure: Figure, trial: Trial, baseline: Trial, changed: Collection[str]
) -> tuple[dict[str, float], dict[str, float]]:
    """Return the time that the baseline spends on each changed table, and the time that the trial adds.

    Both are shares of the baseline's time. A query's time is divided equally among its changed tables.
    """
    before, after = _query_seconds(baseline, figure.step), _query_seconds(trial, figure.step)
    only = figure.name.rpartition(".")[0]
    queries = [query for query in before if query in after and only in ("", query)]
    total_seconds = sum(before[query] for query in queries)
    used: dict[str, float] = {}
    added: dict[str, float] = {}
    by_query = tables_by_query(run, figure.step)
    for query in queries:
        titles = [title for title in by_query.get(query, ()) if title in changed]
        for title in titles:
            used[title] = used.get(title, 0) + before[query] / total_seconds / len(titles)
            added[title] = added.get(title, 0) + (after[query] - before[query]) / total_seconds / len(titles)
    return used, added


def _query_seconds(trial: Trial, step: str) -> dict[str, float]:
    """Return the time that each query adds to an average operation of the mix."""
    result = trial.step(step)
    queries = result.queries or () if isinstance(result, WorkloadResult) else ()
    return {query.name: query.share * query.mean_seconds for query in queries if query.mean_seconds}


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {title: weight / total for title, weight in weights.items()}
