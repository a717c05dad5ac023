"""How the answers to a search's questions become an experiment, and how wrong answers are refused."""

import pytest

from workbench.experiment.search_request import SearchRequest
from workbench.model.errors import BadInput
from workbench.runner import plan_search

MARIADB = "-- MariaDB dump 10.19  Distrib 10.11.6-MariaDB\nCREATE TABLE t (id int);\n"


@pytest.fixture
def planned(workspace):
    def planned(*sources, **answers):
        return plan_search(
            SearchRequest([str(one) for one in sources] or ["saas"], **answers), None, workspace
        )

    return planned


def labels(plan):
    return [one.label for one in plan.variants]


def test_the_defaults_need_only_the_data(planned):
    plan = planned()

    experiment = plan.experiment
    assert labels(plan) == [
        "InnoDB",
        "Barracuda 8k",
        "Barracuda 4k",
        "Page-compressed lz4",
        "Page-compressed zlib",
    ]
    assert (experiment.search.priority, experiment.limits) == ("size", (("throughput", "20%"),))
    assert (experiment.measuring_budget_seconds, experiment.kinds) == (600, {"load", "guessed-mix"})


@pytest.mark.parametrize(
    ("source", "server", "option"),
    [
        (MARIADB, "mariadb-11.8", "MyRocks zstd"),
        ("-- PostgreSQL database dump\nCREATE TABLE t (id int);", "postgres-18", "Heap lz4"),
        ("mariadb://me:secret@127.0.0.1/shop", "mariadb-11.8", "Compressed columns"),
        ("postgresql://me:secret@127.0.0.1/shop", "postgres-18", "Heap none"),
    ],
)
def test_the_server_and_its_options_follow_from_the_source(planned, write, source, server, option):
    plan = planned(source if "://" in source else write(source, "dump.sql"))

    assert {one.variant["server"] for one in plan.variants} == {server}
    assert option in labels(plan)
    assert "secret" not in plan.experiment.text


def test_the_server_and_the_filesystem_change_only_if_they_may(planned):
    plan = planned(may_change=["server", "filesystem"])

    assert {"btrfs zstd", "MariaDB 11.8 InnoDB", "MariaDB 11.8 MyRocks zstd"} <= set(labels(plan))
    assert plan.variants[0].variant["filesystem"] == "ext4"


def test_a_limit_on_the_size_keeps_the_default_one_and_a_limit_on_speed_replaces_it(planned):
    assert dict(planned(limits={"size": "-30%"}).experiment.limits) == {"throughput": "20%", "size": "-30%"}
    assert dict(planned(limits={"p99": "30%"}).experiment.limits) == {"p99": "30%"}


def test_production_s_cache_becomes_its_share_of_the_data(planned):
    plan = planned(cache="64G", production={"size": "1T"}, threads=32, disk_profile="gp3")

    axes = plan.variants[0].variant
    assert (axes["cache"], axes["threads"], axes["disk_profile"]) == ("6.2%", 32, "gp3")


def test_today_s_storage_is_the_baseline(planned):
    assert labels(planned(baseline="barracuda 8k", options=["InnoDB"])) == ["Barracuda 8k", "InnoDB"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ({"budget": "10 s"}, "budget: a search needs at least a minute"),
        ({"budget": "soon"}, "budget: "),
        ({"cache": "64G"}, "cache: give production's size too"),
        ({"cache": "64G", "production": {"size": "big"}}, '"big"'),
        ({"server": "mysql-8"}, 'The nearest is "mysql-8.4"'),
        ({"priority": "speed"}, 'no figure "speed"'),
        ({"priority": "cost"}, "The cost needs production's size"),
        ({"limits": {"throughput": "fast"}}, "The limit on throughput"),
        ({"production": {"sise": "1T"}}, 'The nearest is "size"'),
        ({"may_change": ["engine"]}, "may-change: "),
        ({"baseline": "Barracuda"}, "baseline: there is no option"),
        ({"options": ["InnoDB"]}, "InnoDB is the baseline"),
        ({"log": "missing.log"}, "log: "),
        ({"disk_profile": "gp4"}, "disk_profile: "),
    ],
)
def test_a_wrong_answer_is_refused_before_anything_runs(planned, answers, message):
    with pytest.raises(BadInput) as error:
        planned(**answers)

    assert message in str(error.value)
    assert "recommend.toml" not in str(error.value)


def test_a_cost_can_be_the_priority_once_it_has_a_price(planned):
    plan = planned(priority="cost", production={"size": "1T", "price": "0.10", "table.events.size": "600G"})

    assert dict(plan.experiment.search.production)["table.events.size"] == "600G"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("matrix.threads = [1, 2]", "threads: a search runs under one set of conditions"),
        ('matrix.table.events.storage = "barracuda"', "a search chooses each table's storage by itself"),
        ("repeats = 3", "repeats: a search decides by itself"),
    ],
)
def test_an_experiment_that_cannot_be_searched_is_refused(plan, text, message):
    with pytest.raises(BadInput, match=message):
        plan(f'dataset.builtin = "saas"\n{text}\n[search]')


def test_a_load_for_the_sizes_alone_has_the_connections_of_a_whole_trial(planned):
    first = planned(threads=8).variants[0]

    assert first.for_sizes().threads_of("load") == first.threads_of("load") == 1
