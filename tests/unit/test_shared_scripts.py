"""A report hides passwords, and must still hold scripts that run."""

from pathlib import PurePosixPath

import pytest

from workbench.options.backups import STRATEGIES
from workbench.options.backups.base import BackupJob
from workbench.options.backups.log_archive import log_commands, why_not_replay
from workbench.options.backups.replica_commands import replica_commands
from workbench.options.backups.schedule_files import ScheduleFiles
from workbench.options.backups.script import standalone_script
from workbench.results.redaction.passwords import redact_value

MATRIX = """
[matrix]
backup = "{}"
server = ["mysql-8.4", "mariadb-11.8", "postgres-17"]
filesystem = "btrfs"
repository = ["folder", "restic", "borg"]
backup_encrypted = [false, true]
s3_link = ["none", "1 Gbit/s, 10 ms"]
"""


@pytest.mark.parametrize("name", [name for name in STRATEGIES if name != "custom"])
def test_hiding_passwords_changes_no_script(plan, prepare, no_helper_process, name):
    dataset, strategy, scripts = prepare("dataset.rows = 10"), STRATEGIES[name], []
    for planned in plan(MATRIX.format(name)).variants:
        if planned.skipped:
            continue
        job = BackupJob(planned.server, planned.storage, planned.variant)
        has_position = not why_not_replay(strategy, job)
        script = standalone_script(
            strategy,
            job,
            strategy.commands(job, dataset),
            strategy.setup(job, PurePosixPath("/backup")),
            log_commands(strategy, job) if has_position else None,
            keeps_series=True,
            replica=replica_commands(strategy, job, []) if has_position else None,
        )
        scripts += ScheduleFiles(planned.variant, script, "A test.", 86_400, 6, 60, 86_400).files().values()

    lines = {line for script in scripts for line in script.splitlines()}
    shared = {line for script in scripts for line in redact_value(("trials", "script"), script).splitlines()}
    assert lines
    assert shared == lines
