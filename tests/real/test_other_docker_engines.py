"""Engines that share nothing with the app, go away, or stand for other machines."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from docker.context import ContextAPI

from second_docker_engine import SecondEngine
from support import (
    DATA,
    assert_all_done,
    assert_restored,
    dataset_of,
    in_docker,
    names_of,
    once_at,
    report_of,
    unavailable,
    workbench,
)
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.model.errors import BadInput
from workbench.model.events import Progress, TrialChanged
from workbench.model.records import Status
from workbench.runner import Controls, host_worker, resume
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import AGENT
from workbench.runtimes.docker import DockerRuntime
from workbench.runtimes.docker_engine import DockerEngine
from workbench.runtimes.scratch import Scratch

SMALL = 'dataset.rows = 1000\nmatrix.server = "postgres-18"\nsteps = ["load", "range"]\n'


@pytest.fixture(scope="module")
def filled_engine(docker):
    if os.getuid() != 0 or not shutil.which("dockerd"):
        unavailable("This needs root and dockerd.")
    software = SERVERS["postgres-18"].software
    docker.install(software, print, CancelToken())
    with tempfile.TemporaryDirectory(prefix="engine-", dir="/var/tmp") as folder:  # a socket's path is short
        engine = SecondEngine(Path(folder), docker.engine.info["Driver"])
        try:
            engine.start()
            for image in (AGENT.image, software.image):
                list(DockerEngine(engine.url).api.load_image(docker.api.get_image(image)))
            yield engine
        finally:
            engine.kill()


@pytest.fixture
def engine(filled_engine, tmp_path, monkeypatch):
    """It is the context `far`, in a Docker configuration of the test's own."""
    (configuration := tmp_path / "docker").mkdir()
    (configuration / "config.json").write_text("{}")
    monkeypatch.setenv("DOCKER_CONFIG", str(configuration))
    ContextAPI.create_context("far", host=filled_engine.url)
    filled_engine.start()
    yield filled_engine
    assert (in_docker(DockerRuntime(filled_engine.url)), Scratch.all_recorded()) == ([], [])
    assert list(filled_engine.var_tmp.rglob("workbench-*")) == []


def test_the_main_job_needs_no_shared_file(engine, write, workspace, tmp_path):
    (engine.var_tmp / "backups").mkdir()
    experiment = write(f"""{dataset_of(DATA / "awkward_postgres.sql")}
        steps = ["load", "range", "update", "backup", "restore"]
        step.update.count = 20
        matrix.server = "postgres-18"
        variants = [{{}}, {{backup = "pg-basebackup", backup_disk = "/var/tmp/backups"}}]""")

    ended = workbench(
        "run", experiment, "-o", tmp_path / "r.json", env=os.environ | {"DOCKER_HOST": engine.url}
    )

    assert ended.returncode == 0, ended.stderr
    assert f"at {engine.url} " in ended.stdout
    assert "It does not share the workspace, so trials use its own disk." in ended.stdout
    report = json.loads((tmp_path / "r.json").read_text())
    for trial in report["trials"]:
        load, *_, restore = trial["steps"]
        assert (load["written_bytes"] > 0, load["data_bytes"] > 0, restore["verified"]) == (True, True, True)
    assert [(one["folder"], one["fsync_per_second"] > 0) for one in report["disk_probes"]] == [
        ("Docker's own disk", True)
    ]


def test_the_engines_own_disk_is_mounted_by_name(engine, run):
    """Docker Desktop's proxy for WSL would look for a volume's path in the user's distribution."""
    runtime, mounts = DockerRuntime("far"), []

    def record_mounts():
        mounts.extend(mount for container in runtime.api.containers() for mount in container["Mounts"])

    assert_all_done(run(SMALL, runtime, once_at(0, "range", record_mounts)))
    assert {mount["Type"] for mount in mounts} == {"volume"}


def test_the_current_context_is_followed_and_its_folders_are_its_own(engine, plan, run, tmp_path):
    ContextAPI.set_current_context("far")
    runtime = choose_runtime("docker")

    assert "at far (" in runtime.description
    with pytest.raises(BadInput, match="does not exist for the Docker engine on"):
        plan(f'matrix.disk = "{tmp_path}"', runtime)
    with pytest.raises(BadInput, match=r'no context "fra"\. The nearest is "far"'):
        plan('matrix.host = "fra"', runtime)
    assert "default and far are one machine" in plan('matrix.host = ["default", "far"]', runtime).warnings[0]
    [trial] = run(SMALL + 'matrix.disk = "/dev/shm"', runtime).trials
    assert "is in memory (tmpfs)" in trial.reason


def test_machines_work_side_by_side_and_one_of_them_over_ssh(
    engine, run, local, write, monkeypatch, tmp_path
):
    engine.start("other-machine")
    # In place of a login, the command that ssh is given runs on the spot.
    write(f"#!/bin/sh\nexec docker --host={engine.url} system dial-stdio", "ssh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    subprocess.run(["docker", "context", "create", "lab", "--docker=host=ssh://lab.invalid"], check=True)
    running, seen = set(), set()

    def listen(event):
        if isinstance(event, TrialChanged):
            trial = event.trial
            (running.add if trial.status is Status.RUNNING else running.discard)((trial.label, trial.repeat))
            seen.add(tuple(sorted(label for label, _ in running)))

    finished = run(SMALL + 'repeats = 2\nmatrix.host = ["default", "lab"]', choose_runtime("local"), listen)

    assert_all_done(finished)
    assert seen <= {(), ("on default",), ("on lab",), ("on default", "on lab")}
    assert ("on default", "on lab") in seen
    assert "(other-machine)" in finished.hosts["lab"]["runtime"]
    report = report_of(finished, ".md")
    assert "Host lab" in report
    assert "ran on different machines" in report


def test_a_run_continues_once_its_engine_is_back(engine, run):
    kill = once_at(0, "range", engine.kill)

    def listen(event):
        kill(event)
        if isinstance(event, Progress) and "Waiting for it to come back" in event.text:
            engine.start()

    lost, other = run(SMALL + 'repeats = 2\nmatrix.disk = "/var/tmp"', DockerRuntime("far"), listen).trials

    assert (lost.status, other.status) == (Status.INTERRUPTED, Status.DONE), other.reason
    assert (lost.reason, names_of(lost)) == ("The Docker engine far stopped answering.", ["load"])


def test_an_engine_that_stays_away_leaves_a_run_to_resume(engine, run, local, workspace, monkeypatch):
    monkeypatch.setattr(host_worker, "RECONNECT_SECONDS", 1)
    text = SMALL.replace('"range"', '"backup", "restore"') + 'repeats = 2\nmatrix.host = "far"'

    first = run(text, choose_runtime("local"), once_at(0, "backup", engine.kill))

    assert [one.status for one in (first, *first.trials)] == [Status.INTERRUPTED] * 3
    assert "The Docker engine far may still hold" in workbench("clean").stderr
    engine.start()
    for trial in resume(first.id, workspace, lambda event: None, Controls()).trials:
        assert_restored(trial)


def test_stop_does_not_wait_for_an_engine_that_is_frozen(engine, run):
    controls = Controls()

    def freeze():
        engine.daemon.suspend()
        controls.stop()

    finished = run(SMALL, DockerRuntime("far"), once_at(0, "range", freeze), controls)

    assert (finished.status, names_of(finished.trials[0])) == (Status.CANCELLED, ["load"])
    engine.daemon.resume()
    assert workbench("clean").returncode == 0
