"""The steps that change how a database is run: its backups, its machine and its clients."""

import shlex
from collections.abc import Iterable

from workbench.experiment.axes import is_backup_axis
from workbench.model.variant import STEP
from workbench.options.backups import STRATEGIES
from workbench.options.backups.old_scripts import correct_old_script
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.plan import MigrationStep, shell_script

_INSTRUCTIONS = {
    "disk_profile": "Move the server to a disk with the figures of the chosen profile",
    "threads": "Limit the application to this many busy connections",
    "memory": "Set the server's memory limit",
    "cpus": "Set the server's CPU limit",
    "host": "Move the server to a machine like this one",
}
KEEP_OLD_BACKUPS_STEP = MigrationStep(
    "Go back to the old backups",
    "Keep the old job and its files until a restore from a new backup has succeeded.",
)


def changes_backup(source: Deployment, target: Deployment) -> bool:
    return "backup" in target.axes and source.differs(
        target, *filter(is_backup_axis, source.axes | target.axes)
    )


def strategy_title(deployment: Deployment) -> str:
    name = str(deployment.axes.get("backup"))
    return STRATEGIES[name].title if name in STRATEGIES else name


def backup_step(target: Deployment) -> MigrationStep:
    """Return the step that saves the winner's backup script to a file."""
    title = f"Back up with {strategy_title(target)}"
    script = correct_old_script(target.trial.script or "")
    if not script:
        return MigrationStep(title, "This run stored no script for this backup strategy.")
    file = shlex.quote(f"{target.axes['backup']}.sh")
    delimiter = "END_OF_SCRIPT"
    while delimiter in script:
        delimiter += "_"
    explanation = (
        f"This saves the strategy's script as {file}, and runs nothing. Restore a backup on a spare "
        "server before you rely on it."
    )
    return MigrationStep(
        title,
        explanation,
        shell_script(["set -o noclobber", f"cat > {file} <<'{delimiter}'", script.rstrip(), delimiter]),
        "shell",
        "The script's restore replaces the server's data with the backup.",
    )


def condition_steps(source: Deployment, target: Deployment, chosen: Iterable[str]) -> list[MigrationStep]:
    """Return a step for each condition that was chosen.

    The cache and the disk are left out, because the steps for the settings and the data directory cover them.
    """
    steps = []
    for axis in chosen:
        old, new = (deployment.axes.get(axis, "not set") for deployment in (source, target))
        if axis not in ("cache", "disk"):
            title = _INSTRUCTIONS.get(axis, f"Change the application as {axis.removeprefix(STEP)} does")
            steps.append(MigrationStep(title, f"Change {axis} from {old} to {new}."))
    return steps
