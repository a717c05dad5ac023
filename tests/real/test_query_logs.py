"""Logs and digests that real servers wrote become mixes that run."""

import json
import subprocess
import sys

import psycopg
import pytest

from own_server import own_server
from support import assert_all_done, dataset_of, report_of
from workbench.model.records import Status
from workbench.results.advice.caveats import caveats
from workbench.results.statistics.comparison import Comparison

pytestmark = pytest.mark.usefixtures("no_disk_probe")

SECRET = "s3cret-value"
SCHEMA = """
    CREATE TABLE customers (id int PRIMARY KEY, email varchar(40) NOT NULL UNIQUE, visits int NOT NULL);
    CREATE TABLE orders (id {serial} PRIMARY KEY, customer int NOT NULL, placed timestamp NOT NULL,
        note varchar(40) NOT NULL DEFAULT '');
    CREATE INDEX by_customer ON orders (customer);"""
# Each statement with its values. The step's name for it follows from its verb and table.
TRAFFIC = [
    ("SELECT * FROM customers\nWHERE email = %s", lambda n: [f"c{n}@example.com"]),
    ("SELECT id FROM orders WHERE customer IN (%s, %s) ORDER BY placed LIMIT %s", lambda n: [n, n + 1, 20]),
    (
        "SELECT COUNT(*), COALESCE(MAX(note), %s) FROM orders WHERE id BETWEEN %s AND %s",
        lambda n: [SECRET, n, n + 9],
    ),
    ("UPDATE customers SET visits = visits + 1 WHERE id = %s", lambda n: [n]),
    ("INSERT INTO orders (customer, placed) VALUES (%s, %s)", lambda n: [n, "2025-01-01 10:00:00"]),
    ("INSERT INTO customers VALUES (%s, %s, 0)", lambda n: [1000 + n, f"{SECRET}'{n}"]),
]
NAMES = {
    "select-customers",
    "select-orders",
    "select-orders-2",
    "update-customers",
    "insert-orders",
    "insert-customers",
}


def fill(execute, serial):
    for statement in SCHEMA.format(serial=serial).strip(" ;").split(";"):
        execute(statement)
    execute(
        "INSERT INTO customers VALUES " + ",".join(f"({n}, 'c{n}@example.com', 0)" for n in range(1, 300))
    )
    execute(
        "INSERT INTO orders (customer, placed) VALUES "
        + ",".join(f"({n % 299 + 1}, '2024-01-01')" for n in range(900))
    )


def send_traffic(execute):
    for n in range(1, 201):
        for sql, values in TRAFFIC:
            execute(sql, values(n))
    execute("DROP TABLE IF EXISTS nothing")


def assert_mixes_run(run, docker, server, url, logs):
    steps = "".join(
        f"step.{name} = {{ log = {json.dumps(str(log))}, seconds = 1, warm_seconds = 0 }}\n"
        for name, log in logs.items()
    )
    finished = run(f'{steps}dataset.url = "{url}"\nmatrix = {{ server = "{server}", threads = 2 }}', docker)

    assert_all_done(finished)
    for name in logs:
        queries = [query for query in finished.trials[0].step(name).queries if query.share > 0.05]
        assert len(queries) == len(TRAFFIC), finished.sql[name]
        assert {query.name.rstrip("-0123456789") for query in queries} <= NAMES
        assert all(query.operations and not query.errors for query in queries), queries
        assert all(query.changed_rows or query.found_share for query in queries), queries
        assert "change the schema" in " ".join(finished.mixes[name].description)
    assert not any(SECRET in report_of(finished, suffix) for suffix in (".json", ".html"))
    return finished


@pytest.mark.parametrize("name", ["mysql-8.4", "mariadb-11.8"])
def test_mysql_logs_and_digests(run, docker, name):
    with own_server(docker, name) as server:
        server.start(
            "--performance-schema=ON --slow-query-log-file=/own/slow.log --general-log-file=/own/general.log"
        )
        with server.connect() as connection, connection.cursor() as cursor:
            cursor.execute("CREATE DATABASE shop")
            cursor.execute("USE shop")
            fill(cursor.execute, "int AUTO_INCREMENT")
            cursor.execute("TRUNCATE performance_schema.events_statements_summary_by_digest")
            cursor.execute(
                "SET GLOBAL slow_query_log = ON, GLOBAL general_log = ON, GLOBAL long_query_time = 0"
            )
        with server.connect() as connection, connection.cursor() as cursor:
            connection.select_db("shop")
            send_traffic(cursor.execute)
        export = "SELECT DIGEST_TEXT, COUNT_STAR, SUM_TIMER_WAIT FROM events_statements_summary_by_digest"
        server.shell(f'$CLIENT --defaults-file="$LOGIN" -B -e "{export}" performance_schema > digests.tsv')
        server.shell("cp slow.log slow; cp general.log general; chmod a+r slow general")
        logs = {log: server.home / log for log in ("slow", "general")}
        logs |= {"exported": server.home / "digests.tsv", "live": "source"}

        finished = assert_mixes_run(
            run, docker, name, f"mysql://root@localhost/shop?socket={server.home}/socket", logs
        )

    assert min(finished.mixes[log].covered_share for log in ("slow", "general")) > 0.95


def test_postgres_logs_and_digests(run, docker):
    with own_server(docker, "postgres-18") as server:
        server.shell(
            "printf '%s\n' 'logging_collector = on' \"log_destination = 'stderr,csvlog,jsonlog'\" "
            "\"log_directory = '/own'\" \"log_filename = 'pg.log'\" 'log_file_mode = 0644' "
            "\"shared_preload_libraries = 'pg_stat_statements'\" >> /data/postgresql.conf"
        )
        server.start()
        url = f"postgres://nobody@/postgres?host={server.home}"
        with psycopg.connect(url, autocommit=True) as connection:
            fill(connection.execute, "serial")
            connection.execute("CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()")
            connection.execute("SET log_min_duration_statement = 0")
            send_traffic(connection.execute)
        server.shell("psql --csv -c 'TABLE pg_stat_statements' > digests.csv")
        logs = {"stderr": "pg.log", "csv": "pg.csv", "json": "pg.json", "exported": "digests.csv"}
        logs = {name: server.home / file for name, file in logs.items()} | {"live": "source"}

        finished = assert_mixes_run(run, docker, "postgres-18", url, logs)

    assert min(finished.mixes[log].covered_share for log in ("stderr", "csv", "json")) > 0.95
    assert all("LIMIT ?" in finished.sql[log] for log in logs)


def test_the_saas_log_runs_on_its_dump_on_both_families(run, local, inputs, tmp_path):
    subprocess.run([sys.executable, inputs / "make_saas_dump.py", "0.03", tmp_path], check=True)
    finished = run(
        f"""{dataset_of(tmp_path / "saas.sql")}
        step.app = {{ log = "slow.log", seconds = 1, warm_seconds = 0 }}
        matrix = {{ server = ["mysql-8.4", "postgres-18"], threads = 4 }}""",
        local,
    )

    assert_all_done(finished)
    assert finished.mixes["app"].covered_share == pytest.approx(1)
    for trial in finished.trials:
        queries = trial.step("app").queries
        assert [query.errors for query in queries] == [0] * 5
        assert all(query.changed_rows == query.operations or query.found_share == 1 for query in queries)


@pytest.mark.parametrize("server", ["mysql-8.4", "postgres-18"])
def test_a_mix_keeps_its_weights_counts_errors_and_takes_a_limit_on_one_query(run, local, server):
    finished = run(
        f"""dataset.rows = 2000
        matrix = {{ server = "{server}", threads = 3 }}
        limits.app.scan.p99 = "1 us"
        [step.app]
        count = 1000
        warm_seconds = 0
        mix = [
            {{ name = "lookup", weight = 8, sql = "SELECT title FROM pagecounts WHERE id = {{id}}" }},
            {{ name = "scan", weight = 1, sql = "SELECT MAX(title) FROM pagecounts" }},
            {{ name = "risky", sql = "UPDATE pagecounts SET id = id + MOD(id, 2) WHERE id = {{id}}" }},
        ]""",
        local,
    )

    assert_all_done(finished)
    document = json.loads(report_of(finished, ".json"))
    step = document["trials"][0]["steps"][1]
    lookup, scan, risky = step["queries"]
    assert (lookup["operations"], scan["operations"]) == (
        pytest.approx(800, abs=3),
        pytest.approx(100, abs=3),
    )
    assert 20 < risky["errors"] < 80 and step["operations"] == 1000 - risky["errors"]
    assert lookup["latency_seconds"]["p50"] < scan["latency_seconds"]["p50"]
    assert document["advice"]["choices"][0]["limits"]["app.scan.p99"]["outcome"] == "broken"
    assert any("refused some runs of risky (error" in text for text in caveats(Comparison.of(finished)))


@pytest.mark.parametrize("others", ['{ sql = "SELECT 1" },', ""], ids=["among others", "alone"])
def test_a_query_of_the_user_s_that_always_fails_fails_the_trial(run, local, others):
    mix = f'[{others} {{ name = "typo", sql = "SELECT titel FROM pagecounts" }}]'
    [trial] = run(
        f"dataset.rows = 1000\nstep.app = {{ count = 20, warm_seconds = 0, mix = {mix} }}", local
    ).trials
    assert trial.status is Status.FAILED and trial.reason.startswith("The query typo of the step app failed")
