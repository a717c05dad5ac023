"""A storage for each table on real servers: its proofs, its figures, and its migration plan."""

import re

import pytest

from production import measure, plan_between, production, shop
from support import assert_all_done, assert_restored

MIXES = """matrix.server = "{server}"
[[variants]]
label = "plain"
[[variants]]
label = "4k"
storage = "barracuda"
key_block_size = "4k"
[[variants]]
label = "pages"
storage = "page-compressed"
[[variants]]
label = "mixed"
table.web-events = {{storage = "barracuda", key_block_size = "4k"}}
table.order_lines.storage = "page-compressed"
[[variants]]
label = "engines"
table.order_lines.storage = "{engine}"
table.web-events.storage = "barracuda"
"""


@pytest.mark.parametrize(("server", "engine"), [("mariadb-11.8", "myrocks"), ("mysql-8.4", "myisam")])
def test_each_table_has_the_size_of_its_storage_and_the_plan_gets_there_and_back(
    docker, tmp_path, server, engine
):
    run = measure(docker, tmp_path, shop(), MIXES.format(server=server, engine=engine))

    assert_all_done(run)
    trials = {trial.label: trial for trial in run.trials}
    for table, like in {"web-events": "4k", "order_lines": "pages", "files": "plain"}.items():
        sizes = [trials[label].tables[table]["used_bytes"] for label in ("mixed", like)]
        assert sizes[0] == pytest.approx(sizes[1], rel=0.03)
    proof = " ".join(trials["mixed"].proof)
    assert "Read back from 1 table: engine innodb, row_format compressed, key_block_size 4." in proof
    assert re.search(r"shop/order_lines.ibd has zlib pages and holes", proof)
    assert "such keys of files were left out" in " ".join(trials["engines"].notes)
    assert trials["engines"].cache_bytes == trials["plain"].cache_bytes
    assert all(table["data_bytes"] > 0 for table in trials["engines"].tables.values())

    with production(docker, server, tmp_path) as running:
        running.paste(shop())
        schema, rows = running.schema(), running.rows()
        for label, marks in {
            "mixed": {"web-events": "KEY_BLOCK_SIZE=4", "order_lines": "COMPRESS"},
            "engines": {"web-events": "KEY_BLOCK_SIZE=8", "order_lines": "ENGINE=(ROCKSDB|MyISAM)"},
        }.items():
            plan = plan_between(run, "plain", label)

            running.follow(plan.steps)

            now = running.schema()
            assert {table.table for table in plan.tables} >= marks.keys()
            assert all(re.search(mark, now[table]) for table, mark in marks.items())
            assert (now["plans"], running.rows()) == (schema["plans"], rows)
            assert all(table.seconds for table in plan.tables if table.table in marks)
            running.follow(plan.way_back)
            assert running.rows() == rows
            assert "".join(running.schema().values()).count("FOREIGN KEY") == 3
    assert "These foreign keys are dropped: files.fk_line, order_lines.fk_user." in plan.losses
    assert any("cache of its own" in loss for loss in plan.losses)


def test_two_engines_run_a_workload_and_survive_a_backup(run, docker):
    finished = run(
        """steps = ["load", "row-update", "backup", "restore"]
        dataset = {builtin = "saas", rows = 3000}
        step.row-update = {table = "events", count = 200, warm_seconds = 0}
        matrix = {server = "mariadb-11.8", backup = "mysqldump", table.events.storage = "myrocks"}""",
        docker,
    )

    assert_all_done(finished)
    [trial] = finished.trials
    assert_restored(trial)
    assert trial.step("load").written_by["flush"] > 0 < trial.step("load").written_by["data"]
    assert trial.step("row-update").changed_rows == 200


DOCUMENTS = "-- PostgreSQL database dump\n" + "".join(
    f"CREATE TABLE public.{name} (id int PRIMARY KEY, body text);\n"
    f"INSERT INTO public.{name} SELECT n, repeat('some words ' || n, 900) FROM generate_series(1, 100) n;\n"
    for name in "abc"
)
CODECS = " UNION ALL ".join(
    f"(SELECT DISTINCT COALESCE(pg_column_compression(body), 'none') FROM public.{name})" for name in "abc"
)
NEW_ROWS = "".join(
    f"INSERT INTO public.{name} SELECT MAX(id) + 1, repeat('new words', 900) FROM public.{name};"
    for name in "abc"
)


def test_postgres_has_a_codec_for_each_table_also_for_later_rows(docker, tmp_path):
    variants = (
        'variants = [{label = "plain"}, {label = "own", table.a.codec = "lz4", table.b.codec = "none"}]'
    )
    run = measure(docker, tmp_path, DOCUMENTS, f'matrix.server = "postgres-17"\n{variants}')

    assert_all_done(run)
    plain, own = run.trials
    assert {"100 values compressed with lz4.", "100 values compressed with pglz."} <= set(own.proof)
    assert own.tables["b"]["data_bytes"] > 5 * plain.tables["b"]["data_bytes"]
    assert own.tables["c"] == plain.tables["c"]
    plan = plan_between(run, "plain", "own")
    assert {table.table for table in plan.tables} == {"a", "b"}
    with production(docker, "postgres-17", tmp_path) as server:
        server.paste(DOCUMENTS)
        for steps, codecs in ((plan.steps, ["lz4", "none", "pglz"]), (plan.way_back, ["pglz"] * 3)):
            server.follow(steps)
            server.paste(NEW_ROWS)
            assert [codec for [codec] in server.query(CODECS)] == codecs
