"""Rows first, in parallel and with only the primary key; then the other keys, each built by one sort."""

import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from workbench.agent.chunked.connection import Connection, share_out
from workbench.agent.chunked.manifest import ChunkedError, Manifest, Table, checksum
from workbench.agent.compressors import COMPRESSORS, Compressor
from workbench.agent.sql import SYSTEM_DATABASES

_SORT_BYTES = 64 << 20  # in the server, for each table whose keys are being built


def restore(connect: Callable[..., Connection], folder: Path, threads: int) -> None:
    manifest = Manifest.load(folder)
    compressor = COMPRESSORS.get(manifest.codec or "")
    suffix = compressor.suffix if compressor else ""
    for table in manifest.tables:
        if missing := [name for name in table.chunks if not (folder / (name + suffix)).is_file()]:
            raise ChunkedError(f"The chunk {missing[0]} of the table {table.name} is missing.")
    leader = connect()
    present = {name for [name] in leader.text("SHOW DATABASES")} - set(SYSTEM_DATABASES)
    if clash := present & manifest.databases.keys():
        raise ChunkedError(f"The server already has the database {min(clash)}. Nothing was changed.")
    variables = {row[0]: row[1] for row in leader.text("SHOW VARIABLES")}

    def run_anew(sql: str) -> None:
        connect().run(sql)  # an interrupt closes the connection that it meets

    with ExitStack() as undo:
        if variables["local_infile"] == "OFF":
            leader.run("SET GLOBAL local_infile = ON")
            undo.callback(run_anew, "SET GLOBAL local_infile = OFF")
        # A crash without the redo log loses the whole server, so it must hold nothing else.
        if not present and leader.text(
            "SHOW GLOBAL STATUS WHERE Variable_name = 'Innodb_redo_log_enabled' AND Value = 'ON'"
        ):
            leader.run("ALTER INSTANCE DISABLE INNODB REDO_LOG")
            undo.callback(run_anew, "ALTER INSTANCE ENABLE INNODB REDO_LOG")
        loaders = [connect(sends_files=True) for _ in range(threads)]
        tuning = {"sql_log_bin": 0, "innodb_ddl_buffer_size": _SORT_BYTES, "innodb_ddl_threads": threads}
        for connection in (leader, *loaders):
            connection.run(*(f"SET {name} = {value}" for name, value in tuning.items() if name in variables))
        leader.run(*manifest.databases.values(), *(table.create for table in manifest.tables))
        loads = [
            partial(_load, table, name, folder / (name + suffix), compressor)
            for table in manifest.tables
            for name in sorted(table.chunks)
        ]
        share_out(loaders, _far_apart(loads, threads))
        share_out(loaders, (partial(_run, table.keys) for table in manifest.tables if table.keys))
        for sql in chain(*(table.foreign_keys for table in manifest.tables), manifest.programs):
            leader.run(sql)


def _far_apart(loads: list[partial[None]], threads: int) -> list[partial[None]]:
    """Each connection follows a stretch of its own, so that few pages are split where two chunks meet."""
    stretches = (loads[len(loads) * n // threads : len(loads) * (n + 1) // threads] for n in range(threads))
    return [load for load in chain(*zip_longest(*stretches)) if load]


def _run(statements: list[str], connection: Connection) -> None:
    connection.run(*statements)


def _load(table: Table, name: str, file: Path, compressor: Compressor | None, connection: Connection) -> None:
    expected_rows, expected_checksum = table.chunks[name]
    # LOAD DATA LOCAL only warns of a short line or a duplicate.
    if checksum(file) != expected_checksum:
        raise ChunkedError(f"The chunk {name} of the table {table.name} is damaged.")
    with _readable(file, compressor) as path:
        rows = connection.run(table.load(path))
    if rows != expected_rows:
        raise ChunkedError(
            f"The chunk {name} of the table {table.name} gave {rows:,} rows, not {expected_rows:,}."
        )


@contextmanager
def _readable(file: Path, compressor: Compressor | None) -> Iterator[str]:
    if not compressor:
        yield str(file)
        return
    with (
        file.open("rb") as packed,
        subprocess.Popen(compressor.decompress, stdin=packed, stdout=subprocess.PIPE) as process,
    ):
        assert process.stdout
        yield f"/dev/fd/{process.stdout.fileno()}"
    if process.returncode:
        raise ChunkedError(f"{file.name} is damaged.")
