"""Runs with invented backups and recoveries, for the tests of the schedule that need no server."""

from dataclasses import replace

from support import made_up_run, made_up_trial
from workbench.model.records import DatasetFacts, Goal
from workbench.steps.backup import BackupResult, ChainLink
from workbench.steps.empty_backup import EmptyBackupResult
from workbench.steps.point_in_time import PointInTimeResult
from workbench.steps.restore import RestoreResult

MB, ROWS, TRANSACTIONS = 10**6, 1_000_000, 10_000
SCRIPT = ': "${DATADIR:?set it}"\n'


def backed_up(label, sizes, restore=10.0, each=0.0, fetch=0.0, replay=5.0, empty=None, restored=200, **axes):
    """Return a trial whose backups have these sizes in MB, each after a change of 1% of the rows.

    `each` is the time of one increment in the restore. Without `replay`, no log was replayed.
    """

    def results(name, sizes, restore, each, fetch, replay, transactions):
        links = tuple(ChainLink(size * MB, 4.0, 2.0, ROWS // 100 if n else 0) for n, size in enumerate(sizes))
        applied = len(sizes) - 1 if axes.get("incremental") else int(bool(axes.get("differential")))
        phases = {"fetch": fetch, "restore": restore + applied * each, "start": 1.0, "replay": replay}
        recovery = (PointInTimeResult if replay else RestoreResult)(
            "point-in-time" if replay else "restore",
            seconds=sum(phases.values()),
            phases=phases,
            verified=True,
            operations=transactions,
            data_bytes=restored * MB,
            increment_seconds=(each,) * applied,
        )
        if replay:
            recovery = replace(
                recovery, replayed_bytes=1000 * transactions, archived_bytes=100 * transactions
            )
        return BackupResult(
            name, seconds=4.0, backup_bytes=sizes[-1] * MB, chain=links, changed_among=1
        ), recovery

    steps = results("backup", sizes, restore, each, fetch, replay, TRANSACTIONS)
    if empty:
        backup, recovery = results("empty-backup", *empty, 0)
        steps += (EmptyBackupResult("empty-backup", backup=backup, recovery=recovery),)
    trial = made_up_trial(0, label, data_bytes=200 * MB)
    variant = trial.variant | {"backup": "mariabackup", "label": label} | axes
    return replace(trial, variant=variant, steps=(*trial.steps, *steps), script=SCRIPT)


def run_of(*trials, **facts):
    numbered = [replace(trial, position=n, variant_index=n) for n, trial in enumerate(trials)]
    return replace(
        made_up_run(*numbered),
        steps=tuple(dict.fromkeys(step.name for trial in trials for step in trial.steps)),
        dataset=DatasetFacts("saas", 1, ROWS, 100 * MB, generated=True),
        goal=Goal(production=facts),
    )


FULL = backed_up("Full", [100, 100, 100])
INCREMENTAL = backed_up("Incremental", [100, 2, 2], each=1.0, incremental=True)
