"""Writes the last matrix of a search as an ordinary experiment."""

from typing import Any

import tomlkit

from workbench.experiment.added_variant import as_group
from workbench.experiment.axes import is_condition
from workbench.model.records import Run, SearchStage
from workbench.results.search.outcome import Outcome

_PRECISION = "5%"


def last_matrix(run: Run) -> str:
    """Return an experiment of the baseline, the recommended plan, and the other plans of the last round.

    A search that has put no plan together gives its options.
    """
    document = tomlkit.parse(run.experiment).unwrap()
    del document["search"]
    outcome = Outcome(run)
    last_round = max((one.round or 0 for one in run.trials if one.stage is SearchStage.CONFIRM), default=0)
    plans = [
        plan
        for plan in outcome.evidence.plans
        if plan is outcome.plan or any((trial.round or 0) >= last_round for trial in plan.trials)
    ]
    if plans:
        shared: dict[str, Any] = document.get("matrix", {})
        document["variants"] = [
            as_group(
                {
                    name: value
                    for name, value in variant.axes.items()
                    if not is_condition(name) and shared.get(name) != value
                    if not (name.endswith("encrypted") and value is variant.axes.get("encrypted") is False)
                }
            )
            for variant in (outcome.evidence.baseline, *plans)
        ]
    return tomlkit.dumps({"name": document.pop("name", run.name), "precision": _PRECISION, **document})
