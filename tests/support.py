"""What the tests share, other than fixtures."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import psutil
import pytest

from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import Setup
from workbench.databases.servers.instance import Instance
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import load_experiment
from workbench.model.cancel import CancelToken
from workbench.model.events import Sampled
from workbench.model.paths import APP, Workspace, user_cache
from workbench.model.records import DatasetFacts, MixFacts, Run, Sample, Status, Trial
from workbench.results.reports import write_report
from workbench.results.store import Store
from workbench.runtimes.base import Limits
from workbench.steps import STEPS
from workbench.steps.load import LoadResult
from workbench.steps.workload import WorkloadResult
from workbench.steps.workload.result import QueryResult

CHECKOUT = Path(__file__).resolve().parent.parent
DATA = CHECKOUT / "tests" / "data"
FIRST_DEMO = CHECKOUT / "tests" / "formats" / "store-3-bundle-1" / "demo.workbench"
INPUTS = CHECKOUT.parent / "shared" / "inputs"
WORKBENCH = [sys.executable, "-P", "-m", "workbench"]


def unavailable(reason):
    """Skip the test for this reason, or fail it in CI, where nothing may be missing."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def workbench(*arguments, timeout=900, **options):
    """Run the command line as a process, and return it with its output as text."""
    return subprocess.run(
        [*WORKBENCH, *map(str, arguments)], capture_output=True, text=True, timeout=timeout, **options
    )


def scratch_folders(disk):
    return sorted(Path(disk).glob("workbench-*"))


def processes_of(scratch_name):
    """Return the processes whose command line names this scratch folder."""
    return [
        process
        for process in psutil.process_iter(["cmdline"])
        if any(scratch_name in word for word in process.info["cmdline"] or ())
    ]


def alive(processes):
    def is_alive(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def in_docker(runtime):
    """Return the containers and volumes that this user's runs have on the runtime's engine."""
    if runtime.name != "docker":
        return []
    ours = {"label": "=".join(*runtime.labels.items())}
    return runtime.api.containers(all=True, filters=ours) + (runtime.api.volumes(ours)["Volumes"] or [])


def wait_until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def once_at(position, step, action):
    """Return a listener that calls `action` at the first sample of this step of this trial."""
    done = []

    def listen(event):
        if (
            isinstance(event, Sampled)
            and (event.position, event.sample.step) == (position, step)
            and not done
        ):
            done.append(action())

    return listen


def latest(workspace):
    with Store(workspace) as store:
        return store.find("latest")


def names_of(trial):
    return [step.name for step in trial.steps]


def dataset_of(*files):
    """Return the line of TOML that makes these files the dataset."""
    return f"dataset.files = {json.dumps(list(map(str, files)))}\n"


def assert_restored(trial):
    assert trial.status is Status.DONE, trial.reason
    backup, restore = trial.step("backup"), trial.step("restore")
    assert restore.verified is True
    assert (
        min(backup.seconds, backup.backup_bytes, restore.seconds, restore.data_bytes, restore.written_bytes)
        > 0
    )


def assert_all_done(run):
    others = [
        f"{one.label}: {one.status}. {one.reason}" for one in run.trials if one.status is not Status.DONE
    ]
    assert not others, "\n".join(others)


def made_up_trial(position, label="InnoDB", variant_index=None, repeat=1, status=Status.DONE, **load):
    """Return a trial's record with invented figures for its load, for tests that need no server."""
    figures = {"seconds": 2.0, "operations": 10, "logical_bytes": 100, "data_bytes": 200} | load
    return Trial(
        position,
        position if variant_index is None else variant_index,
        repeat,
        label,
        {"server": "mysql-8.4", "storage": "innodb"},
        status,
        seconds=10.0 if status is Status.DONE else None,
        steps=(LoadResult("load", latency_seconds={"p99": 0.1}, **figures),) if status is Status.DONE else (),
    )


def made_up_run(*trials, name="A run", status=Status.DONE):
    return Run(
        1,
        name,
        "",
        "a.toml",
        "local",
        ("load",),
        datetime(2024, 1, 1, tzinfo=UTC),
        "0",
        status=status,
        dataset=DatasetFacts("wiki", 1, 10, 100),
        trials=trials,
    )


def repeated(**loads):
    """Return a run with a variant for each keyword, and a repeat for each set of load figures in its list."""
    each = [
        (label, index, repeat, figures)
        for index, (label, own) in enumerate(loads.items())
        for repeat, figures in enumerate(own, 1)
    ]
    return made_up_run(*(made_up_trial(n, *names, **figures) for n, (*names, figures) in enumerate(each)))


def made_up_study(variants=53, repeats=3):
    """Return a run of the preset compression-study with random figures."""
    plan = make_plan(load_experiment("compression-study"), None, Workspace(CHECKOUT))
    rng = random.Random(1)
    drawn = [(planned, rng.uniform(0.2, 1), rng.uniform(1, 4)) for planned in plan.variants[:variants]]
    trials = []
    for repeat in range(1, repeats + 1):
        for index, (planned, size, cost) in enumerate(drawn):
            size, cost = (size, cost) if index else (1, 1)
            steps = []
            for name, seconds, operations in (("load", 9, 10**6), ("range", 0.4, 1), ("update", 6, 20_000)):
                taken, written = seconds * cost * rng.uniform(0.97, 1.03), int(size * cost * 4e8)
                ranks = {"p1": 0.4, "p50": 1, "p90": 2, "p99": 3 * cost, "max": 40}
                steps.append(
                    STEPS[name].result_type(
                        name,
                        seconds=taken,
                        operations=operations,
                        changed_rows=0 if name == "range" else operations,
                        logical_bytes=10**8,
                        data_bytes=int(size * 2e8),
                        written_bytes=written,
                        written_by={"data": written // 2, "log": written // 3},
                        latency_seconds={rank: times * taken / operations for rank, times in ranks.items()},
                        counters={"innodb_pages_written": written >> 15},
                    )
                )
            trial = Trial(len(trials), index, repeat, planned.label, planned.variant, Status.DONE, seconds=30)
            adoption = {"SQL": f"ALTER TABLE t COMMENT '{index}';"}
            trials.append(replace(trial, steps=tuple(steps), adoption=adoption, log=f"log {len(trials)}"))
    run = made_up_run(*trials, name=plan.experiment.name)
    return replace(
        run,
        steps=("load", "range", "update"),
        experiment=plan.experiment.text,
        question=plan.experiment.question,
        dataset=DatasetFacts("wiki", 1, 10**6, 10**8, generated=True),
    )


def stored(workspace, run):
    """Add the run to the workspace's store with invented samples, in which each step takes ten seconds."""

    def samples(trial):
        return [
            Sample(step.name, 10 * number + n, False, n << 20, n << 21, n * 100, n * 100, n * 0.9)
            for number, step in enumerate(trial.steps)
            for n in range(1, 9)
        ]

    with Store(workspace) as store:
        return store.add(run, map(samples, run.trials))


def report_of(run, suffix=".html"):
    with tempfile.TemporaryDirectory() as folder:
        write_report(run, file := Path(folder, f"report{suffix}"))
        return file.read_text(encoding="utf-8-sig")


@contextmanager
def server_in(runtime, name, disk):
    """Start a server outside any trial, and yield its Instance."""
    server = SERVERS[name]
    runtime.install(server.software, print, CancelToken())
    with runtime.session(), runtime.sandbox(server.software, disk, CancelToken()) as sandbox:
        instance = Instance(server, sandbox, CancelToken(), lambda line: None)
        instance.initialise(Setup(defaults=server.defaults(1, buffered=False)), Limits())
        yield instance


def private_cache(folder):
    """Make a cache folder that shares the user's servers and disk probes, and return its environment.

    The run lock lies in the cache folder, so runs with different folders do not wait for each other.
    """
    (folder / APP).mkdir(parents=True, exist_ok=True)
    for name in ("servers", "disk-probes"):
        (shared := (user_cache() / name).resolve()).mkdir(exist_ok=True)
        if not (folder / APP / name).is_symlink():
            (folder / APP / name).symlink_to(shared)
    return {"XDG_CACHE_HOME": str(folder)}


def made_up_mix_run():
    """Return a run whose step app has the query lookup, which takes twice as long on B as on A."""

    def trial(position):
        index, repeat = position % 2, position // 2 + 1
        seconds = (0.002 if index else 0.001) * (1 + position / 100)
        query = QueryResult("lookup", "SELECT ?", 1, 100, {"p50": seconds, "p99": seconds})
        app = WorkloadResult("app", seconds=1, operations=100, queries=(query,))
        made = made_up_trial(position, "AB"[index], index, repeat)
        return replace(made, steps=(*made.steps, app), variant=made.variant | {"label": made.label})

    run = made_up_run(*map(trial, range(8)))
    return replace(run, steps=("load", "app"), kinds={"app": "query"}, mixes={"app": MixFacts(("lookup",))})
