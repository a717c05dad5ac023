"""The search's strategy on simulated measurements, whose truth is known."""

import io
import itertools
import json
import random
from dataclasses import replace

import pytest
from rich.console import Console

import workbench
from simulated_search import SIZES, Database, Table, search, shop
from support import report_of
from workbench.cli.report_blocks import print_blocks
from workbench.model.records import SearchStage, Status
from workbench.results.advice.advice import briefing
from workbench.results.replay import Replay
from workbench.results.reports.search_tables import grid
from workbench.results.search.last_matrix import last_matrix
from workbench.results.search.outcome import Outcome, describe_stage
from workbench.runner import can_resume
from workbench.runner.search.knapsack import best_combinations


def recommended(run):
    return {title: option.label for title, option in Outcome(run).assignment.items()}


@pytest.fixture(scope="module")
def searched():
    return search(shop())


@pytest.mark.parametrize("seed", range(5))
def test_the_knapsack_finds_what_trying_every_combination_finds(seed):
    rng = random.Random(seed)
    tables = [
        {"a": (0, 0), **{name: (-rng.random() / 5, rng.randrange(12) / 50) for name in "bcd"}}
        for _ in range(5)
    ]
    every = [
        tuple(map(sum, zip(*(table[name] for table, name in zip(tables, names, strict=True)), strict=True)))
        for names in itertools.product("abcd", repeat=5)
        if not {"c", "d"} <= set(names)
    ]

    front = best_combinations(tables, {"c": ["d"], "d": ["c"]}, 2)

    for limit in (0.01, 0.11, 0.31, 2):
        found = next(one for one in front if one.effects[1] <= limit)
        assert found.effects[0] == pytest.approx(min(size for size, cost in every if cost <= limit))
        assert not {"c", "d"} <= set(found.options)


def test_cold_tables_are_compressed_hard_hot_ones_lightly_and_pictures_not_at_all(searched):
    plan = recommended(searched)

    assert (plan["log"], plan["events"]) == ("Page-compressed zlib", "Page-compressed lz4")
    assert plan["orders"] in ("InnoDB", "Page-compressed lz4")
    assert (plan["pictures"], plan["countries"]) == ("InnoDB", "InnoDB")
    assert workbench.advise(searched).recommendation.sentence.startswith("Follow Plan ")


def test_plans_keep_their_limit_and_come_near_the_best_within_the_budget():
    database = shop()
    runs = [search(database, seed) for seed in range(12)]

    plans = list(map(recommended, runs))
    assert all(database.throughput(plan) >= 0.8 for plan in plans)
    assert max(map(database.size, plans)) <= 1.08 * database.best_size(0.8)
    assert max(run.search.seconds for run in runs) <= 600 + 10  # the last trial times the migration


def test_of_plans_that_are_about_as_small_the_safest_is_tried():
    # Compressing the small table hard would save 1% more, and leave too little margin to confirm the plan.
    light = {"Page-compressed lz4": 1.15, "Barracuda 4k": 3}
    small = Table(15, 0.015, {"Page-compressed lz4": 0.9, "Barracuda 4k": 0.45}, light)
    database = Database({"large": Table(1000, 0.985, slowdowns=light), "small": small}, noise=0.01)

    searches = [Outcome(search(database, seed, options=list(light))).evidence for seed in range(5)]

    assert "Barracuda 4k" not in {one.assignment(one.plans[0])["small"].label for one in searches}


def test_time_that_is_left_goes_to_an_option_that_the_race_made_look_too_slow():
    slowdowns = {"Page-compressed lz4": 1.05, "Barracuda 4k": 3}
    tables = {
        "hot": Table(100, 0.7, slowdowns=slowdowns),
        "warm": Table(300, 0.3, slowdowns=slowdowns | {"Barracuda 4k": 1.2}),
    }
    # With every table compressed hard, all queries wait for the processor.
    database = Database(tables, 0.02, lambda storages: 2 if storages["hot"] == "Barracuda 4k" else 1)

    assert recommended(search(database, options=list(slowdowns)))["warm"] == "Barracuda 4k"


def test_a_plan_just_beyond_the_limit_is_seldom_confirmed():
    slow = {"Page-compressed lz4": 1 / 0.79}
    database = Database({"only": Table(100, 1, {"Page-compressed lz4": 0.5}, slow)}, noise=0.06)

    confirmed = [Outcome(search(database, seed, options=list(slow))).plan for seed in range(40)]

    assert sum(map(bool, confirmed)) <= 2


def test_the_race_gives_its_later_rounds_to_the_options_that_may_win(searched):
    raced = [trial.label for trial in searched.trials if trial.stage is SearchStage.RACE]

    assert raced.count("Barracuda 4k") == 1 < raced.count("Page-compressed lz4")


def test_a_plan_is_judged_only_by_rounds_that_came_after_its_choice(searched):
    outcome = Outcome(searched)
    chosen_at, *later = outcome.plan.trials
    [limit] = outcome.evidence.decision.limits

    assert chosen_at.stage is SearchStage.SCREEN
    confirming = [trial for trial in later if trial.stage is SearchStage.CONFIRM]
    assert len(outcome.evidence.comparison.difference(outcome.plan, limit.figure).log_ratios) == len(
        confirming
    )
    assert outcome.candidate_of(outcome.plan).checks[limit].is_proven
    assert later[-1].stage is SearchStage.MIGRATION


def test_the_search_steps_back_when_tables_are_slow_only_together():
    def penalty(storages):
        is_mixed = len(set(storages.values())) > 1
        return 1.5 if is_mixed and storages["events"] != "InnoDB" else 1

    database = shop(penalty=penalty)

    run = search(database)

    outcome = Outcome(run)
    assert "break" in outcome.state_of(outcome.evidence.plans[0]).text
    assert recommended(run)["events"] == "InnoDB" != recommended(run)["log"]


@pytest.mark.parametrize(
    "table",
    [Table(100, 1, sizes=dict.fromkeys(SIZES, 0.98)), Table(100, 1, slowdowns=dict.fromkeys(SIZES, 3))],
)
def test_change_nothing_is_an_answer(table):
    run = search(Database({"only": table}))

    brief = briefing(workbench.advise(run))
    assert brief.decision == (
        "Change nothing: no combination of the options gains enough in size on disk within the limits."
    )
    assert (brief.next_step, run.search.seconds < 120, can_resume(run)) == (
        "Nothing needs to change.",
        True,
        False,
    )
    assert json.loads(report_of(run, ".json"))["recommendation"]["tables"]["only"]["storage"] == "innodb"


def test_a_stop_gives_no_plan_until_one_is_confirmed(searched):
    stopped = [
        search(shop(), most_rounds=rounds) for rounds in range(max(one.round or 0 for one in searched.trials))
    ]

    for run in stopped:
        outcome, advice = Outcome(run), workbench.advise(run)
        assert advice.winner.index in (0, outcome.recommended.index)
        assert not outcome.plan or all(check.is_proven for check in advice.chosen.checks.values())
        assert can_resume(run)
        assert "Traceback" not in report_of(run, ".md")
    assert not Outcome(stopped[4]).plan
    assert briefing(workbench.advise(stopped[4])).next_step == "Resume the search, to give it more time."
    assert Outcome(stopped[-1]).plan


def on_mariadb(**answers):
    sizes = SIZES | {"MyRocks lz4": 0.3, "MyRocks zstd": 0.2}
    tables = {
        "log": Table(400, sizes=sizes),
        "lines": Table(300, sizes=sizes, foreign_key=True),
        "orders": Table(300, 1),
    }
    return search(Database(tables), server="mariadb-11.8", **answers)


def test_foreign_keys_stay_unless_they_may_go_and_a_server_has_one_page_codec():
    run = on_mariadb()

    # The hot table needs lz4, which rules zlib out for the other one.
    assert recommended(run) == {
        "log": "MyRocks zstd",
        "lines": "Barracuda 4k",
        "orders": "Page-compressed lz4",
    }
    lost = json.loads(report_of(run, ".json"))["recommendation"]["tables"]["lines"]["lost"]
    assert lost["MyRocks zstd"] == "it would drop foreign keys"
    assert lost["Page-compressed zlib"] == "it cannot share a server with Page-compressed lz4"
    assert recommended(on_mariadb(may_change=["keys"]))["lines"] == "MyRocks zstd"


def test_a_timing_can_be_the_priority_with_a_limit_on_the_size():
    faster = dict.fromkeys(SIZES, 1.2) | {"Barracuda 8k": 0.6}
    tables = {"read": Table(100, 0.6, slowdowns=faster), "written": Table(100, 0.4), "cold": Table(200)}

    run = search(Database(tables), priority="throughput", limits={"size": "-30%"})

    assert recommended(run) == {"cold": "Page-compressed zlib", "read": "Barracuda 8k", "written": "InnoDB"}


def test_a_limit_on_one_query_protects_only_its_table():
    run = search(shop(), limits={"orders.p99": "10%"})

    assert (recommended(run)["orders"], recommended(run)["events"]) == ("InnoDB", "Page-compressed zlib")


def test_many_small_tables_are_all_worth_converting():
    tables = {f"t{number}": Table(1, 0.01 if number < 5 else 0) for number in range(500)}

    plan = recommended(search(Database(tables | {"hot": Table(1, 0.95)})))

    assert list(plan.values()).count("Page-compressed zlib") > 480


def test_the_json_report_gives_each_table_and_each_limit(searched):
    found = json.loads(report_of(searched, ".json"))["recommendation"]

    log, pictures = found["tables"]["log"], found["tables"]["pictures"]
    assert (log["storage"], log["codec"], log["data_bytes"], log["baseline_bytes"]) == (
        "page-compressed",
        "zlib",
        160e6,
        400e6,
    )
    assert set(pictures["lost"].values()) == {"it saves too little"}
    limit = found["limits"]["queries.throughput"]
    assert limit["outcome"] == "kept"
    assert 0.8 < limit["interval"][0] < limit["ratio"] < limit["interval"][1]


@pytest.mark.parametrize("suffix", [".html", ".md"])
def test_a_report_has_the_plan_the_grid_and_the_reasons(searched, suffix):
    text = report_of(searched, suffix)

    for part in (
        "The storage of each table",
        "Every table with every option",
        "It saves too little",
        "ALTER TABLE",
    ):
        assert part in text


def test_the_last_matrix_is_an_ordinary_experiment_with_the_plan(searched, plan):
    made = plan(last_matrix(searched).replace('builtin = "saas"', 'url = "mysql://me@127.0.0.1/db"'))

    assert not made.experiment.search
    assert made.experiment.precision
    assert made.variants[0].label == "InnoDB"
    assert Outcome(searched).plan.axes in [planned.variant for planned in made.variants]


def test_a_replay_shows_no_plan_before_it_was_chosen(searched):
    replay = Replay(searched, lambda position: [])

    moments = [replay.at(seconds).run for seconds in range(0, int(replay.seconds), 7)]

    stages = list(dict.fromkeys(describe_stage(run).partition(" ")[0] for run in moments))
    assert stages == ["Measuring", "Racing", "Loading", "Confirming", "Timing"]
    assert not any(Outcome(run).evidence.plans for run in moments if describe_stage(run).startswith("Racing"))


def test_a_failed_baseline_ends_the_search_without_advice(searched):
    first = replace(searched.trials[0].reset(), status=Status.FAILED, reason="It broke.")
    run = replace(searched, trials=(first, *searched.trials[1:5]), status=Status.FAILED)

    assert "Change nothing for now" in report_of(run, ".md")


def test_an_absolute_limit_is_judged_against_a_baseline_that_nothing_raced():
    tables = {"cold": Table(100), "hot": Table(100, 1, sizes={})}

    run = search(Database(tables), limits={"p99": "2 s"})

    assert recommended(run) == {"cold": "Page-compressed zlib", "hot": "InnoDB"}


def test_a_short_search_races_the_lightest_option_first():
    run = search(shop(), budget_seconds=80)

    assert [one.label for one in run.trials if one.stage is SearchStage.RACE] == [
        "InnoDB",
        "Page-compressed lz4",
    ]
    assert can_resume(run)


def test_no_time_goes_to_a_plan_whose_estimated_size_is_too_near_its_limit():
    database = Database({"cold": Table(100), "hot": Table(100, 1, sizes={})})

    run = search(database, limits={"size": "-29%"}, production={"size": "1T"})

    assert not Outcome(run).evidence.plans
    assert workbench.advise(run).recommendation.sentence.startswith("No plan qualifies")


def test_advice_for_another_goal_does_not_claim_that_nothing_can_be_gained():
    run = search(Database({"only": Table(100, 1, slowdowns=dict.fromkeys(SIZES, 3))}))

    brief = briefing(workbench.advise(workbench.compare(run, limits={"throughput": "90%"})))

    assert brief.decision == "Change nothing for now: no plan was sought for this goal."
    assert brief.next_step.startswith("Search again with this goal")


def test_limits_that_cannot_be_kept_together_are_all_named():
    run = search(
        Database({"only": Table(100, 1, slowdowns=dict.fromkeys(SIZES, 3))}), limits={"size": "-30%"}
    )

    sentence = workbench.advise(run).recommendation.sentence
    assert sentence.endswith("keep the limits on throughput of queries and size on disk together.")


def test_a_reason_claims_only_what_was_measured():
    tables = {"cold": Table(100, sizes=SIZES | {"Barracuda 8k": 1.3}), "hot": Table(100, 1)}
    run = search(Database(tables), limits={"size": "-10%"})
    by_speed = search(Database(tables), priority="throughput", limits={"size": "-10%"}, most_rounds=0)

    lost, unmeasured = (
        json.loads(report_of(one, ".json"))["recommendation"]["tables"]["cold"]["lost"]
        for one in (run, by_speed)
    )

    assert lost["Barracuda 8k"] == "it is larger"
    assert not any("is better in" in reason for reason in unmeasured.values())


def test_a_table_that_stays_for_its_speed_is_not_said_to_gain_nothing(searched):
    assert "These tables stay as they are: " in report_of(searched, ".md")


def test_a_narrow_terminal_gets_the_grid_in_parts_without_broken_words(searched):
    console = Console(width=50, record=True, file=io.StringIO())

    print_blocks(console, [grid(Outcome(searched))])

    text = console.export_text()
    assert (text.count("pictures"), text.count("Page-compressed")) == (3, 2)
    assert max(map(len, text.splitlines())) <= 50
