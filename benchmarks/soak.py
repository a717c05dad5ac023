"""End real runs at random moments and resume them, in both runtimes, also while two servers replicate.

.venv/bin/python benchmarks/soak.py kill 100    SIGKILL: is anything lost, or left?
.venv/bin/python benchmarks/soak.py stop 30     Ctrl-C: how long does it take?
"""

import os
import random
import signal
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median

import psutil

from workbench.model.cancel import CancelToken
from workbench.model.errors import Cancelled
from workbench.model.paths import Workspace
from workbench.model.records import Status
from workbench.results.store import Store
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import Software
from workbench.runtimes.scratch import Scratch

MAX_STOP_SECONDS = 5
EXPERIMENT = """
    repeats = 2
    steps = ["load", "update", "backup", "restore"]
    dataset.rows = 10_000
    step.update.count = 100
    variants = [
        {server = "postgres-18", backup = "pg-dump"},
        {server = "postgres-18", backup = "cold-copy", filesystem = "ext4"},
        {server = "mariadb-11.8", backup = "chunked"},
    ]"""
REPLICAS = """
    steps = ["load", "replica"]
    dataset.rows = 2000
    step.replica = {seconds = 1, find_rate = false}
    variants = [{server = "postgres-18", backup = "pg-basebackup"}, {server = "mariadb-11.8"}]"""
GALERA = """
    steps = ["load", "galera-join"]
    dataset.rows = 2000
    step.galera-join.transfer = "rsync"
    matrix.server = "mariadb-11.8\""""
WORKSPACES = (  # each with its runtime, its experiment, and the mean time for which its app lives
    ("docker", EXPERIMENT, 6),
    ("local", EXPERIMENT, 6),
    ("docker", REPLICAS, 15),
    ("local", REPLICAS, 12),
    ("docker", GALERA, 15),
)


class SoakWorkspace:
    """A workspace whose run is resumed until it is done, and is then replaced by a new run."""

    def __init__(self, folder, runtime, experiment, mean_life_seconds):
        folder.mkdir()
        self.workspace, self._runtime = Workspace(folder / "workspace"), runtime
        self.mean_life_seconds = mean_life_seconds
        self._file = folder / "soak.toml"
        self._file.write_text(experiment)
        self.run = None

    def start(self):
        is_unfinished = self.run and any(
            one.status not in (Status.DONE, Status.SKIPPED) for one in self.run.trials
        )
        words = ["resume", "latest"] if is_unfinished else ["run", self._file, f"--runtime={self._runtime}"]
        command = [sys.executable, "-m", "workbench", *words, f"--workspace={self.workspace.folder}"]
        return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def faults(self):
        """Yield whatever has been damaged or lost since the previous call, and each failed trial."""
        with Store(self.workspace) as store:
            before, self.run = self.run, store.latest_id() and store.run(store.latest_id())
            since = store.run(before.id).trials if before else ()
        with closing(sqlite3.connect(self.workspace.store)) as database:
            if database.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
                yield "a damaged store"
        for then, now in zip(before.trials if before else (), since, strict=True):
            if len(now.steps) < len(then.steps) or (then.status is Status.DONE and now != then):
                yield "a lost step"
        for trial in self.run.trials if self.run else ():
            if trial.status is Status.FAILED:
                yield f"a failed trial: {trial.reason}"


def leftovers(folder):
    """Return everything on this machine that a run could have left behind, by kind."""
    docker = choose_runtime("docker")
    ours = {"label": "=".join(*docker.labels.items())}
    backing = subprocess.check_output(["losetup", "--list", "--output=BACK-FILE"], text=True)
    return {
        "containers": docker.api.containers(all=True, filters=ours),
        "volumes": docker.api.volumes(ours)["Volumes"] or [],
        "processes": [one for one in psutil.process_iter(["cmdline"]) if "/workbench-" in str(one.info)],
        "loop devices": [line for line in backing.splitlines() if "workbench-" in line],
        "folders": [*folder.rglob("workbench-*"), *Scratch.all_recorded()],
        "shared memory": [*os.listdir("/dev/shm"), *Path("/proc/sysvipc/shm").read_text().splitlines()],  # noqa: PTH208
    }


def stop_a_build(seconds):
    cancel, software = CancelToken(), Software("soak", "agent", debian_packages=("g++", "gfortran", "clang"))
    threading.Timer(seconds, cancel.request).start()
    began = time.monotonic()
    try:
        choose_runtime("docker").install(software, lambda line: None, cancel)
    except Cancelled:
        return time.monotonic() - began - seconds
    sys.exit("The image was built before it could be stopped.")


def main(ending, count):
    rng, faults, stops = random.Random(1), Counter(), []
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        workspaces, before = (
            [SoakWorkspace(Path(scratch, str(number)), *one) for number, one in enumerate(WORKSPACES)],
            leftovers(Path(scratch)),
        )
        while len(stops) < int(count):
            app = (workspace := workspaces[len(stops) % len(workspaces)]).start()
            try:
                app.wait(1 + rng.expovariate(1 / workspace.mean_life_seconds))
            except psutil.TimeoutExpired:
                began = time.monotonic()
                app.send_signal({"kill": signal.SIGKILL, "stop": signal.SIGINT}[ending])
                app.wait()
                stops.append(time.monotonic() - began)
            faults.update(workspace.faults())
        for workspace in workspaces:
            if workspace.start().wait():
                faults["a run that could not be finished"] += 1
            faults.update(workspace.faults())
        for kind, found in leftovers(Path(scratch)).items():
            faults[f"{kind} left"] += sum(one not in before[kind] for one in found)
    print(f"{len(stops)} times {ending}: {dict(+faults) or 'nothing was lost, damaged or left'}")
    if ending == "stop":
        builds = [stop_a_build(seconds) for seconds in (0.5, 3, 8)]
        print(f"A run ended after {median(stops):.1f} s, and {max(stops):.1f} s at the longest")
        print(f"The building of an image ended after {max(builds):.1f} s at the longest")
        stops += builds
    return bool(+faults) or max(stops) > MAX_STOP_SECONDS


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
