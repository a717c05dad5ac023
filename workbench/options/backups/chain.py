"""Shell text for a chain of backups, in which the folder $BACKUP/increment-N holds the Nth increment."""

from workbench.options.backups.base import BackupJob, join_lines
from workbench.options.backups.guards import or_exit

APPLYING, FINISHING = "Applying increment", "Finishing the restore"
"""The starts of the lines that a restore prints, from which a trial takes the time of each increment."""
PART = "increment.part"
"""The folder of the increment that is being written."""
FIND_LAST = """last=0
for one in "$BACKUP"/increment-*; do [[ ! -e $one ]] || (( ${one##*-} < last )) || last=${one##*-}; done"""


def add_increment(job: BackupJob, commands: str) -> str:
    """Return a script around commands that write the changes since the backup in $base into PART."""
    no_full = or_exit("$BACKUP holds no finished full backup.")
    return join_lines(
        f"[[ -d $BACKUP/full && ! -e $BACKUP/UNFINISHED ]] {no_full}",
        FIND_LAST,
        "base=$BACKUP/full",
        "" if job.is_differential else "(( last == 0 )) || base=$BACKUP/increment-$last",
        f'rm -rf "$BACKUP/{PART}"',
        commands,
        f'sync -f "$BACKUP"; mv "$BACKUP/{PART}" "$BACKUP/increment-$((last + 1))"',
    )


def choose_increments(job: BackupJob) -> str:
    """Return the commands that set the array $numbers to the increments that a restore applies."""
    needed = "$last" if job.is_differential else '$(seq "$last")'
    return join_lines(
        FIND_LAST,
        "# To restore an earlier state, set UP_TO to that increment's number, or to 0 for the full backup.",
        "last=${UP_TO:-$last}",
        f"numbers=(); (( last == 0 )) || numbers=({needed})",
        'for number in "${numbers[@]}"; do',
        f"  [[ -d $BACKUP/increment-$number ]] {or_exit('Increment $number of the chain is missing.')}",
        "done",
    )


def for_each_increment(*commands: str) -> str:
    """Return a loop that runs the commands with each $number of `choose_increments`."""
    return join_lines(
        'for number in "${numbers[@]}"; do',
        f'  echo "{APPLYING} $number" >&2',
        *(f"  {line}" for command in commands for line in command.splitlines()),
        "done",
        f'echo "{FINISHING}" >&2',
    )
