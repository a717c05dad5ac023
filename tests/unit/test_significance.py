"""When a difference is called one, and how it reads with its interval."""

import json
import math
import random
import runpy
from dataclasses import replace
from pathlib import Path

import pytest
from PySide6.QtQml import QJSEngine

from support import made_up_study, repeated, report_of
from workbench.model.paths import RESOURCES
from workbench.model.records import Goal
from workbench.results.advice.decision import Decision
from workbench.results.advice.recommendation import next_step, recommend
from workbench.results.advice.trade_offs import TradeOff
from workbench.results.reports.contents import _test_data
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.confidence_sequence import PooledNoise, confidence_interval
from workbench.results.statistics.fixed_sample import critical_t
from workbench.results.statistics.pairing import Measurement, pair
from workbench.results.statistics.significance import LEAST_CHANGE, RISK
from workbench.steps.load import LOAD_TIME, SIZE

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/false_differences.py"))


def comparison_of(field="seconds", rounds=False, **values):
    run = repeated(**{name: [{field: one} for one in own] for name, own in values.items()})
    if rounds:
        run = replace(run, trials=tuple(replace(trial, round=trial.repeat) for trial in run.trials))
    return Comparison.of(run)


def difference_of(base, other, figure=LOAD_TIME, **options):
    comparison = comparison_of("seconds" if figure is LOAD_TIME else "data_bytes", a=base, b=other, **options)
    return comparison.difference(comparison.variants[1], figure)


@pytest.mark.parametrize("noise", SIMULATION["NOISES"])
@pytest.mark.parametrize(("variants", "runs"), [(2, 600), (4, 400), (50, 40)])
def test_identical_variants_are_rarely_called_different_at_any_look(noise, variants, runs):
    rng, noise = random.Random(1), SIMULATION["NOISES"][noise]
    assert sum(SIMULATION["finds_a_difference"](rng, noise, variants, 15) for _ in range(runs)) <= RISK * runs


def test_the_interval_is_where_the_paper_s_e_value_stays_below_the_threshold():
    values, c2 = [0.08, 0.13, 0.09, 0.12, 0.11], 0.04
    for end in confidence_interval(values, 0.05, PooledNoise()):
        n, total, squares = 5, sum(v - end for v in values), sum((v - end) ** 2 for v in values)
        e_value = math.sqrt(c2 / (n + c2)) * ((n + c2) * squares / ((n + c2) * squares - total**2)) ** (n / 2)
        assert e_value == pytest.approx(1 / (0.8 * 0.05))


def test_a_real_difference_is_found_even_among_fifty():
    rng = random.Random(1)

    def is_found():
        times = {
            f"v{n}": [(1.4 if n == 1 else 1) * rng.lognormvariate(0, 0.05) for _ in range(6)]
            for n in range(50)
        }
        comparison = comparison_of(**times)
        return comparison.difference(comparison.variants[1], LOAD_TIME).tone == "bad"

    assert sum(is_found() for _ in range(30)) >= 27


@pytest.mark.parametrize(
    ("base", "other", "text"),
    [
        ([100, 100, 100, 100], [111, 113, 112, 112], "+12% (+9% to +15%)"),
        ([100, 101, 102], [250, 255, 252], "×2.5 (×2.3 to ×2.7)"),
        ([100, 100, 100, 100], [99, 100, 101, 100], "same within 4%"),
        ([100, 100, 100, 100], [90, 104, 120, 110], "not known (−32% to +64%)"),
        ([100, 140, 60], [190, 30, 50], "not known"),
        ([100, 101], [50, 52], "−49% (only 2 runs)"),
        ([100, 101, 102], [50], "−50%"),
    ],
)
def test_what_a_difference_in_time_reads(base, other, text):
    assert difference_of(base, other).text == text


@pytest.mark.parametrize(
    ("base", "other", "text", "tone"),
    [
        ([100], [50], "−50%", "good"),
        ([1000], [1010], "same within 1%", "muted"),
        ([100, 100, 100], [48, 50, 53], "−50% (−52% to −47%)", "good"),
        ([0, 0], [70, 71], "higher", "bad"),
    ],
)
def test_a_size_needs_no_repeats(base, other, text, tone):
    difference = difference_of(base, other, SIZE)
    assert (difference.text, difference.tone) == (text, tone)


def test_further_runs_that_agree_do_not_undo_what_one_run_showed():
    assert difference_of([100], [180]).is_convincing(0.25)
    assert difference_of([100, 100], [180, 160]).is_convincing(0.25)
    assert difference_of([100, 100, 100], [180, 140, 300]).is_convincing(0.25)
    assert not difference_of([100, 100], [180, 110]).is_convincing(0.25)


def test_drift_cancels_within_rounds():
    drift = [100, 170, 80, 140, 220, 90]
    slower = [1.1 * one * (1 + n % 3 / 200) for n, one in enumerate(drift[:4])]
    assert difference_of(drift, slower, rounds=True).text == "+10% (+9% to +12%)"


def test_trials_pair_by_round_first_and_then_in_order():
    ours = [Measurement(2, "b"), Measurement(8), Measurement(27, "d")]
    theirs = [Measurement(2, "a"), Measurement(1, "b"), Measurement(3, "c"), Measurement(5)]
    assert list(map(math.exp, pair(ours, theirs).log_ratios)) == pytest.approx([2, 4, 9])


def test_one_stall_among_many_repeats_does_not_hide_a_difference():
    assert difference_of([100] * 13 + [400], [109, 111] * 7).text == "+10% (+9% to +11%)"


def test_the_json_report_gives_each_ratio_its_interval():
    run = comparison_of(a=[100] * 4, b=[111, 113, 112, 112], c=[99, 100, 101, 100]).run
    _, slower, same = (one["figures"]["load_time"] for one in json.loads(report_of(run, ".json"))["variants"])
    assert 1.08 < slower["interval"][0] < slower["ratio"] == 1.12 < slower["interval"][1] < 1.16
    assert (slower["support"], slower["same_within"], slower["pairs"]) == ("clear", None, 4)
    assert (same["support"], same["same_within"]) == ("no clear difference", 0.03)


@pytest.mark.parametrize(
    ("freedom", "risk", "tabled"),
    [(1, 0.05, 12.706), (2, 0.05, 4.303), (5, 0.01, 4.032), (10, 0.001, 4.587), (100, 0.05, 1.984)],
)
def test_critical_values_are_those_of_the_tables(freedom, risk, tabled):
    assert critical_t(freedom, risk) == pytest.approx(tabled, abs=0.001)


def test_hiding_variants_makes_no_difference_clearer():
    whole, part = Comparison.of(run := made_up_study()), Comparison.of(run)
    part = part.with_variants(part.all_variants[:2])
    assert part.difference(part.variants[1], LOAD_TIME) == whole.difference(whole.variants[1], LOAD_TIME)


@pytest.mark.parametrize("rounds", [False, True])
@pytest.mark.parametrize(("figure", "field"), [(LOAD_TIME, "seconds"), (SIZE, "data_bytes")])
def test_the_report_s_script_follows_the_same_rule(qapp, figure, field, rounds):
    rng, engine = random.Random(1), QJSEngine()
    kinds = [(1, 0.01, 30), (1, 0.02, 16), (1.1, 0.02, 5), (3, 0.1, 4), (0.5, 0.3, 3), (2, 0.1, 2), (1, 0, 1)]
    values = {
        f"v{n}": [round(1000 * level * rng.lognormvariate(0, noise)) for _ in range(count)]
        for n, (level, noise, count) in enumerate([*kinds, *kinds, (0, 0, 3)])
    }
    comparison = comparison_of(field, rounds, **values)
    script = (RESOURCES / "report" / "difference.js").read_text()
    engine.evaluate(f"const LEAST_CHANGE = {LEAST_CHANGE}; {script}")

    def cell(variant):
        return json.dumps({"value": variant.median(figure), "measurements": variant.measurements(figure)})

    for one in comparison.variants:
        for other in comparison.variants:
            if ours := comparison.difference(one, figure, other):
                call = f"difference({cell(one)}, {cell(other)}, {_test_data(comparison, figure)['test']})"
                assert engine.evaluate(call).toVariant() == [ours.text, ours.tone]


def trade_off_of(base, other):
    comparison = comparison_of(a=base, b=other, rounds=True)
    [baseline, variant] = comparison.variants
    return TradeOff(LOAD_TIME, variant, baseline, comparison.difference(variant, LOAD_TIME), "")


@pytest.mark.parametrize(
    ("other", "change"),
    [
        ([111, 113, 112, 112], "12% worse, 9% to 15%"),
        ([190, 195, 185, 200], "92% worse, 70% to 117%"),
        ([205, 210, 200, 215], "2.1× worse, 1.9× to 2.3×"),
    ],
)
def test_a_trade_off_gives_its_interval_in_the_unit_of_its_change(other, change):
    assert trade_off_of([100] * 4, other).change == change


def test_a_change_that_is_not_the_ratio_of_the_medians_is_pointed_out():
    assert trade_off_of([100, 200, 110], [150, 300, 200]).differs_from_medians
    assert not trade_off_of([100, 200, 110], [150, 300, 165]).differs_from_medians


def test_a_trade_off_that_rests_on_few_runs_says_so():
    assert trade_off_of([100, 100], [240, 240]).change == "2.4× worse, in only 2 runs"


@pytest.mark.parametrize(
    ("other", "step"),
    [
        ([70, 104, 120, 90], "Add repeats before you rule out b"),
        ([99, 100, 101, 100], "Nothing needs to change."),
        ([150, 151, 152, 153], "Nothing needs to change."),
    ],
    ids=["not known", "the same", "worse"],
)
def test_the_baseline_stays_for_good_only_once_its_rival_is_known_to_be_no_better(other, step):
    decision = Decision(comparison_of(a=[100] * 4, b=other).with_goal(Goal(priority="load_time")))
    assert next_step(decision, recommend(decision), None).startswith(step)
