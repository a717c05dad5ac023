"""What the samples of a real server hold, beside the step's own totals."""

import pytest

from support import assert_all_done
from workbench.results.statistics.time_series import (
    CPU,
    IOPS,
    P99,
    READ_RATE,
    WRITE_RATE,
    timeline_of,
    totals_of,
)
from workbench.results.store import Store

WORKLOAD = """steps = ["load", "range", "app"]
dataset.rows = 60000
step.app = {kind = "read-write", seconds = 3, warm_seconds = 0}
"""


def timeline(workspace, run):
    assert_all_done(run)
    with Store(workspace) as store:
        return timeline_of(store.samples(run.id, 0))


def marks(series):
    return ", ".join(series.marks.values())


@pytest.mark.parametrize(
    ("variant", "event"),
    [
        # MySQL begins a checkpoint when it likes, unless the load fills the redo log.
        ('server = "mysql-8.4", settings.innodb_redo_log_capacity = "8M"', "checkpoint"),
        ('server = "mariadb-11.8", storage = "myrocks"', "memtable flush"),
        ('server = "postgres-17", filesystem = "ext4"', "checkpoint"),
    ],
    ids=["innodb", "myrocks", "postgres"],
)
def test_a_whole_step_measured_as_a_range_agrees_with_its_result(
    run, docker, workspace, root, variant, event
):
    done = run(f"{WORKLOAD}variants = [{{{variant}}}]", docker)

    steps, result = timeline(workspace, done), done.trials[0].step("app")
    totals = totals_of(steps["app"], 0, steps["app"].seconds)
    assert totals.per_second * totals.seconds == pytest.approx(result.operations, rel=0.15)
    assert totals.p99_seconds == pytest.approx(result.latency_seconds["p99"], rel=0.25)
    assert totals.written_bytes == pytest.approx(result.written_bytes, rel=0.15)
    for step, gauge in (("app", P99), ("app", CPU), ("load", WRITE_RATE)):
        assert (steps[step].readings[gauge] > 0).any(), gauge
    assert event in marks(steps["load"]) + marks(steps["app"])
    if "ext4" in variant:
        assert (steps["load"].readings[IOPS] > 0).any()
        assert (steps["app"].readings[READ_RATE] >= 0).any()


def test_the_phases_of_a_backup_and_a_restore_are_marked(run, docker, workspace):
    experiment = 'steps = ["load", "backup", "restore"]\ndataset.rows = 5000\nmatrix.backup = "cold-copy"'

    steps = timeline(workspace, run(experiment, docker))

    assert marks(steps["backup"]) == "server stopped, backup began, backup ended, server started"
    assert marks(steps["restore"]) == "restore began, restore ended, server started"
