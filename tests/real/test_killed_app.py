"""SIGKILL in every stage. No finished step is lost, and the next start removes the rest."""

import re
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from support import (
    CHECKOUT,
    WORKBENCH,
    alive,
    assert_restored,
    in_docker,
    latest,
    private_cache,
    wait_until,
    workbench,
)
from workbench.model.records import Status
from workbench.runtimes import choose_runtime
from workbench.runtimes.scratch import Scratch

# The later kills come at earlier stages too, so that a second attempt gets less far than the first.
STAGES = [
    ("", "Generated"),
    ("", "Starting the server"),
    ("load", "Running"),
    ("update", "Restarting cold"),
    ("backup", "Running"),
    ("load", "Settling"),
    ("restore", "Running"),
    ("", "Cleaning up"),
]


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    for name, value in private_cache(tmp_path / "cache").items():
        monkeypatch.setenv(name, value)


def kill_in(experiment, runtime, step, text):
    """Run the app until it is killed and its children have ended. Return how many steps it had finished."""
    command = [sys.executable, CHECKOUT / "tests" / "killed_app.py", experiment, runtime.name, step, text]
    ended = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=900)
    assert ended.returncode == -signal.SIGKILL
    lines, processes = [line.split() for line in ended.stdout.splitlines()], []
    for pid in (int(number) for what, number in lines if what == "process"):
        with suppress(psutil.NoSuchProcess):
            processes.append(psutil.Process(pid))
    wait_until(lambda: not alive(processes))
    return max((int(number) for what, number in lines if what == "steps"), default=0)


def test_a_run_that_is_killed_in_every_stage_still_gets_done(runtime, own_cache, write, workspace):
    runtime = choose_runtime(runtime.name)  # its label follows the cache
    experiment = write("""
        steps = ["load", "update", "backup", "restore"]
        dataset.rows = 3000
        step.update.count = 20
        matrix.server = "postgres-18"
        """)
    (bystander := workspace.folder / "workbench-0123456789ab").mkdir(parents=True)
    finished_steps, names = 0, set()

    for stage in STAGES:
        finished_steps = max(kill_in(experiment, runtime, *stage), finished_steps)

        run = latest(workspace)
        assert run.status is Status.INTERRUPTED
        assert len(run.trials[0].steps) >= finished_steps, stage
        with closing(sqlite3.connect(workspace.store)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        left = {scratch.name for scratch in Scratch.all_recorded()}
        assert left and not left & names, "Each start removes what the last one left."
        names |= left
        if run.trials[0].status is Status.DONE:  # the clean-up was quicker than the kill
            break

    assert finished_steps == 4
    assert workbench("resume", "latest", "--add-repeats=1").returncode == 0
    for trial in latest(workspace).trials:
        assert_restored(trial)
    bystander.rmdir()
    assert (Scratch.all_recorded(), in_docker(runtime)) == ([], [])
    assert list(workspace.folder.rglob("workbench-*")) == []
    assert [name for name in names if Path("/dev/shm", name).exists()] == []


def shared_memory_under_initdb(app):
    """Return the shared memory files of initdb's longest stage, which lasts long enough to be killed."""
    for process in app.children(recursive=True):
        with suppress(psutil.Error, OSError):  # another child may have ended
            if "--single" in process.cmdline():
                return re.findall(r"/dev/shm/PostgreSQL\.\d+", Path(f"/proc/{process.pid}/maps").read_text())
    return []


def test_a_kill_while_postgres_is_initialised_leaves_no_shared_memory(own_cache, write, workspace):
    experiment = write('dataset.rows = 1000\nmatrix.server = "postgres-18"')
    app = psutil.Popen([*WORKBENCH, "run", experiment, "--runtime=local"], stdout=subprocess.DEVNULL)
    while not (files := shared_memory_under_initdb(app)):
        assert app.poll() is None
        time.sleep(0.005)

    family = app.children(recursive=True)
    app.kill()
    app.wait()
    for scratch in Scratch.abandoned():  # at once, while the agent tidies up
        scratch.clean_up()

    assert alive(family) == []
    assert [file for file in files if Path(file).exists()] == []


@pytest.mark.parametrize("filesystem", ["ext4", "zfs"])
def test_no_mount_device_or_pool_outlives_the_app(docker, root, own_cache, write, workspace, filesystem):
    runtime = choose_runtime("docker")
    experiment = write(
        f'dataset.rows = 1000\nmatrix = {{server = "postgres-18", filesystem = "{filesystem}"}}'
    )

    kill_in(experiment, runtime, "load", "Running")
    names = [scratch.name for scratch in Scratch.all_recorded()]
    assert in_docker(runtime)
    assert "what was left of" in workbench("clean").stdout

    def leftovers():
        backing = subprocess.check_output(["losetup", "--list", "--output=BACK-FILE"], text=True)
        return [name for name in names if name in backing + Path("/proc/mounts").read_text()]

    wait_until(lambda: not leftovers())
    assert (Scratch.all_recorded(), in_docker(runtime)) == ([], [])
