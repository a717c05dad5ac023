"""The command `schedule`, which finds the cheapest backup schedule from a run's measurements."""

from pathlib import Path
from typing import Annotated

import typer

from workbench import api
from workbench.cli.arguments import Production, Rpo, Rto, RunName, Variants, WorkspaceFolder, app, parse_facts
from workbench.cli.output import EXIT_FAILED, print_schedule, print_warnings, print_written, stdout
from workbench.results.schedule.adoption import files_of, write_files


@app.command()
def schedule(
    run: RunName,
    rpo: Rpo = None,
    rto: Rto = None,
    production: Production = None,
    variants: Variants = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FOLDER", help="Write the scripts and timers into this folder."
        ),
    ] = None,
    workspace: WorkspaceFolder = None,
) -> None:
    """Name the cheapest backup schedule that meets a recovery point and a recovery time."""
    stored = api.open_run(run, workspace=workspace)
    facts = parse_facts(production, rpo, rto, stored.goal.production)
    planner = api.plan_schedule(api.compare(stored, variants=variants, production=facts))
    print_schedule(planner, names_command=not output)
    print_warnings(planner.comparison)
    if not planner.winner:
        raise typer.Exit(EXIT_FAILED)
    if output:
        for file in write_files(planner.winner, output):
            print_written(file)
        files = files_of(planner.winner)
        for text, command in files.steps if files else ():
            stdout.print(f"{text}\n     {command}".rstrip())
