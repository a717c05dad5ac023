"""The commands that work on stored runs: list, report, advise, combine, export and import."""

import os
from pathlib import Path
from typing import Annotated

import typer

from workbench import api
from workbench.cli.arguments import (
    Baseline,
    Choose,
    Limits,
    Priority,
    Production,
    Rpo,
    Rto,
    RunName,
    Variants,
    WorkspaceFolder,
    app,
    parse_facts,
    parse_pairs,
)
from workbench.cli.output import print_advice, print_results, print_runs, print_written, stdout
from workbench.cli.window import exec_window_if_possible
from workbench.experiment.axes import parse_condition
from workbench.model.errors import BadInput
from workbench.model.paths import Workspace
from workbench.options.backups.old_scripts import correct_old_script
from workbench.results.bundle import DEMO, DEMO_SEARCH, SUFFIX, add_bundle, export_bundle, import_bundle
from workbench.results.combining import combine_runs
from workbench.results.reports import FORMATS
from workbench.results.statistics.comparison import Comparison
from workbench.results.store import Store


@app.command()
def runs(workspace: WorkspaceFolder = None) -> None:
    """List the stored runs."""
    with Store(Workspace.locate(workspace)) as store:
        print_runs(store.summaries())


@app.command()
def report(
    run: RunName,
    output: Annotated[Path, typer.Option("--output", "-o", help=f"A file ending in {', '.join(FORMATS)}.")],
    variants: Variants = None,
    baseline: Baseline = None,
    priority: Priority = None,
    limits: Limits = None,
    production: Production = None,
    workspace: WorkspaceFolder = None,
    choose: Choose = None,
    rpo: Rpo = None,
    rto: Rto = None,
) -> None:
    """Write a run's report, even while the run is going on."""
    comparison = _comparison(
        run, variants, baseline, priority, limits, production, choose, workspace, rpo, rto
    )
    api.write_report(comparison, output)
    print_written(output)


@app.command()
def advise(
    run: RunName,
    variants: Variants = None,
    baseline: Baseline = None,
    priority: Priority = None,
    limits: Limits = None,
    production: Production = None,
    workspace: WorkspaceFolder = None,
    choose: Choose = None,
    rpo: Rpo = None,
    rto: Rto = None,
) -> None:
    """Name the best variant within your limits, what it costs, and how to adopt it."""
    comparison = _comparison(
        run, variants, baseline, priority, limits, production, choose, workspace, rpo, rto
    )
    print_advice(api.advise(comparison))


@app.command()
def script(
    run: RunName,
    variant: Annotated[
        str, typer.Argument(metavar="VARIANT", help="A variant's label, or its number from 1.")
    ],
    workspace: WorkspaceFolder = None,
) -> None:
    """Print a variant's backup and restore commands and its settings, as a script for your own servers."""
    trials = [trial for trial in api.open_run(run, workspace=workspace).trials if trial.script]
    for trial in trials:
        if variant in (trial.label, str(trial.variant_index + 1)):
            print(correct_old_script(trial.script or ""), end="")
            return
    choices = dict.fromkeys(f"\n  {trial.variant_index + 1}  {trial.label}" for trial in trials)
    known = f"These have one:{''.join(choices)}" if choices else "No trial of this run got to a backup."
    raise BadInput(f'There is no script for "{variant}". {known}')


@app.command()
def combine(
    names: Annotated[list[str], typer.Argument(metavar="RUN RUN...", help="The runs' ids.")],
    workspace: WorkspaceFolder = None,
) -> None:
    """Combine several runs into a new run, to compare their variants."""
    with Store(Workspace.locate(workspace)) as store:
        parts = list(map(store.find, names))
        stdout.print(f"They are now also run {store.add(combine_runs(parts), store.samples_of(parts)).id}.")


@app.command()
def export(
    run: RunName,
    output: Annotated[Path, typer.Option("--output", "-o", help=f"A file ending in {SUFFIX}.")],
    workspace: WorkspaceFolder = None,
) -> None:
    """Write a run as one bundle, which opens without Docker or any server."""
    if output.suffix.lower() != SUFFIX:
        raise BadInput(f"{output}: a bundle's name ends in {SUFFIX}. For a report, use `workbench report`.")
    with Store(Workspace.locate(workspace)) as store:
        export_bundle(store, store.find(run), output)
    print_written(output)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(metavar="BUNDLE", help="A file from `workbench export`.")],
    workspace: WorkspaceFolder = None,
) -> None:
    """Add a bundle's run to the library."""
    with Store(Workspace.locate(workspace)) as store:
        run = add_bundle(store, file)
    stdout.print(f"{run.name} is run {run.id}.")


@app.command()
def demo(workspace: WorkspaceFolder = None) -> None:
    """Open a recorded run in the window or, without a display, print its results."""
    with Store(located := Workspace.locate(workspace)) as store:
        search, run = import_bundle(store, DEMO_SEARCH), import_bundle(store, DEMO)
    os.environ["WORKBENCH_WORKSPACE"] = str(located.folder)
    exec_window_if_possible(run.id)
    print_results(Comparison.of(run))
    stdout.print(f"For a report: workbench report {run.id} -o report.html")
    stdout.print(f"For the recorded search: workbench advise {search.id}")


def _comparison(
    run: str,
    variants: list[str] | None,
    baseline: str | None,
    priority: str | None,
    limits: list[str] | None,
    production: list[str] | None,
    choose: list[str] | None,
    workspace: Path | None,
    rpo: str | None,
    rto: str | None,
) -> Comparison:
    """Compare a stored run. Each flag replaces that part of the goal which was set in the window."""
    stored = api.open_run(run, workspace=workspace)
    try:
        conditions = [parse_condition(name) for name in choose or ()]
    except ValueError as error:
        raise BadInput(f"--choose: {error}") from None
    return api.compare(
        stored,
        variants=variants,
        baseline=baseline,
        priority=priority,
        limits=parse_pairs("--limit", limits),
        production=parse_facts(production, rpo, rto, stored.goal.production),
        choose=conditions,
    )
