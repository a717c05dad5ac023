"""Compare the ratios that alternating slices give with those of separate trials.

    .venv/bin/python benchmarks/slices.py [REPEATS] [RUNTIME]

The same read-only workload runs with a precision, which measures in slices, and with plain repeats, where
each server runs alone. The cache is smaller than the data, so that the servers read and evict pages.
"""

import sys
import tempfile
from pathlib import Path

import workbench
from workbench.results.statistics.comparison import Comparison

EXPERIMENT = """
steps = ["load", "point-select"]
dataset.rows = 100_000
step.point-select = { seconds = 2, warm_seconds = 1 }
matrix.cache = "8M"

[[variants]]
server = "mysql-8.4"
storage = ["innodb", "barracuda"]

[[variants]]
server = "postgres-18"
"""


def main(repeats="5", runtime="local"):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        # No run reaches so fine a precision, so the budget decides how many rounds there are.
        sliced = f'precision = "1%"\ntime_budget = "{int(repeats) * 20} s"'
        for name, keys in {"In slices": sliced, "Alone": f"repeats = {int(repeats)}"}.items():
            (file := Path(folder, "slices.toml")).write_text(keys + EXPERIMENT)
            experiment = workbench.load_experiment(file)
            run = workbench.run(workbench.plan(experiment, runtime=runtime, workspace=Path(folder, "runs")))
            comparison = Comparison.of(run)
            for variant in comparison.variants[1:]:
                difference = comparison.difference(variant, comparison.figure("throughput"))
                pairs = len(difference.log_ratios)
                print(f"{name}, {variant.label}, {pairs} pairs: throughput {difference.text}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
