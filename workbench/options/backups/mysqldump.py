"""Backs up into one SQL file with mysqldump or mariadb-dump."""

from workbench.agent.sql import SYSTEM_DATABASES, string
from workbench.model.dataset import Dataset
from workbench.options.backups import axes, guards
from workbench.options.backups.base import (
    MYSQL_CLIENT,
    MYSQL_DUMP,
    NOT_REPLICATED_WARNING,
    BackupCommands,
    BackupJob,
    LogicalStrategy,
    ProgramNames,
    join_lines,
)
from workbench.options.storage.compressed_columns import CompressedColumns


class Mysqldump(LogicalStrategy):
    """One SQL file, which one connection writes and one connection restores."""

    name = title = "mysqldump"
    help = "One SQL file from mysqldump or mariadb-dump, restored by the command-line client."
    axes = (axes.CODEC, axes.LEVEL, *axes.OF_REPOSITORIES)
    accepts_database_names = True

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        return BackupCommands(
            checks=guards.warn_of_non_transactional_tables(job),
            backup=join_lines(
                dump_preamble(job, "as a comment near the top of the dump"),
                f"{dump_command(job)} \\\n  --default-character-set=utf8mb4 "
                "--hex-blob --routines --events \\",
                f'  --databases -- "$@" {job.compress_into("dump.sql")}',
            ),
            restore=join_lines(
                "# UNSAFE on a server that has these tables: the dump drops each before it creates it.",
                NOT_REPLICATED_WARNING,
                job.decompress_from("dump.sql", client_command(job)),
            ),
        )

    def log_position(self, job: BackupJob) -> str:
        return position_in_dump(job.decompress_from("dump.sql", "head -c 1000000"))

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        return MYSQL_DUMP, MYSQL_CLIENT


def position_in_dump(printing: str) -> str:
    """Return the commands for `Strategy.log_position`, given a command that prints the start of a dump."""
    pattern = r"s/^-- CHANGE .*_LOG_FILE='(.*)', [A-Z]+_LOG_POS=([0-9]+);$/\1 \2/p"
    return f'read -r log_file log_position < <({printing} |\n  LC_ALL=C sed -nE "{pattern}") || true'


def dump_preamble(job: BackupJob, place: str) -> str:
    """Return the commands that prepare a dump.

    They set the script's arguments to the databases to dump, and $position to the options with which
    `dump_command` records the binary log position. `place` tells the reader where that position is recorded.
    """
    system = ", ".join(map(string, SYSTEM_DATABASES))
    return join_lines(
        "if (( $# == 0 )); then",
        f'  all=$({job.query} "SELECT schema_name FROM information_schema.schemata',
        f"    WHERE schema_name NOT IN ({system}) AND schema_name NOT LIKE '#mysql50#%'\")",
        f"  [[ $all ]] {guards.or_exit('The server has no database to dump.')}",
        '  mapfile -t databases <<< "$all"; set -- "${databases[@]}"',
        "fi",
        f"# If the server has a binary log, its position and GTIDs are recorded {place}.",
        "# That takes a global read lock for a moment, and the rights RELOAD and REPLICATION CLIENT.",
        f"logs=$({job.query} \"SHOW GLOBAL VARIABLES WHERE Variable_name IN ('log_bin', 'gtid_mode')\")",
        "position=() no_gtids=()",
        "if [[ $logs == *log_bin?ON* ]]; then",
        f"  known=$({job.program(*MYSQL_DUMP)} --no-defaults --help)",
        "  [[ $known == *--source-data* ]] && position=(--source-data=2) || position=(--master-data=2)",
        "fi",
        "if [[ $logs == *gtid_mode?ON* || $logs == *gtid_mode?OFF_PERMISSIVE* ]]; then",
        "  no_gtids=(--set-gtid-purged=OFF)",
        "  [[ ${known-} == *COMMENTED* ]] && position+=(--set-gtid-purged=COMMENTED) \\",
        '    || position+=("${no_gtids[@]}")',
        "fi",
        "# UNSAFE beside DDL: a table that is renamed or truncated meanwhile can be dumped wrongly."
        if job.storage.has_transactions
        else "# Every write on the server waits until the dump has ended.",
        "# UNSAFE for a FLOAT with more than six digits, which is rounded. No account is dumped.",
    )


def dump_command(job: BackupJob) -> str:
    """Return the start of a command that takes a consistent dump. `dump_preamble` must have run."""
    consistency = "--single-transaction" if job.storage.has_transactions else "--lock-all-tables"
    options = f'{consistency} "${{position[@]}}" --max-allowed-packet=1G'
    has_compressed_columns = any(isinstance(member, CompressedColumns) for member in job.storage.members)
    if has_compressed_columns and job.server.column_compression == "column_format":
        options += " --enable-compressed-columns"  # or Percona's mysqldump leaves their compression out
    return f"{job.program_with_login(*MYSQL_DUMP)} {options}"


def client_command(job: BackupJob) -> str:
    """Return the command of the SQL client that restores a dump."""
    # In binary mode the client has no commands of its own, so nothing in a dump can run a program.
    return f"{job.program_with_login(*MYSQL_CLIENT)} --binary-mode --max-allowed-packet=1G"
