"""From a goal to a winner, and from measurements to estimates."""

from dataclasses import replace

import pytest

from support import made_up_run, made_up_trial, repeated
from workbench.model.errors import BadInput
from workbench.model.records import Goal, Status
from workbench.model.units import GIB, MIB, TIB
from workbench.results.advice.advice import Advice
from workbench.results.statistics.comparison import Comparison, pareto_front
from workbench.steps.crash_recovery import CrashRecoveryResult
from workbench.steps.load import LOAD_TIME, SIZE, LoadResult


def thrice(size_mib, seconds):
    load = {"data_bytes": size_mib * MIB, "written_bytes": 2 * size_mib * MIB}
    return [load | {"seconds": seconds * scatter} for scatter in (0.99, 1, 1.01)]


RUN = repeated(Plain=thrice(100, 10), Mild=thrice(60, 11.5), Tight=thrice(30, 20), Poor=thrice(70, 30))


def advice_on(run=RUN, **goal):
    return Advice(Comparison.of(replace(run, goal=Goal(**goal))))


def test_the_verdict_names_the_winner_the_runner_up_and_what_each_costs():
    advice = advice_on()

    assert advice.verdict == "By size on disk, Tight is best: 30.0 MiB, −70% against Plain."
    assert advice.reasons[0].startswith("Against the baseline, Tight is 2.0× worse in load time.")
    assert advice.reasons[1].startswith("The runner-up is Mild: 60.0 MiB, ×2.0 against Tight.")
    assert "15% worse in load time" in advice.reasons[1]


@pytest.mark.parametrize("typed", ["20%", "+20 %", " 12 s", "12000MS", "0.2 min"])
def test_a_limit_rules_out_those_that_pass_it(typed):
    advice = advice_on(limits={"Load-Time": typed})

    assert [one.label for one in advice.ranked] == ["Mild", "Plain"]
    assert "Its load time is 20.0 s; the limit is 12.0 s." in advice.rejected.values()


def test_a_bound_holds_at_production_size_once_that_is_known():
    limits = {"load_time": "4 h"}
    assert advice_on(limits=limits).winner.label == "Tight"

    advice = advice_on(limits=limits, production={"size": "100000M"})

    assert advice.winner.label == "Mild"
    assert "load time at most 4 h at production size" in advice.reasons[0]


def test_limits_that_nothing_keeps_leave_no_winner():
    advice = advice_on(limits={"size": "1M"})
    assert advice.winner is None
    assert advice.verdict.startswith("No variant can be chosen")


def test_chance_does_not_unseat_the_baseline():
    loads = {"Plain": (10, 14, 7), "Other": (9, 13, 7)}
    run = repeated(**{name: [{"seconds": one} for one in times] for name, times in loads.items()})
    assert "nothing clearly beats the baseline" in advice_on(run, priority="load_time").verdict


def test_a_tie_and_a_single_run_are_said_in_the_verdict():
    tied = advice_on(repeated(Plain=thrice(100, 10), A=thrice(50, 10), B=thrice(50, 10))).verdict
    assert tied.endswith("B is the same within 1%.")
    once = advice_on(repeated(Plain=thrice(1, 1)[:1], Other=thrice(2, 1)[:1])).verdict
    assert once.endswith("Plain, the baseline, is best: 1.00 MiB.")  # a size needs no repeats


@pytest.mark.parametrize(
    "flaw",
    [
        {"status": Status.FAILED, "steps": ()},
        {"steps": (LoadResult("load", data_bytes=1), CrashRecoveryResult("crash-recovery", verified=False))},
    ],
)
def test_a_failed_or_unverified_repeat_never_wins(flaw):
    shaky = replace(made_up_trial(3, "Shaky", 2, repeat=2), **flaw)
    sizes = {"Plain": 300, "Sound": 200, "Shaky": 100}
    run = made_up_run(*(made_up_trial(n, one, data_bytes=sizes[one]) for n, one in enumerate(sizes)), shaky)
    assert [one.label for one in advice_on(run).ranked] == ["Sound", "Plain"]
    assert [one.label for one in pareto_front(Comparison.of(run).variants, SIZE, LOAD_TIME)] == ["Sound"]


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"priority": "sise"}, 'The nearest is "size"'),
        ({"limits": {"load_time": "60"}}, "is not a time"),
        ({"limits": {"load_time": "1,5 h"}}, "is not a number"),
        ({"limits": {"size": "500"}}, "has no unit"),
        ({"production": {"price": "0,10"}}, "Disk price: .* is not a number"),
        ({"production": {"size": "0G"}}, "cannot be 0"),
        ({"production": {"size": "1T", "rows": "5"}}, "not both"),
        ({"production": {"cost": "1"}}, "not a known fact about production"),
    ],
)
def test_a_goal_that_cannot_be_read_names_the_cause(goal, message):
    with pytest.raises(BadInput, match=message):
        advice_on(**goal)


def test_estimates_scale_with_the_baseline_and_state_their_assumptions():
    facts = {"size": "1T", "price": "0.10", "writes": "100G", "endurance": "365T"}
    advice = advice_on(production=facts)
    estimates = {one.key: one.of(advice.winner) for one in advice.projection.estimates}

    assert estimates == pytest.approx(
        {
            "disk_bytes": 0.3 * TIB,
            "monthly_cost": 30.72,
            "daily_written_bytes": 30 * GIB,
            "ssd_years": 1e12 / (30 * GIB),
        }
    )
    assert "1.00 TiB as Plain stores it" in advice.projection.assumptions[0]
    assert advice_on().projection.estimates == []


def test_a_live_sample_knows_its_own_production():
    advice = advice_on(replace(RUN, dataset=replace(RUN.dataset, full_rows=RUN.dataset.rows * 50)))
    assert advice.projection.scaled(SIZE, advice.winner) == 1500 * MIB


def test_the_pareto_front_leaves_out_what_is_beaten_in_both():
    front = pareto_front(Comparison.of(RUN).variants, SIZE, LOAD_TIME)
    assert [one.label for one in front] == ["Tight", "Mild", "Plain"]
