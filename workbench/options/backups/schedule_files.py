"""The files that run a backup schedule on the user's server: scripts, their settings, and systemd units."""

from dataclasses import dataclass

from workbench.model.units import DAY, HOUR
from workbench.model.variant import Variant
from workbench.options.backups import STRATEGIES
from workbench.options.backups.base import join_lines
from workbench.options.backups.repositories import Repository
from workbench.options.backups.script import VARIABLES

FOLDER = "/opt/database-backup"
"""Where the units expect the scripts and their settings."""
_UNIT = "database-backup"
_SET_BY_SCHEDULE = ("BACKUP", "WORK", "ARCHIVE")
_STAGING = "a folder for the current cycle's backups and the newest logs, which the schedule owns"

_START = """\
set -euo pipefail; umask 077
here=$(dirname "$(realpath "$0")")
set -a; . "$here/backup.env"; set +a
tool() { bash "$here/backup.sh" "$@" 9>&-; }  # a server that it starts must not hold the lock
fail() { echo "$1" >&2; exit 1; }
lock() { exec 9> "$state/$1.lock"; flock -w "${2:-0}" 9 || fail "Another run of $1 has not ended."; }"""
_NAMES = """\
# A backup's name holds its end, its kind and its start, in UTC: 20250301T021500Z-full-20250301T020000Z.
stamp() { date -u -d "$1" +%Y%m%dT%H%M%SZ; }
start_of() { local at=${1##*-}; echo "${at:0:8} ${at:9:2}:${at:11:2}:${at:13:2} UTC"; }
read_names() {
  local listed; listed=$(tool list); names=()
  mapfile -t names < <(grep -E '^[0-9]{8}T[0-9]{6}Z-(full|increment)-' <<< "$listed" | LC_ALL=C sort)
}"""
_BACKUP = """\
do_backup() {
  lock backup; before_backup; read_names
  local taken=0 name newest= kind=full began
  for name in "${names[@]}"; do [[ $name == *-full-* ]] && taken=0 || taken=$((taken + 1)); newest=$name; done
  # An increment can only follow a backup that was both taken here and stored.
  if (( taken < increments )) && [[ $newest && $(cat "$state/newest" 2> /dev/null) == "$newest" ]]; then
    kind=increment
  fi
  rm -f "$state/newest"; began=$(stamp now)
  if [[ $kind == full ]]; then rm -rf "$BACKUP"; tool backup; else tool increment; fi
  name=$(stamp '1 second')-$kind-$began
  tool store "$name"; echo "$name" > "$state/newest"
  expire
}"""
_EXPIRE = """\
# This keeps the newest full backup that is older than the retention, and everything after it.
expire() {{
  local name kept= cutoff number
  cutoff=$(stamp "$retention_seconds seconds ago"); read_names
  for name in "${{names[@]}}"; do [[ $name != *-full-* || ${{name%%-*}} > $cutoff ]] || kept=$name; done
  [[ $kept ]] || return 0
  for (( number = ${{#names[@]}} - 1; number >= 0; number-- )); do
    [[ ! ${{names[number]}} < $kept ]] || tool remove "${{names[number]}}"
  done
{remove_log}}}"""
_RECOVER = """\
do_recover() {{
  local target=${{1:?give a time, or the word latest}} before=99999999 name needed=()
  lock backup
  [[ $target != [0-9][0-9][0-9][0-9]-* ]] || before=$(stamp "$target")
  [[ -z ${{2-}} ]] || before=$(stamp "$2")
  [[ $target == latest || $before != 99999999 ]] \\
    || fail "{wanted}"
  read_names
  for name in "${{names[@]}}"; do
    [[ ! ${{name%%-*}} > $before ]] || break
    if [[ $name == *-full-* ]]; then needed=("$name"); else needed=({earlier} "$name"); fi
  done
  (( ${{#needed[@]}} )) || fail "The repository has no backup that ended before that time."
  BACKUP=$state/recovery; rm -rf "$BACKUP"
  for name in "${{needed[@]}}"; do echo "Fetching $name" >&2; tool fetch "$name"; done
{recover}
  rm -rf "$BACKUP" "$state/newest"
  echo "{done}" >&2
}}"""
_WITH_OWN_REPOSITORY = """\
do_backup() {{
  lock backup
  local taken; taken=$(cat "$state/taken" 2> /dev/null || echo "$increments")
  if (( taken < increments )); then tool increment; taken=$((taken + 1)); else tool backup; taken=0; fi
  echo "$taken" > "$state/taken"
  tool expire $(( (retention_seconds + 86399) / 86400 ))
}}

do_recover() {{ {recover}; rm -f "$state/taken"; }}"""


@dataclass(frozen=True)
class ScheduleFiles:
    """A schedule for the script of one variant."""

    variant: Variant
    script: str
    """The variant's script, which must be able to keep a series of backups."""
    summary: str
    interval_seconds: int
    increments: int
    log_interval_seconds: int | None
    retention_seconds: int

    def files(self) -> dict[str, str]:
        """Return the text of each file by its name."""
        timers = {"backup": self.interval_seconds, "archive-log": self.log_interval_seconds}
        return {
            "schedule.sh": self._schedule_script(),
            "backup.env": self._settings(),
            f"{_UNIT}@.service": self._service(),
            **{f"{_UNIT}@{job}.timer": _timer(job, seconds) for job, seconds in timers.items() if seconds},
            "backup.sh": self.script,
        }

    @property
    def steps(self) -> list[tuple[str, str]]:
        """The steps that adopt the files, each as a numbered sentence with its command, if it has one."""
        jobs = ("backup", "archive-log") if self.log_interval_seconds else ("backup",)
        timers = " ".join(f"{_UNIT}@{job}.timer" for job in jobs)
        first_backup = "bash schedule.sh setup && bash schedule.sh backup"
        steps = {
            f"Put schedule.sh, backup.sh and backup.env into {FOLDER}, and fill in backup.env. Only the user "
            f"{self._user} may read that file. Put the other files into /etc/systemd/system.": "",
            **({f"Install {' and '.join(self._programs)} on the server.": ""} if self._programs else {}),
            "If this prints settings that the server lacks, "
            "add them and restart it.": "bash backup.sh settings",
            f"As the user {self._user}, take the first backup.": first_backup,
            "Start the timers, "
            "and let your monitoring watch their units.": f"systemctl enable --now {timers}",
            "Rehearse a recovery on another machine, "
            "with a copy of the repository.": "bash schedule.sh recover latest",
        }
        return [(f"{number}. {text}", command) for number, (text, command) in enumerate(steps.items(), 1)]

    @property
    def _repository(self) -> Repository:
        return Repository.of(self.variant)

    @property
    def _programs(self) -> list[str]:
        repository = self._repository
        uses_rclone = not repository.is_plain and (self.log_interval_seconds or not repository.deduplicates)
        return [*([repository.kind] if repository.deduplicates else []), *(["rclone"] if uses_rclone else [])]

    @property
    def _has_own_repository(self) -> bool:
        return bool(STRATEGIES[str(self.variant["backup"])].own_log_folder)

    @property
    def _has_binary_log(self) -> bool:
        return bool(self.log_interval_seconds) and self._user == "mysql"

    @property
    def _user(self) -> str:
        return "postgres" if str(self.variant["server"]).startswith("postgres") else "mysql"

    def _schedule_script(self) -> str:
        has_log, is_plain = bool(self.log_interval_seconds), self._repository.is_plain
        if self._has_own_repository:
            folders = "state=$REPOSITORY/state; export BACKUP=$REPOSITORY/backups"
            setup = ["tool prepare"]
            recover = (
                'tool point-in-time "${1:?give a time, or the word latest}"' if has_log else "tool restore"
            )
            jobs = [_WITH_OWN_REPOSITORY.format(recover=recover)]
        else:
            folders = join_lines(
                "state=$REPOSITORY/state" if is_plain else "state=${STAGING:?set it in backup.env}",
                f"export BACKUP=$state/current ARCHIVE={'$REPOSITORY/log' if is_plain else '$state/log'}",
            )
            setup = [
                "tool create-repository",
                *(["tool prepare-log"] if has_log and self._user == "postgres" else []),
            ]
            jobs = [
                _NAMES,
                self._before_backup(),
                _BACKUP,
                _EXPIRE.format(remove_log=self._log_expiry()),
                self._recovery(),
            ]
        if has_log:
            jobs.append(self._log_archiving())
        words = "setup|backup|archive-log|recover" if has_log else "setup|backup|recover"
        heading = join_lines(
            "#!/usr/bin/env bash",
            f"# {self.summary}",
            f"# Run it as the user {self._user}. setup runs once. The timers run the other words, "
            "except recover.",
            "# Before recover: stop the timers. If the server still runs, "
            "run archive-log and stop it. Then move"
            if has_log
            else "# Before recover: stop the timers and the server. Then move",
            "# its data aside, and never delete it. recover needs what restore in backup.sh needs.",
            "# recover TARGET takes a time like '2025-03-01 14:30:00', or the word latest.",
            "# It also takes a transaction, as point-in-time in backup.sh does, followed by its time."
            if has_log and not self._has_own_repository
            else "",
            _START,
            f"increments={self.increments} "
            f"retention_seconds=${{RETENTION_SECONDS:-{self.retention_seconds}}}",
            ': "${REPOSITORY:?set it in backup.env}"' if is_plain else "",
            folders,
            '[[ -d $state || ${1-} =~ ^(setup|recover)$ ]] || fail "$state is missing. Mount it, '
            'or run setup."',
            'export WORK=$state/work XDG_CACHE_HOME=$state/cache; mkdir -p "$WORK"',
        )
        dispatch = (
            f'case ${{1-}} in\n  {words}) "do_$1" "${{@:2}}" ;;\n  *) fail "Usage: $0 {words}" ;;\nesac'
        )
        return "\n\n".join([heading, f"do_setup() {{ {'; '.join(setup)}; }}", *jobs, dispatch]) + "\n"

    def _before_backup(self) -> str:
        if not self._has_binary_log:
            return "before_backup() { :; }"
        return (
            "# This fails if the server's log does not continue the archive, "
            "which must then not be replayed\n"
            "# on a new backup.\nbefore_backup() { (do_archive-log); }"
        )

    def _log_archiving(self) -> str:
        is_stored = not self._repository.is_plain
        return join_lines(
            "do_archive-log() {",
            "  lock log 60",
            "  [[ -e $ARCHIVE/next ]] || tool fetch-log now || (( $? == 3 ))  # 3 means that "
            "there is none yet"
            if is_stored and self._has_binary_log
            else "",
            "  tool archive-log",
            "  tool store-log" if is_stored else "",
            "}",
        )

    def _log_expiry(self) -> str:
        if not self.log_interval_seconds:
            return ""
        if not self._repository.is_plain:
            return '  tool remove-log "$(start_of "$kept")"\n'
        return (
            '  [[ ! -d $ARCHIVE ]] || find "$ARCHIVE" -name "*.zst" ! -name "*.history.zst" \\\n'
            '    ! -newermt "$(start_of "$kept") 1 second ago" -delete\n'
        )

    def _recovery(self) -> str:
        fetch_log = "" if self._repository.is_plain else '  tool fetch-log "$(start_of "${needed[-1]}")"'
        wanted, recover, done = "Give a time, or the word latest.", "  tool restore", "The recovery is done."
        if self.log_interval_seconds:
            wanted = "Give a time, the word latest, or a transaction followed by its time."
            recover = join_lines(fetch_log, '  tool point-in-time "$target"')
        if self._has_binary_log:
            done += " The binary log begins anew, so set up a new repository before you start the timers."
        earlier = '"${needed[0]}"' if self.variant.get("differential") else '"${needed[@]}"'
        return _RECOVER.format(wanted=wanted, done=done, earlier=earlier, recover=recover)

    def _settings(self) -> str:
        needed = {
            name: help
            for name, help in VARIABLES.items()
            if f"${{{name}:?" in self.script and name not in _SET_BY_SCHEDULE
        }
        needed |= (
            {"REPOSITORY": VARIABLES["REPOSITORY"]} if self._repository.is_plain else {"STAGING": _STAGING}
        )
        if self._user == "postgres":
            needed |= {name: VARIABLES[name] for name in ("PGHOST", "PGDATABASE")}
        if self._repository.link:
            needed |= {
                "AWS_ACCESS_KEY_ID": "the key's id, unless the machine has a role",
                "AWS_SECRET_ACCESS_KEY": "its secret",
            }
            needed |= {"AWS_DEFAULT_REGION": "the bucket's region"}
        lines = (f"# {help[0].upper()}{help[1:]}.\n#{name}=''" for name, help in needed.items())
        return "\n".join(
            [
                "# The settings of schedule.sh. Remove the # before each name, and fill in its value.",
                *lines,
                "",
            ]
        )

    def _service(self) -> str:
        return (
            "[Unit]\nDescription=Database backup: %i\n\n"
            f"[Service]\nType=oneshot\nUser={self._user}\nExecStart=/usr/bin/env bash "
            f"{FOLDER}/schedule.sh %i\n"
        )


def _timer(job: str, seconds: int) -> str:
    return (
        f"[Unit]\nDescription=Database backup: {job}\n\n"
        f"[Timer]\nOnCalendar={_calendar(seconds)}\nAccuracySec=1s\nPersistent=true\n\n"
        "[Install]\nWantedBy=timers.target\n"
    )


def _calendar(seconds: int) -> str:
    """Return systemd's calendar event for an interval. It is in UTC, where no hour is skipped or repeated."""
    if seconds >= DAY:
        return f"{'Sun ' if seconds > DAY else ''}*-*-* 02:00:00 UTC"
    if seconds >= HOUR:
        return f"*-*-* 00/{seconds // HOUR}:00:00 UTC"
    return f"*-*-* *:00/{seconds // 60}:00 UTC" if seconds >= 60 else f"*-*-* *:*:00/{seconds} UTC"
