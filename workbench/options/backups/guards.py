"""Shell text that checks a user's own server and folders.

A trial makes its own server and folders, so it runs none of these checks.
"""

from workbench.agent.sql import SYSTEM_DATABASES, string
from workbench.options.backups.base import BackupJob, join_lines

_SYSTEM = ", ".join(map(string, (*SYSTEM_DATABASES, "pg_catalog")))


def or_exit(message: str) -> str:
    """Return the end of a command line that stops the script with this message if the command fails."""
    return f'|| {{ echo "{message}" >&2; exit 1; }}'


def require_empty_folder(folder: str) -> str:
    """Return a check that the folder is empty. A mount point with only lost+found counts as empty."""
    return f'[[ -z $(ls -A -I lost+found "{folder}" 2>/dev/null) ]] {or_exit(f"{folder} is not empty.")}'


def require_empty_datadir(folder: str) -> str:
    """Return a check that the folder is empty, and a command that removes its lost+found."""
    return join_lines(
        require_empty_folder(folder),
        "# A server or its tools would take a mount point's lost+found for data. fsck makes a new one.",
        f'[[ ! -d {folder}/lost+found ]] || rmdir "{folder}/lost+found"',
    )


def require_plain_path(tool: str, variable: str = "BACKUP") -> str:
    """Return a check that a path has no special characters, for a tool that does not escape the path."""
    refusal = or_exit(f"{tool} cannot use a path with a quote, a backslash, a dollar or a percent sign.")
    return rf"""[[ ${variable} != *[\'\"\`\\$%]* ]] {refusal}"""


def require_empty_server(job: BackupJob) -> str:
    """Return a check that the server has no tables.

    A dump drops the tables that it finds, and the login may still be that of the source.
    """
    return join_lines(
        f'tables=$({job.query} "SELECT COUNT(*) FROM information_schema.tables',
        f'  WHERE table_schema NOT IN ({_SYSTEM})")',
        f"[[ $tables == 0 ]] {or_exit('The server is not empty. Restore into a fresh one.')}",
    )


def require_self_contained_datadir(job: BackupJob) -> str:
    """Return a check that the server has no files which a copy of its data directory would miss."""
    links = r"""-type l \( -xtype d -o -name '*.MY[DI]' \) -print -o -name '*.isl' -print"""
    outside = join_lines(
        f'outside=$(find "$DATADIR/" -name lost+found -prune -o {links})',
        f"[[ -z $outside ]] {or_exit('The backup would miss data that lies outside $DATADIR: $outside')}",
    )
    if job.server.family == "postgres":
        return outside
    return join_lines(
        outside,
        '[[ -e $DATADIR/ib_logfile0 || -d "$DATADIR/#innodb_redo" ]] \\',
        f"  {or_exit('The backup would miss the redo log, which is not in $DATADIR.')}",
        "# UNSAFE if undo logs, tablespaces or binary logs lie outside the data directory: they are missed.",
    )


def warn_of_non_transactional_tables(job: BackupJob) -> str:
    """Return commands that warn of tables without transactions, which a snapshot does not cover.

    A user's server may have tables of other engines than the trial's.
    """
    if not job.storage.has_transactions:
        return ""
    return join_lines(
        _find_tables(
            job,
            "tables JOIN information_schema.engines USING (engine)",
            "transactions = 'NO'",
        ),
        '[[ -z $found ]] || echo "UNSAFE: these tables have no transactions, '
        'so they are dumped while they change: $found" >&2',
    )


def reject_columns(job: BackupJob, condition: str, tool: str) -> str:
    """Return a check that no column meets this condition, because the tool would lose or garble it."""
    return join_lines(
        _find_tables(job, "columns", condition),
        f"[[ -z $found ]] {or_exit(f'{tool} cannot handle the names or columns of these tables: $found')}",
    )


UNSAFE_NAME_CONDITION = (
    # A quote, dot, slash, backslash or backtick. Hexadecimal reads the same under every SQL mode.
    "HEX(CONCAT(table_schema, table_name)) REGEXP '^(..)*(27|2E|2F|5C|60)' OR INSTR(column_name, X'60')"
)


def _find_tables(job: BackupJob, source: str, condition: str) -> str:
    """Return commands that set $found to the tables that meet the condition.

    They search the databases that are the script's arguments, or else all databases.
    """
    return join_lines(
        "names=$(for name; do printf %s \"$name\" | od -An -vtx1 | tr -d ' \\n'; printf ,; done)",
        f"found=$({job.query} \"SELECT DISTINCT CONCAT(table_schema, '.', table_name)",
        f"  FROM information_schema.{source}",
        f"  WHERE table_schema NOT IN ({_SYSTEM})",
        "  AND ($# = 0 OR FIND_IN_SET(LOWER(HEX(table_schema)), '$names'))",
        f'  AND ({condition})")',
    )
