"""The chunked dump beside DDL, and its restore when it is interrupted."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import pymysql
import pytest

from own_server import own_server
from support import DATA, wait_until, workbench
from workbench.chunked.connection import Connection
from workbench.chunked.dump import Dumper
from workbench.chunked.manifest import ChunkedError
from workbench.chunked.restore import restore

DDL = {
    "swapped": "RENAME TABLE shop.swapped TO shop.old, shop.staged TO shop.swapped",
    "truncated": "TRUNCATE shop.truncated",
    "instant": "ALTER TABLE shop.instant ADD COLUMN c int DEFAULT 7, ALGORITHM=INSTANT",
    "rebuilt": "ALTER TABLE shop.rebuilt MODIFY v bigint",
    "dropped": "DROP TABLE shop.dropped",
    "replaced": "DROP TABLE shop.replaced; CREATE TABLE shop.replaced (id int)",
    "exchanged": "ALTER TABLE shop.parted EXCHANGE PARTITION p0 WITH TABLE shop.exchanged",
    "cut": "ALTER TABLE shop.cut TRUNCATE PARTITION p0",
}
TABLES = (*DDL, "staged", "parted")
WAITING = "SELECT COUNT(*) FROM information_schema.processlist WHERE state LIKE 'Waiting for %lock'"


@pytest.fixture(scope="module", params=["mysql-8.4", "mariadb-11.8"])
def running(request, docker):
    with own_server(docker, request.param) as server:
        gtids = "" if server.is_mariadb else "--gtid-mode=ON --enforce-gtid-consistency"
        server.start(f"--log-bin=log --server-id=7 --local-infile=OFF {gtids}")
        yield server


@pytest.fixture
def server(running):
    running.sql("DROP DATABASE IF EXISTS shop; CREATE DATABASE shop")
    for number, name in enumerate(TABLES):
        parts = "PARTITION BY HASH (id) PARTITIONS 1" if name in ("parted", "cut") else ""
        running.sql(
            f"CREATE TABLE shop.{name} (id int PRIMARY KEY, v int, KEY (v)) {parts}; "
            f"INSERT INTO shop.{name} VALUES (1, {number}), (2, {number})"
        )
    return running


def contents(server):
    return {name: server.sql(f"SELECT * FROM shop.{name}") for [name] in server.sql("SHOW TABLES FROM shop")}


def settings(server):
    redo_log = server.sql("SHOW GLOBAL STATUS LIKE 'Innodb_redo_log_enabled'")
    markers = server.sql("SHOW DATABASES LIKE 'chunked%'")
    return server.sql("SELECT @@local_infile"), redo_log, markers


def dump(server, folder, meanwhile=lambda leader: None, login=None, codec=None):
    """`meanwhile` is called at the first moment at which others can change the server again."""

    class Observed(Connection):
        def run(self, *statements):
            changed = super().run(*statements)
            if "UNLOCK TABLES" in statements:
                meanwhile(self)
            return changed

    Dumper(folder, 1000, codec, None).take(partial(Observed, str(login or server.login)), ["shop"], 2)


def restored(server, folder):
    server.sql("DROP DATABASE shop")
    restore(partial(Connection, str(server.login)), folder, 2)
    return contents(server)


@pytest.fixture
def ddl(server):
    """Return a function that begins every kind of DDL, and checks that each has to wait."""
    begun = []
    with ThreadPoolExecutor(len(DDL)) as pool:

        def ddl(leader):
            begun.extend(pool.submit(server.sql, sql) for sql in DDL.values())
            wait_until(lambda: server.sql(WAITING)[0][0] + sum(one.done() for one in begun) >= len(DDL), 60)
            assert [name for name, one in zip(DDL, begun, strict=True) if one.done()] == []

        ddl.finish = lambda: [one.result(60) for one in begun]
        yield ddl


@pytest.mark.parametrize("running", ["mysql-8.4"], indirect=True, scope="module")
def test_on_mysql_ddl_waits_without_stalling_queries_and_the_dump_is_of_before_it(server, ddl, tmp_path):
    before = contents(server)

    def meanwhile(leader):
        ddl(leader)
        assert contents(server) == before
        server.sql("UPDATE shop.swapped SET v = 99")

    dump(server, tmp_path, meanwhile)

    ddl.finish()
    assert contents(server) != before
    assert restored(server, tmp_path) == before


def test_otherwise_the_dump_gives_way_to_ddl_and_leaves_nothing(server, ddl, tmp_path, capsys):
    server.sql("CREATE USER IF NOT EXISTS modest@localhost; GRANT SELECT, RELOAD ON *.* TO modest@localhost")
    (login := tmp_path / "login").write_text(server.login.read_text().replace("user=root", "user=modest"))

    with pytest.raises(ChunkedError, match="so the dump was stopped"):
        dump(server, tmp_path / "dump", ddl, server.login if server.is_mariadb else login)

    ddl.finish()
    assert list((tmp_path / "dump").iterdir()) == []
    assert "holds no backup" in capsys.readouterr().err


def test_a_dump_whose_locks_were_lost_fails(server, tmp_path, monkeypatch):
    leaders, run = [], Connection.run

    def losing_the_leader(connection, *statements):
        if statements == ("COMMIT",):  # every chunk is written by then
            assert len(list(tmp_path.iterdir())) == len(TABLES)
            server.sql(f"KILL {leaders[0].id}")
        return run(connection, *statements)

    monkeypatch.setattr(Connection, "run", losing_the_leader)
    with pytest.raises(pymysql.MySQLError):
        dump(server, tmp_path, leaders.append)
    assert list(tmp_path.iterdir()) == []


def test_the_recorded_position_is_that_of_the_snapshot_and_later_tables_are_left_out(server, tmp_path):
    before = contents(server)
    [(file, position, *_)] = server.sql(
        "SHOW MASTER STATUS" if server.is_mariadb else "SHOW BINARY LOG STATUS"
    )
    [(gtids,)] = server.sql("SELECT @@gtid_binlog_pos" if server.is_mariadb else "SELECT @@gtid_executed")
    creating = "; CREATE TABLE shop.later (id int)" if server.is_mariadb else ""

    dump(server, tmp_path, lambda leader: server.sql(f"DELETE FROM shop.swapped{creating}"))

    recorded = json.loads((tmp_path / "binary-log.json").read_text())
    assert gtids
    assert recorded == {"file": file, "position": position, "gtids": gtids}
    assert restored(server, tmp_path) == before


def test_a_dump_of_the_first_release_is_restored(server):
    server.sql("DROP DATABASE shop")
    restore(
        partial(Connection, str(server.login)), DATA.parent / "formats" / "store-3-bundle-1" / "chunked", 2
    )
    assert contents(server) == {"cheap": [(1,)], "items": [(1, "a\tb", b"\x00\xff"), (2, None, None)]}


@pytest.fixture
def halfway(server, tmp_path):
    """A restore in a process of its own, whose gzip waits for `release`."""
    dump(server, folder := tmp_path / "dump", codec="gzip")
    source, usual = contents(server), settings(server)
    server.sql("DROP DATABASE shop")
    (gzip := tmp_path / "gzip").write_text(
        f"#!/bin/sh\ncd {tmp_path}; touch begun; until [ -e go ]; do sleep 0.05; done\n"
        f'exec {shutil.which("gzip")} "$@"\n'
    )
    gzip.chmod(0o755)
    command = [sys.executable, "-m", "workbench.chunked", "restore"]
    command += [f"--folder={folder}", f"--defaults-file={server.login}"]
    variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    listening = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a job in the background ignores it
    with subprocess.Popen(
        command, env=variables, stderr=subprocess.PIPE, text=True, preexec_fn=listening
    ) as process:

        def release():
            (tmp_path / "go").touch()
            errors = process.communicate(timeout=60)[1]
            assert process.returncode != 0
            return errors

        process.release, process.source, process.usual = release, source, usual
        process.again = partial(subprocess.run, command, capture_output=True, text=True)
        try:
            wait_until((tmp_path / "begun").exists, 60)
            assert settings(server) != usual
            yield process
        finally:
            (tmp_path / "go").touch()


def remedy(errors):
    return re.findall(r"To remove it, run: (.*)", errors)[-1]


@pytest.mark.parametrize("cause", ["SIGINT", "SIGTERM", "lost connections"])
def test_an_interrupted_restore_undoes_its_settings_and_says_how_to_remove_its_incomplete_data(
    server, halfway, cause
):
    if cause == "lost connections":
        others = "SELECT id FROM information_schema.processlist WHERE user = 'root' AND command != 'Quit'"
        with server.connect() as connection:
            for [number] in server.sql(others):
                with suppress(pymysql.MySQLError):
                    if number != connection.thread_id():
                        connection.query(f"KILL {number}")
    else:
        halfway.send_signal(getattr(signal, cause))

    errors = halfway.release()

    assert "The restore did not finish, and left incomplete data" in errors
    assert "Traceback" not in errors
    assert settings(server) == halfway.usual
    server.sql(remedy(errors))
    assert server.sql("SHOW DATABASES LIKE 'shop'") == []


def test_the_next_restore_notices_what_a_killed_one_left(server, halfway, tmp_path):
    halfway.kill()
    assert "If this restore is killed, it leaves incomplete data" in halfway.release()
    assert settings(server) != halfway.usual
    with pytest.raises(ChunkedError, match="shop is incomplete"):
        dump(server, tmp_path / "of incomplete data")

    refused = halfway.again()

    assert refused.returncode == 1
    assert "left local_infile on. That is now undone." in refused.stderr
    assert server.is_mariadb or "left redo logging off. That is now undone." in refused.stderr
    assert settings(server) == halfway.usual
    server.sql(remedy(refused.stderr))
    assert halfway.again().returncode == 0
    assert (contents(server), settings(server)) == (halfway.source, halfway.usual)


def test_what_a_restore_says_in_advance_cleans_up_after_its_kill(server, halfway):
    halfway.kill()

    for statements in re.findall(r"run: (.*)", halfway.release()):
        server.sql(statements)

    assert (settings(server), server.sql("SHOW DATABASES LIKE 'shop'")) == (halfway.usual, [])


@pytest.mark.parametrize("running", ["mysql-8.4"], indirect=True, scope="module")
def test_redo_logging_that_is_off_without_our_mark_is_reported_and_left(server, tmp_path, capsys):
    dump(server, tmp_path)
    server.sql("ALTER INSTANCE DISABLE INNODB REDO_LOG")
    found = settings(server)

    restored(server, tmp_path)

    left = settings(server)
    server.sql("ALTER INSTANCE ENABLE INNODB REDO_LOG")
    assert left == found
    assert "Redo logging is off on this server" in capsys.readouterr().err


@pytest.mark.parametrize("stop_after", [1, 9, 16, 21])
def test_an_interrupted_restore_resumes_without_loading_a_chunk_twice(server, tmp_path, stop_after):
    server.sql(
        "CREATE TABLE shop.keyless (v int, KEY (v)); CREATE TABLE shop.plain (v int) ENGINE=MyISAM; "
        "CREATE TABLE shop.child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES shop.swapped (id)); "
        "CREATE VIEW shop.seen AS SELECT COUNT(*) FROM shop.keyless"
    )
    values = ", ".join(f"({number % 7})" for number in range(6000))
    server.sql(f"INSERT INTO shop.keyless VALUES {values}; INSERT INTO shop.plain SELECT v FROM shop.keyless")

    def state():
        names = ("keyless", "plain", "child")
        definitions = [server.sql(f"SHOW CREATE TABLE shop.{name}") for name in names]
        return {name: sorted(rows) for name, rows in contents(server).items()}, definitions, settings(server)

    dump(server, tmp_path)
    source = state()
    server.sql("DROP DATABASE shop")
    loads = []

    class Failing(Connection):
        def run(self, *statements):
            changed = super().run(*statements)
            if statements[0].startswith("LOAD DATA"):
                loads.append(statements[0])
                if len(loads) == stop_after:  # the rows are in, but not yet committed or recorded
                    raise KeyboardInterrupt
            return changed

    with pytest.raises(KeyboardInterrupt):
        restore(partial(Failing, str(server.login)), tmp_path, 1)
    restore(partial(Failing, str(server.login)), tmp_path, 1, resume=True)

    assert state() == source
    repeated = [sql for sql in set(loads) if loads.count(sql) > 1 and "`plain`" not in sql]
    assert len(repeated) <= 1


def test_a_killed_restore_resumes_but_not_from_another_dump(server, halfway, tmp_path):
    halfway.kill()
    halfway.release()
    other = DATA.parent / "formats" / "store-3-bundle-1" / "chunked"
    login = f"--defaults-file={server.login}"

    refused = workbench("restore", other, login, "--resume")
    resumed = workbench("restore", tmp_path / "dump", login, "--resume")
    again = workbench("restore", tmp_path / "dump", login, "--resume")

    for ended in (refused, again):
        assert (ended.returncode, "nothing to resume" in ended.stderr) == (1, True)
    assert resumed.stdout == "Restored 20 rows in 10 tables in 1 database.\n"
    assert (contents(server), settings(server)) == (halfway.source, halfway.usual)


def test_the_commands_dump_check_and_restore(server, tmp_path):
    before, folder, login = contents(server), tmp_path / "a dump", f"--defaults-file={server.login}"

    dumped = workbench("dump", folder, "shop", login, "--codec=gzip")
    checked = workbench("check-dump", folder)
    server.sql("DROP DATABASE shop")
    ended = workbench("restore", folder, login)

    assert [one.returncode for one in (dumped, checked, ended)] == [0, 0, 0]
    assert "20 rows in 10 tables" in checked.stdout
    assert contents(server) == before
