"""Backs up with the user's own commands, in an image that the user names."""

from textwrap import indent

from workbench.model.dataset import Dataset
from workbench.model.variant import Axis, Variant, one_of, parse_text
from workbench.options.backups import axes
from workbench.options.backups.base import BackupCommands, BackupJob, Strategy
from workbench.runtimes.base import Software

_REQUIRED_AXES = (
    axes.IMAGE,
    Axis("backup_command", "Backup", "A script for sh that writes into $BACKUP.", parse_text, label="“{}”"),
    Axis(
        "restore_command", "Restore", "A script for sh that restores from $BACKUP.", parse_text, label="“{}”"
    ),
)
RESTORE_INTO = Axis(
    "restore_into",
    "Restores into",
    "An empty server that is running, or the empty folder $DATADIR, on which a server is then started.",
    one_of(("server", "folder")),
    default="server",
    offered=("server", "folder"),
    label="into a {}",
)


class Custom(Strategy):
    """A strategy whose commands and image come from the experiment."""

    name = "custom"
    title = "Custom"
    help = "Your own commands in an image that you name, such as XtraBackup's or MySQL Shell's."
    axes = (*_REQUIRED_AXES, RESTORE_INTO, axes.THREADS, *axes.OF_REPOSITORIES)
    families = ("mysql", "postgres")
    shell = ("sh", "-ec")
    marks_unfinished = False  # the user's tool may want an empty folder

    def is_physical(self, variant: Variant) -> bool:
        return variant["restore_into"] == "folder"

    def software(self, variant: Variant) -> Software:
        return Software(str(variant["backup_image"]), recipe=None)

    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        image = job.variant["backup_image"]
        heading = f"# Your own commands, as they ran in {image}.\nexport THREADS={job.threads}\n"
        return BackupCommands(
            *(heading + str(job.variant[key]) for key in ("backup_command", "restore_command"))
        )

    def confirmation_text(self, variant: Variant) -> str:
        backup, restore = (
            indent(_escape_control_characters(str(variant[axis.name])), "    ") for axis in _REQUIRED_AXES[1:]
        )
        return (
            f"These commands will run in the image {variant['backup_image']}, with no network.\n"
            f"  Backup:\n{backup}\n  Restore:\n{restore}"
        )

    def why_not_supported(self, job: BackupJob) -> str | None:
        missing = [axis.name for axis in _REQUIRED_AXES if axis.name not in job.variant]
        return f"A custom strategy needs {', '.join(missing)}." if missing else None


def _escape_control_characters(command: str) -> str:
    """Return the command with control characters escaped, which could hide part of it in a terminal."""
    return "".join(
        character if character.isprintable() or character in "\n\t" else ascii(character)[1:-1]
        for character in command
    )
