"""A tab-separated file for each table, loaded by the import tool."""

import re
import shlex
from pathlib import PurePosixPath

from workbench.agent.sql import identifier
from workbench.backups import axes
from workbench.backups.base import (
    MYSQL_CLIENT,
    MYSQL_DUMP,
    Commands,
    Job,
    Logical,
    Names,
    lines,
    refuse_names,
)
from workbench.backups.mysqldump import client, dumper
from workbench.datasets.prepared import Dataset, Table
from workbench.errors import Impossible
from workbench.servers.base import Setup
from workbench.servers.mysql import MySQL

_IMPORT = ("mariadb-import", "mysqlimport")
# The import tool's sessions take no settings, so the server's own are changed.
_WHILE_IMPORTING = {
    "local_infile": "ON",
    "foreign_key_checks": "OFF",
    "sql_mode": "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
    "time_zone": "'+00:00'",
}
_USUAL = """SELECT CONCAT('SET GLOBAL local_infile = ', @@GLOBAL.local_infile,
  ', GLOBAL foreign_key_checks = ', @@GLOBAL.foreign_key_checks,
  ', GLOBAL sql_mode = ', QUOTE(@@GLOBAL.sql_mode), ', GLOBAL time_zone = ', QUOTE(@@GLOBAL.time_zone))"""


class Tab(Logical):
    name = "tab"
    title = "Tab-separated"
    help = "mysqldump --tab writes a file for each table, and the import tool loads several at once."
    axes = (axes.CODEC, axes.LEVEL, axes.THREADS)

    def setup(self, job: Job, backup: PurePosixPath) -> Setup:
        return Setup(export_folder=backup)

    def commands(self, job: Job, dataset: Dataset) -> Commands:
        # The tools put these names into SQL and paths as they are.
        refuse_names(dataset, r"[./\\'`]", "mysqldump --tab")
        for table in dataset.tables:
            if any(re.fullmatch(r"bit\(([4-9]|\d\d)\)", column.type) for column in table.columns):
                raise Impossible(f"mysqldump --tab does not escape BITs, so it would garble {table.name}.")
        return Commands(_backup(job, dataset.databases), _restore(job, dataset))

    def remarks(self, job: Job, dataset: Dataset) -> list[str]:
        apart = "mysqldump --tab takes each database at another moment, so they may not fit together."
        return [apart] * (len(dataset.databases) > 1)

    def _programs(self, job: Job) -> tuple[Names, ...]:
        return MYSQL_DUMP, MYSQL_CLIENT, _IMPORT


def _backup(job: Job, databases: list[str]) -> str:
    definitions = f"{job.logged_in(*MYSQL_DUMP)} --default-character-set=utf8mb4 --no-data \\\n "
    named = f"--databases -- {shlex.join(databases)}"
    return lines(
        # The rows are written as bytes, since any character set would damage BLOBs.
        # The triggers are kept apart, or the import would fire them.
        f'{definitions} --skip-triggers --routines --events {named} > "$BACKUP/schema.sql"',
        f'{definitions} --no-create-info --no-create-db {named} > "$BACKUP/triggers.sql"',
        *(
            f'mkdir "$BACKUP/{number}"; chown --reference="$DATADIR" "$BACKUP/{number}"\n'
            f"{dumper(job)} --default-character-set=binary \\\n"
            f'  --skip-triggers --no-create-info --tab="$BACKUP/{number}" -- {shlex.quote(name)}'
            for number, name in enumerate(databases, 1)
        ),
        _for_each(
            job,
            "*.txt",
            f'{shlex.join(job.compressor.compress(job.level))} < "$0" '
            f'> "$0{job.compressor.suffix}" && rm "$0"',
        )
        if job.compressor
        else "",
    )


def _restore(job: Job, dataset: Dataset) -> str:
    numbers = {name: number for number, name in enumerate(dataset.databases, 1)}
    folder, unpacking = "$BACKUP", ""
    if compressor := job.compressor:
        folder, target = "$WORK", f'"$WORK/${{0%{compressor.suffix}}}"'
        unpacking = lines(
            "export WORK; mkdir " + " ".join(f'"$WORK/{number}"' for number in numbers.values()),
            _for_each(job, f"*{compressor.suffix}", f'{shlex.join(compressor.decompress)} < "$0" > {target}'),
        )
    lenient = ", ".join(f"GLOBAL {name} = {value}" for name, value in _WHILE_IMPORTING.items())
    return lines(
        f'{client(job)} < "$BACKUP/schema.sql"',
        unpacking,
        "# UNSAFE: until the import has ended, the whole server accepts what it would refuse.",
        f'usual=$({client(job)} -N -e "{_USUAL}")',
        "(",
        "# UNDO that, however it ends.",
        f'undo() {{ {client(job)} -e "$usual"; }}; trap undo EXIT',
        f'{client(job)} -e "SET {lenient}"',
        *(_importing(job, f"{folder}/{number}", name, dataset) for name, number in numbers.items()),
        ")",
        f'{client(job)} < "$BACKUP/triggers.sql"',
    )


def _importing(job: Job, folder: str, database: str, dataset: Dataset) -> str:
    tool = f"{job.logged_in(*_IMPORT)} --local --silent --default-character-set=binary"
    tables = (table for table in dataset.tables if table.database == database)
    special = {f"{table.name}.txt": fields for table in tables if (fields := _fields(job, table))}
    others = "".join(f" ! -name {file}" for file in special)
    return lines(
        f'find "{folder}" -name "*.txt"{others} -print0 | xargs -0 -r \\\n'
        f"  {tool} --use-threads={job.threads} -- {shlex.quote(database)}",
        *(
            f'{tool} \\\n  --columns={shlex.quote(fields)} -- {shlex.quote(database)} "{folder}/{file}"'
            for file, fields in special.items()
        ),
    )


def _fields(job: Job, table: Table) -> str | None:
    """For a table whose file the server would misread: MariaDB's generated columns, and MySQL's JSON."""
    stored = {identifier(column.name): column for column in table.columns}
    fields, settings = [], []
    for name in re.findall(r"(?m)^  (`[^`]+`) ", table.definitions):
        if name not in stored:
            fields.append("@generated")
        elif stored[name].kind == "json" and isinstance(job.server, MySQL):
            fields.append(f"@json{len(fields)}")
            settings.append(f"{name} = (CONVERT({fields[-1]} USING utf8mb4))")
        else:
            fields.append(name)
    if fields == list(stored):
        return None
    if not re.fullmatch(r"\w+", table.name, re.ASCII):
        raise Impossible(f"The import tool cannot be told the columns of a table named like {table.name}.")
    # The tool has no option for SET, but it puts this text between two brackets.
    return ", ".join(fields) + (f") SET {', '.join(settings)}"[:-1] if settings else "")


def _for_each(job: Job, pattern: str, command: str) -> str:
    """Run the command with each such file of the backup as $0."""
    return (
        f'(cd "$BACKUP"; find . -name "{pattern}" -print0 | '
        f"xargs -0 -r -n1 -P{job.threads} sh -c {shlex.quote(command)})"
    )
