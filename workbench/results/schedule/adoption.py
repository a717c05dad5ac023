"""The scripts and timers of a chosen schedule."""

from pathlib import Path

from workbench.model.errors import BadInput
from workbench.model.paths import write_user_file
from workbench.options.backups.schedule_files import ScheduleFiles
from workbench.results.schedule.schedule import Schedule
from workbench.results.schedule.wording import describe, period
from workbench.steps.backup import BackupResult
from workbench.steps.point_in_time import PointInTimeResult

NO_FILES = (
    "This run's script keeps only one backup. Set chain under [step.backup], "
    "and run it again for the scripts."
)


def files_of(schedule: Schedule) -> ScheduleFiles | None:
    """Return the schedule's files, or None if its trial's script cannot keep a series of backups."""
    trial = schedule.model.trial
    keeps_series = trial.results(PointInTimeResult) or any(
        one.chain for one in trial.results(BackupResult)[:1]
    )
    if not (trial.script and keeps_series):
        return None
    phrase = describe(schedule)
    return ScheduleFiles(
        trial.variant,
        trial.script,
        f"{phrase[0].upper()}{phrase[1:]}, kept for {period(schedule.retention_seconds)}.",
        schedule.interval_seconds,
        schedule.increments,
        schedule.log_interval_seconds,
        round(schedule.retention_seconds),
    )


def write_files(schedule: Schedule, folder: Path) -> list[Path]:
    """Write the schedule's files into a folder. Raise BadInput rather than overwrite a file."""
    if not (files := files_of(schedule)):
        raise BadInput(NO_FILES)
    texts = {folder / name: text for name, text in files.files().items()}
    if existing := [path for path in texts if path.exists()]:
        raise BadInput(f"{existing[0]} exists already. Choose another folder.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise BadInput(f"{folder}: {error.strerror}.") from None
    for path, text in texts.items():
        write_user_file(path, text.encode())
    (folder / "backup.env").chmod(0o600)
    return list(texts)
