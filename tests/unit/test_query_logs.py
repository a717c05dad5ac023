"""Reading query logs and exports of digests, and grouping their statements by shape."""

import gzip
import json

import pytest

from workbench.datasets.query_logs import entries, grouping
from workbench.datasets.query_logs.summary import summarise_file
from workbench.model.errors import BadInput

BANNER = (
    "/usr/sbin/mysqld, Version: 8.4.2 (Source). started with:\nTcp port: 0  Unix socket: /run/m.sock\n"
    "Time                 Id Command    Argument\n"
)


def slow_entry(sql, seconds=0.5, use=""):
    return (
        f"# Time: 2026-01-01T10:00:00.000000Z\n# User@Host: app[app] @ localhost []  Id: 8\n"
        f"# Query_time: {seconds:.6f}  Lock_time: 0.000002 Rows_sent: 1\n"
        f"{use}SET timestamp=1767261600;\n{sql};\n"
    )


SLOW = (
    BANNER
    + slow_entry("SELECT * FROM t WHERE id = 1", use="use shop;\n")
    + slow_entry("select *\nFROM t /* trace 77 */ WHERE id=22")
    + BANNER
    + slow_entry("UPDATE t SET a = 'x;\\'y' WHERE id IN (1, 2, 3)", 0.25)
)
GENERAL = (
    f"{BANNER}260101 10:00:00\t     8 Connect\tapp@localhost on shop using Socket\n"
    "\t\t     8 Query\tSELECT * FROM t WHERE id = 1\n\t\t     8 Prepare\tSELECT * FROM t WHERE id = ?\n"
    f"2026-01-01T10:00:00.1Z\t    8 Execute\tSELECT * FROM t\nWHERE id = 2\n{BANNER}"
    "\t\t     8 Query\tUPDATE t SET a = 'x' WHERE id IN (1)\n\t\t     8 Quit\t\n"
)
POSTGRES = [
    ("duration: 100.0 ms  bind S_1: SELECT * FROM t WHERE id = $1", "Parameters: $1 = '1'"),
    ("duration: 400.0 ms  execute S_1: SELECT * FROM t WHERE id = $1", "Parameters: $1 = '1'"),
    ("checkpoint starting: time", ""),
    ("statement: SELECT *\nFROM t WHERE id = 2", ""),
    ("duration: 500.0 ms", ""),
    ("duration: 250.0 ms  statement: UPDATE t SET a = 'x' WHERE id IN (1, 2)", ""),
]
PREFIX = "2026-01-01 10:00:00.000 UTC [7] app@shop "
UPDATE = "UPDATE t SET a = ? WHERE id IN (...)"
LOGS = {
    "slow": SLOW,
    "general": GENERAL,
    "stderr": "".join(
        f"{PREFIX}LOG:  {message.replace(chr(10), chr(10) + chr(9))}\n"
        + (f"{PREFIX}DETAIL:  {detail}\n" if detail else "")
        for message, detail in POSTGRES
    ),
    "csvlog": "".join(
        f'2026-01-01 10:00:00.000 UTC,"app","shop",7,"[local]",1.1,1,"SELECT",,3/1,0,LOG,00000,'
        f'"{message}","{detail}"\n'
        for message, detail in POSTGRES
    ),
    "jsonlog": "".join(
        json.dumps({"pid": 7, "error_severity": "LOG", "message": message, "detail": detail}) + "\n"
        for message, detail in POSTGRES
    ),
    "pg_stat_statements": 'query,calls,total_exec_time\n"SELECT * FROM t WHERE id = $1",2,1000\n'
    '"UPDATE t SET a = $1 WHERE id IN ($2, $3)",1,250\n',
    "digests": "DIGEST_TEXT\tCOUNT_STAR\tSUM_TIMER_WAIT\nSELECT * FROM `t` WHERE `id` = ?\t2\t1000000000000\n"
    f"{UPDATE}\t1\t250000000000\nNULL\t5\t1\n",
    "digests in JSON": json.dumps(
        [
            {"DIGEST_TEXT": "SELECT * FROM `t` WHERE `id` = ?", "COUNT_STAR": 2, "SUM_TIMER_WAIT": 1e12},
            {"DIGEST_TEXT": UPDATE, "COUNT_STAR": 1, "SUM_TIMER_WAIT": 25e10},
        ],
        indent=1,
    ),
}
SAVED_AS = {
    "plain": str.encode,
    "on Windows": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "without the last line feed": lambda text: text.rstrip("\n").encode(),
    "compressed": lambda text: gzip.compress(text.encode()),
}


def usages(summary):
    return [(shape.sample[:6].upper(), shape.usage.count, shape.usage.seconds) for shape in summary.shapes]


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("log", LOGS)
def test_every_format_gives_the_same_shapes(write, log, saved):
    times = (0, 0) if log == "general" else (1, 0.25)
    summary = summarise_file(write(SAVED_AS[saved](LOGS[log]), "log"))
    assert usages(summary) == [("SELECT", 2, pytest.approx(times[0])), ("UPDATE", 1, pytest.approx(times[1]))]


@pytest.mark.parametrize("log", ["slow", "general", "stderr"])
def test_an_entry_may_span_the_blocks_in_which_a_log_is_read(write, monkeypatch, log):
    whole = usages(summarise_file(file := write(LOGS[log] * 3, "log")))
    for block_bytes in (1, 7, 50, 333):
        monkeypatch.setattr(entries, "_BLOCK_BYTES", block_bytes)
        assert usages(summarise_file(file)) == whole


@pytest.mark.parametrize("log", ["slow", "general"])
def test_the_database_is_remembered_from_an_earlier_entry(write, log):
    assert {shape.database for shape in summarise_file(write(LOGS[log], "log")).shapes} == {"shop"}


def test_bound_parameters_are_put_into_the_sample(write):
    log = f"{PREFIX}LOG:  execute <unnamed>: SELECT a FROM t LIMIT $2 OFFSET $1\n"
    log += f"{PREFIX}DETAIL:  parameters: $1 = '5', $2 = '20'\n"
    [shape] = summarise_file(write(log, "log")).shapes
    assert shape.sample.split() == ["SELECT", "a", "FROM", "t", "LIMIT", "'20'", "OFFSET", "'5'"]


def test_names_with_digits_are_not_taken_for_values(write):
    log = "".join(slow_entry(f"SELECT c{n % 2} FROM t{n % 3} WHERE id = {n}") for n in range(12))
    assert [shape.usage.count for shape in summarise_file(write(log, "log")).shapes] == [2] * 6


def test_endless_rare_shapes_do_not_crowd_out_a_common_one(write, monkeypatch):
    monkeypatch.setattr(grouping, "_MOST_GROUPS", 20)
    log = "".join(slow_entry(f"SELECT 1 FROM tmp_{n}") + slow_entry("SELECT 1 FROM t") for n in range(300))
    summary = summarise_file(write(log, "log"))
    assert (summary.shapes[0].usage.count, len(summary.shapes) <= 20) == (300, True)
    assert sum(shape.usage.count for shape in summary.shapes) + summary.unshaped[grouping.RARE].count == 600


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "holds no entry of a slow log"),
        (BANNER.encode(), "holds no entry of a slow log"),
        (b"CREATE TABLE t (id int);\n", "holds no entry of a slow log"),
        (SLOW.encode("utf-16"), "Save it as UTF-8"),
        (gzip.compress(SLOW.encode())[:-30], "cannot be read as a query log"),
        (b"query,calls\nSELECT 1,many\n", "its row 1 has a count or a time that is not a plain number"),
        (b" query | calls \n-------+-------\n SELECT 1 | 2\n", "must be CSV"),
        (f"{PREFIX}LOG:  database system is ready\n".encode(), "it holds no statement"),
    ],
    ids=range(8),
)
def test_a_file_that_is_no_log_is_refused_with_the_cause(write, content, message):
    with pytest.raises(BadInput, match=message):
        summarise_file(write(content, "app.log"))


@pytest.mark.parametrize(
    "export",
    [
        'query\tcalls\ttotal_exec_time\n"SELECT a\nFROM t"\t7\t2000\n',
        '"query"\t"calls"\t"total_exec_time"\n"SELECT a FROM t"\t"7"\t"2000"\n',
        "Query,Calls,Total exec time\n  \nSELECT a FROM t,7,2000\n",
    ],
)
def test_an_export_may_have_passed_through_a_spreadsheet(write, export):
    [shape] = summarise_file(write(export, "digests.tsv")).shapes
    assert (shape.usage.count, shape.usage.seconds) == (7, 2)


def test_spaces_at_the_ends_of_a_slow_log_s_lines_change_nothing(write):
    clean, padded = (summarise_file(write(log, "slow.log")) for log in (SLOW, SLOW.replace("\n", " \n")))
    assert [shape.usage for shape in padded.shapes] == [shape.usage for shape in clean.shapes]
