"""From a dump's files to the script for the reading server: formats, origin, chosen tables and samples."""

import gzip
import io
import json
import tarfile
import tempfile
import tracemalloc
import zipfile
from itertools import pairwise
from pathlib import Path

import pytest

from workbench.agent.dump_import.mysql_splitter import MySQLSplitter
from workbench.agent.dump_import.postgres_splitter import PostgresSplitter
from workbench.agent.dump_import.script import load_script
from workbench.agent.dump_import.splitter import BATCH_BYTES
from workbench.datasets.dumps import sampling
from workbench.datasets.dumps.origin import Origin
from workbench.datasets.dumps.script_writer import ScriptJob
from workbench.datasets.inputs.contents import inspect_files
from workbench.model.errors import BadInput

SCHEMA, DATA = "CREATE TABLE t (id int);\n", "INSERT INTO t VALUES (1),(2);\n"


@pytest.fixture
def script(tmp_path):
    """Return a function that gives the statements and the remarks for some files."""

    def script(*paths, family="mysql", **options):
        job = ScriptJob(paths, family, Path(tempfile.mkdtemp(dir=tmp_path)), **options)
        job.write()
        return list(load_script(job.script, lambda fraction: None)), job.remarks()

    return script


def rows_by_table(statements):
    found = {}
    for statement in statements:
        if statement.rows:
            found.setdefault(".".join(statement.table), []).extend(statement.rows)
    return found


def insert(table, first, last, width=0):
    rows = (f"({number},'{'x' * width}')" for number in range(first, last))
    return f"INSERT INTO {table} VALUES {','.join(rows)};\n"


@pytest.mark.parametrize(
    ("splitter", "text", "expected"),
    [
        (
            MySQLSplitter,
            "-- it's\nINSERT IGNORE INTO `a``b` (`x)`) VALUES ('),(\\';', -1), /* c */ "
            '(f(g(h(1))), "\'") # d\n'
            ",(\\N) ON DUPLICATE KEY UPDATE x = ';';DELIMITER $$\nINSERT INTO t VALUES (';')$$SET @a = 1",
            [
                (2, ["('),(\\';', -1)", '(f(g(h(1))), "\'")', "(\\N)"], "ON DUPLICATE KEY UPDATE x = ';'"),
                (4, ["(';')"], ""),
                (4, [], ""),
            ],
        ),
        (
            MySQLSplitter,
            "SET sql_mode = 'NO_BACKSLASH_ESCAPES'; INSERT INTO t VALUES ('c:\\'),('d');",
            [(1, [], ""), (1, ["('c:\\')", "('d')"], "")],
        ),
        (
            PostgresSplitter,
            "INSERT INTO t VALUES ('c:\\', E'\\');', $x$);$x$, ARRAY[1,2]), (CASE WHEN true THEN 1 END);\n"
            "COPY t FROM stdin;\n\na\\.\n\\\\.\n\\.\nCOPY u FROM stdin;\n\\.\nSELECT 1;",
            [
                (1, ["('c:\\', E'\\');', $x$);$x$, ARRAY[1,2])", "(CASE WHEN true THEN 1 END)"], ""),
                (2, ["", "a\\.", "\\\\."], ""),
                (9, [], ""),
            ],
        ),
    ],
)
def test_rows_are_cut_out_wherever_the_blocks_end(splitter, text, expected, monkeypatch):
    monkeypatch.setattr("workbench.agent.dump_import.splitter._LOOKAHEAD_BYTES", 60)
    content = text.encode()
    for size in (1, 2, 3, 7, 61, len(content)):
        blocks = (content[start : start + size] for start in range(0, len(content), size))
        found = splitter(blocks).dump_statements()
        assert [
            (one.line, [row.decode() for row in one.rows], one.ending.decode()) for one in found
        ] == expected


def test_one_huge_insert_is_read_in_little_memory():
    block = b"(1,'" + b"x" * 1000 + b"'),"
    blocks = [b"INSERT INTO t VALUES ", *[block * 1000] * 60, b"(2,'');"]
    tracemalloc.start()
    counts = [len(statement.rows) for statement in MySQLSplitter(blocks).dump_statements()]
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert sum(counts) == 60_001
    assert peak_bytes < 5 * BATCH_BYTES


@pytest.mark.parametrize("container", ["folder", "zip", "tar", "tgz"])
def test_a_folder_or_an_archive_runs_its_definitions_before_its_rows(script, tmp_path, container):
    files = {
        "db/a-rows.sql.gz": gzip.compress(DATA.encode()),
        "db/z.ddl": SCHEMA.encode(),
        "README": b"Hello",
    }
    path = tmp_path / "backup"
    if container == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif container == "folder":
        (path / "db").mkdir(parents=True)
        for name, content in files.items():
            (path / name).write_bytes(content)
    else:
        with tarfile.open(path, "w:gz" if container == "tgz" else "w") as archive:
            for name, content in files.items():
                (entry := tarfile.TarInfo(name)).size = len(content)
                archive.addfile(entry, io.BytesIO(content))

    statements, remarks = script(path)

    assert inspect_files([path]).origin == Origin("mysql")
    assert [(one.file, list(one.rows)) for one in statements] == [
        ("z.ddl", []),
        ("a-rows.sql.gz", [b"(1)", b"(2)"]),
    ]
    assert remarks.notes + remarks.warnings == []


def test_mysql_shell_s_options_become_the_clauses_of_load_data(script, write, tmp_path):
    (tmp_path / "dump").mkdir()
    options = {
        "schema": "my shop",
        "table": "t",
        "columns": ["id", "raw"],
        "decodeColumns": {"raw": "FROM_BASE64"},
    }
    for name, text in {
        "@.json": "{}",
        "@.users.sql": "CREATE USER x;",
        "my%20shop.sql": "CREATE DATABASE `my shop`;",
        "my%20shop@t.sql": SCHEMA,
        "my%20shop@t.json": json.dumps({"options": options}),
        "my%20shop@t@0.tsv.zst": "1\tYQ==\\\nYg==\n",
        "my%20shop@t@0.tsv.zst.idx": "\0\0",
        "my%20shop@t@@1.tsv": "2\t\\\\\n",
    }.items():
        write(text, f"dump/{name}")

    statements, remarks = script(tmp_path / "dump")

    assert rows_by_table(statements) == {"my shop.t": [b"1\tYQ==\\\nYg==", b"2\t\\\\"]}
    assert statements[-1].sql.endswith(b"(`id`, @field1) SET `raw` = FROM_BASE64(@field1)")
    assert "did not finish" in remarks.warnings[0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"SQLite format 3\0", "is from SQLite"),
        (b"<!DOCTYPE html><html>Fatal error", "is HTML or XML"),
        ("/* x */\r\nSET ANSI_NULLS ON\r\nGO\r\n".encode("utf-16"), "is from SQL Server"),
        (b'[\n  {"id": 1}\n]', "is one JSON document"),
        (b"\0\1\2\3binary", "begins with the bytes 00 01 02 03"),
        (b"Dear reader\n", 'begins with "Dear reader", so it is none of the formats'),
        (b"PK\3\4broken", "cannot be read"),
    ],
)
def test_an_unknown_file_is_refused_with_what_was_read(write, content, message):
    with pytest.raises(BadInput, match=f"export {message}"):
        inspect_files([write(content, "export")])


@pytest.mark.parametrize(
    ("text", "origin"),
    [
        ("-- MySQL dump 10.19  Distrib 10.3.39-MariaDB\n", Origin("mysql", "mariadb", "10.3")),
        (
            "-- MariaDB dump 10.19  Distrib 10.11.8-MariaDB\n-- Server version\t8.0.36\n",
            Origin("mysql", "mysql", "8.0"),
        ),
        (
            "-- MySQL dump 10.13  Distrib 8.0.36\n-- Server version\t5.5.5-10.6.12-MariaDB\n",
            Origin("mysql", "mariadb", "10.6"),
        ),
        ("CREATE TABLE `t` (a text) COLLATE utf8mb4_0900_ai_ci;", Origin("mysql", "mysql")),
        ("CREATE TABLE `t` (a text);\nINSERT INTO t VALUES ('a::b public.x');", Origin("mysql")),
        ("CREATE TABLE t (id serial PRIMARY KEY, doc jsonb);", Origin("postgres", "postgres")),
        ('CREATE TABLE "public"."t" ("id" int4);', Origin("postgres", "postgres")),
        (
            "-- PostgreSQL database dump\n-- Dumped from database version 18.1\n",
            Origin("postgres", "postgres", "18"),
        ),
    ],
)
def test_the_server_that_wrote_a_dump_is_recognised(write, text, origin):
    assert inspect_files([write(text + "\n" + SCHEMA, "dump.txt")]).origin == origin


@pytest.mark.parametrize(
    ("header", "servers", "reader"),
    [
        ("-- MariaDB dump\n-- Server version 10.11.8-MariaDB", ["mysql-8.4", "mariadb-10.5"], "mariadb-11.8"),
        ("-- MariaDB dump\n-- Server version 10.3.1-MariaDB", ["mysql-8.4", "mariadb-10.5"], "mariadb-10.5"),
        ("-- MySQL dump\n-- Server version 5.7.44", ["mariadb-11.8", "postgres-18"], "mysql-8.4"),
        ("-- MySQL dump\n-- Server version 9.1.0", ["mysql-8.4", "mariadb-11.8"], "mysql-9"),
        ("", ["mariadb-11.8", "mysql-9"], "mysql-9"),
    ],
)
def test_the_order_of_the_variants_does_not_choose_the_reading_server(write, plan, header, servers, reader):
    write(f"{header}\n{SCHEMA}", "dump.sql")
    for order in (servers, servers[::-1]):
        assert plan(f'dataset.files = "dump.sql"\nmatrix.server = {order}').dump_reader.name == reader


def test_two_dumps_with_one_table_get_a_database_each_unless_they_name_the_same(script, write):
    files = [
        write(text, name)
        for name, text in {"a.sql": SCHEMA, "a-rows.sql": DATA, "b.sql": SCHEMA + DATA}.items()
    ]
    assert list(rows_by_table(script(*files)[0])) == ["a.t", "b.t"]

    with pytest.raises(BadInput, match=r"both.sql, line 4: this creates the table t again"):
        script(write(f"{SCHEMA}{DATA}DROP TABLE t;\n{SCHEMA}{DATA}", "both.sql"))


def test_tables_chooses_by_name_and_brings_partitions_along(script, write):
    dump = write(
        "CREATE TABLE public.log (a int) PARTITION BY LIST (a); CREATE TABLE public.log_1 (a int);\n"
        "CREATE TABLE other (a int); ALTER TABLE ONLY public.log ATTACH PARTITION public.log_1 DEFAULT;\n"
        "COPY public.log_1 FROM stdin;\n1\n\\.\nINSERT INTO Other VALUES (2);",
        "dump.sql",
    )

    statements, _ = script(dump, family="postgres", tables=("log",))

    assert rows_by_table(statements) == {"public.log_1": [b"1"]}
    assert [one.sql for one in statements if one.sql.startswith(b"DROP")] == [
        b'DROP TABLE IF EXISTS "public"."other" CASCADE'
    ]
    with pytest.raises(BadInput, match=r'no table "logs"\. The nearest is "log"'):
        script(dump, family="postgres", tables=("logs",))


def test_a_tool_s_error_in_the_dump_is_a_warning(script, write):
    _, remarks = script(write(f"{SCHEMA}mysqldump: Got error: 2013: Lost connection\n{DATA}", "dump.sql"))
    assert "Line 2 says: mysqldump: Got error" in remarks.warnings[0]


@pytest.mark.parametrize("rows_per_statement", [1, 5000])
def test_a_sample_is_runs_from_all_over_each_table_with_the_table_s_full_size(
    script, write, rows_per_statement
):
    sizes = {"early": 10_000, "lookup": 50, "late": 30_000}
    text = "".join(
        insert(table, first, min(first + rows_per_statement, rows))
        for table, rows in sizes.items()
        for first in range(0, rows, rows_per_statement)
    )

    statements, _ = script(write(f"SET @a = 1;\n{text}SET @b = 2;", "dump.sql"), rows=4000)

    kept = {
        name[8:]: [int(row[1:].partition(b",")[0]) for row in rows]
        for name, rows in rows_by_table(statements).items()
    }
    assert (statements[0].sql, statements[-1].sql) == (b"SET @a = 1", b"SET @b = 2")
    assert 3990 < sum(map(len, kept.values())) <= 4000
    assert kept["lookup"] == list(range(50))
    factors = {one.table[1]: one.factors for one in statements if one.factors}
    assert {name: round(factor.rows * len(kept[name])) for name, factor in factors.items()} == {
        "early": 10_000,
        "late": 30_000,
    }
    for name in factors:
        steps = [later - earlier for earlier, later in pairwise([*kept[name], sizes[name]])]
        assert min(steps) > 0 and max(steps) < sizes[name] / 20
        assert steps.count(1) > 0.9 * len(steps)


def test_a_sample_s_scratch_file_never_holds_the_dump(write, tmp_path):
    dump = write(
        "".join(insert("t", first, first + 1000, 200) for first in range(0, 50_000, 1000)), "dump.sql"
    )

    ScriptJob((dump,), "mysql", tmp_path, rows=1000).write()

    assert (tmp_path / "sample.sqlite").stat().st_size < dump.stat().st_size / 10


@pytest.mark.parametrize("short_rows", [0, 100_000], ids=["read twice", "read once"])
def test_long_rows_at_the_beginning_get_their_share_without_filling_the_disk(
    write, tmp_path, monkeypatch, short_rows
):
    monkeypatch.setattr(sampling, "_MIN_KEPT_BYTES", 0)
    text = "".join(insert("long", first, first + 10, 20_000) for first in range(0, 1000, 10))
    dump = write(text + (insert("short", 0, short_rows) if short_rows else ""), "dump.sql")
    job = ScriptJob((dump,), "mysql", tmp_path, rows=200)

    job.write()

    kept = rows_by_table(load_script(job.script, lambda fraction: None))
    assert sum(map(len, kept.values())) in (199, 200)
    assert (tmp_path / "sample.sqlite").stat().st_size < len(text) / 3


@pytest.mark.parametrize(("row_bytes", "rows"), [(10, 500), (20_000, 100)])
def test_a_limit_on_the_sample_s_size_takes_fewer_long_rows(write, script, row_bytes, rows):
    dump = write(
        "".join(insert("t", first, first + 10, row_bytes) for first in range(0, 1000, 10)), "dump.sql"
    )

    statements, _ = script(dump, rows=500, most_bytes=2_000_000)

    assert sum(map(len, rows_by_table(statements).values())) == pytest.approx(rows, abs=2)


@pytest.mark.parametrize(
    "body",
    [
        "SET NEW.end = CASE WHEN 1 THEN 'BEGIN' END",
        "BEGIN SET @a = IF(1, 2, 3); \nINSERT INTO t VALUES (9); \nEND",
        "IF 1 THEN SET @a = 1; ELSEIF 2 THEN IF (3) THEN SET @a = 2; END IF; ELSE SET @a = 3; END IF",
        "BEGIN WHILE 0 DO BEGIN END; END WHILE; CASE 1 WHEN 1 THEN DO 1; END CASE; END",
    ],
)
def test_a_trigger_without_a_delimiter_stays_one_statement(script, write, body):
    trigger = f"CREATE DEFINER=`a`@`%` TRIGGER g BEFORE INSERT ON t FOR EACH ROW {body}"

    statements, remarks = script(write(f"{SCHEMA}{trigger};\n{DATA}", "dump.sql"))

    assert [statement.sql.split() for statement in statements[1:-1]] == [trigger.encode().split()]
    assert rows_by_table(statements) == {"dataset.t": [b"(1)", b"(2)"]}
    assert "The triggers on t did not fire" in remarks.notes[0]


def test_a_body_that_never_ends_swallows_no_rows(script, write):
    with pytest.raises(BadInput, match="line 2: this routine's body never ends"):
        script(write(f"{SCHEMA}CREATE PROCEDURE p() BEGIN DO 1;\n{DATA}", "dump.sql"))


@pytest.mark.parametrize(
    ("before", "after", "is_whole"),
    [
        ("DELETE FROM t; TRUNCATE TABLE `t`;", "UPDATE t SET id = 1; SELECT 1 INTO @a;", False),
        ("", "DELETE FROM `t` WHERE id > 1;", True),
        ("", "INSERT INTO t SELECT id FROM t;", True),
        ("", "CREATE TABLE u AS SELECT id FROM t;", True),
    ],
)
def test_a_script_that_computes_rows_is_run_whole(script, write, before, after, is_whole):
    statements, remarks = script(write(f"{SCHEMA}{before}{DATA}{after}", "dump.sql"), rows=1)

    assert (len(rows_by_table(statements)["dataset.t"]), remarks.awaits_sampling) == (1 + is_whole, is_whole)


def test_a_cascade_that_does_not_fire_and_binary_values_that_were_converted_are_warned_of(script, write):
    cascade = f"{SCHEMA}CREATE TABLE c (t int REFERENCES t ON DELETE CASCADE);\n{DATA}DELETE FROM t;"
    binary = SCHEMA.encode() + b"INSERT INTO t VALUES (_binary 'a\\'\xf0');"

    assert "line 4 deletes rows" in script(write(cascade, "a.sql"), family="postgres")[1].warnings[0]
    assert "has binary values" in script(write(binary, "b.sql"), encoding="cp1251")[1].warnings[0]
