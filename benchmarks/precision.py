"""Count how often a run with a precision finds a planted slowdown, and how often it invents one.

    .venv/bin/python benchmarks/precision.py [RUNS] [RUNTIME]

Each run measures three servers for at most two minutes: a baseline, an identical one, and one whose query
reads 10% more rows. Meanwhile a neighbour takes a core in bursts. A variant counts as called different if it
was so after any round, as a user who watches the run would see it.
"""

import multiprocessing
import random
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import workbench
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.significance import Support

QUERY = "SELECT SUM(CRC32(title)) FROM (SELECT title FROM pagecounts ORDER BY id LIMIT {}) first_rows"
EXPERIMENT = f"""
precision = "5%"
time_budget = "2 min"
steps = ["load", "scan"]
dataset.rows = 10_000
step.scan = {{ sql = "{QUERY.format(2000)}", compare_answers = false }}

[[variants]]
label = "baseline"

[[variants]]
label = "identical"

[[variants]]
label = "slowed"
step.scan.sql = "{QUERY.format(2210)}"
"""


def take_a_core_in_bursts():
    while True:
        end = time.monotonic() + random.uniform(0.2, 3)
        while time.monotonic() < end:
            pass
        time.sleep(random.uniform(0.2, 3))


def differences_by_round(run, label):
    """Yield the variant's difference in throughput as it stood after each round."""
    for last in sorted({trial.round for trial in run.trials}):
        comparison = Comparison.of(replace(run, trials=tuple(one for one in run.trials if one.round <= last)))
        yield comparison.difference(comparison.variant(label), comparison.figure("throughput"))


def main(runs="20", runtime="local"):
    neighbour = multiprocessing.Process(target=take_a_core_in_bursts, daemon=True)
    neighbour.start()
    found = invented = 0
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        (file := Path(folder, "planted.toml")).write_text(EXPERIMENT)
        for number in range(1, int(runs) + 1):
            plan = workbench.plan(
                workbench.load_experiment(file), runtime=runtime, workspace=Path(folder, "runs")
            )
            run = workbench.run(plan)
            slowed, identical = (list(differences_by_round(run, label)) for label in ("slowed", "identical"))
            found += slowed[-1].tone == "bad"
            invented += any(difference.support is Support.CLEAR for difference in identical)
            seconds = (run.finished - run.started).total_seconds()
            print(
                f"Run {number}, {len(slowed)} rounds in {seconds:.0f} s: "
                f"slowed {slowed[-1].text}, identical {identical[-1].text}",
                flush=True,
            )
    print(f"The slowdown was found in {found} of {runs} runs.")
    print(f"The identical variant was called different in {invented} of {runs} runs.")


if __name__ == "__main__":
    main(*sys.argv[1:])
