"""Writes variants of a run, such as the last matrix of a search, as an ordinary experiment."""

from collections.abc import Iterable

import tomlkit

from workbench.experiment.added_variant import as_group
from workbench.experiment.axes import STORAGE_AXES, is_condition
from workbench.model.records import PART, Run, SearchStage
from workbench.model.variant import Variant
from workbench.results.search.outcome import Outcome

_PRECISION = "5%"


def last_matrix(run: Run) -> str:
    """Return an experiment of the baseline, the recommended plan, and the other plans of the last round.

    A search that has put no plan together gives its options.
    """
    outcome = Outcome(run)
    evidence = outcome.evidence
    last_round = max((one.round or 0 for one in run.trials if one.stage is SearchStage.CONFIRM), default=0)
    plans = [
        plan
        for plan in evidence.plans
        if plan is outcome.plan or any((trial.round or 0) >= last_round for trial in plan.trials)
    ]
    return experiment_with(
        run, (one.axes for one in ([evidence.baseline, *plans] if plans else evidence.options))
    )


def experiment_with(run: Run, variants: Iterable[Variant]) -> str:
    """Return the run's experiment with these variants in place of its own. Its conditions stay."""
    document = tomlkit.parse(run.experiment).unwrap()
    if document.pop("search", None) is not None:
        document["precision"] = _PRECISION
    shared = document.get("matrix", {})
    for name in ("storage", "table", *STORAGE_AXES):
        shared.pop(name, None)
    document["variants"] = [
        as_group(
            {
                name: value
                for name, value in axes.items()
                if name != PART and shared.get(name) != value and not (is_condition(name) and name in shared)
                if not (name.endswith("encrypted") and value is axes.get("encrypted") is False)
            }
        )
        for axes in variants
    ]
    return tomlkit.dumps(document)
