"""Simulate how often identical variants are called different by someone who looks after every round.

    .venv/bin/python benchmarks/false_differences.py [RUNS] [ROUNDS]

A run counts as wrong if any of its variants is clearly different from the baseline at any look. The
test is the one that a report uses.
"""

import random
import sys

from workbench.results.statistics.difference_test import DifferenceTest
from workbench.steps.load import LOAD_TIME

NOISES = {
    "even noise": lambda rng, variant: rng.gauss(0, 0.05),
    "every fifth variant five times as noisy": lambda rng, variant: rng.gauss(
        0, 0.25 if variant % 5 == 1 else 0.05
    ),
    "a baseline five times as noisy": lambda rng, variant: rng.gauss(0, 0.05 if variant else 0.25),
    "one trial in ten stalls": lambda rng, variant: rng.gauss(0, 0.05) + (rng.random() < 0.1),
}
"""The logarithm of the factor by which a measurement is off."""


def finds_a_difference(rng, noise, variants, rounds):
    all_series = [[] for _ in range(variants - 1)]
    for _ in range(rounds):
        baseline = noise(rng, 0)
        for variant, series in enumerate(all_series, 1):
            series.append(noise(rng, variant) - baseline)
        test = DifferenceTest.of_series(LOAD_TIME, all_series)
        if any(test.bounds(series).excludes(0) for series in all_series):
            return True
    return False


def main(runs="400", rounds="100"):
    rng = random.Random(1)
    for name, noise in NOISES.items():
        for variants in (2, 4, 50):
            wrong = sum(finds_a_difference(rng, noise, variants, int(rounds)) for _ in range(int(runs)))
            print(f"{name}, {variants} variants: {wrong / int(runs):.1%} of the runs", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
