"""Compare the workbench's wall time and figures with those of a plain shell script, on MySQL 8.4.

.venv/bin/python benchmarks/scripted.py storage 200000 4 local    the matrix, its rows, and the rounds

In each round both run the whole matrix once. They alternate in going first, because a machine's speed drifts.
The runtime applies only to the workbench. The script's server always runs as a local process.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections import Counter, defaultdict
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tomlkit

from workbench.agent.row_files import as_values_list, batches
from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import Setup
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import parse_experiment
from workbench.experiment.step_plans import StepPlans
from workbench.model.cancel import CancelToken
from workbench.model.events import Progress, Stage
from workbench.model.paths import Workspace
from workbench.model.records import Status
from workbench.model.units import format_bytes
from workbench.runner import Controls, execute, prepare_dataset, probe_disk_exclusively
from workbench.runtimes import choose_runtime, conda

MAX_TIME_RATIO, MAX_DEVIATION = 0.7, 0.1
SERVER, SCRIPT = SERVERS["mysql-8.4"], Path(__file__).with_suffix(".sh")
FIGURES = ("seconds", "data_bytes", "written_bytes", "backup_bytes")
STORAGE = """
    dataset = {builtin = "wiki"}
    step = {range.samples = 1, update.count = 1000}
    matrix = {server = "mysql-8.4", cache = "16M"}
    variants = [
        {storage = "innodb"},
        {storage = "barracuda", key_block_size = "8k"},
        {storage = "page-compressed", codec = ["lz4", "zlib"]},
    ]"""
BACKUPS = """
    steps = ["load", "backup", "restore"]
    dataset = {builtin = "wiki"}
    matrix = {server = "mysql-8.4", storage = "innodb", cache = "16M"}
    variants = [
        {backup = "mysqldump", backup_codec = ["none", "gzip", "zstd"]},
        {backup = "cold-copy", backup_codec = ["none", "zstd"]},
    ]"""


def ignore(*arguments):
    pass


class Side:
    """The workbench or the script: its figures, and where its time went."""

    def __init__(self, name, run_trials):
        self.name, self._run_trials = name, run_trials
        self.figures, self.stage_seconds = defaultdict(list), Counter()

    def run(self):
        os.sync()  # or it would pay for writes from before its clock
        self._stage, self._since = "Setting up", time.monotonic()
        began = self._since
        self._run_trials(self)
        self.enter(None)
        print(f"The {self.name} took {self._since - began:.1f} s", flush=True)

    def enter(self, stage):
        now = time.monotonic()
        self.stage_seconds[self._stage] += now - self._since
        self._stage, self._since = stage, now


def run_workbench(plan, runtime, side):
    def listen(event):
        if isinstance(event, Progress):
            side.enter(f"Running {event.step}" if event.stage is Stage.MEASURING else event.text)

    run = execute(plan, runtime, listen, Controls())
    for trial in run.trials:
        if trial.status is not Status.DONE:
            sys.exit(f"{trial.label}: {trial.reason or run.reason}")
        for step in trial.steps:
            for figure in FIGURES:
                if (value := getattr(step, figure)) is not None:
                    side.figures[trial.label, step.name, figure].append(value)


def run_script(plan, inputs, side):
    environment = os.environ | {"PATH": f"{conda.prefix(SERVER.software) / 'bin'}:{os.environ['PATH']}"}
    for planned in plan.variants:
        backup = [planned.variant[axis] for axis in ("backup", "backup_codec") if axis in planned.variant]
        command = ["bash", SCRIPT, inputs, planned.storage.table_options(SERVER, planned.variant), *backup]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as script:
            for line in script.stdout:
                match line.split():
                    case "stage", *words:
                        side.enter(" ".join(words))
                    case step, figure, value:
                        side.figures[planned.label, step, figure].append(float(value))
        if script.returncode:
            sys.exit(f"{planned.label}: the script failed.")


def write_inputs(folder, step_plans, planned):
    """Write the workbench's own settings and statements as files for the script."""
    dataset = step_plans.translation(SERVER.family).dataset
    [table] = dataset.tables
    setup = Setup({"innodb_buffer_pool_size": planned.variant["cache"]}, defaults=SERVER.defaults(1, False))
    (folder / "my.cnf").write_text(f"{SERVER.configuration(setup)}\n")
    (folder / "create.sql").write_text(
        f"CREATE DATABASE {table.database}; "
        f"CREATE TABLE {table.database}.{table.name} ({table.definitions}) COLLATE {table.collation}"
    )
    for name, options in planned.steps.items():
        if work := step_plans.of(SERVER.family, name, options):
            [[task]] = work.clients(1, dataset.folder)
            write_sql(folder / f"{name}.session", (*SERVER.client_session, *work.session))
            write_sql(folder / f"{name}.sql", task.get("statements") or inserts(task))


def inserts(task):
    for lines in batches(Path(task["file"]), 0, 1):
        yield task["insert"] + as_values_list(lines, task["binary"], SERVER.family).decode()


def write_sql(file, statements):
    with file.open("w", encoding="utf-8") as out:
        out.writelines(f"{statement};\n" for statement in statements)


def compare_figures(ours, theirs):
    """Print both sides' figures, and return whether all of them agree."""
    print(f"\n{'':<54}{ours.name:>12}{theirs.name:>12}  deviation; the target is {MAX_DEVIATION:.0%}")
    misses = 0
    for key, values in theirs.figures.items():
        label, step, figure = key
        one, other = median(ours.figures[key]), median(values)
        show = "{:.3f} s".format if figure == "seconds" else format_bytes
        deviation = one / other - 1
        line = f"{label:<32} {step:<8}{figure:<13}{show(one):>12}{show(other):>12}{deviation:>+11.1%}"
        if abs(deviation) > MAX_DEVIATION:
            misses += 1
            line += "  missed"
            if len(values) > 1:
                line += f"; the script's own rounds differ by {max(values) / min(values) - 1:.0%}"
        print(line)
    return not misses


def compare_times(ours, theirs):
    """Print where each side's time went, and return whether the workbench is fast enough."""
    for side in (ours, theirs):
        print(f"\nThe {side.name}'s {side.stage_seconds.total():.1f} s")
        for stage, seconds in side.stage_seconds.most_common():
            if seconds >= 0.05:
                print(f"{seconds:>8.1f} s  {stage}")
    ratio = ours.stage_seconds.total() / theirs.stage_seconds.total()
    print(f"\nThe workbench takes {ratio:.2f} of the script's time; the target is at most {MAX_TIME_RATIO}")
    return ratio <= MAX_TIME_RATIO


def main(matrix, rows, rounds, runtime):
    document = tomlkit.parse(STORAGE if matrix == "storage" else BACKUPS)
    document["name"], document["dataset"]["rows"] = f"Scripted {matrix}", rows
    experiment = parse_experiment(tomlkit.dumps(document), Path("scripted.toml"))
    runtime, cancel = choose_runtime(runtime), CancelToken()
    plan = make_plan(experiment, runtime, Workspace.locate())
    first = plan.variants[0]
    for one in (runtime, choose_runtime("local")):
        one.install(SERVER.software, ignore, cancel)
    step_plans = StepPlans(experiment, prepare_dataset(plan, runtime, ignore, cancel))
    probe_disk_exclusively(first.disk, ignore, cancel)
    with TemporaryDirectory(prefix="scripted-", dir=first.disk.folder) as inputs:
        write_inputs(Path(inputs), step_plans, first)
        ours = Side("workbench", partial(run_workbench, plan, runtime))
        theirs = Side("script", partial(run_script, plan, inputs))
        for side in islice(cycle((ours, theirs, theirs, ours)), 2 * rounds):
            side.run()
    return not all([compare_figures(ours, theirs), compare_times(ours, theirs)])


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that the script's inputs are removed
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("matrix", choices=("storage", "backups"))
    parser.add_argument("rows", type=int)
    parser.add_argument("rounds", type=int)
    parser.add_argument("runtime", choices=("docker", "local"), nargs="?", default="docker")
    sys.exit(main(**vars(parser.parse_args())))
