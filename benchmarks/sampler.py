"""Measure how much the live sampler slows MySQL 8.4, by switching it on and off under constant point selects.

.venv/bin/python benchmarks/sampler.py 250 local    the pairs of windows, and the runtime
"""

import math
import os
import sys
import time
from pathlib import Path
from statistics import fmean, stdev
from typing import NamedTuple

from workbench.agent.load_generator.event_loop import Pace, WorkloadSpec
from workbench.databases.servers.base import Setup
from workbench.databases.servers.instance import Instance
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import parse_experiment
from workbench.experiment.step_plans import StepPlans
from workbench.model.cancel import CancelToken
from workbench.model.paths import Workspace
from workbench.model.records import Trial
from workbench.options.storage import STORAGES
from workbench.results.statistics.fixed_sample import critical_t
from workbench.runner import prepare_dataset
from workbench.runtimes import choose_runtime
from workbench.runtimes.base import Limits
from workbench.steps import STEPS
from workbench.steps.context import TrialContext, TrialReporter
from workbench.steps.support.bind_parameters import bind_parameters
from workbench.steps.support.meter import SAMPLE_SECONDS, ServerGauges

STEP, WINDOW_SECONDS, WARMING_SECONDS, MIN_RATIO = "point-select", 1, 5, 0.98
CORES = len(os.sched_getaffinity(0))
EXPERIMENT = f"""
    steps = ["load", "{STEP}"]
    dataset = {{builtin = "sysbench", rows = 100_000}}
    matrix = {{server = "mysql-8.4"}}"""


class Totals(NamedTuple):
    seconds: float
    operations: int
    app_cpu_seconds: float
    agent_cpu_seconds: float

    @property
    def rate(self):
        return self.operations / self.seconds

    def since(self, earlier):
        return Totals(*(now - then for now, then in zip(self, earlier, strict=True)))


def ignore(*arguments, **options):
    pass


def start_workload(context, operation):
    """Start point selects that continue until the sandbox closes."""
    pace = Pace(connections=4 * CORES, transactions=None, seconds=None, per_second=None)
    statements = bind_parameters(context, operation.templates, skewed=False)
    job = WorkloadSpec(statements=statements, operations=1, writes=False, seed=1, pace=pace)
    context.meter.connect_workload(job, operation.session)


def sampled_window(instance, meter, stats):
    # Each sample comes before its wait, so that none of its cost falls into the next window.
    for _ in range(round(WINDOW_SECONDS / SAMPLE_SECONDS)):
        now, running = meter.read(), instance.server.running_threads(instance.query)
        STORAGES["innodb"].event_counters(instance)
        meter.sample(STEP, meter.data_bytes(now), None, stats, reading=now, gauges=ServerGauges(running))
        stats = meter.load_stats(STEP, SAMPLE_SECONDS)
    return stats


def alternate(instance, meter, pairs):
    """Return the totals of the time windows with the sampler, and of those without it."""

    def totals(stats):
        agent = instance.agent.service.process_counters(folder="/proc/self")
        return Totals(stats.seconds, stats.operations, time.process_time(), agent["cpu_seconds"])

    windows = {True: [], False: []}
    before = totals(stats := meter.load_stats(STEP, WARMING_SECONDS))
    for place in range(2 * pairs):
        is_sampled = place % 4 in (0, 3)  # ABBA, so that a steady drift cancels out
        stats = (
            sampled_window(instance, meter, stats) if is_sampled else meter.load_stats(STEP, WINDOW_SECONDS)
        )
        after = totals(stats)
        windows[is_sampled].append(after.since(before))
        before = after
    return windows[True], windows[False]


def measure(runtime, pairs):
    plan = make_plan(parse_experiment(EXPERIMENT, Path("sampler.toml")), runtime, Workspace.locate())
    [planned], cancel = plan.variants, CancelToken()
    server, step_plans = (
        planned.server,
        StepPlans(plan.experiment, prepare_dataset(plan, runtime, ignore, cancel)),
    )
    dataset = step_plans.translation(server.family).dataset
    setup = Setup(defaults=server.defaults(5 * CORES, False))
    runtime.install(server.software, ignore, cancel)
    with runtime.session(), runtime.sandbox(server.software, planned.disk.folder, cancel) as sandbox:
        instance = Instance(server, sandbox, cancel, ignore)
        instance.initialise(setup, Limits())
        reporter = TrialReporter(Trial(0, 0, 1, planned.label, planned.variant), ignore)
        context = TrialContext(
            instance,
            planned,
            dataset,
            sandbox.share(dataset.folder),
            setup,
            planned.mounting,
            reporter,
            ignore,
        )
        planned.storage.create_tables(instance, planned.variant, dataset)
        with context.running("load"):
            STEPS["load"].run(context, planned.steps["load"])
        start_workload(context, step_plans.of(server.family, STEP, planned.steps[STEP]))
        return alternate(instance, context.meter, pairs)


def main(pairs, runtime="docker"):
    if int(pairs) < 2:
        return "A confidence interval takes at least two pairs."
    sampled, quiet = measure(choose_runtime(runtime), int(pairs))
    for name, windows in (("With the sampler", sampled), ("Without it", quiet)):
        total = Totals(*map(sum, zip(*windows, strict=True)))
        app, agent = (cpu / total.seconds / CORES for cpu in (total.app_cpu_seconds, total.agent_cpu_seconds))
        print(
            f"{name:<17} {total.rate:,.0f}/s; of {CORES} cores the app used {app:.2%}, the agent {agent:.2%}"
        )
    # Logarithms, because noise alone would lift a plain mean of ratios above 1.
    logarithms = [math.log(one.rate / other.rate) for one, other in zip(sampled, quiet, strict=True)]
    margin = critical_t(len(logarithms) - 1, 0.05) * stdev(logarithms) / math.sqrt(len(logarithms))
    low, ratio, high = (math.exp(fmean(logarithms) + offset) for offset in (-margin, 0, margin))
    print(f"Throughput ratio {ratio:.3f} (95%: {low:.3f} to {high:.3f}); the target is over {MIN_RATIO}")
    if low < MIN_RATIO < high:
        print("The interval contains the target, so the result is inconclusive. Measure more pairs.")
    return ratio <= MIN_RATIO


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
