"""Backs up with mysqldump --tab, and restores with the import tool."""

import re
import shlex
from pathlib import PurePosixPath

from workbench.databases.servers.base import Setup
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import ImpossibleVariant
from workbench.options.backups import axes, guards
from workbench.options.backups.base import (
    MYSQL_CLIENT,
    MYSQL_DUMP,
    BackupCommands,
    BackupJob,
    LogicalStrategy,
    ProgramNames,
    join_lines,
    reject_unsafe_names,
)
from workbench.options.backups.mysqldump import client_command, dump_command, dump_preamble, position_in_dump

_IMPORT = ("mariadb-import", "mysqlimport")
# The import tool's sessions take no settings, so the server's own are changed.
_WHILE_IMPORTING = {
    "local_infile": "ON",
    "foreign_key_checks": "OFF",
    "sql_mode": "'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'",
    "time_zone": "'+00:00'",
}
_RESET_GLOBALS_QUERY = """SELECT CONCAT('SET GLOBAL local_infile = ', @@GLOBAL.local_infile,
  ', GLOBAL foreign_key_checks = ', @@GLOBAL.foreign_key_checks,
  ', GLOBAL sql_mode = ', QUOTE(@@GLOBAL.sql_mode), ', GLOBAL time_zone = ', QUOTE(@@GLOBAL.time_zone))"""
# The tables with generated columns or MySQL's JSON, each with the fields of its file. The import tool has no
# option for SET, but it puts the fields between two brackets, so the last one stays open.
_SPECIAL_TABLES = r"""SET group_concat_max_len = 1048576;
    SELECT table_name, CONCAT(
      GROUP_CONCAT(IF(is_generated OR is_json, field, name) ORDER BY place),
      IFNULL(CONCAT(') SET ', GROUP_CONCAT(IF(is_json AND NOT is_generated,
        CONCAT(name, ' = (CONVERT(', field, ' USING utf8mb4)'), NULL) SEPARATOR '), ')), ''))
    FROM (SELECT table_name, ordinal_position AS place, CONCAT('\`', column_name, '\`') AS name,
        CONCAT('@field', ordinal_position) AS field, data_type = 'json' AS is_json,
        extra REGEXP '(VIRTUAL|STORED) GENERATED' AS is_generated
      FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
      WHERE table_schema = DATABASE() AND table_type != 'VIEW') AS fields
    GROUP BY table_name HAVING MAX(is_generated OR is_json)"""
_UNSUPPORTED_COLUMN = f"""{guards.UNSAFE_NAME_CONDITION}
  OR data_type = 'bit' AND numeric_precision > 3 OR extra LIKE '%INVISIBLE%'
  OR (data_type = 'json' OR extra REGEXP '(VIRTUAL|STORED) GENERATED')
    AND table_name REGEXP '[^0-9A-Za-z_]'"""


class Tab(LogicalStrategy):
    """A tab-separated file for each table, several of which are loaded at once."""

    name = "tab"
    title = "Tab-separated"
    help = "mysqldump --tab writes a file for each table, and the import tool loads several at once."
    axes = (axes.CODEC, axes.LEVEL, axes.THREADS, *axes.OF_REPOSITORIES)
    accepts_database_names = True

    def setup(self, job: BackupJob, backup: PurePosixPath) -> Setup:
        return Setup(export_folder=backup)

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        # The tools put these names into SQL and paths as they are.
        reject_unsafe_names(dataset, r"[./\\'`]", "mysqldump --tab")
        for table in dataset.tables:
            if any(re.fullmatch(r"bit\(([4-9]|\d\d)\)", column.type) for column in table.columns):
                raise ImpossibleVariant(
                    f"mysqldump --tab does not escape BITs, so it would garble {table.name}."
                )
            if _needs_column_list(job, table) and not re.fullmatch(r"\w+", table.name, re.ASCII):
                raise ImpossibleVariant(
                    f"The import tool cannot be told the columns of a table named like {table.name}."
                )
        checks = join_lines(
            guards.require_plain_path("mysqldump --tab"),
            guards.reject_columns(job, _UNSUPPORTED_COLUMN, "mysqldump --tab"),
            guards.warn_of_non_transactional_tables(job),
        )
        return BackupCommands(_backup(job), _restore(job), checks=checks)

    def backup_notes(self, job: BackupJob, dataset: Dataset) -> list[str]:
        note = "mysqldump --tab takes each database at a different moment, so they may be inconsistent."
        return [note] if len(dataset.databases) > 1 else []

    def log_position(self, job: BackupJob) -> str:
        refusal = guards.or_exit("Each database was dumped at another moment, so no log can be replayed.")
        return join_lines(
            f"[[ ! -e $BACKUP/2.name ]] {refusal}", position_in_dump('cat "$BACKUP/1.position.sql"')
        )

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return MYSQL_DUMP, MYSQL_CLIENT, _IMPORT


def _needs_column_list(job: BackupJob, table: Table) -> bool:
    """Return whether the import tool must be told the table's columns, as for those in `_SPECIAL_TABLES`."""
    has_generated = len(re.findall(r"(?m)^  `", table.definitions)) > len(table.columns)
    has_json = job.server.has_binary_json and any(column.kind == "json" for column in table.columns)
    return has_generated or has_json


def _backup(job: BackupJob) -> str:
    definitions = (
        f'{job.program_with_login(*MYSQL_DUMP)} "${{no_gtids[@]}}" '
        "--default-character-set=utf8mb4 --no-data \\\n "
    )
    return join_lines(
        dump_preamble(job, "for each database, in N.position.sql"),
        # The rows are written as bytes, since any character set would damage BLOBs.
        # The triggers are kept apart, or the import would fire them.
        f'{definitions} --skip-triggers --routines --events --databases -- "$@" > "$BACKUP/schema.sql"',
        f'{definitions} --no-create-info --no-create-db --databases -- "$@" > "$BACKUP/triggers.sql"',
        "# UNSAFE for databases that must be consistent: each is dumped at a different moment.",
        "# The server writes the rows itself, so it must be able to enter the folder.",
        '(( EUID != 0 )) || chown --reference="$DATADIR" "$BACKUP"',
        "number=0",
        "for database; do",
        "  folder=$BACKUP/$((++number))",
        '  mkdir "$folder"; chown --reference="$DATADIR" "$folder"; printf %s "$database" > "$folder.name"',
        f"  {dump_command(job)} --default-character-set=binary \\",
        '    --skip-triggers --no-create-info --tab="$folder" -- "$database" > "$folder.position.sql"',
        "done",
        _for_each(
            job,
            "*.txt",
            f'{shlex.join(job.compressor.compress(job.level))} < "$0" '
            f'> "$0{job.compressor.suffix}" && rm "$0"',
        )
        if job.compressor
        else "",
    )


def _restore(job: BackupJob) -> str:
    root, decompress = "$BACKUP", ""
    if compressor := job.compressor:
        root, target = "$WORK", f'"$WORK/${{0%{compressor.suffix}}}"'
        decompress = join_lines(
            'export WORK; for name in "$BACKUP"/*.name; do mkdir "$WORK/$(basename "$name" .name)"; done',
            _for_each(job, f"*{compressor.suffix}", f'{shlex.join(compressor.decompress)} < "$0" > {target}'),
        )
    lenient = ", ".join(f"GLOBAL {name} = {value}" for name, value in _WHILE_IMPORTING.items())
    return join_lines(
        "# UNSAFE on a server that has these tables: the schema drops each before it creates it.",
        f'{client_command(job)} < "$BACKUP/schema.sql"',
        decompress,
        "# UNSAFE: until the import has ended, the whole server accepts what it would refuse.",
        f'usual=$({client_command(job)} -N -e "{_RESET_GLOBALS_QUERY}")',
        "(",
        "# UNDO those settings, however the import ends.",
        f'undo() {{ {client_command(job)} -e "$usual"; }}; trap undo EXIT',
        f'{client_command(job)} -e "SET {lenient}"',
        _import_commands(job, root),
        ")",
        f'{client_command(job)} < "$BACKUP/triggers.sql"',
    )


def _import_commands(job: BackupJob, root: str) -> str:
    tool = f"{job.program_with_login(*_IMPORT)} --local --silent --default-character-set=binary"
    return join_lines(
        'for name in "$BACKUP"/*.name; do',
        f'  database=$(< "$name") folder={root}/$(basename "$name" .name)',
        "  # The server would misread the files of these tables, unless it is told their columns.",
        f'  special=$({job.query} "{_SPECIAL_TABLES}" --database="$database")',
        "  others=()",
        "  while IFS=$'\\t' read -r table columns; do",
        "    [[ $table ]] || continue",
        '    others+=(! -samefile "$folder/$table.txt")',
        f'    {tool} \\\n      --columns="$columns" -- "$database" "$folder/$table.txt"',
        '  done <<< "$special"',
        '  find "$folder" -name "*.txt" "${others[@]}" -print0 | xargs -0 -r \\',
        f'    {tool} --use-threads={job.threads} -- "$database"',
        "done",
    )


def _for_each(job: BackupJob, pattern: str, command: str) -> str:
    """Return a command that runs `command` in parallel, with each matching file of the backup as $0."""
    return (
        f'(cd "$BACKUP"; find . -name "{pattern}" -print0 | '
        f"xargs -0 -r -n1 -P{job.threads} sh -c {shlex.quote(command)})"
    )
