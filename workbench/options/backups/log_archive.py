"""The shell text that archives the binary log or the WAL, and replays it up to a mistake."""

from dataclasses import dataclass

from workbench.databases.servers.base import Setup
from workbench.options.backups.base import MYSQL_CLIENT, BackupJob, Strategy, join_lines
from workbench.options.backups.guards import or_exit, require_plain_path
from workbench.options.backups.mysqldump import client_command

_BINLOG_READER = ("mariadb-binlog", "mysqlbinlog")
_TIME_OR_LATEST = r"""elif [[ $target =~ ^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}[\ T][0-9]{{2}}:[0-9]{{2}} ]]; then
  target_time=$(date -d "$target" '+{time_format}')
elif [[ $target != latest ]]; then
  echo "Name the first transaction to leave out: {example}," >&2
  echo "a time like '2025-03-01 14:30:00', or the word latest." >&2; exit 2
fi"""


@dataclass(frozen=True)
class LogCommands:
    """The scripts for point-in-time recovery. $1 of a recovery is the first transaction to leave out."""

    setup: Setup
    archive: str
    """Ends the server's current log file, and returns once all its ended files are in $ARCHIVE."""
    read_target: str
    """Checks $1 before anything is restored, and sets the shell variables that the next two scripts use."""
    before_start: str
    """Runs on the restored files."""
    after_start: str
    """Runs once the restored server answers, and `recovery_done_query` is true."""
    preparation: str = ""
    recovery_done_query: str = ""


def log_commands(strategy: Strategy, job: BackupJob) -> LogCommands:
    return _wal(strategy, job) if job.server.family == "postgres" else _binary_log(strategy, job)


def why_not_replay(strategy: Strategy, job: BackupJob) -> str | None:
    """Return why the variant cannot be recovered to a point in time, or None if it can."""
    of_family = [("psql",)] if job.server.family == "postgres" else [_BINLOG_READER, MYSQL_CLIENT]
    needed = (("bash",), ("zstd",), *of_family)
    missing = [names[-1] for names in needed if not any(map(job.server.has, names))]
    return strategy.why_no_replay(job) or (f"{job.server.title} has no {missing[0]}." if missing else None)


def _binary_log(strategy: Strategy, job: BackupJob) -> LogCommands:
    broken = or_exit(
        "The binary log does not continue the archive: files were purged, or the server was restored. "
        "Use a new archive and repository, and take a full backup."
    )
    archive = join_lines(
        f'base=$({job.query} "SELECT @@log_bin_basename"); folder=${{base%/*}}',
        "# A file's first bytes hold the time at which it was begun. They tell it from another of its name.",
        """identity() { echo "$1 $(od -An -N13 -tx1 "$folder/$1" 2> /dev/null | tr -d ' ')"; }""",
        'mkdir -p -m 700 "$ARCHIVE"; next=',
        "if [[ -e $ARCHIVE/next ]]; then",
        '  read -r next _ < "$ARCHIVE/next"',
        f'  [[ $(identity "$next") == "$(< "$ARCHIVE/next")" ]] {broken}',
        "fi",
        f'listed=$({job.query} "FLUSH LOCAL BINARY LOGS; SHOW BINARY LOGS" | cut -f1)',
        'mapfile -t names <<< "$listed"',
        'for name in "${names[@]::${#names[@]}-1}"; do',
        '  [[ -z $next || $name == "$next" ]] || continue',
        '  next=; zstd -qc < "$folder/$name" > "$ARCHIVE/part"',
        '  sync "$ARCHIVE/part"; mv "$ARCHIVE/part" "$ARCHIVE/$name.zst"',
        "done",
        'identity "${names[-1]}" > "$ARCHIVE/part"; mv "$ARCHIVE/part" "$ARCHIVE/next"; sync -f "$ARCHIVE"',
    )
    read_target = join_lines(
        "target=${1-} target_time= stop=()",
        f"[[ -e $ARCHIVE/next ]] {or_exit('$ARCHIVE holds no archived log.')}",
        "# That file names the first log that is not archived, with the bytes that tell when it was begun.",
        'read -r next bytes < "$ARCHIVE/next"',
        "archived_until=$((16#${bytes:14:2}${bytes:12:2}${bytes:10:2}${bytes:8:2}))",
        "last_log=$((10#${next##*.} - 1))",
        r"if [[ $target =~ ^([^/:]+\.([0-9]+)):([1-9][0-9]*)$ ]]; then",
        "  file=${BASH_REMATCH[1]} last_log=$((10#${BASH_REMATCH[2]})) position=${BASH_REMATCH[3]}",
        f"  [[ -e $ARCHIVE/$file.zst ]] {or_exit('$ARCHIVE does not hold the file $file.')}",
        "  # A transaction begins with a GTID event, whose header holds its type, its length and its end.",
        '  header=$(set +o pipefail; zstd -qdc < "$ARCHIVE/$file.zst" | od -An -vtu1 -w17 -j"$position" '
        "-N17) || true",
        '  read -ra h <<< "$header"',
        "  (( ${#h[@]} == 17 )) && [[ ${h[4]} =~ ^(33|34|42|162)$ ]] &&",
        "    (( (position + h[9] + h[10] * 256 - h[13] - h[14] * 256) % 65536 == 0 )) \\",
        "    " + or_exit("No transaction begins at $target. Give the position of its GTID event."),
        '  stop=(--stop-position="$position")',
        _TIME_OR_LATEST.format(time_format="%F %T", example="a position like binlog.000042:1234"),
        "if [[ $target_time ]]; then",
        '  stop=(--stop-datetime="$target_time")',
        '  (( archived_until >= $(date -d "$target_time" +%s) )) \\',
        "    " + or_exit("The archive ends before $target_time. To replay all of it, give the word latest."),
        "fi",
    )
    too_early = or_exit("The backup was taken after $target. Restore an earlier one.")
    skip_gtids = " --skip-gtids" if job.server.client_programs.omit_gtids_option else ""
    replay = join_lines(
        "log_file= log_position=",
        strategy.log_position(job),
        f"[[ $log_file && $log_position ]] {or_exit('The backup records no position in the binary log.')}",
        "log_file=${log_file##*/} files=()",
        "first=$((10#${log_file##*.})) last=$last_log",
        "if [[ ${stop[0]-} == --stop-position=* ]]; then",
        f"  (( first < last || first == last && log_position <= ${{stop[0]#*=}} )) {too_early}",
        "fi",
        "for (( number = first; number <= last; number++ )); do",
        """  name=$(printf '%s.%06d' "${log_file%.*}" "$number"); files+=("$WORK/$name")""",
        f"  [[ -e $ARCHIVE/$name.zst ]] {or_exit('The archive lacks $name, so the log cannot be replayed.')}",
        '  zstd -qdc < "$ARCHIVE/$name.zst" > "$WORK/$name"',
        "done",
        "# UNSAFE for replicas: the replay is not logged and sets no GTIDs, so they must be rebuilt.",
        "# UNSAFE with a time before the backup's end: the backup may then hold the mistake already.",
        "if (( ${#files[@]} )); then",
        f"  {job.program(*_BINLOG_READER)} --no-defaults --disable-log-bin{skip_gtids} \\",
        '    --start-position="$log_position" "${stop[@]}" "${files[@]}" |',
        f"    {client_command(job)}",
        "fi",
    )
    return LogCommands(Setup({"log_bin": True}), archive, read_target, "", replay)


def _wal(strategy: Strategy, job: BackupJob) -> LogCommands:
    psql = f"{job.program('psql')} --no-psqlrc --set=ON_ERROR_STOP=on"
    plain_path = require_plain_path("PostgreSQL", "ARCHIVE")
    part, file = "'$ARCHIVE/%f.part'", "'$ARCHIVE/%f.zst'"
    preparation = join_lines(
        plain_path,
        f"archiving=$({job.query} 'SHOW archive_command')",
        f"[[ -z $archiving ]] {or_exit('archive_mode must be on, and archive_command unset.')}",
        "# The server writes into the archive, so its user must be allowed to.",
        'mkdir -p -m 700 "$ARCHIVE"',
        "# UNSAFE if that folder is removed or full: the server then keeps all WAL until its disk is full.",
        "# UNDO it first, with: ALTER SYSTEM RESET archive_command, and archive_mode = off",
        f'command="$(command -v zstd) -qc < %p > {part} && sync {part}"',
        f"command+=\" && mv {part} {file} && sync '$ARCHIVE'\"",
        "echo \"ALTER SYSTEM SET archive_command = :'command'; SELECT pg_reload_conf()\" |",
        f'  {psql} --quiet --output=/dev/null --set=command="$command"',
    )
    waiting = "SELECT COUNT(*) FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready'"
    archive = join_lines(
        f"{job.query} 'SELECT pg_switch_wal()' > /dev/null",
        "deadline=$((SECONDS + 600))",
        f'while waiting=$({job.query} "{waiting}") || exit; (( waiting )); do',
        f"  (( SECONDS < deadline )) {or_exit('The server does not archive its WAL. Its log says why.')}",
        "  sleep 0.1",
        "done",
    )
    read_target = join_lines(
        "target=${1-} target_time= stop=",
        "if [[ $target =~ ^[1-9][0-9]*$ ]]; then",
        "  stop=\"recovery_target_xid = '$target'\"",
        _TIME_OR_LATEST.format(time_format="%F %T.%6N%:z", example="a transaction's id"),
        "[[ -z $target_time ]] || stop=\"recovery_target_time = '$target_time'\"",
        "" if strategy.own_log_folder else plain_path,
    )
    # A file that is missing ends the replay. One that is damaged must fail it, with a status above 125, and
    # so must a folder that the server cannot enter, because every file in it would seem to be missing.
    fetch = (
        "test -x ''$ARCHIVE'' || exit 255; "
        f"test -e '{file}' && {{ $(command -v zstd) -qdc < '{file}' > %p || exit 255; }}"
    )
    grant_access = join_lines(
        "# The server reads the archive itself. If it cannot enter that folder, the replay fails.",
        '(( EUID != 0 )) || chown --from=root --reference="$DATADIR" "$ARCHIVE" || true',
    )
    before_start = join_lines(
        "" if strategy.own_log_folder else grant_access,
        "# The server refuses to finish if the archive ends before the target.",
        "# To recover again after an earlier recovery has begun a new timeline, set TIMELINE=current.",
        'cat >> "$DATADIR/postgresql.auto.conf" <<END',
        "" if strategy.own_log_folder else f"restore_command = '{fetch}'",
        "$stop",
        "recovery_target_inclusive = off",
        "recovery_target_action = promote",
        "recovery_target_timeline = '${TIMELINE:-latest}'",
        "END",
        'touch "$DATADIR/recovery.signal"',
    )
    after_start = join_lines(
        "for name in restore_command recovery_target_{xid,time,inclusive,action,timeline}; do",
        f'  {job.query} "ALTER SYSTEM RESET $name"',
        "done",
    )
    return LogCommands(
        Setup({"archive_mode": True}),
        archive,
        read_target,
        before_start,
        after_start,
        "" if strategy.own_log_folder else preparation,
        "SELECT NOT pg_is_in_recovery()",
    )
