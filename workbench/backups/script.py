"""A trial's backup and restore as a script for the user's own servers."""

import re

from workbench.agent.sql import SYSTEM_DATABASES, string
from workbench.backups.base import MYSQL_CLIENT, Commands, Job, Strategy, lines
from workbench.servers.base import Setup
from workbench.variant import RESTORE_SETTINGS, settings_of

VARIABLES = {
    "BACKUP": "the folder of the backup, empty before it",
    "WORK": "an empty folder for temporary files",
    "DATADIR": "the data directory of the server",
    "LOGIN": "an option file with the user, password and socket of an administrator under [client]",
    "SOCKET": "the socket of the server",
    "PGHOST": "the folder of the socket of the server; PGUSER and PGPASSFILE are read too",
    "PGDATABASE": "the database",
    "OWNER": "the role that owns the restored tables",
    "PYTHON": "a Python with storage-workbench installed",
    "MOUNTPOINT": "where the filesystem of the data directory is mounted",
    "DATASET": "the ZFS dataset of the data directory; it must not exist before a restore",
    "STOP": "a command that stops the server, such as: systemctl stop mysql",
    "START": "a command that starts the server and returns once it answers",
    "RESTORE_CONFIG": "a new file that the server reads after its other settings, as in its conf.d",
}
SYNC_BACKUP = 'sync -f "$BACKUP"'
_STOP, _START = 'eval "$STOP"', 'eval "$START"'


def take_home(strategy: Strategy, job: Job, commands: Commands, setup: Setup) -> str:
    """`setup` is that of the server that was backed up."""
    actions = {
        "settings": _printing(job.server.configuration(setup), setup),
        "prepare": commands.preparation and lines(_refusing_full("BACKUP"), commands.preparation),
        "backup": lines(
            "" if commands.preparation else _refusing_full("BACKUP"), _backup(strategy, commands.backup)
        ),
        "increment": commands.increment and _backup(strategy, commands.increment),
        "restore": _restore(strategy, job, commands),
    }
    actions = {name: body for name, body in actions.items() if body}
    usage = f"$0 {'|'.join(actions)}"
    target = "an empty data directory" if strategy.is_physical(job.variant) else "an empty, running server"
    parts = [
        lines(
            "#!/usr/bin/env bash",
            f"# {strategy.title} on {job.server.title}, as Storage Workbench measured it.",
            f"# Give one of these words, in this order: {', '.join(actions)}.",
            f"# settings prints the server's configuration. restore needs {target}.",
            "set -euo pipefail",
        ),
        *(f"do_{name}() {{\n{_demands(body)}{body}\n}}" for name, body in actions.items()),
        f'case ${{1-}} in\n  {"|".join(actions)}) "do_$1" ;;\n'
        f'  *) echo "Usage: {usage}" >&2; exit 2 ;;\nesac',
    ]
    return "\n\n".join(parts) + "\n"


def _demands(body: str) -> str:
    used = [name for name in VARIABLES if re.search(rf"\$\{{?{name}\b", body)]
    return "".join(f': "${{{name}:?set it to {VARIABLES[name]}}}"\n' for name in used)


def _printing(configuration: str, setup: Setup) -> str:
    exporting = "\n# secure-file-priv must allow the folder of the backup." if setup.export_folder else ""
    return f"cat <<'END'\n{configuration}{exporting}\nEND"


def _backup(strategy: Strategy, command: str) -> str:
    if not strategy.stops_the_server:
        return lines(command, SYNC_BACKUP)
    return lines(_STOP, f"trap '{_START}' EXIT", command, SYNC_BACKUP)


def _restore(strategy: Strategy, job: Job, commands: Commands) -> str:
    unsafe = settings_of(job.variant, RESTORE_SETTINGS)
    applying = unsafe and lines(
        "# UNSAFE: these settings are for the restore alone. With them, a crash can lose or corrupt data.",
        '[[ ! -e $RESTORE_CONFIG ]] || { echo "$RESTORE_CONFIG exists already." >&2; exit 1; }',
        'trap \'rm -f "$RESTORE_CONFIG"; echo "Restart the server to UNDO the unsafe settings." >&2\' EXIT',
        f"cat > \"$RESTORE_CONFIG\" <<'END'\n{job.server.configuration(Setup(unsafe))}\nEND",
    )
    undoing = unsafe and lines(
        "# UNDO the unsafe settings, before any client connects.",
        'rm "$RESTORE_CONFIG"',
        "trap - EXIT",
        _STOP,
        "sync",
        _START,
    )
    if not strategy.is_physical(job.variant):
        securing = (f"{_client(job)} '{statement}'" for statement in job.storage.securing)
        restarting = lines(applying, _STOP, _START) if applying else ""
        return lines(_refusing_tables(job), restarting, commands.restore, *securing, "sync", undoing or "")
    return lines(
        _refusing_full("DATADIR"),
        applying or "",
        commands.restore,
        'chown -R --reference="$DATADIR" "$DATADIR"',
        "sync",
        _START,
        undoing or "",
    )


def _refusing_full(folder: str) -> str:
    return f'[[ -z $(ls -A "${folder}" 2>/dev/null) ]] || {{ echo "${folder} is not empty." >&2; exit 1; }}'


def _refusing_tables(job: Job) -> str:
    """A dump drops the tables that it finds, and the login may still be that of the source."""
    system = ", ".join(map(string, (*SYSTEM_DATABASES, "pg_catalog")))
    return lines(
        f'tables=$({_client(job)} "SELECT COUNT(*) FROM information_schema.tables',
        f'  WHERE table_schema NOT IN ({system})")',
        '[[ $tables == 0 ]] || { echo "The server is not empty. Restore into a fresh one." >&2; exit 1; }',
    )


def _client(job: Job) -> str:
    if job.server.family == "postgres":
        return f"{job.program('psql')} --no-psqlrc -qAt -c"
    return f"{job.logged_in(*MYSQL_CLIENT)} -Ne"
