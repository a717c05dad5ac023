"""The command `recommend`, which searches for a storage for each table."""

from typing import Annotated

import typer

from workbench.cli.arguments import (
    Choose,
    Limits,
    Priority,
    Production,
    ReportFile,
    Rpo,
    Rto,
    RuntimeName,
    WorkspaceFolder,
    app,
    parse_facts,
    parse_pairs,
)
from workbench.cli.running import report_and_exit, run_with_progress, runtime_named
from workbench.experiment.experiment import MAY_CHANGE
from workbench.experiment.search_request import SearchRequest
from workbench.model.paths import Workspace
from workbench.results.reports import check_destination
from workbench.runner import plan_search


@app.command()
def recommend(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE...", help="A dump's files or folder, a database's URL, or `saas` to try it out."
        ),
    ],
    log: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="A query log, or `source` for a live database's digests. Without one, the mix is a guess.",
        ),
    ] = None,
    budget: Annotated[str, typer.Option(metavar="TIME", help="How long to search.")] = SearchRequest.budget,
    priority: Priority = None,
    limits: Limits = None,
    production: Production = None,
    server: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Production's server. By default, the nearest to the source's."),
    ] = None,
    cache: Annotated[
        str,
        typer.Option(
            metavar="SHARE|SIZE", help="Production's cache. A size needs --production size=... too."
        ),
    ] = SearchRequest.cache,
    threads: Annotated[
        int, typer.Option(metavar="N", help="Production's busy connections.")
    ] = SearchRequest.threads,
    disk_profile: Annotated[
        str | None, typer.Option(metavar="NAME", help="Emulate production's disk, such as gp3.")
    ] = None,
    disk: Annotated[
        str | None, typer.Option(metavar="FOLDER", help="A folder on the disk to measure on.")
    ] = None,
    may_change: Annotated[
        list[str] | None,
        typer.Option(metavar="|".join(MAY_CHANGE), help="Allow this to change too. May be repeated."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="OPTION", help="The storage that production has today, by its label."),
    ] = None,
    variants: Annotated[
        list[str] | None,
        typer.Option("--variant", metavar="OPTION", help="Try only this option. May be repeated."),
    ] = None,
    rows: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="The rows of the sample. By default, they suit the budget."),
    ] = None,
    choose: Choose = None,
    runtime: RuntimeName = "auto",
    output: ReportFile = None,
    workspace: WorkspaceFolder = None,
    rpo: Rpo = None,
    rto: Rto = None,
) -> None:
    """Find the best storage for each table, and confirm that plan on your queries.

    By default it finds the smallest plan whose throughput is at most 20% below today's. With --rpo or --rto,
    it then measures backups of that plan, and adds the cheapest backup schedule.
    """
    if output:
        check_destination(output)
    request = SearchRequest(
        sources,
        log=log,
        budget=budget,
        priority=priority or SearchRequest.priority,
        limits=parse_pairs("--limit", limits),
        production=parse_facts(production, rpo, rto),
        server=server,
        cache=cache,
        threads=threads,
        disk=disk,
        disk_profile=disk_profile,
        may_change=may_change or (),
        baseline=baseline,
        options=variants or (),
        choose=choose or (),
        rows=rows,
    )
    plan = plan_search(request, runtime_named(runtime), Workspace.locate(workspace))
    report_and_exit(run_with_progress(plan), output)
