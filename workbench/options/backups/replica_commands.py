"""The commands that make a restored backup a replica of its source, for trials and for the user's script."""

import shlex
from dataclasses import dataclass, field, replace

from workbench.databases.servers.base import Setup
from workbench.databases.servers.replication import REPLICATOR, BinaryLogReplication
from workbench.options.backups.base import MYSQL_CLIENT, BackupJob, Strategy, join_lines
from workbench.options.backups.guards import or_exit
from workbench.options.backups.mysqldump import client_command

# A report hides whatever stands in a password's place, unless that is a variable in capitals, unquoted.
_READ_PASSWORD = join_lines(
    """CREDENTIAL=$(< "$REPLICATOR_PASSWORD_FILE"); CREDENTIAL_SQL="'$CREDENTIAL'\"""",
    "[[ $CREDENTIAL =~ ^[A-Za-z0-9_.+-]{12,32}$ ]] "
    + or_exit("The password must be 12 to 32 letters, digits and the signs _ . + -"),
)
_CHECK_SOURCE = "[[ $SOURCE_HOST:$SOURCE_PORT =~ ^[A-Za-z0-9_.:-]+:[0-9]+$ ]] " + or_exit(
    "SOURCE_HOST must be a name or an address, and SOURCE_PORT a number."
)
_NO_LOGIN = or_exit(f"{REPLICATOR} cannot log in to the source, so nothing was restored.")
_CONNECT_SECONDS = 60
_SLOT = f"${{SLOT:-{REPLICATOR}}}"
_CHECK_SLOT = f"[[ {_SLOT} =~ ^[a-z0-9_]+$ ]] " + or_exit("SLOT may hold only small letters, digits and _.")


@dataclass(frozen=True)
class ReplicaCommands:
    """The scripts that surround a backup and its restore."""

    preparation: str
    """Runs on the source, before the backup."""
    checks: str
    """Runs before the restore, and sets the shell variables that the later scripts use."""
    login_check: str
    """Runs after `checks`, so that a wrong address or password does not cost a whole restore."""
    before_start: str
    """Runs on the restored files."""
    after_start: str
    """Runs once the restored server answers, and returns once that receives its source's log."""
    conversion: str = ""
    """Runs before `after_start`, and gives the replica's tables a storage of their own."""
    setup: Setup = field(default_factory=Setup)
    """The settings in which the replica differs from its source."""


def replica_commands(strategy: Strategy, job: BackupJob, conversion: list[str]) -> ReplicaCommands:
    """Return the commands for a replica. `conversion` holds the SQL that gives it its own storage, if any."""
    if job.server.family == "postgres":
        return _streaming(job)
    unlogged = "SET SESSION sql_log_bin = 0;"
    sql = shlex.quote(join_lines(unlogged, *(statement for statement in conversion if statement != unlogged)))
    converting = join_lines(
        "# These are the measured tables. UNSAFE without foreign keys: the log holds no rows of a cascade.",
        f"printf %s {sql} | {client_command(job)} --default-character-set=utf8mb4",
    )
    return replace(_binary_log(strategy, job, bool(conversion)), conversion=converting if conversion else "")


def _binary_log(strategy: Strategy, job: BackupJob, needs_rows: bool) -> ReplicaCommands:
    replication, client = BinaryLogReplication(job.server), job.program_with_login(*MYSQL_CLIENT)
    source, replica = replication.words
    preparation = join_lines(
        _READ_PASSWORD,
        f'[[ $({job.query} "SELECT @@log_bin") == 1 ]] {or_exit("The source needs its binary log.")}',
        f'[[ $({job.query} "SELECT @@binlog_format") == ROW ]] \\',
        "  " + or_exit("A replica with another storage needs binlog_format = ROW on its source.")
        if needs_rows
        else '  || echo "The replica was measured with binlog_format = ROW, which this source lacks." >&2',
        "# The source must keep its binary logs from the backup until the replica has caught up.",
        "# An account that exists keeps its password, because other replicas may use it.",
        "# The account stays out of the binary log, where MariaDB would write its password.",
        f"# UNDO, once no replica needs it: SET sql_log_bin = 0; DROP USER '{REPLICATOR}'@'%'",
        f"{client} <<END",
        "SET sql_log_bin = 0;",
        f"CREATE USER IF NOT EXISTS '{REPLICATOR}'@'%' IDENTIFIED BY $CREDENTIAL_SQL;",
        f"GRANT REPLICATION SLAVE ON *.* TO '{REPLICATOR}'@'%';",
        "END",
    )
    options = [
        *(f"{source}_HOST = '$SOURCE_HOST'", f"{source}_PORT = $SOURCE_PORT"),
        *(f"{source}_USER = '{REPLICATOR}'", f"{source}_PASSWORD = $CREDENTIAL_SQL"),
        *(f"{source}_LOG_FILE = '${{log_file##*/}}'", f"{source}_LOG_POS = $log_position"),
        f"{source}_SSL = ${{SOURCE_TLS:-1}}",
    ]
    login = f'--no-defaults --protocol=tcp --host="$SOURCE_HOST" --port="$SOURCE_PORT" --user={REPLICATOR}'
    if replication.is_mariadb:
        options += ["MASTER_USE_GTID = no", "MASTER_SSL_VERIFY_SERVER_CERT = 0"]
        login += " --ssl --skip-ssl-verify-server-cert"
    elif job.server.has_data_dictionary:
        options.append(f"GET_{source}_PUBLIC_KEY = 1")
        login += " --get-server-public-key"
    login_check = join_lines(
        f"cipher=$(MYSQL_PWD=$CREDENTIAL {job.program(*MYSQL_CLIENT)} {login} \\",
        f"""  -BNe "SHOW STATUS LIKE 'Ssl_cipher'" | cut -f2) {_NO_LOGIN}""",
        f"[[ $cipher || ${{SOURCE_TLS:-1}} == 0 ]] {or_exit('The source has no TLS. Set SOURCE_TLS=0.')}",
    )
    status = f'{client} --vertical -e "SHOW {replica} STATUS"'
    after_start = join_lines(
        "log_file= log_position=",
        strategy.log_position(job),
        f"[[ $log_file && $log_position ]] {or_exit('The backup records no position in the binary log.')}",
        "# UNSAFE for a failover by GTID: the replica follows by file and position, and may lack old GTIDs.",
        "# The connection is encrypted unless SOURCE_TLS is 0, but the source's certificate is not verified.",
        "" if strategy.is_physical(job.variant) else "# The dump holds no accounts, so create them here.",
        f"{client} <<END",
        f"STOP {replica}; RESET {replica} ALL;",
        f"CHANGE {'MASTER' if source == 'MASTER' else 'REPLICATION SOURCE'} TO",
        ",\n".join(f"  {option}" for option in options) + ";",
        f"START {replica};",
        "END",
        f"deadline=$((SECONDS + {_CONNECT_SECONDS}))",
        "receiving='_IO_State: (Waiting for [a-z]+ to send|Queueing)'",
        f"until status=$({status}); [[ $status =~ $receiving ]]; do",
        "  if grep -E 'Last_(IO|SQL)_Error: .' <<< \"$status\" >&2; then exit 1; fi",
        f"  (( SECONDS < deadline )) {or_exit('The replica gets no log from its source.')}",
        "  sleep 0.05",
        "done",
    )
    before_start = join_lines(
        "# A copy of the files has the source's UUID, and the state of its own replication, if any.",
        'rm -f "$DATADIR"/{auto.cnf,master.info,relay-log.info}',
    )
    return ReplicaCommands(
        preparation, join_lines(_READ_PASSWORD, _CHECK_SOURCE), login_check, before_start, after_start
    )


def _streaming(job: BackupJob) -> ReplicaCommands:
    preparation = join_lines(
        _READ_PASSWORD,
        _CHECK_SLOT,
        "# Each replica needs a slot of its own. For a further one, set SLOT on both machines.",
        f"# The source's pg_hba.conf must allow: host replication {REPLICATOR} ADDRESS scram-sha-256",
        "# UNSAFE without a replica: the slot keeps all WAL until the source's disk is full.",
        f"# UNDO it with: SELECT pg_drop_replication_slot('{REPLICATOR}'); DROP ROLE {REPLICATOR}",
        f"{job.program('psql')} --no-psqlrc --quiet --output=/dev/null --set=ON_ERROR_STOP=on <<END",
        f"SELECT 'CREATE ROLE {REPLICATOR} LOGIN REPLICATION PASSWORD ''$CREDENTIAL'''",
        f"  WHERE to_regrole('{REPLICATOR}') IS NULL \\\\gexec",
        f"SELECT pg_create_physical_replication_slot('{_SLOT}', true);",
        "END",
    )
    before_start = join_lines(
        "# A copy of the files has the source's slots, which would keep all WAL here too.",
        'rm -rf "$DATADIR"/pg_replslot/* "$DATADIR/recovery.signal"',
        "# The password is kept in this file, as pg_basebackup --write-recovery-conf would keep it.",
        'cat >> "$DATADIR/postgresql.auto.conf" <<END',
        "primary_conninfo = '$source password=$CREDENTIAL'",
        f"primary_slot_name = '{_SLOT}'",
        "END",
        'touch "$DATADIR/standby.signal"',
    )
    after_start = join_lines(
        "# PGHOST must name the new server here, and not the source.",
        "# The replica first replays the WAL that its backup or archive holds, and only then connects.",
        f"deadline=$((SECONDS + {_CONNECT_SECONDS})) replayed=",
        f'until [[ $({job.query} "SELECT status FROM pg_stat_wal_receiver") == streaming ]]; do',
        f'  now=$({job.query} "SELECT pg_last_wal_replay_lsn()")',
        f'  [[ $now == "$replayed" ]] || replayed=$now deadline=$((SECONDS + {_CONNECT_SECONDS}))',
        f"  (( SECONDS < deadline )) {or_exit('The replica gets no WAL from its source. Its log says why.')}",
        "  sleep 0.05",
        "done",
    )
    checks = join_lines(
        _READ_PASSWORD,
        _CHECK_SOURCE,
        _CHECK_SLOT,
        "# The connection is encrypted unless SOURCE_TLS is 0, but the source's certificate is not verified.",
        "[[ ${SOURCE_TLS:-1} == 0 ]] && sslmode=disable || sslmode=require",
        f'source="host=$SOURCE_HOST port=$SOURCE_PORT user={REPLICATOR} sslmode=$sslmode"',
    )
    login_check = join_lines(
        f"PGPASSWORD=$CREDENTIAL {job.program('psql')} --no-psqlrc --output=/dev/null \\",
        f'  --command=IDENTIFY_SYSTEM "$source replication=true" {_NO_LOGIN}',
    )
    return ReplicaCommands(preparation, checks, login_check, before_start, after_start)
