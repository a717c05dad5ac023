"""Replicas from every strategy that records a position, their rates, and what disproves them."""

import re
import subprocess
import time

import pytest

from own_server import own_server
from support import DATA, assert_all_done, dataset_of, in_docker, wait_until
from workbench import advise
from workbench.model.events import Progress
from workbench.model.records import Status
from workbench.results.redaction.passwords import redact_value
from workbench.results.store import Store
from workbench.steps.replica.build import ReplicaBuild
from workbench.steps.support import replicated_writes

QUICK = "step.replica = { seconds = 1, threads = 2, find_rate = false }\n"
COMMON = 'steps = ["load", "replica"]\ndataset = { builtin = "saas", rows = 2000 }\n' + QUICK
SMALL = 'steps = ["load", "replica"]\ndataset.rows = 1000\n' + QUICK
MARIADB, POSTGRES = 'server = "mariadb-11.8"\n', 'server = "postgres-17"\n'
GROUPS = {
    "clone": 'backup = "clone"\nstorage = "page-compressed"',
    "tab": 'backup = "tab"\nstep.replica.apply_threads = 2',
    "cold-copy": MARIADB + 'backup = "cold-copy"',
    "mysqldump": MARIADB + 'backup = "mysqldump"\nrestore_settings.innodb_flush_log_at_trx_commit = 0',
    "mydumper": MARIADB + 'backup = "mydumper"',
    "myrocks": MARIADB + 'backup = "mariabackup"\nstep.replica = { storage = "myrocks", codec = "zstd" }',
    "snapshot": MARIADB + 'backup = "snapshot"\nfilesystem = "btrfs"',
    "pg-basebackup": POSTGRES + 'backup = "pg-basebackup"',
    "pgbackrest": POSTGRES + 'backup = "pgbackrest"',
    "pg-cold-copy": POSTGRES + 'backup = "cold-copy"',
}


@pytest.fixture(scope="module")
def trials(run_together):
    return run_together(COMMON, GROUPS)


@pytest.mark.parametrize("name", GROUPS)
def test_the_replica_catches_up_and_equals_its_source(trials, name):
    trial = trials[name]
    assert trial.status is Status.DONE, trial.reason
    result = trial.step("replica")
    assert (result.verified, result.operations > 100, result.backup_bytes > 0) == (True, True, True)
    if result.seconds is None:  # a busy machine may starve it
        assert any("never caught up" in note for note in trial.notes)
    else:
        assert result.seconds == pytest.approx(sum(result.phases.values()))
    assert any("shared this machine's cores" in note for note in trial.notes)


def test_the_figures_show_what_the_strategy_and_the_replica_did(trials):
    cold = trials["cold-copy"].step("replica")
    assert cold.longest_stall_seconds > 0.8 * cold.phases["backup"]
    assert cold.throughput_loss > 0.1
    assert trials["tab"].step("replica").apply_threads == 2
    assert trials["myrocks"].step("replica").phases["conversion"] > 0
    assert "On the replica: Read back from 10 tables: engine rocksdb." in trials["myrocks"].proof
    assert 0 < trials["myrocks"].step("replica").data_bytes < trials["myrocks"].step("load").data_bytes
    assert any("ON DELETE CASCADE" in note for note in trials["myrocks"].notes)


def configure(server, *actions):
    """Add what these actions of the script print to the server's my.cnf. PostgreSQL needs nothing."""
    with (server.home / "my.cnf").open("a") as file:
        file.writelines(server.shell(f"bash backup.sh {action}") for action in actions)


@pytest.mark.parametrize("name", ["clone", "myrocks", "pg-basebackup"])
def test_the_script_builds_a_replica_on_servers_of_ones_own(trials, docker, name):
    trial = trials[name]
    server, table = trial.variant["server"], "mine" if name == "pg-basebackup" else "own.mine"
    script = redact_value(("trials", "script"), trial.script)  # as a report holds it
    database = "" if name == "pg-basebackup" else "CREATE DATABASE own;"
    if name == "myrocks":  # these servers lack the measured tables, so one of their own is converted
        script = re.sub(
            r"(?s)printf %s 'SET SESSION.*?' \|", f"echo 'ALTER TABLE {table} ENGINE=RocksDB' |", script
        )
    with own_server(docker, server) as source, own_server(docker, server, beside=source) as replica:
        for one in (source, replica):
            (one.home / "backup.sh").write_text(script)
            (one.home / "password").write_text("a-long-password\n")
            one.variables |= {"BACKUP": "/own/backup", "REPLICATOR_PASSWORD_FILE": "/own/password"}
        replica.variables |= {
            "SOURCE_HOST": "127.0.0.1",
            "SOURCE_PORT": source.listen(),
            "OPTIONS": "--performance-schema",
        }
        configure(source, "settings")
        source.start("--log-bin=log --server-id=7 --binlog-format=ROW")
        source.sql(f"{database} CREATE TABLE {table} (id int PRIMARY KEY)")
        source.shell("bash backup.sh prepare-replica; bash backup.sh backup")
        source.sql(f"INSERT INTO {table} VALUES (1)")
        subprocess.run(["cp", "-a", source.home / "backup", replica.home], check=True)
        replica.shell("find /data -mindepth 1 -delete")
        configure(replica, "settings", "replica-settings")
        if source.is_postgres:  # the copy has the source's port, and is on the same machine
            replica.variables["SOURCE_TLS"] = 0
            replica.variables["START"] = replica.variables["START"].replace(
                "-sw", "-sw -o --listen-addresses="
            )

        (replica.home / "wrong").write_text("another-password")
        mistake = "SOURCE_TLS=1" if source.is_postgres else "REPLICATOR_PASSWORD_FILE=wrong"
        refusal = replica.shell(f"{mistake} bash backup.sh replica", succeeds=False)
        assert "cannot log in to the source, so nothing was restored" in refusal
        replica.shell("bash backup.sh replica")

        source.sql(f"INSERT INTO {table} VALUES (2)")
        wait_until(lambda: replica.sql(f"SELECT SUM(id) FROM {table}") in ("3", [(3,)]), 60)
        source.shell("! grep -qs a-long-password /data/log.0*")


def test_it_finds_the_rates_without_docker_and_other_steps_go_on(run, local, workspace):
    finished = run(
        dataset_of(DATA / "awkward.sql")
        + """
        steps = ["load", "backup", "restore", "replica", "crash-recovery"]
        limits = { replica_lag = "1 min", rebuild_time = "1 ms" }
        step.replica = { seconds = 1, rate = 50 }
        step.crash-recovery.write_seconds = 1
        matrix.backup = "chunked"
        """,
        local,
    )

    assert_all_done(finished)
    result = finished.trials[0].step("replica")
    assert (result.verified, result.apply_rate > 50, result.sustained_rate > 50) == (True, True, True)
    assert 25 < result.write_rate < 55
    with Store(workspace) as store:
        lags = [sample.lag_seconds for sample in store.samples(finished.id, 0) if sample.lag_seconds]
    assert max(lags) > 0.5 > result.lag_seconds  # its applying was paused for a second
    assert "rebuild time" in advise(finished).verdict


def at_progress(text, action):
    done = []
    return lambda event: (
        isinstance(event, Progress) and event.text == text and not done and done.append(action())
    )


@pytest.fixture
def replicas(monkeypatch):
    """The list of the replicas' servers so far."""
    found, prepare = [], ReplicaBuild.prepare
    monkeypatch.setattr(
        ReplicaBuild, "prepare", lambda build, *more: (found.append(build), prepare(build, *more))
    )
    return found


@pytest.mark.parametrize("server", ["mysql-8.4", "mariadb-11.8", "postgres-18"])
def test_a_planted_difference_fails_the_proof(run, docker, replicas, monkeypatch, server):
    drain, planted = replicated_writes.ReplicatedWrites.drain, []

    def drain_and_plant(writes, limit_seconds):
        if planted:
            return True
        planted.append(drain(writes, limit_seconds))
        replica = replicas[0].replica.instance
        if server == "postgres-18":  # a standby can be changed only once it is promoted
            replica.query("SELECT pg_promote()")
            writes.is_followed = False
        replica.query("UPDATE wiki.pagecounts SET size = size + 1 WHERE id = 7")
        return True

    monkeypatch.setattr(replicated_writes.ReplicatedWrites, "drain", drain_and_plant)
    backup = "pg-basebackup" if server == "postgres-18" else "chunked"

    [trial] = run(
        f'{SMALL}matrix = {{server = "{server}", backup = "{backup}"}}',
        docker,
    ).trials

    assert (trial.status, trial.step("replica").verified) == (Status.FAILED, False)
    assert "The table wiki.pagecounts has other values than the source." in trial.reason
    assert in_docker(docker) == []


def test_a_replica_that_never_catches_up_is_a_finding(run, local, replicas, monkeypatch):
    """The replica's applying is paused for as long as the source is written to."""
    stop = replicated_writes.ReplicatedWrites.stop

    def query(sql):
        replicas[0].replica.instance.query(sql)

    def stop_and_resume(writes):
        stop(writes)
        query("SELECT pg_wal_replay_resume()")

    def fall_behind():
        query("SELECT pg_wal_replay_pause()")
        time.sleep(1)

    monkeypatch.setattr(replicated_writes.ReplicatedWrites, "stop", stop_and_resume)
    text = f'{SMALL}matrix = {{server = "postgres-18", backup = "pg-basebackup"}}'

    [trial] = run(text, local, at_progress("Catching up", fall_behind)).trials

    result = trial.step("replica")
    assert (trial.status, result.verified, result.seconds, result.lag_seconds) == (
        Status.DONE,
        True,
        None,
        None,
    )
    assert any(
        re.match(r"The replica never caught up\. It applied 0 .* source wrote \d+", note)
        for note in trial.notes
    )
