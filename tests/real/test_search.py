"""Searches on real servers. Their limits are wide, so that no result depends on the machine's speed."""

import json
import random

import psutil
import pytest

import workbench
from production import production
from support import assert_all_done, report_of
from support import workbench as command
from workbench.model.events import Sampled
from workbench.model.records import SearchStage, Status
from workbench.results.search.outcome import Outcome
from workbench.runner import can_resume
from workbench.steps.load import LOAD_TIME

WIDE = {"throughput": "90%"}
WORDS = "some words again " * 40


def dump(rows):
    return "".join(f"INSERT INTO {name} VALUES {', '.join(own)};\n" for name, own in rows.items())


def mariadb_shop():
    rng = random.Random(1)
    return (
        "-- MariaDB dump 10.19  Distrib 11.8.2-MariaDB\nCREATE DATABASE shop; USE shop;\n"
        "CREATE TABLE orders (id int PRIMARY KEY, views int, note text);\n"
        "CREATE TABLE items (id int PRIMARY KEY, order_id int, note text,\n"
        "  FOREIGN KEY (order_id) REFERENCES orders (id));\n"
        "CREATE TABLE history (id int PRIMARY KEY, note text);\n"
        "CREATE TABLE pictures (id int PRIMARY KEY, content mediumblob);\n"
    ) + dump(
        {
            "orders": [f"({n}, 0, '{WORDS}')" for n in range(2000)],
            "items": [f"({n}, {n}, '{WORDS}')" for n in range(2000)],
            "history": [f"({n}, '{WORDS}')" for n in range(4000)],
            "pictures": [f"({n}, 0x{rng.randbytes(300_000).hex()})" for n in range(10)],
        }
    )


def slow_log(*queries):
    header = "# User@Host: app[app] @ localhost []\n# Query_time: 0.001  Lock_time: 0 Rows_sent: 1\n"
    return "".join(f"{header}SET timestamp=1735689600;\n{sql};\n" for sql in queries)


def test_a_search_mixes_engines_and_its_plan_can_be_followed(docker, workspace, write, tmp_path):
    log = slow_log("SELECT * FROM items WHERE id = 1", "UPDATE orders SET views = views + 1 WHERE id = 2")
    request = workbench.SearchRequest(
        [str(write(mariadb_shop(), "shop.sql"))],
        log=str(write(log, "slow.log")),
        budget="15 min",
        limits=WIDE,
        options=["Page-compressed lz4", "MyRocks zstd"],
    )
    controls = workbench.Controls()

    suspended = []

    def stop_in_the_race(event):
        if isinstance(event, Sampled) and event.sample.step == "queries" and event.sample.operations:
            suspended.extend(
                process
                for process in psutil.process_iter(["name", "status"])
                if process.info == {"name": "mariadbd", "status": psutil.STATUS_STOPPED}
            )
            controls.stop()

    stopped = workbench.recommend(
        request, stop_in_the_race, runtime=docker, controls=controls, workspace=workspace
    )
    assert (stopped.status, Outcome(stopped).plan, can_resume(stopped)) == (Status.CANCELLED, None, True)
    assert suspended, "the other servers of the round were free to flush their writes"
    assert not psutil.wait_procs(suspended, 10)[1]
    run = workbench.resume(stopped.id, workspace=workspace)

    assert_all_done(run)
    found = json.loads(report_of(run, ".json"))["recommendation"]
    tables = found["tables"]
    assert {name: table["storage"] for name, table in tables.items()} == {
        "history": "myrocks",
        "orders": "page-compressed",
        "items": "page-compressed",
        "pictures": "innodb",
    }
    assert tables["items"]["lost"] == {"MyRocks zstd": "it would drop foreign keys"}
    assert tables["history"]["data_bytes"] < tables["history"]["baseline_bytes"] / 10
    [own, option] = (
        next(one for one in run.trials if one.label == name)
        for name in (found["plan"], "Page-compressed lz4")
    )
    assert own.tables["items"]["used_bytes"] == pytest.approx(option.tables["items"]["used_bytes"], rel=0.03)
    assert found["limits"]["queries.throughput"]["interval"][0] > 0.1
    assert not any(LOAD_TIME.of(trial) for trial in run.trials if trial.stage is SearchStage.SCREEN)
    assert {trial.cache_bytes < 16 << 20 for trial in run.trials if trial.stage is SearchStage.CONFIRM} == {
        True
    }

    plan = workbench.advise(run).migration
    assert all(table.seconds for table in plan.tables)
    with production(docker, "mariadb-11.8", tmp_path / "production") as server:
        server.paste(mariadb_shop())
        rows = server.rows()
        server.follow(plan.steps)
        schema = server.schema()
        assert ("ENGINE=ROCKSDB" in schema["history"], "PAGE_COMPRESSED" in schema["items"]) == (True, True)
        assert ("FOREIGN KEY" in schema["items"], server.rows()) == (True, rows)


def test_a_table_too_wide_for_an_option_costs_the_other_tables_nothing(docker, workspace, write):
    columns = ", ".join(f"c{n} char(50) CHARSET latin1 NOT NULL DEFAULT ''" for n in range(100))
    text = (
        "-- MySQL dump 10.13  Distrib 8.4.0\nCREATE DATABASE shop; USE shop;\n"
        f"CREATE TABLE wide (id int PRIMARY KEY, {columns});\n"
        f"CREATE TABLE wide_too (id int PRIMARY KEY, {columns});\n"
        "CREATE TABLE history (id int PRIMARY KEY, note text);\n"
    ) + dump(
        {"wide (id)": [f"({n})" for n in range(500)], "history": [f"({n}, '{WORDS}')" for n in range(4000)]}
    )
    request = workbench.SearchRequest(
        [str(write(text, "a.sql"))],
        log=str(write(slow_log("SELECT * FROM history WHERE id = 1"), "slow.log")),
        limits=WIDE,
        options=["Barracuda 4k"],
    )

    run = workbench.recommend(request, runtime=docker, workspace=workspace)

    assert_all_done(run)
    tables = json.loads(report_of(run, ".json"))["recommendation"]["tables"]
    assert {name: table["storage"] for name, table in tables.items()} == {
        "history": "barracuda",
        "wide": "innodb",
        "wide_too": "innodb",
    }
    for name in ("wide", "wide_too"):
        reason = tables[name]["lost"]["Barracuda 4k"]
        assert reason == "the server cannot create it: Row size too large (> 8126)"
    assert "impossible" in report_of(run, ".md")


def test_on_postgres_a_guessed_mix_confirms_a_codec_for_one_table(docker, workspace, write):
    rng = random.Random(1)
    # pglz gives up on a value whose beginning does not compress, and lz4 does not.
    scans = [f"({n}, '\\x{rng.randbytes(2000).hex()}{'00' * 20_000}')" for n in range(300)]
    text = (
        "-- PostgreSQL database dump\nCREATE TABLE public.scans (id int PRIMARY KEY, body bytea);\n"
        "CREATE TABLE public.counts (id int PRIMARY KEY, hits int);\n"
    ) + dump({"public.scans": scans, "public.counts": [f"({n}, 0)" for n in range(5000)]})
    request = workbench.SearchRequest(
        [str(write(text, "a.sql"))], budget="10 min", limits=WIDE, server="postgres-17"
    )

    run = workbench.recommend(request, runtime=docker, workspace=workspace)

    assert_all_done(run)
    assert {title: one.label for title, one in Outcome(run).assignment.items()} == {
        "scans": "Heap lz4",
        "counts": "Heap pglz",
    }
    assert {"select-scans", "range-scans", "insert-scans"} <= set(run.mixes["queries"].queries)
    assert not any(query.errors for trial in run.trials for step in trial.steps[1:] for query in step.queries)
    assert all(step.traffic.slices > 1 for trial in run.trials for step in trial.steps[1:])
    assert "The queries are a guess" in report_of(run, ".md")
    assert not can_resume(run)


def test_a_search_that_finds_nothing_to_save_ends_after_its_loads(docker, workspace, write):
    text = "-- PostgreSQL database dump\nCREATE TABLE t (id int PRIMARY KEY);\nINSERT INTO t VALUES (1);"
    request = workbench.SearchRequest([str(write(text, "a.sql"))], server="postgres-17")

    run = workbench.recommend(request, runtime=docker, workspace=workspace)

    assert {trial.stage for trial in run.trials} == {SearchStage.SCREEN}
    assert workbench.advise(run).recommendation.sentence.startswith("Change nothing: ")
    with pytest.raises(workbench.BadInput, match="Its search has ended"):
        workbench.resume(run.id, workspace=workspace)


def test_a_search_with_objectives_backs_up_its_chosen_plan_and_gives_a_schedule(docker, workspace, tmp_path):
    report = tmp_path / "report.json"
    ended = command(
        *("recommend", "saas", "--server=mariadb-11.8", "--runtime=docker", "--budget=60s", "--rows=8000"),
        *("--variant=Page-compressed lz4", "--limit=throughput=80%", "--rpo=5min", "--rto=2h", "-o", report),
    )

    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "To lose at most 5 min, recover within 2 h and keep 30 days, use" in ended.stdout
    document = json.loads(report.read_text())
    schedule, chosen = document["schedule"], document["recommendation"]["variant"]
    assert (len(schedule["candidates"]), schedule["left_out"]) == (3, {})
    assert chosen.items() <= schedule["winner"]["variant"].items()
    assert schedule["winner"]["loss_seconds"] <= 300
    assert "do_point-in-time" in schedule["files"]["backup.sh"]
    assert not any("backup" in variant["variant"] for variant in document["variants"])
