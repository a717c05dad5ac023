"""A limit is kept, broken or too close to call, and the reasons are those that matter."""

import json
import random
from dataclasses import replace

import pytest

from support import repeated, report_of
from sweeps import advice_on, sweep
from workbench.model.errors import BadInput
from workbench.model.records import Goal
from workbench.results.advice.limits import LimitOutcome

PRICED = {"size": "1000G", "price": "0.10 EUR"}


def outcome(ms, scatter=(1,), limit="136 ms"):
    advice = advice_on(sweep({"innodb": {8: 113.3}, "pages": {8: ms}}, scatter), limits={"p99": limit})
    return advice, advice.candidates[1].worst


@pytest.mark.parametrize("limit", ["136 ms", "20%"])
@pytest.mark.parametrize(
    ("ms", "expected"),
    [
        (90, LimitOutcome.KEPT),
        (134, LimitOutcome.TOO_CLOSE),
        (138, LimitOutcome.TOO_CLOSE),
        (200, LimitOutcome.BROKEN),
    ],
)
def test_one_run_decides_only_what_is_far_from_the_limit(ms, expected, limit):
    advice, check = outcome(ms, limit=limit)
    assert check.outcome is expected
    assert (advice.chosen is advice.candidates[1]) == (expected is LimitOutcome.KEPT)


def test_a_close_call_says_what_would_settle_it():
    advice, _ = outcome(138, limit="20%")
    assert advice.rejection_reason(advice.candidates[1]) == (
        "Its latency p99 of reads is 138 ms against a limit of 136 ms, which is too close to call. "
        "One run cannot tell. Add 3 repeats to see how much the figure varies."
    )
    assert advice.verdict.endswith(
        "would be better, but it is too close to call whether it keeps the limits."
    )


def test_the_repeats_that_it_asks_for_do_settle_it():
    scatter = (0.9, 1, 1.1)
    _, check = outcome(125, scatter)
    assert check.remedy == f"About {check.repeats} more repeats would settle it."
    assert outcome(125, scatter * -(-(3 + check.repeats) // 3))[1].outcome is LimitOutcome.KEPT
    assert outcome(135.9, scatter)[1].remedy.startswith("Repeats are unlikely to settle")
    assert outcome(138, (0.999, 1, 1.001))[1].outcome is LimitOutcome.BROKEN


def test_a_limit_that_is_just_broken_is_seldom_called_kept():
    rng = random.Random(1)

    def is_kept():
        times = {"A": 10, "B": 12.01, "C": 30}
        loads = {
            name: [{"seconds": t * rng.lognormvariate(0, 0.1)} for _ in range(3)] for name, t in times.items()
        }
        return (
            advice_on(repeated(**loads), limits={"load_time": "20%"}).candidates[1].outcome
            is LimitOutcome.KEPT
        )

    assert sum(is_kept() for _ in range(1000)) <= 50


def check_of(baseline, other, limit="20%"):
    loads = {name: [{"seconds": one} for one in own] for name, own in {"A": baseline, "B": other}.items()}
    return advice_on(repeated(**loads), limits={"load_time": limit}).candidates[1].worst


def test_a_stall_of_the_baseline_leaves_no_doubt_where_every_repeat_is_on_one_side():
    stalled = (7.3, 10.6, 74.2)
    assert check_of(stalled, (4.3, 2.6, 4.2)).outcome is LimitOutcome.KEPT
    assert check_of(stalled, (135, 139, 150)).outcome is LimitOutcome.BROKEN
    # One of these pairs is beyond the limit by less than a load's time usually varies.
    assert check_of(stalled, (95, 99, 110)).outcome is LimitOutcome.TOO_CLOSE
    assert check_of(stalled, (7.5, 2.6)).outcome is LimitOutcome.TOO_CLOSE
    assert check_of(stalled, (4.3, 2.6, 4.2), "4.8 s").outcome is LimitOutcome.TOO_CLOSE
    assert check_of(stalled, (9, 2.6, 4.3)).finding.endswith(
        "too close to call: the baseline's repeats range from 7.30 s to 74.2 s"
    )


def test_a_baseline_that_stalled_twice_lets_no_slower_choice_pass():
    assert check_of((9, 49, 50), (12, 13, 12.5)).outcome is LimitOutcome.TOO_CLOSE


def test_with_stalls_a_limit_that_is_just_broken_is_still_seldom_called_kept():
    rng = random.Random(1)

    def repeats(seconds):
        return [seconds * rng.lognormvariate(0, 0.1) * rng.choice((1, 1, 1, 1, 5)) for _ in range(3)]

    # 5%, and two standard errors of a thousand draws.
    assert sum(check_of(repeats(10), repeats(12.01)).outcome is LimitOutcome.KEPT for _ in range(1000)) <= 65


def test_a_small_gain_in_one_run_does_not_unseat_the_baseline():
    winners = [
        advice_on(sweep({"innodb": {8: 100}, "pages": {8: ms}}, (1,)), priority="p99").winner.label
        for ms in (90, 50)
    ]
    assert winners == ["InnoDB", "Page-compressed zlib"]


@pytest.mark.parametrize("typed", ["-55%", "−55 %", " -55.0%"])
def test_a_negative_share_demands_a_gain(typed):
    advice = advice_on(sweep(), limits={"size": typed})
    assert [one.label for one in advice.ranking] == ["Barracuda 8k"]
    assert "size in use at least 55% better than the baseline's" in advice.reasons[0]


def test_a_gain_in_throughput_is_a_rise():
    advice = advice_on(sweep(), limits={"throughput": "-10%"})
    assert advice.baseline.worst.bound == pytest.approx(1.1 * advice.baseline.worst.value)
    assert advice.winner is None


def test_where_nothing_qualifies_the_nearest_miss_is_named():
    run = replace(sweep(), goal=Goal(priority="size", limits={"size": "-55%", "p99": "20%"}))
    advice = json.loads(report_of(run, ".json"))["advice"]

    assert (advice["winner"], advice["nearest_miss"]["storage"]) == (None, "page-compressed")
    assert "The nearest miss is Page-compressed zlib. Its size in use is 25.0 MiB;" in advice["verdict"]
    outcomes = {key: one["outcome"] for key, one in advice["choices"][2]["limits"].items()}
    assert outcomes == {"size": "broken", "reads.p99": "kept"}


def test_a_projected_size_at_its_limit_is_too_close_to_call():
    advice = advice_on(sweep(), limits={"size": "505G"}, production=PRICED)
    assert advice.candidates[2].worst.remedy.startswith("A run on more of production's rows")


@pytest.mark.parametrize("typed", ["45", "45 EUR", "€45", "45eur", "-55%"])
def test_the_cost_is_a_priority_and_a_limit(typed):
    advice = advice_on(sweep(), priority="cost", limits={"cost": typed}, production=PRICED)
    assert advice.verdict.startswith(
        "By cost a month within the limits, only Barracuda 8k can be chosen: about 40 EUR in production, −60%"
    )


def test_the_report_has_the_cost_as_a_figure_with_its_currency():
    run = replace(sweep(), goal=Goal(production=PRICED | {"price": "$0.10"}))
    document = json.loads(report_of(run, ".json"))
    assert document["advice"]["currency"] == "$"
    assert document["variants"][0]["figures"]["cost"]["median"] == pytest.approx(100)
    assert "≈ $100" in report_of(run)


@pytest.mark.parametrize(
    ("goal", "message"),
    [
        ({"priority": "cost"}, "needs production's size and the disk's price"),
        ({"limits": {"cost": "$45"}, "production": PRICED}, "is not in EUR"),
        ({"limits": {"cost": "2k"}, "production": PRICED}, "Write all of its digits"),
        ({"production": PRICED | {"backup_price": "0.02 USD"}}, "same currency"),
        ({"limits": {"size": "-100%"}}, "nothing can fall by 100%"),
        ({"limits": {"size": "--4%"}}, "is not a number"),
        ({"limits": {"size": "%"}}, "is not a number"),
    ],
)
def test_a_goal_that_cannot_be_read_names_the_cause(goal, message):
    with pytest.raises(BadInput, match=message):
        advice_on(sweep(), **goal)


def test_the_bytes_that_a_reading_step_writes_are_no_reason():
    advice = advice_on(sweep())
    assert (
        advice.comparison.difference(advice.winner, advice.comparison.figure("written_per_operation")).ratio
        > 2
    )
    assert (
        advice.reasons[1]
        == "Against the baseline, Barracuda 8k is 2.0× worse in latency p99 of reads with 8 threads."
    )


def test_of_two_choices_that_save_alike_the_one_further_from_the_limits_wins():
    def thrice(size, seconds):
        return [{"data_bytes": size, "seconds": seconds * times} for times in (0.99, 1, 1.01)]

    run = repeated(Plain=thrice(1000, 10), Slow=thrice(500, 14), Quick=thrice(503, 10))
    advice = advice_on(run, limits={"load_time": "50%"})
    assert advice.verdict.endswith(
        "Quick is the best choice: 503 B, −50% against Plain. Slow is not clearly better."
    )
