"""Turns a trial's backup and restore into a script for the user's own servers."""

import re
from pathlib import PurePosixPath

from workbench.databases.servers.base import Server, Setup
from workbench.model.variant import RESTORE_SETTINGS, Value, settings_of
from workbench.options.backups import guards
from workbench.options.backups.base import BackupCommands, BackupJob, Strategy, join_lines
from workbench.options.backups.guards import or_exit
from workbench.options.backups.log_archive import LogCommands
from workbench.options.backups.replica_commands import ReplicaCommands
from workbench.options.backups.repositories import Repository

VARIABLES = {
    "BACKUP": "the folder of the backup, which must be empty before one is taken",
    "WORK": "a folder for temporary copies of your data, which other users should not be able to read",
    "ARCHIVE": "the folder of the archived logs",
    "REPOSITORY": "the folder of the repository",
    "S3_ENDPOINT": "the address of the S3 service, beginning with https://",
    "BUCKET": "the name of an existing bucket, with any path below it",
    "PASSWORD_FILE": "a file with the password of the repository; without a copy of it, the backups are lost",
    "DATADIR": "the data directory of the server, owned by the user that the server runs as",
    "LOGIN": "an option file with the user, password and socket of an administrator under [client]",
    "SOCKET": "the socket of the server",
    "PGHOST": "the folder of the socket of the server; PGUSER and PGPASSFILE are read too",
    "PGDATABASE": "the database",
    "OWNER": "the role that owns the restored tables",
    "PYTHON": "a Python with storage-workbench installed",
    "MOUNTPOINT": "where the filesystem of the data directory is mounted",
    "DATASET": "the ZFS dataset of the data directory; it must not exist before a restore",
    "STOP": "a command that returns once it has stopped the server, such as: systemctl stop mysql",
    "START": "a command that starts the server and returns once it answers",
    "SOURCE_HOST": "the name or address at which the replica reaches its source",
    "SOURCE_PORT": "the port of the source",
    "REPLICATOR_PASSWORD_FILE": "a file with the password of the account replicator, equal on both machines",
    "RESTORE_CONFIG": "a new file that the server reads after its other settings, as in its conf.d",
}
"""The environment variables that a strategy's commands may use, each with what the user must set it to."""
_PATHS = ("BACKUP", "WORK", "DATADIR", "ARCHIVE", "REPOSITORY", "PASSWORD_FILE")
SYNC_BACKUP = 'sync -f "$BACKUP"'
_STOP, _START = 'eval "$STOP"', 'eval "$START"'
_UNFINISHED = '"$BACKUP/UNFINISHED"'
_ON_EXIT = """\
# However the script ends, it runs the commands in at_exit, and says what an unfinished step has left.
at_exit=() unfinished=
finish() {
  [[ -z $unfinished ]] || echo "$unfinished" >&2 || true
  for command in "${at_exit[@]}"; do eval "$command" || failed=1; done
  [[ -z ${failed-} ]] || exit 1
}
trap finish EXIT"""
_PRIVATE_WORK_FOLDER = """\
work=$(mktemp -d "$WORK/XXXXXXXX"); at_exit+=('rm -rf "$work"')
chown --reference="$WORK" "$work" 2>/dev/null || true; chmod --reference="$WORK" "$work"; WORK=$work"""

_POINT_IN_TIME_HELP = """\
# point-in-time TARGET restores like restore, and replays the archived log up to, but without, TARGET. That is
# a transaction, a time like '2025-03-01 14:30:00', or latest. Keep all clients away until it has ended."""
_REPLICA_HELP = """\
# For a replica, run prepare-replica and then backup on the source. On the new machine, add what settings and
# replica-settings print to its configuration, and run replica in place of restore. It returns once the
# replica receives the log. Keep clients away until it has caught up."""
_SOURCE_SETTINGS = (
    "# A replica's source needs log-bin, binlog-format=ROW and a server-id that no replica has."
)
_REPOSITORY_HELP = """\
# The repository: create-repository makes it. store NAME keeps the newest backup of $BACKUP in it, and
# fetch NAME brings that back. list prints the names, and remove NAME removes one."""
_LOG_REPOSITORY_HELP = """\
# store-log moves the archived logs there. fetch-log [TIME] brings back those since TIME, and remove-log TIME
# removes those before it."""
_RECOVERED = 'echo "The server is recovered up to $target. Check the data before clients connect." >&2'
_EXPIRY_HELP = "# expire DAYS removes the backups and logs that a recovery within those days does not need."


def standalone_script(
    strategy: Strategy,
    job: BackupJob,
    commands: BackupCommands,
    setup: Setup,
    log: LogCommands | None = None,
    keeps_series: bool = False,
    replica: ReplicaCommands | None = None,
) -> str:
    """Return a bash script with the measured commands, and with checks for a production server.

    `setup` is the setup of the server that was backed up. With `log`, the script archives the log and
    recovers to a point in time. With `keeps_series`, it can keep many backups even in a plain folder. With
    `replica`, it builds a replica from the backup.
    """
    strategy_setup = strategy.setup(job, PurePosixPath("/path/to/backup"))
    settings = join_lines(
        needed_settings(job.server, strategy_setup, setup),
        _log_settings(job) if log else "",
        _SOURCE_SETTINGS if replica and job.server.family == "mysql" else "",
    )
    actions = {
        "settings": f"cat <<'END'\n{settings}\nEND",
        "prepare": join_lines(_new_folder(), commands.preparation) if commands.preparation else "",
        "prepare-log": log.preparation if log else "",
        "prepare-replica": replica.preparation if replica else "",
        "backup": _backup(strategy, commands),
        "increment": join_lines(commands.increment, SYNC_BACKUP) if commands.increment else "",
        "archive-log": log.archive if log else "",
        "restore": _restore(strategy, job, commands),
        "point-in-time": join_lines(_restore(strategy, job, commands, log), _RECOVERED) if log else "",
        "replica-settings": f"cat <<'END'\n{_replica_settings(job, replica)}\nEND" if replica else "",
        "replica": _replica(strategy, job, commands, replica) if replica else "",
    }
    actions = {name: body for name, body in actions.items() if body}
    order = ", ".join(name for name in actions if name != "point-in-time" and "replica" not in name)
    repository, explanation = Repository.of(job.variant), ""
    if commands.expiry and keeps_series:
        actions["expire"], explanation = commands.expiry, _EXPIRY_HELP
    elif keeps_series or not repository.is_plain:
        actions |= _repository_actions(repository, bool(log))
        explanation = join_lines(_REPOSITORY_HELP, _LOG_REPOSITORY_HELP if "store-log" in actions else "")
    usage = f"$0 {'|'.join(actions)}"
    target = "an empty data directory" if strategy.is_physical(job.variant) else "an empty, running server"
    parts = [
        join_lines(
            "#!/usr/bin/env bash",
            f"# {strategy.title} on {job.server.title}, with the commands that Storage Workbench measured.",
            f"# Give one of these words, in this order: {order}.",
            f"# settings prints the configuration that the servers need. restore needs {target}.",
            "# backup takes every database, or those that you name after the word."
            if strategy.accepts_database_names
            else "",
            _POINT_IN_TIME_HELP if log else "",
            _REPLICA_HELP if replica else "",
            explanation,
            "# Each step that can lose data is marked UNSAFE.",
            "set -euo pipefail",
        ),
        _ON_EXIT,
        *(
            f"do_{name}() {{\n{join_lines(_require_variables(body), body)}\n}}"
            for name, body in actions.items()
        ),
        f'case ${{1-}} in\n  {"|".join(actions)}) "do_$1" "${{@:2}}" ;;\n'
        f'  *) echo "Usage: {usage}" >&2; exit 2 ;;\nesac',
    ]
    return "\n\n".join(parts) + "\n"


def _repository_actions(repository: Repository, has_log: bool) -> dict[str, str]:
    own = repository.commands
    actions = {"create-repository": own.create, "store": own.store, "fetch": own.fetch}
    actions |= {"list": own.names, "remove": own.remove}
    if has_log and own.store_log:
        actions |= {"store-log": own.store_log, "fetch-log": own.fetch_log, "remove-log": own.remove_log}
    return actions


def _log_settings(job: BackupJob) -> str:
    if job.server.family == "postgres":
        return "# Point-in-time recovery needs this too.\narchive_mode = 'ON'"
    return (
        "# Point-in-time recovery needs the binary log. If yours is off, add: log-bin=binlog\n"
        "# The server must not purge a log before it is archived, so keep its logs for some days."
    )


def _require_variables(body: str) -> str:
    """Return the commands that require each variable which the body uses, and make its paths absolute."""
    code = re.sub(r"(?m)^\s*#.*", "", body)
    used = [name for name in VARIABLES if re.search(rf"\$\{{?{name}\b", code)]
    return join_lines(
        *(f': "${{{name}:?set it to {VARIABLES[name]}}}"' for name in used),
        # The server and some tools have another working directory.
        *(f'{name}=$(realpath -ms "${name}")' for name in _PATHS if name in used),
        _PRIVATE_WORK_FOLDER if "WORK" in used else "",
    )


def _new_folder() -> str:
    return join_lines(guards.require_empty_folder("$BACKUP"), 'mkdir -p -m 700 "$BACKUP"')


def _backup(strategy: Strategy, commands: BackupCommands) -> str:
    steps = [commands.backup, SYNC_BACKUP]
    if strategy.stops_the_server:
        steps = ["# The server is down until the copy has ended.", _STOP, f"at_exit+=('{_START}')", *steps]
    if strategy.marks_unfinished:
        steps = [
            f'touch {_UNFINISHED}; unfinished="The backup did not finish. Empty $BACKUP before you retry."',
            *steps,
            f"rm {_UNFINISHED}; unfinished=",
        ]
    return join_lines(commands.checks, "" if commands.preparation else _new_folder(), *steps)


def _replica_settings(job: BackupJob, replica: ReplicaCommands) -> str:
    if job.server.family == "postgres":
        return "# A replica needs at least its source's max_connections and other max_ settings."
    return join_lines(
        "# Give each replica a server-id of its own, and each of its engines a cache that suits the machine.",
        job.server.configuration(replica.setup),
    )


def _replica(strategy: Strategy, job: BackupJob, commands: BackupCommands, replica: ReplicaCommands) -> str:
    """Return a restore whose server then follows its source."""
    return join_lines(
        replica.checks,
        replica.login_check,
        _restore(strategy, job, commands, as_replica=replica.before_start),
        'unfinished="The data is restored, but the server does not follow its source."',
        replica.conversion,
        replica.after_start,
        'unfinished=; echo "The replica follows its source. It is usable once its lag is gone." >&2',
    )


def _restore(
    strategy: Strategy,
    job: BackupJob,
    commands: BackupCommands,
    log: LogCommands | None = None,
    as_replica: str = "",
) -> str:
    """`as_replica` holds the commands that give restored files an identity of their own."""
    unsafe = settings_of(job.variant, RESTORE_SETTINGS)
    apply_settings = _apply_restore_settings(job, Setup(unsafe)) if unsafe else ""
    undo_settings = _UNDO_RESTORE_SETTINGS if unsafe else ""
    finished = (
        f"[[ -d $BACKUP && ! -e {_UNFINISHED} ]] {or_exit('$BACKUP holds no finished backup.')}"
        if strategy.marks_unfinished
        else ""
    )
    read_target = log.read_target if log else ""
    unreplayed = 'unfinished="The replay did not finish, so the data is incomplete. Do not use this server."'
    if not strategy.is_physical(job.variant):
        return join_lines(
            read_target,
            finished,
            guards.require_empty_server(job),
            join_lines(apply_settings, _STOP, _START) if unsafe else "",
            'unfinished="The restore did not finish. Drop the incomplete data before you retry."',
            commands.restore,
            join_lines(unreplayed, log.after_start) if log else "",
            *(f"{job.query} '{statement}'" for statement in job.storage.durability_statements),
            "sync; unfinished=",
            undo_settings,
        )
    recovered = log.recovery_done_query if log else strategy.recovery_done_query
    await_recovery = f'until [[ $recovered == t ]]; do sleep 1; recovered=$({job.query} "{recovered}"); done'
    return join_lines(
        read_target,
        finished,
        guards.require_empty_datadir("$DATADIR"),
        apply_settings,
        'unfinished="The restore did not finish. Remove the partial data in $DATADIR before you retry."',
        commands.restore,
        log.before_start if log else as_replica,
        '(( EUID != 0 )) || chown -R --reference="$DATADIR" "$DATADIR"',
        'chmod o-rwx,g-w "$DATADIR"',
        "sync; unfinished=",
        "# Before you ever promote this replica, check that it does not archive into its source's archive."
        if as_replica
        else "# UNSAFE beside a source that still runs: the copy has its identity, and its settings for\n"
        "# replication and archiving. Change those before this start, or two servers act as one.",
        unreplayed if log else "",
        _START,
        f"recovered=f; {await_recovery}" if recovered else "",
        join_lines(log.after_start, "sync; unfinished=") if log else "",
        undo_settings,
    )


def _apply_restore_settings(job: BackupJob, unsafe: Setup) -> str:
    """Return the commands that write the settings which apply only during the restore."""
    return join_lines(
        "# UNSAFE: these settings are for the restore alone. With them, a crash can lose or corrupt data.",
        f"[[ ! -e $RESTORE_CONFIG ]] {or_exit('$RESTORE_CONFIG exists already.')}",
        'at_exit+=(\'rm -f "$RESTORE_CONFIG"; echo "Restart the server to UNDO the unsafe settings." >&2\')',
        f"cat > \"$RESTORE_CONFIG\" <<'END'\n{job.server.configuration(unsafe)}\nEND",
    )


_UNDO_RESTORE_SETTINGS = join_lines(
    "# UNDO the unsafe settings, before any client connects.",
    'rm "$RESTORE_CONFIG"',
    _STOP,
    "sync",
    _START,
    "unset 'at_exit[-1]'",
)


DATA_FORMAT_SETTINGS = (
    *("innodb_page_size", "innodb_data_file_path", "lower_case_table_names"),
    *("innodb_encrypt_log", "innodb_redo_log_encrypt"),
    *("plugin_maturity", "tokudb_enabled"),  # TokuDB does not load without them
)
"""The settings in which a restored server must equal its source."""
_SERVER_DEFAULTS = {"innodb_page_size": "16k"}


def needed_settings(server: Server, strategy: Setup, measured: Setup) -> str:
    """Return the configuration that a script prints: what the strategy and the data need, and no more.

    `strategy` is the strategy's own setup, and `measured` is the whole setup of the measured server.
    """

    def format_settings(settings: dict[str, Value]) -> dict[str, Value]:
        return {
            name: value
            for name, value in settings.items()
            if name in DATA_FORMAT_SETTINGS and value != _SERVER_DEFAULTS.get(name)
        }

    storage = Setup(
        format_settings(measured.settings),
        format_settings(measured.defaults),
        tuple(option for option in measured.options if option not in strategy.options),
    )
    text = [
        "# Add these to your own configuration. The server that you restore into needs all of it too.",
        server.configuration(storage | strategy) or "# There is nothing to add.",
    ]
    if strategy.export_folder:
        text.append("# secure-file-priv must allow the folder of the backup.")
    if measured.files:
        text.append(
            "# UNSAFE: no backup holds the encryption key, and the data is lost without it. Keep a copy."
        )
        text += [f"# The server needs your own file {file.name}." for file in measured.files]
    return "\n".join(
        text + [f"# Start it with {name}={value}" for name, value in measured.environment.items()]
    )
