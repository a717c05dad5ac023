"""Which trials a run with a precision adds, with invented times in place of servers."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from workbench.model.errors import BadInput
from workbench.model.events import TrialChanged
from workbench.model.records import Goal, Status
from workbench.results.advice.precision import describe_precision, unsettled
from workbench.results.statistics.comparison import Comparison
from workbench.runner.execution import new_run
from workbench.runner.recorder import Recorder
from workbench.runner.rounds import Rounds
from workbench.runner.schedule import Schedule
from workbench.steps.load import LoadResult


@pytest.fixture
def measure(plan, local):
    """Return a function that runs the rounds of variants, each given by its seconds and its noise."""

    def measure(variants, limits=None, capacity=4, failing=(), top='precision = "5%"'):
        groups = "".join(f'[[variants]]\nlabel = "{label}"\n' for label in variants)
        run_plan, rng = plan(f'{top}\nsteps = ["load"]\n{groups}', local), random.Random(1)
        recorder = Recorder(
            replace(new_run(run_plan), goal=Goal(limits=limits or {})), lambda event: None, None
        )
        schedule = Schedule(run_plan, recorder)
        schedule.start_budget()
        rounds, machine = Rounds(schedule, recorder, lambda index: capacity), local.hardware
        while first := schedule.queue.take(machine) or rounds.extend() or schedule.queue.take(machine):
            drift = rng.uniform(1, 2) if capacity > 1 else 1
            for trial in rounds.around(first):
                seconds, noise = variants[trial.label]
                load = LoadResult(
                    "load", seconds=drift * seconds * rng.lognormvariate(0, noise), data_bytes=1
                )
                status = Status.FAILED if trial.label in failing else Status.DONE
                recorder(TrialChanged(replace(trial, status=status, steps=(load,), seconds=1)))
        return recorder.run.ended(Status.DONE, None, None)

    return measure


def repeats(run):
    return Counter(trial.label for trial in run.trials)


def test_only_the_variants_that_need_it_are_repeated(measure):
    run = measure({"base": (1, 0.005), "calm": (1.1, 0.005), "noisy": (1, 0.08)})
    assert repeats(run)["calm"] < 10 < repeats(run)["noisy"] == repeats(run)["base"]
    assert not unsettled(Comparison.of(run))
    assert describe_precision(Comparison.of(run)).endswith("had reached its precision of 5%.")


def test_every_round_of_a_large_matrix_has_the_baseline(measure):
    run = measure({f"v{n}": (1, 0.01) for n in range(9)})
    members = {}
    for trial in run.trials:
        members.setdefault(trial.round, []).append(trial.label)
    assert all("v0" in labels and 2 <= len(set(labels)) == len(labels) <= 4 for labels in members.values())


def test_where_only_one_server_fits_the_trials_run_singly(measure):
    run = measure({"base": (1, 0.01), "other": (2, 0.01)}, capacity=1)
    assert {trial.round for trial in run.trials} == {None} and not unsettled(Comparison.of(run))


def test_a_close_limit_gets_more_repeats_and_a_broken_one_fewer(measure):
    variants = {"base": (1, 0), "close": (1.19, 0.01), "hopeless": (3, 0.1)}
    free, limited = repeats(measure(variants)), repeats(measure(variants, {"load_time": "20%"}))
    assert limited["close"] > free["close"] and limited["hopeless"] < free["hopeless"]


def test_a_variant_that_fails_is_not_repeated(measure):
    run = measure({"base": (1, 0.01), "broken": (1, 0.01), "sound": (1, 0.01)}, failing=["broken"])
    assert repeats(run)["broken"] == 1 < repeats(run)["sound"]


def test_no_round_is_added_after_the_budget(measure):
    run = measure(
        {"base": (1, 0.1), "other": (1, 0.1)}, top='precision = "5%"\nrepeats = 2\ntime_budget = "1 us"'
    )
    assert repeats(run) == {"base": 2, "other": 2}
    assert "ended before it had settled the load time" in describe_precision(Comparison.of(run))


def test_repeats_after_the_first_run_in_random_order(plan, local):
    run_plan = plan("repeats = 20\nmatrix.threads = [1, 2, 3]", local)
    queue = Schedule(run_plan, Recorder(new_run(run_plan), lambda event: None, None)).queue
    orders = [tuple(queue.take(local.hardware).variant_index for _ in range(3)) for _ in range(20)]
    assert orders[0] == (0, 1, 2) and len(set(orders)) > 2 and {len(set(order)) for order in orders} == {3}


@pytest.mark.parametrize("typed", ["5", "0.05", '"5"', '"0%"', '"80%"', "true"])
def test_a_precision_must_be_a_share(plan, typed):
    with pytest.raises(BadInput, match='Write it in quotes, like "5%"'):
        plan(f"precision = {typed}")


def test_a_further_round_is_no_larger_than_the_machine_allows(plan, local):
    groups = "".join(f'[[variants]]\nlabel = "v{n}"\n' for n in range(4))
    run_plan = plan(f'precision = "5%"\nsteps = ["load"]\n{groups}', local)
    recorder = Recorder(new_run(run_plan), lambda event: None, None)
    schedule = Schedule(run_plan, recorder)
    schedule.start_budget()
    while trial := schedule.queue.take(local.hardware):
        load = LoadResult("load", seconds=1, data_bytes=1)
        recorder(TrialChanged(replace(trial, status=Status.DONE, steps=(load,), seconds=1)))

    Rounds(schedule, recorder, lambda index: 2).extend()

    assert sorted(trial.label for trial in recorder.run.trials[4:]) == ["v0", "v1"]
