"""Runs a search's strategy on invented tables, whose true sizes and speeds are known."""

import itertools
import math
import random
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.experiment.plan import make_plan
from workbench.experiment.search_request import WORKLOAD, SearchRequest, search_experiment
from workbench.model.paths import Workspace
from workbench.model.records import (
    DatasetFacts,
    MixFacts,
    SearchStage,
    Status,
    TableFacts,
    TableSchema,
    Trial,
)
from workbench.options.storage.by_table import storage_title, variant_of_table
from workbench.runner.execution import new_run
from workbench.runner.search.strategy import Clock, next_round
from workbench.steps.load import LoadResult
from workbench.steps.workload.result import QueryResult, WorkloadResult

MB = 10**6
TRIAL_SECONDS, LOAD_SECONDS = 7, 10
SIZES = {"Barracuda 8k": 0.55, "Barracuda 4k": 0.45, "Page-compressed lz4": 0.6, "Page-compressed zlib": 0.4}
SLOWDOWNS = {"Barracuda 8k": 2, "Barracuda 4k": 3, "Page-compressed lz4": 1.15, "Page-compressed zlib": 2.2}


@dataclass
class Table:
    megabytes: float
    time_share: float = 0
    """Its queries' share of the baseline's time."""
    sizes: dict = field(default_factory=lambda: SIZES)
    slowdowns: dict = field(default_factory=lambda: SLOWDOWNS)
    foreign_key: bool = False


@dataclass
class Database:
    tables: dict
    noise: float = 0.04
    """The standard deviation of one trial's speed."""
    penalty: object = lambda storages: 1
    """A slowdown of all queries that depends on the combination, which no single table shows."""

    def size(self, storages):
        return sum(
            table.megabytes * table.sizes.get(storages[name], 1) for name, table in self.tables.items()
        )

    def query_seconds(self, storages):
        return {
            name: table.time_share * table.slowdowns.get(storages[name], 1) * self.penalty(storages)
            for name, table in self.tables.items()
            if table.time_share
        }

    def throughput(self, storages):
        """Return the true throughput as a ratio to the baseline's."""
        return 1 / sum(self.query_seconds(storages).values())

    def best_size(self, least_throughput, options=("InnoDB", *SIZES)):
        plans = (
            dict(zip(self.tables, one, strict=True))
            for one in itertools.product(options, repeat=len(self.tables))
        )
        return min(self.size(plan) for plan in plans if self.throughput(plan) >= least_throughput)

    def storages(self, variant):
        return {name: storage_title(variant_of_table(variant, name)) for name in self.tables}

    def measure(self, trial, rng, drift):
        storages = self.storages(trial.variant)
        sizes = {
            name: round(MB * one.megabytes * one.sizes.get(storages[name], 1))
            for name, one in self.tables.items()
        }
        steps = [LoadResult("load", data_bytes=sum(sizes.values()), used_bytes=sum(sizes.values()))]
        if trial.stage in (SearchStage.RACE, SearchStage.CONFIRM):
            speed = drift * math.exp(rng.gauss(0, self.noise))
            seconds = {
                name: one * speed * math.exp(rng.gauss(0, 0.02))
                for name, one in self.query_seconds(storages).items()
            }
            queries = tuple(
                QueryResult(name, "", 1 / len(seconds), 1000, {"p99": one}, mean_seconds=one)
                for name, one in seconds.items()
            )
            total = sum(seconds.values())
            steps.append(
                WorkloadResult(
                    WORKLOAD, seconds=total, operations=1000, queries=queries, latency_seconds={"p99": total}
                )
            )
        key = "CONSTRAINT `k` FOREIGN KEY (`a`) REFERENCES `b` (`a`)"
        return replace(
            trial,
            status=Status.DONE,
            seconds=TRIAL_SECONDS,
            steps=tuple(steps),
            tables={
                name: {"rows": 1, "data_bytes": size, "used_bytes": size, "index_bytes": 0}
                for name, size in sizes.items()
            },
            table_schemas={
                name: TableSchema(
                    (name,), {key: ""} if table.foreign_key and "MyRocks" in storages[name] else {}
                )
                for name, table in self.tables.items()
            },
        )


def search(database, seed=0, budget_seconds=600, most_rounds=math.inf, **answers):
    """Return the run of a simulated search. `most_rounds` stops it early."""
    experiment = search_experiment(SearchRequest(["saas"], budget=f"{budget_seconds} s", **answers))
    run = new_run(make_plan(experiment, None, Workspace(Path("/nonexistent"))))
    used = {name: (name,) for name, table in database.tables.items() if table.time_share}
    facts = {name: TableFacts(1, round(MB * table.megabytes)) for name, table in database.tables.items()}
    run = replace(
        run,
        id=1,
        goal=replace(run.goal, limits=dict(experiment.limits)),
        dataset=DatasetFacts("invented", len(facts), 1, 100 * MB, by_table=facts),
        mixes={WORKLOAD: MixFacts(tuple(used), tables=used)},
    )
    rng, spent_seconds, number = random.Random(seed), 0, 0
    while True:
        number += 1
        drift = math.exp(rng.gauss(0, 0.15))
        for trial in [trial for trial in run.trials if trial.status is Status.PENDING]:
            run = run.with_trial(database.measure(trial, rng, drift))
            spent_seconds += LOAD_SECONDS if trial.stage is SearchStage.SCREEN else TRIAL_SECONDS
        run = replace(run, search=replace(run.search, seconds=spent_seconds, goal=run.goal))
        clock = Clock(budget_seconds, budget_seconds - spent_seconds, TRIAL_SECONDS, LOAD_SECONDS)
        if not (wanted := next_round(run, clock)):
            return replace(run, status=Status.DONE)
        if number > most_rounds:
            return replace(run, status=Status.CANCELLED)
        known = {trial.variant_index: (trial.label, trial.variant) for trial in run.trials}
        indexes = list(wanted.indexes)
        for variant in wanted.new_plans:
            label = f"Plan {len(known) - run.search.options + 1}"
            indexes.append(len(known))
            known[len(known)] = label, variant | {"label": label}
        for index in indexes:
            repeat = 1 + sum(trial.variant_index == index for trial in run.trials)
            added = Trial(len(run.trials), index, repeat, *known[index], stage=wanted.stage, round=number)
            run = replace(run, trials=(*run.trials, added))


def shop(**changes):
    """Return a database with a cold log, a hot table, pictures that do not compress, and a lookup table."""
    tables = {
        "log": Table(400, 0.03),
        "events": Table(300, 0.3),
        "orders": Table(100, 0.62),
        "pictures": Table(300, 0.05, sizes=dict.fromkeys(SIZES, 0.99)),
        "countries": Table(0.1),
    }
    return Database(tables, **changes)
