"""Recovery to a point in time with every strategy that records a position, and what disproves it."""

import pytest

from support import DATA, assert_all_done, dataset_of, scratch_folders
from workbench.databases.dialects import DIALECTS
from workbench.model.events import Progress
from workbench.model.records import Status
from workbench.steps.backup import BACKUP_SIZE
from workbench.steps.point_in_time import ARCHIVED_PER_TRANSACTION, LOG_PER_TRANSACTION, REPLAY_RATE
from workbench.steps.support.incident import Incident

COMMON = """
    steps = ["load", "backup", "point-in-time"]
    dataset = { builtin = "saas", rows = 3000 }
    step.point-in-time.count = 300
    matrix.threads = 3
    """
MARIADB, POSTGRES = 'server = "mariadb-11.8"\n', 'server = "postgres-17"\n'
GROUPS = {
    "mysqldump": 'backup = "mysqldump"\nbackup_codec = "zstd"\nstorage = "barracuda"',
    "chunked": 'backup = "chunked"\nstep.backup.workload = true\n'
    "restore_settings.innodb_flush_log_at_trx_commit = 0",
    "clone": 'backup = "clone"\nstorage = "page-compressed"\n'
    'settings = { gtid_mode = "ON", enforce_gtid_consistency = "ON" }',
    "cold-copy": 'backup = "cold-copy"',
    "tab": MARIADB + 'backup = "tab"',
    "mydumper": MARIADB + 'backup = "mydumper"',
    "mariabackup": MARIADB + 'backup = "mariabackup"\nincremental = true\n'
    "step.backup = { chain = 3, workload = true }",
    "snapshot": MARIADB + 'backup = "snapshot"\nfilesystem = "btrfs"',
    "pg-basebackup": POSTGRES + 'backup = "pg-basebackup"\ndifferential = true\nstep.backup.chain = 3',
    "pgbackrest": POSTGRES + 'backup = "pgbackrest"\nincremental = true\nbackup_codec = "zstd"',
    "pg-cold-copy": POSTGRES + 'backup = "cold-copy"',
}


@pytest.fixture(scope="module")
def trials(run_together):
    return run_together(COMMON, GROUPS)


@pytest.mark.parametrize("name", GROUPS)
def test_the_recovery_ends_at_the_last_transaction_before_the_mistake(trials, name):
    trial = trials[name]
    assert trial.status is Status.DONE, trial.reason
    result = trial.step("point-in-time")
    assert (result.verified, result.operations) == (True, 300)
    assert result.seconds == pytest.approx(sum(result.phases.values()))
    assert 0 < ARCHIVED_PER_TRANSACTION.of(trial) < LOG_PER_TRANSACTION.of(trial)
    assert 100 < LOG_PER_TRANSACTION.of(trial) < 30_000
    assert 0 < REPLAY_RATE.of(trial) <= 30_000  # a replay that was missed would seem far faster
    assert BACKUP_SIZE.of(trial) > 0
    assert "do_point-in-time()" in trial.script


def test_it_follows_a_restore_without_docker_and_on_a_dump_with_triggers(run, local):
    finished = run(
        dataset_of(DATA / "awkward.sql")
        + """
        steps = ["load", "backup", "restore", "point-in-time", "empty-backup"]
        step.point-in-time.count = 50
        matrix.backup = "chunked"
        """,
        local,
    )

    assert_all_done(finished)
    [trial] = finished.trials
    reported = trial.step("point-in-time").reported()
    assert (reported["verified"], trial.step("restore").verified) == (True, True)
    assert min(reported["seconds"], reported["replayed_bytes"]) > 0
    empty = trial.step("empty-backup")
    assert (len(empty.backup.chain), empty.recovery.operations) == (2, 0)
    assert 0 < empty.backup.chain[0].added_bytes < trial.step("backup").backup_bytes


SMALL = """
    steps = ["load", "backup", "point-in-time"]
    dataset.rows = 500
    step.point-in-time.count = 50
    """
SERVERS = {
    "mysql": 'matrix = { server = "mariadb-11.8", backup = "mariabackup" }',
    "postgres": 'matrix = { server = "postgres-17", backup = "pg-basebackup" }',
}


def position_of_last_transaction(instance):
    if instance.server.family == "postgres":
        return instance.query("SELECT xmin FROM wiki.workbench_markers ORDER BY id DESC")[0][0]
    file = instance.query("SHOW BINARY LOGS")[-1][0]
    starts = [row[1] for row in instance.query(f"SHOW BINLOG EVENTS IN '{file}'") if row[2] == "Gtid"]
    return f"{file}:{starts[-1]}"


@pytest.mark.parametrize("family", SERVERS)
@pytest.mark.parametrize(
    ("marker", "words"),
    [
        ("2", "The last transaction before the mistake is missing."),
        ("3", "The table wiki.pagecounts is missing."),
    ],
    ids=["one too few", "one too many"],
)
def test_a_replay_that_is_one_transaction_off_is_disproven(run, docker, monkeypatch, family, marker, words):
    add_marker, happen, targets = Incident._add_marker, Incident.happen, []

    def noting_the_position(incident, added):
        add_marker(incident, added)
        if added == marker:
            targets.append(position_of_last_transaction(incident._instance))

    def with_that_target(incident, count):
        happen(incident, count)
        [incident.target] = targets

    monkeypatch.setattr(Incident, "_add_marker", noting_the_position)
    monkeypatch.setattr(Incident, "happen", with_that_target)

    [trial] = run(SMALL + SERVERS[family], docker).trials

    assert trial.status is Status.FAILED
    assert words in trial.reason.splitlines()[0]
    assert trial.step("point-in-time").verified is False
    assert (REPLAY_RATE.of(trial), BACKUP_SIZE.of(trial)) == (None, None)


def test_a_transaction_after_the_mistake_is_noticed(run, docker, monkeypatch):
    monkeypatch.setattr(type(DIALECTS["mysql"]), "drop_and_locate", lambda *_: "latest")

    [trial] = run(SMALL + SERVERS["mysql"], docker).trials

    assert "A transaction from after the mistake was replayed." in trial.reason.splitlines()[0]


@pytest.mark.parametrize(
    ("family", "words"), [("mysql", "The archive lacks binlog."), ("postgres", "recovery ended before")]
)
def test_a_gap_in_the_archive_fails_the_recovery(run, docker, workspace, family, words):
    def lose_a_log(event):
        if isinstance(event, Progress) and event.text == "Destroying the source":
            [scratch] = scratch_folders(workspace.folder)
            sorted(file for file in (scratch / "archive").glob("*.zst") if "backup" not in file.name)[
                -2
            ].unlink()

    [trial] = run(SMALL + SERVERS[family], docker, lose_a_log).trials

    assert trial.status is Status.FAILED
    assert words in trial.reason
