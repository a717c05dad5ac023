"""The commands that plan and run experiments, and those that check and clean up the machine."""

import json
import os
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import typer

from workbench import api, runner
from workbench.cli import doctor as diagnosis
from workbench.cli.arguments import ExperimentName, ReportFile, RunName, RuntimeName, WorkspaceFolder, app
from workbench.cli.output import (
    print_dataset,
    print_plan,
    print_probe,
    print_sql,
    stderr,
    stdout,
)
from workbench.cli.progress import TerminalProgress
from workbench.cli.running import controls_for_signals, report_and_exit, run_with_progress, runtime_named
from workbench.cli.window import exec_window_if_possible
from workbench.experiment.mix_text import mix_toml
from workbench.experiment.options_reference import options_reference
from workbench.experiment.plan import Plan
from workbench.experiment.step_plans import StepPlans
from workbench.experiment.user_paths import existing_folder
from workbench.model.errors import BadInput
from workbench.model.events import Event, Progress
from workbench.model.paths import APP, Workspace
from workbench.model.variant import nested_variant
from workbench.options.filesystems.disks import Disk
from workbench.results.advice.disk_warnings import disk_warnings
from workbench.results.reports import check_destination, default_report_name
from workbench.runner import prepare_dataset, probe_disk_exclusively
from workbench.runtimes.base import Runtime
from workbench.steps import STEPS


@app.callback(invoke_without_command=True)
def open_window(
    context: typer.Context,
    workspace: WorkspaceFolder = None,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Compare database storage options and backup strategies on real servers.

    With no command it opens the window or, without a display, runs the preset `quick` and writes its report.
    """
    if show_version:
        stdout.print(version(APP))
        raise typer.Exit
    if workspace:
        os.environ["WORKBENCH_WORKSPACE"] = str(workspace)
    if context.invoked_subcommand:
        return
    exec_window_if_possible()
    run_plan, _ = _load_and_plan("quick", "auto", workspace)
    finished = run_with_progress(run_plan)
    report_and_exit(finished, Path(default_report_name(finished)))


@app.command()
def plan(
    experiment: ExperimentName,
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
    runtime: RuntimeName = "auto",
    workspace: WorkspaceFolder = None,
) -> None:
    """List an experiment's variants and their SQL, without starting anything."""
    run_plan, chosen_runtime = _load_and_plan(experiment, runtime, workspace)
    dataset = run_plan.experiment.dataset.cached(run_plan.workspace, run_plan.dump_reader)
    sql = run_plan.sql(StepPlans(run_plan.experiment, dataset) if dataset else None)
    if as_json:
        variants = [
            {"label": one.label, "variant": nested_variant(one.variant), "skipped": one.skipped}
            for one in run_plan.variants
        ]
        print(
            json.dumps(
                {
                    "variants": variants,
                    "runtime": chosen_runtime.name,
                    "engines": [one.description for one in run_plan.runtimes],
                    "warnings": run_plan.warnings,
                    "privileges": run_plan.privilege_notices,
                    "commands": run_plan.custom_commands,
                    "sql": sql,
                },
                indent=1,
            )
        )
        return
    print_plan(run_plan)
    print_sql(sql)
    if not dataset and any(
        STEPS[one.kind].shows_sql and name not in sql for name, one in run_plan.experiment.steps.items()
    ):
        stdout.print(
            "The steps' SQL is derived from the data. `workbench prepare` reads it and shows the SQL."
        )


@app.command()
def prepare(
    experiment: ExperimentName,
    rows: Annotated[int, typer.Option(min=0, metavar="N", help="How many rows of each table to show.")] = 3,
    again: Annotated[
        bool, typer.Option("--again", help="Read the dataset again, such as for a fresh sample.")
    ] = False,
    runtime: RuntimeName = "auto",
    workspace: WorkspaceFolder = None,
) -> None:
    """Prepare the dataset, and show its tables, their first rows and the SQL derived from them."""
    run_plan, chosen_runtime = _load_and_plan(experiment, runtime, workspace)
    with TerminalProgress() as progress:
        dataset = prepare_dataset(run_plan, chosen_runtime, progress, controls_for_signals().cancel, again)
    print_dataset(dataset, rows)
    print_sql(run_plan.sql(StepPlans(run_plan.experiment, dataset)))


@app.command()
def mix(experiment: ExperimentName, runtime: RuntimeName = "auto", workspace: WorkspaceFolder = None) -> None:
    """Print the mix that each `log` gives as TOML, to edit and to put in the log's place."""
    run_plan, chosen_runtime = _load_and_plan(experiment, runtime, workspace)
    if not run_plan.experiment.logs:
        raise BadInput('No step has a log. Add one, such as log = "slow.log" under [step.app].')

    def show_progress(event: Event) -> None:  # the standard output holds only the TOML
        if isinstance(event, Progress) and event.fraction is None:
            stderr.print(event.text)

    dataset = prepare_dataset(run_plan, chosen_runtime, show_progress, controls_for_signals().cancel)
    step_plans, planned = StepPlans(run_plan.experiment, dataset), (run_plan.runnable or run_plan.variants)[0]
    for step, options in planned.steps.items():
        if options.get("log") and (operation := step_plans.mix(planned, step)):
            print(mix_toml(step, operation.queries, operation.description))


@app.command()
def run(
    experiment: ExperimentName,
    runtime: RuntimeName = "auto",
    output: ReportFile = None,
    workspace: WorkspaceFolder = None,
) -> None:
    """Run an experiment."""
    if output:
        check_destination(output)
    run_plan, _ = _load_and_plan(experiment, runtime, workspace)
    report_and_exit(run_with_progress(run_plan), output)


@app.command("resume")
def resume_run(
    run: RunName,
    add_repeats: Annotated[
        int, typer.Option(min=0, metavar="N", help="Run every variant this many more times.")
    ] = 0,
    output: ReportFile = None,
    workspace: WorkspaceFolder = None,
) -> None:
    """Run the unfinished trials of a stored run, and any added repeats."""
    if output:
        check_destination(output)
    with TerminalProgress() as progress:
        finished = api.resume(
            run, progress, add_repeats=add_repeats, controls=controls_for_signals(), workspace=workspace
        )
    report_and_exit(finished, output)


@app.command()
def probe(
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A folder on the disk.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print it as JSON.")] = False,
) -> None:
    """Measure a disk's syncs and random I/O, and whether holes can be punched."""
    try:
        disk = Disk.under(existing_folder(folder, Path.cwd()))
    except ValueError as error:
        raise BadInput(str(error)) from None
    with stderr.status("Probing") as status:

        def show_progress(event: Event) -> None:
            if isinstance(event, Progress):
                status.update(event.text)

        found = probe_disk_exclusively(disk, show_progress, controls_for_signals().cancel)
    if as_json:
        print(
            json.dumps(
                asdict(found) | {"warnings": disk_warnings(found)}, indent=1, default=datetime.isoformat
            )
        )
    else:
        print_probe(disk, found)


@app.command()
def options() -> None:
    """List the presets, servers, storage options, filesystems and backup strategies, with their axes."""
    print(options_reference(), end="")


@app.command()
def doctor(workspace: WorkspaceFolder = None) -> None:
    """Show what this machine can run, and how to get the rest."""
    diagnosis.print_diagnosis(Workspace.locate(workspace))


@app.command()
def clean(
    caches: Annotated[
        bool, typer.Option("--caches", help="Also remove servers, images and datasets.")
    ] = False,
    workspace: WorkspaceFolder = None,
) -> None:
    """Remove what a killed run left behind. Results are kept."""
    removed = None
    for removed in runner.clean(Workspace.locate(workspace), caches):
        stdout.print(f"Removed {removed}")
    if not removed:
        stdout.print("There was nothing to remove.")


def _load_and_plan(name: str, runtime: str, workspace: Path | None) -> tuple[Plan, Runtime]:
    experiment = api.load_experiment(name)
    chosen_runtime = runtime_named(runtime)
    return api.plan(experiment, runtime=chosen_runtime, workspace=workspace), chosen_runtime
