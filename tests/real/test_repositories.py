"""Chains of backups in a folder, in restic and in borg, also on an S3 server behind a slow link."""

import pytest

from support import assert_restored, in_docker, scratch_folders
from workbench.model.events import Progress
from workbench.model.records import Status
from workbench.steps.backup import ADDED_SIZE

COMMON = """
    dataset.rows = 60_000
    step.backup = { chain = 3, changed = "0.5%", changed_among = "2%" }
    matrix.server = "mariadb-11.8"
    """
GROUPS = {
    "folder": 'backup = "mysqldump"',
    "borg": 'backup = "cold-copy"\nrepository = "borg"\nbackup_encrypted = true',
    "borg of gzip": 'backup = "cold-copy"\nrepository = "borg"\nbackup_codec = "gzip"',
    "incremental": 'backup = "mariabackup"\nincremental = true\nrepository = "restic"\ns3_link = "1 Gbit/s"',
    "differential": 'backup = "mariabackup"\ndifferential = true\nbackup_encrypted = true',
    "slow": 'backup = "chunked"\nbackup_encrypted = true\ns3_link = "40 Mbit/s, 30 ms"',
}


@pytest.fixture(scope="module")
def trials(run_together):
    return run_together(COMMON, GROUPS)


def added(trial):
    return [link.added_bytes for link in trial.step("backup").chain]


@pytest.mark.parametrize("name", GROUPS)
def test_the_end_of_a_chain_is_restored(trials, name):
    assert_restored(trials[name])
    assert [link.changed_rows for link in trials[name].step("backup").chain] == [0, 300, 300]


def test_a_repository_adds_only_what_changed_unless_the_backup_was_compressed_first(trials):
    shares = {
        name: ADDED_SIZE.of(trials[name]) / added(trials[name])[0]
        for name in ("folder", "borg", "borg of gzip")
    }
    assert shares["folder"] == pytest.approx(1, abs=0.01)
    assert shares["borg"] < 0.7 < shares["borg of gzip"]
    assert any("compressed before the repository" in note for note in trials["borg of gzip"].notes)


def test_a_restore_applies_every_increment_but_only_the_last_differential(trials):
    incremental, differential = trials["incremental"], trials["differential"]
    assert [len(one.step("restore").increment_seconds) for one in (incremental, differential)] == [2, 1]
    assert incremental.step("backup").whole_bytes == sum(added(incremental))
    assert differential.step("backup").whole_bytes == added(differential)[0] + added(differential)[2]


def test_the_link_limits_both_directions(trials):
    backup, restore = trials["slow"].step("backup"), trials["slow"].step("restore")
    assert min(backup.phases["store"], restore.phases["fetch"]) > backup.backup_bytes / 5e6 > 0.4


def test_an_encrypted_repository_holds_no_plain_text_and_is_all_that_a_restore_has(run, docker, workspace):
    stored = []

    def damage_the_repository(event):
        if isinstance(event, Progress) and event.text == "Destroying the source":
            [scratch] = scratch_folders(workspace.folder)
            largest = max((scratch / "repository").rglob("*"), key=lambda file: file.stat().st_size)
            stored.append(largest.read_bytes())
            largest.write_bytes(stored[0][:-9000] + b"x" + stored[0][-8999:])

    [trial] = run(
        'dataset.rows = 500\nmatrix = { server = "mariadb-11.8", backup_encrypted = true }',
        docker,
        damage_the_repository,
    ).trials

    assert len(stored[0]) > 20_000
    assert b"CREATE TABLE" not in stored[0]
    assert (trial.status, trial.reason.partition(":")[0]) == (Status.FAILED, "Fetching the backup failed")


def test_the_s3_server_has_no_network_holds_the_log_and_is_removed(run, docker):
    networks = set()

    def note_networks(event):
        if isinstance(event, Progress) and event.text == "Destroying the source":
            containers = {one["Id"]: one for one in in_docker(docker) if "Id" in one}
            for one in containers.values():
                mode = one["HostConfig"]["NetworkMode"]
                networks.add(
                    containers.get(mode.removeprefix("container:"), one)["HostConfig"]["NetworkMode"]
                )
            assert any("seaweedfs" in one["Image"] for one in containers.values())

    [trial] = run(
        """
        steps = ["load", "backup", "point-in-time"]
        dataset.rows = 500
        step.point-in-time.count = 50
        [matrix]
        server = "postgres-17"
        backup = "pg-basebackup"
        repository = "restic"
        s3_link = "1 Gbit/s"
        """,
        docker,
        note_networks,
    ).trials

    assert trial.status is Status.DONE, trial.reason
    result = trial.step("point-in-time")
    assert (result.verified, result.archived_bytes > 0, result.phases["fetch log"] > 0) == (True, True, True)
    assert (networks, in_docker(docker)) == ({"none"}, [])
