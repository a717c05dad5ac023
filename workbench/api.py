"""The Python interface, which `import workbench` offers: run an experiment, and judge and report a run.

Every function raises `BadInput` for a mistake in what it was given, with a message that says how to fix it.
A `workspace` is the folder that holds the results. By default it is the one that the window and the command
line use: the folder in `WORKBENCH_WORKSPACE`, or else the user's data folder.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain
from pathlib import Path

from workbench import runner
from workbench.experiment import reading
from workbench.experiment.axes import parse_condition
from workbench.experiment.experiment import Experiment
from workbench.experiment.plan import Plan, make_plan
from workbench.experiment.search_request import SearchRequest
from workbench.model.errors import BadInput, Cancelled, Failure
from workbench.model.events import (
    Event,
    Listener,
    Logged,
    Progress,
    RunChanged,
    Sampled,
    Stage,
    TimeLeft,
    TrialChanged,
)
from workbench.model.paths import Workspace
from workbench.model.records import Run, Status, Trial
from workbench.model.variant import one_of
from workbench.results import reports
from workbench.results.advice.advice import Advice
from workbench.results.schedule.planner import Planner
from workbench.results.statistics.comparison import Comparison
from workbench.results.store import Store
from workbench.runner import Controls
from workbench.runtimes import RUNTIME_CHOICES, choose_runtime
from workbench.runtimes.base import Runtime

__all__ = [
    "Advice",
    "BadInput",
    "Cancelled",
    "Comparison",
    "Controls",
    "Event",
    "Experiment",
    "Failure",
    "Listener",
    "Logged",
    "Plan",
    "Progress",
    "Run",
    "RunChanged",
    "Sampled",
    "SearchRequest",
    "Stage",
    "Status",
    "TimeLeft",
    "Trial",
    "TrialChanged",
    "advise",
    "compare",
    "load_experiment",
    "open_run",
    "plan",
    "plan_schedule",
    "recommend",
    "resume",
    "run",
    "write_report",
]

_PathName = str | os.PathLike[str]


def load_experiment(name: _PathName) -> Experiment:
    """Read and check an experiment. `name` is the path of a TOML file, or a preset's name such as "quick"."""
    return reading.load_experiment(os.fspath(name))


def plan(
    experiment: Experiment, *, runtime: str | Runtime = "auto", workspace: _PathName | Workspace | None = None
) -> Plan:
    """Return the experiment's variants, each runnable or skipped with its reason. This starts no server.

    `runtime` is "docker", "local" or "auto", which means Docker where an engine answers and otherwise local.
    """
    runner.check_plan(made := make_plan(experiment, _choose_runtime(runtime), _locate(workspace)))
    return made


def run(plan: Plan, listener: Listener | None = None, *, controls: Controls | None = None) -> Run:
    """Run the plan's trials, store each result in the plan's workspace, and return the run once it has ended.

    A trial that fails raises nothing: see the `status` and `reason` of the run and of its trials.

    `listener` is called with each `Event`, from the threads that do the work, so it should return quickly.
    With `controls`, the listener or another thread can pause or stop the run, or add trials to it.

    An experiment with a `time_budget` and no `precision` begins with a pilot trial, before there is a run to
    return. If the pilot fails, this raises `Failure`, and if it is stopped, `Cancelled`.
    """
    return runner.execute(plan, plan.runtime or choose_runtime(), listener or _ignore, controls or Controls())


def recommend(
    request: SearchRequest,
    listener: Listener | None = None,
    *,
    runtime: str | Runtime = "auto",
    controls: Controls | None = None,
    workspace: _PathName | Workspace | None = None,
) -> Run:
    """Search for a storage for each table, and return the run. `advise` gives its confirmed plan.

    The fields of the request are the flags of `workbench recommend`, as in `SearchRequest(["shop.sql"])`.
    """
    made = runner.plan_search(request, _choose_runtime(runtime), _locate(workspace))
    return run(made, listener, controls=controls)


def resume(
    run: int | str = "latest",
    listener: Listener | None = None,
    *,
    add_repeats: int = 0,
    controls: Controls | None = None,
    workspace: _PathName | Workspace | None = None,
) -> Run:
    """Run the unfinished trials of a stored run, and then every variant `add_repeats` more times.

    `run` is an id or "latest". A run whose dataset, configuration files or images have changed is refused.
    """
    if add_repeats < 0:
        raise BadInput(f"add_repeats: {add_repeats} is negative. Give the number of repeats to add.")
    located = _locate(workspace)
    run_id = open_run(run, workspace=located).id
    return runner.resume(run_id, located, listener or _ignore, controls or Controls(), add_repeats)


def open_run(run: int | str = "latest", *, workspace: _PathName | Workspace | None = None) -> Run:
    """Return a stored run by its id, or the latest. A run that is still going on has its results so far."""
    with Store(_locate(workspace)) as store:
        return store.find(str(run))


def compare(
    run: Run,
    *,
    variants: Iterable[int | str] | None = None,
    baseline: int | str | None = None,
    priority: str | None = None,
    limits: Mapping[str, str] | None = None,
    production: Mapping[str, str] | None = None,
    choose: Iterable[str] | None = None,
) -> Comparison:
    """Compare a run's variants with its baseline. The result is what `advise` and `write_report` work from.

    The keywords are the flags of `workbench advise`. Each replaces that part of the goal that was set in the
    window, and the stored run is not changed. A variant is named by its label, or by its number from 1.

    - `variants`: show only these variants.
    - `baseline`: the variant that the others are compared with.
    - `priority`: the figure that decides, such as "size" or "cost".
    - `limits`: the most that each figure may be, such as `{"size": "-40%", "downtime": "1h"}`.
    - `production`: facts about production, such as `{"size": "2T", "price": "0.10EUR"}`.
    - `choose`: the conditions, such as "cache", that are to be compared as choices.
    """
    try:
        chosen_conditions = tuple(map(parse_condition, _names(choose) or run.choose))
    except ValueError as error:
        raise BadInput(f"choose: {error}") from None
    comparison = Comparison.of(replace(run, choose=chosen_conditions))
    goal = replace(
        run.goal,
        baseline=run.goal.baseline if baseline in (None, "") else comparison.variant(str(baseline)).index,
        priority=priority or run.goal.priority,
        limits=_amounts(limits) or run.goal.limits,
        production=_amounts(production) or run.goal.production,
    )
    comparison = comparison.with_goal(goal)
    if shown := _names(variants):
        return comparison.with_variants(chain.from_iterable(map(comparison.variants_named, shown)))
    return comparison


def advise(results: Run | Comparison) -> Advice:
    """Find the best variant within the goal's limits.

    The result has the `verdict` in words, the `winner` or None, the `reasons`, and a `migration` plan.
    To set a priority, limits or facts about production, pass the result of `compare`.
    """
    comparison = results if isinstance(results, Comparison) else compare(results)
    if not comparison.all_variants:
        raise BadInput(f"No variant of run {comparison.run.id} could run.")
    return Advice(comparison)


def plan_schedule(results: Run | Comparison) -> Planner:
    """Find the cheapest backup schedule that meets the objectives `rpo` and `rto` among production's facts.

    The result has the `winner` or None, and each strategy's best schedule in `best_of_each`.
    """
    return Planner(advise(results).comparison)


def write_report(results: Run | Comparison, file: _PathName) -> None:
    """Write a report in the format of the file's extension: .html, .pdf, .md, .csv, .xlsx or .json.

    Passwords and values from the user's rows are left out.
    """
    if isinstance(results, Comparison):
        reports.write_report(results.run, Path(file), [variant.index for variant in results.variants])
    else:
        reports.write_report(results, Path(file))


def _choose_runtime(runtime: str | Runtime) -> Runtime:
    try:
        return runtime if isinstance(runtime, Runtime) else choose_runtime(one_of(RUNTIME_CHOICES)(runtime))
    except (ValueError, Failure) as error:
        raise BadInput(f"runtime: {error}") from None


def _locate(workspace: _PathName | Workspace | None) -> Workspace:
    if isinstance(workspace, Workspace):
        return workspace
    return Workspace.locate(Path(workspace) if workspace else None)


def _names(given: Iterable[int | str] | None) -> list[str]:
    """Return the names as a list of text. A string is one name, not a sequence of letters."""
    return [given] if isinstance(given, str) else [str(name) for name in given or ()]


def _amounts(given: Mapping[str, str] | None) -> dict[str, str]:
    return {name.strip().lower(): str(amount) for name, amount in (given or {}).items()}


def _ignore(event: Event) -> None:
    pass
