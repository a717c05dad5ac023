"""The Typer application, and the arguments that several commands share."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import typer

from workbench.model.errors import BadInput
from workbench.results.projection.production import OBJECTIVES

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)

ExperimentName = Annotated[str, typer.Argument(metavar="EXPERIMENT", help="A TOML file, or a preset's name.")]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's id, or `latest`.")]
RuntimeName = Annotated[str, typer.Option(metavar="auto|docker|local", help="Where the servers run.")]
WorkspaceFolder = Annotated[Path | None, typer.Option(help="The folder that holds the results.")]
ReportFile = Annotated[Path | None, typer.Option("--output", "-o", help="Also write a report to this file.")]
Baseline = Annotated[
    str | None, typer.Option(metavar="VARIANT", help="The baseline's label, or its number from 1.")
]
Variants = Annotated[
    list[str] | None,
    typer.Option("--variant", metavar="VARIANT", help="Show only this variant. May be repeated."),
]
Priority = Annotated[
    str | None, typer.Option(metavar="FIGURE", help="The figure that decides, such as size or cost.")
]
Limits = Annotated[
    list[str] | None,
    typer.Option(
        "--limit",
        metavar="FIGURE=MOST",
        help="The most that a figure may be, such as size=-40%, p99=20%, cost=500 or downtime=1h.",
    ),
]
Production = Annotated[
    list[str] | None,
    typer.Option(
        "--production",
        metavar="FACT=VALUE",
        help="A fact about production, such as size=2T, table.orders.size=300G or price=0.10EUR.",
    ),
]
Rpo = Annotated[
    str | None, typer.Option(metavar="TIME", help="Plan a backup schedule that loses at most this much work.")
]
Rto = Annotated[
    str | None, typer.Option(metavar="TIME", help="Plan a backup schedule that recovers within this time.")
]
Choose = Annotated[
    list[str] | None,
    typer.Option("--choose", metavar="AXIS", help="Compare a condition, such as cache, as a choice."),
]


def parse_pairs(flag: str, texts: list[str] | None) -> dict[str, str]:
    """Parse the NAME=VALUE arguments of a flag that may be repeated."""
    pairs = [text.partition("=") for text in texts or ()]
    if repeated := [
        name for name, count in Counter(name.strip().lower() for name, _, _ in pairs).items() if count > 1
    ]:
        raise BadInput(f"{flag} {repeated[0]} is given twice. Give it once.")
    if without_value := [name for name, _, value in pairs if not value.strip()]:
        raise BadInput(
            f'{flag} {without_value[0]}: write a name and its value, like "{without_value[0]}=...".'
        )
    return {name.strip().lower(): value for name, _, value in pairs}


def parse_facts(
    texts: list[str] | None, rpo: str | None, rto: str | None, stored: Mapping[str, str] | None = None
) -> dict[str, str]:
    """Return the facts of --production with the objectives of --rpo and --rto.

    --production replaces the `stored` facts of a run. With an objective, or if the run has one, it is added
    to them instead, because a schedule has too many facts to type them all again.
    """
    objectives = {name: text for name, text in (("rpo", rpo), ("rto", rto)) if text is not None}
    typed, kept = parse_pairs("--production", texts), dict(stored or {})
    if twice := objectives.keys() & typed.keys():
        raise BadInput(f"{min(twice)} is given twice. Give it once.")
    if not objectives and kept.keys().isdisjoint(OBJECTIVES):
        return typed
    for either in (("size", "rows"), ("transactions", "log")):
        kept = {
            key: text for key, text in kept.items() if key not in either or typed.keys().isdisjoint(either)
        }
    return kept | typed | objectives
