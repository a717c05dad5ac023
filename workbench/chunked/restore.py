"""Restore a chunked dump: prepare the server, restore its tables in parallel, and clean up if that fails."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import pymysql
from pymysql.constants import ER

from workbench.chunked import leftovers
from workbench.chunked.chunk_files import ChunkFiles
from workbench.chunked.connection import Connection, run_in_parallel
from workbench.chunked.journal import Journal, TableState
from workbench.chunked.leftovers import LOCAL_INFILE, REDO_LOG, SettingChange
from workbench.chunked.manifest import ChunkedError, DumpManifest, checksum, print_message
from workbench.chunked.progress import NO_PROGRESS, ROWS, TABLES, Progress
from workbench.chunked.table_restore import RestoreContext, TableRestore

_EVENT_ALREADY_EXISTS = 1537
_EXISTS = (ER.TABLE_EXISTS_ERROR, ER.SP_ALREADY_EXISTS, ER.TRG_ALREADY_EXISTS, _EVENT_ALREADY_EXISTS)
_RESUME = "To go on where it stopped, restore again with --resume."


def restore(
    connect: Callable[..., Connection],
    folder: Path,
    threads: int,
    resume: bool = False,
    progress: Progress = NO_PROGRESS,
) -> DumpManifest:
    """Restore the dump in `folder` into a server that has none of its databases, and return its manifest.

    With `resume`, the server must hold an interrupted restore of the same dump, which is then finished.
    """
    manifest = DumpManifest.load(folder)
    files, journal = ChunkFiles(folder, manifest.codec), Journal(manifest, checksum(folder / "manifest.json"))
    sizes = [files.size_of(table) for table in manifest.tables]
    control = connect()  # this one idles while the others work, so an interrupt leaves it open
    _wait_for_other_restores(control)
    control.run("SET sql_log_bin = 0")
    _undo_earlier_changes(control)
    if resume:
        journal.read(control)
    else:
        _check_server(control, manifest)
    variables = {row[0]: row[1] for row in control.text("SHOW VARIABLES")}
    changes = _choose_changes(control, variables, manifest)
    leader, *loaders = workers = [connect(), *(connect(sends_files=True) for _ in range(threads))]
    for connection in workers:
        connection.run("SET sql_log_bin = 0")
    context = RestoreContext(files, journal, progress, threads, "innodb_ddl_buffer_size" in variables)
    # This is printed in advance, because nothing can be printed after SIGKILL.
    remedy = _remedy(list(manifest.databases), changes)
    print_message(f"If this restore is killed, it leaves incomplete data. {remedy}")
    try:
        for change in changes:
            change.apply(leader)
        if not resume:
            leader.run(*manifest.create_statements())
            journal.create(leader)
        progress.begin(ROWS, manifest.rows)
        progress.begin(TABLES, len(manifest.tables))
        tables = [
            TableRestore(table, journal.state_of(leader, table) if resume else TableState(), context)
            for _, table in sorted(zip(sizes, manifest.tables, strict=True), key=lambda pair: -pair[0])
        ]
        run_in_parallel(loaders, (job for table in tables for job in table.jobs()))
        for one in tables:
            for sql in () if one.state.has_foreign_keys else one.table.foreign_keys:
                leader.run(sql)
        _create_programs(leader, manifest.programs, resume)
        for change in changes:
            change.undo(leader)
        journal.drop(leader)
        leader.run(*manifest.finish_statements())
    except BaseException:
        incomplete = list(manifest.databases)  # assumed, unless the server can still be asked
        with suppress(pymysql.MySQLError, KeyboardInterrupt):
            _kill_workers(control, workers)
            _undo_changes(new_connection := connect())
            changes = []
            incomplete = [
                name for name in leftovers.incomplete_databases(new_connection) if name in manifest.databases
            ]
        if incomplete:
            print_message(
                f"The restore did not finish, and left incomplete data. {_remedy(incomplete, changes)}"
            )
        if REDO_LOG in changes:
            print_message(
                "A server that crashed without redo logging cannot start. Make a new data directory for it."
            )
        raise
    finally:
        for connection in (control, *workers):
            connection.abort()  # which frees the lock against other restores
    return manifest


def _create_programs(connection: Connection, statements: list[str], may_exist: bool) -> None:
    for sql in statements:
        try:
            connection.run(sql)
        except pymysql.MySQLError as error:
            if not (may_exist and error.args[0] in _EXISTS):
                raise


def _wait_for_other_restores(control: Connection) -> None:
    """Wait until no other restore is running, because its markers would look like leftovers.

    The server releases the lock when the connection that holds it ends.
    """
    if control.text("SELECT GET_LOCK('chunked restore', 1)") != [["1"]]:
        print_message("Waiting for another restore into this server to end.")
        while control.text("SELECT GET_LOCK('chunked restore', 60)") != [["1"]]:
            pass


def _undo_earlier_changes(control: Connection) -> None:
    for change in _undo_changes(control):
        print_message(
            f"An earlier restore did not finish, and left {change.description}. That is now undone."
        )


def _check_server(control: Connection, manifest: DumpManifest) -> None:
    """Report an earlier restore's incomplete databases, and refuse to overwrite any database."""
    existing = manifest.databases.keys() & leftovers.user_databases(control)
    if incomplete := leftovers.incomplete_databases(control):
        found = (
            f"An earlier restore did not finish, and left incomplete data in {', '.join(incomplete)}. "
            f"{_RESUME} To remove it, run: {leftovers.drop_databases_sql(incomplete)}"
        )
        if existing & set(incomplete):
            raise ChunkedError(found)
        print_message(found)
    if existing:
        raise ChunkedError(f"The server already has the database {min(existing)}. Nothing was changed.")


def _choose_changes(
    control: Connection, variables: dict[str, str], manifest: DumpManifest
) -> list[SettingChange]:
    """Return the server-wide settings to change for the duration of the restore."""
    changes = [LOCAL_INFILE] if variables["local_infile"] == "OFF" else []
    redo_log = [state for _, state in control.text("SHOW GLOBAL STATUS LIKE 'Innodb_redo_log_enabled'")]
    if redo_log == ["OFF"]:
        print_message(
            "Redo logging is off on this server, so a crash would lose all its data. An earlier restore may "
            f"have left it so. To switch it on, run: {REDO_LOG.undo_sql};"
        )
    # A crash without the redo log loses the whole server, so it must hold nothing else.
    if redo_log == ["ON"] and manifest.databases.keys() >= set(leftovers.user_databases(control)):
        changes.append(REDO_LOG)
    return changes


def _kill_workers(control: Connection, workers: list[Connection]) -> None:
    """End the statements that the server is still running for us, such as the building of a key."""
    for worker in workers:
        worker.abort()
        # KILL uses the old control connection: after a server restart, the id could be another client's.
        with suppress(pymysql.MySQLError):
            control.run(f"KILL {worker.id}")


def _undo_changes(connection: Connection) -> list[SettingChange]:
    connection.run("SET sql_log_bin = 0")
    changes = leftovers.changes_left(connection)
    for change in changes:
        change.undo(connection)
    return changes


def _remedy(incomplete: list[str], changes: list[SettingChange]) -> str:
    """Return the sentences that tell the user how to remove these databases and undo these settings."""
    remedy = f"{_RESUME} To remove it, run: {leftovers.drop_databases_sql(incomplete)}"
    if not changes:
        return remedy
    settings = " and ".join(change.description for change in changes)
    return (
        f"{remedy}\nThe server may also be left with {settings}. "
        f"The next restore undoes that, or run: {leftovers.undo_changes_sql(changes)}"
    )
