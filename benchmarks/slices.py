"""Compare the ratios that alternating slices give with those of separate trials.

    .venv/bin/python benchmarks/slices.py [BLOCKS] [RUNTIME]

The same read-only workload runs with a precision, which measures in slices, and with plain repeats, where
each server runs alone. The two methods alternate in blocks of five repeats, so that they see the same
machine. The cache is smaller than the data, so that the servers read and evict pages.
"""

import math
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import fmean, variance

import workbench
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.fixed_sample import critical_t

EXPERIMENT = """
repeats = 5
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
METHODS = {"in slices": 'precision = "1%"\ntime_budget = "1 s"', "alone": ""}
"""The budget leaves no time for more than the five repeats."""


def describe(log_ratios, other=None):
    """Return the mean ratio, or its ratio to the other method's, with a 95% interval."""
    groups = [log_ratios, other] if other else [log_ratios]
    centre = fmean(log_ratios) - (fmean(other) if other else 0)
    error = math.sqrt(sum(variance(group) / len(group) for group in groups))
    margin = critical_t(min(map(len, groups)) - 1, 0.05) * error
    return f"{math.exp(centre):.2f} ({math.exp(centre - margin):.2f} to {math.exp(centre + margin):.2f})"


def main(blocks="4", runtime="local"):
    found = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        for method in list(METHODS) * int(blocks):
            (file := Path(folder, "slices.toml")).write_text(METHODS[method] + EXPERIMENT)
            experiment = workbench.load_experiment(file)
            run = workbench.run(workbench.plan(experiment, runtime=runtime, workspace=Path(folder, "runs")))
            comparison = Comparison.of(run)
            for variant in comparison.variants[1:]:
                difference = comparison.difference(variant, comparison.figure("throughput"))
                found[variant.label][method] += difference.log_ratios
    for label, by_method in found.items():
        for method, log_ratios in by_method.items():
            print(f"{label}, {method}, {len(log_ratios)} pairs: throughput {describe(log_ratios)}")
        print(f"{label}, in slices against alone: {describe(*by_method.values())}")


if __name__ == "__main__":
    main(*sys.argv[1:])
