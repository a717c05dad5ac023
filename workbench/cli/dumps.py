"""The commands dump, restore and check-dump, which run the chunked tool with progress bars."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from workbench.agent.compressors import COMPRESSORS
from workbench.chunked.progress import Progress
from workbench.cli.arguments import app
from workbench.cli.output import stderr, stdout
from workbench.model.errors import BadInput, Cancelled, Failure, suggest

if TYPE_CHECKING:
    import rich.progress

Folder = Annotated[Path, typer.Argument(metavar="FOLDER", help="The folder of the dump.")]
Login = Annotated[
    Path,
    typer.Option(
        "--defaults-file", exists=True, dir_okay=False, help="An option file with a login under [client]."
    ),
]
Threads = Annotated[int, typer.Option(min=1, max=256, metavar="N", help="How many threads work in parallel.")]


@app.command()
def dump(
    folder: Folder,
    login: Login,
    databases: Annotated[
        list[str] | None,
        typer.Argument(metavar="[DATABASE]...", help="By default, all except the system databases."),
    ] = None,
    threads: Threads = 4,
    codec: Annotated[
        str | None, typer.Option(metavar="|".join(COMPRESSORS), help="Compress each file with this program.")
    ] = None,
    level: Annotated[int | None, typer.Option(metavar="N", help="The compression level.")] = None,
    chunk_rows: Annotated[int, typer.Option(min=1, metavar="N", help="The most rows in one file.")] = 100_000,
) -> None:
    """Dump MySQL or MariaDB databases from one snapshot, in parallel, into an empty folder."""
    from workbench.chunked.connection import connector
    from workbench.chunked.dump import Dumper

    if codec is not None and codec not in COMPRESSORS:
        raise BadInput(f'--codec: "{codec}" is not a choice. {suggest(codec, COMPRESSORS)}')
    if level is not None and not codec:
        raise BadInput("--level needs a --codec.")
    if codec and level is not None and level not in (levels := COMPRESSORS[codec].levels):
        raise BadInput(f"--level: {codec} has the levels {levels[0]} to {levels[-1]}.")
    with _running_the_tool() as bars:
        dumper = Dumper(folder, chunk_rows, codec, level, bars)
        manifest = dumper.take(connector(str(login)), databases or [], threads)
    stdout.print(f"Dumped {manifest.summary} into {folder}.")


@app.command()
def restore(
    folder: Folder,
    login: Login,
    threads: Threads = 4,
    resume: Annotated[bool, typer.Option("--resume", help="Finish an interrupted restore.")] = False,
) -> None:
    """Restore a dump of `workbench dump` into a server that has none of its databases."""
    from workbench.chunked.connection import connector
    from workbench.chunked.restore import restore

    with _running_the_tool() as bars:
        manifest = restore(connector(str(login)), folder, threads, resume, bars)
    stdout.print(f"Restored {manifest.summary}.")


@app.command()
def check_dump(folder: Folder, threads: Threads = 4) -> None:
    """Check that a dump of `workbench dump` is whole, without a server."""
    from workbench.chunked.check import check

    with _running_the_tool() as bars:
        manifest = check(folder, threads, bars)
    stdout.print(f"The dump is whole. It holds {manifest.summary}.")


class _Bars(Progress):
    """Shows a bar for each activity."""

    def __init__(self, display: "rich.progress.Progress") -> None:
        self._display, self._tasks = display, dict[str, "rich.progress.TaskID"]()

    def begin(self, activity: str, total: int) -> None:
        self._tasks[activity] = self._display.add_task(activity, total=total)

    def advance(self, activity: str, amount: int) -> None:
        self._display.advance(self._tasks[activity], amount)
        task = self._display.tasks[self._tasks[activity]]
        if task.completed > (task.total or 0):  # a dump's total is the server's estimate
            self._display.update(task.id, total=task.completed)


@contextmanager
def _running_the_tool() -> Iterator[Progress]:
    """Yield the progress bars, and turn the tool's errors into the workbench's."""
    import pymysql
    from rich import progress

    from workbench.agent.mysql_session import describe_error
    from workbench.chunked.__main__ import interrupt_on_termination
    from workbench.chunked.manifest import ChunkedError

    interrupt_on_termination()
    columns = (
        progress.TextColumn("{task.description:<6}"),
        progress.BarColumn(),
        progress.TextColumn("{task.completed:,.0f} of {task.total:,.0f}"),
        progress.TimeElapsedColumn(),
    )
    try:
        with progress.Progress(
            *columns, console=stderr, transient=True, disable=not sys.stderr.isatty()
        ) as shown:
            yield _Bars(shown)
    except pymysql.MySQLError as error:
        raise Failure(describe_error(error)) from None
    except ChunkedError as error:
        raise Failure(str(error)) from None
    except KeyboardInterrupt:
        raise Cancelled from None
