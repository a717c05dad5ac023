"""Each strategy's script, run on servers that have what no trial has: other databases, a binary log,
tablespaces, and a mount point for a data directory."""

import os
import re
import subprocess
from pathlib import PurePosixPath

import pytest

from own_server import own_server
from support import wait_until
from workbench.databases.servers import SERVERS
from workbench.options.backups.base import BackupJob
from workbench.options.backups.script import standalone_script

SHOP = """DROP DATABASE IF EXISTS shop; DROP DATABASE IF EXISTS `second shop`;
CREATE DATABASE shop; CREATE DATABASE `second shop`;
CREATE TABLE shop.items (id int PRIMARY KEY, twice int AS (id * 2), facts json, more json, name text);
INSERT INTO shop.items (id, facts, more, name)
VALUES (1, '{"a": "é"}', '[1]', 'one'), (2, NULL, '2', 'tw\\to');
CREATE TABLE `second shop`.`plain one` (id int PRIMARY KEY);
INSERT INTO `second shop`.`plain one` VALUES (7)"""
DROP = "DROP DATABASE shop; DROP DATABASE `second shop`"


@pytest.fixture
def script_text(plan, prepare):
    """The script of a variant that was measured on the generated table."""
    dataset = prepare("dataset.rows = 10")

    def script_text(server_name, axes):
        [planned] = plan(f'[matrix]\nserver = "{server_name}"\n{axes}').variants
        job = BackupJob(SERVERS[server_name], planned.storage, planned.variant)
        setup = planned.strategy.setup(job, PurePosixPath("/backup"))
        return standalone_script(planned.strategy, job, planned.strategy.commands(job, dataset), setup)

    return script_text


@pytest.fixture
def script(script_text):
    """Puts such a script on a server, and gives what runs it."""

    def script(server, axes):
        (server.home / "backup.sh").write_text(text := script_text(server.name, axes))
        quote = "" if "cannot use a path with a quote" in text else "'"
        server.variables["BACKUP"] = f"/scratch/monday{quote}s backup"
        server.shell("rm -rf /scratch/monday*")
        return lambda words, given="", **more: server.shell(f"{given} bash backup.sh {words}", **more)

    return script


@pytest.fixture(scope="module", params=["mysql-8.4", "mariadb-11.8"])
def running(request, docker):
    with own_server(docker, request.param) as server:
        gtids = "" if server.is_mariadb else "--gtid-mode=ON --enforce-gtid-consistency"
        server.start(f"--log-bin=log --server-id=7 {gtids}")
        yield server


@pytest.fixture
def server(running):
    running.sql(SHOP)
    return running


def rows(server):
    return server.sql("SELECT * FROM shop.items, `second shop`.`plain one` ORDER BY 1")


@pytest.mark.parametrize(
    ("axes", "file"),
    [('backup = "mysqldump"', "dump.sql"), ('backup = "tab"\nbackup_codec = "lz4"', "2.position.sql")],
    ids=["mysqldump", "tab"],
)
def test_a_dump_takes_the_servers_own_databases_and_records_the_true_position(server, script, axes, file):
    run, before = script(server, axes), rows(server)
    [(log, position, *_)] = server.sql(
        "SHOW MASTER STATUS" if server.is_mariadb else "SHOW BINARY LOG STATUS"
    )
    [(gtids,)] = server.sql("SELECT @@gtid_binlog_pos" if server.is_mariadb else "SELECT @@gtid_executed")

    run("backup")

    recorded = server.shell(f'cat "$BACKUP/{file}"')
    assert re.search(rf"(?m)^-- CHANGE .*_FILE='{log}', \w+_POS={position};", recorded)
    assert gtids
    assert f"{gtids}'" in recorded
    server.sql(DROP)
    run("restore")
    assert rows(server) == before
    assert len(server.shell("ls /scratch").splitlines()) == 1


@pytest.mark.parametrize("strategy", ["mysqldump", "tab"])
def test_other_users_cannot_read_a_backup_that_root_took(server, script, strategy):
    run, before = script(server, f'backup = "{strategy}"'), rows(server)
    server.variables["BACKUP"] = f"/scratch/{strategy}"

    run("backup", "umask 022;", user="root")

    assert "Permission denied" in server.shell('cat "$BACKUP/"{dump,schema}.sql', False, user="daemon")
    server.sql(DROP)
    run("restore", user="root")
    assert rows(server) == before
    server.shell('rm -r "$BACKUP"', user="root")


def test_a_failed_dump_is_not_restored(server, script):
    run = script(server, 'backup = "mysqldump"')

    assert "The backup did not finish" in run("backup shop absent", succeeds=False)

    server.sql(DROP)
    assert "holds no finished backup" in run("restore", succeeds=False)


def test_tab_refuses_a_column_that_it_would_garble_unless_that_database_is_left_out(server, script):
    server.sql("CREATE TABLE `second shop`.flags (bits bit(8))")
    run = script(server, 'backup = "tab"')

    assert "second shop.flags" in run("backup", succeeds=False)
    assert "a path with a quote" in run("backup shop", 'BACKUP="/scratch/it\'s"', succeeds=False)
    run("backup shop")
    assert server.shell('cat "$BACKUP"/*.name') == "shop"


def test_a_physical_backup_is_restored_into_a_mount_point(server, script):
    before = rows(server)
    strategies = ['backup = "cold-copy"', 'backup = "cold-copy"\nbackup_codec = "lz4"']
    for axes in (
        ['backup = "mariabackup"\nincremental = true', *strategies] if server.is_mariadb else strategies[:1]
    ):
        run = script(server, axes)
        if "cold" in axes:
            server.shell("mkdir -m 700 /data/lost+found", user="root")
        run("backup")
        if "incremental" in axes:
            server.sql("DELETE FROM shop.items WHERE id = 2")
            before = rows(server)
            run("increment")
        assert "/data is not empty" in run("restore", succeeds=False)
        server.lose_disk()

        run("restore")

        assert rows(server) == before
        assert server.sql("SHOW DATABASES LIKE '%found'") == []


@pytest.fixture(scope="module")
def postgres(docker):
    with own_server(docker, "postgres-17") as server:
        server.shell("printf 'archive_mode = on\\nsummarize_wal = on\\n' >> /data/postgresql.conf")
        server.start()
        server.shell("mkdir '/scratch/a space'")
        server.sql(
            "CREATE TABLESPACE apart LOCATION '/scratch/a space'; "
            "CREATE TABLE far (id int) TABLESPACE apart; CREATE TABLE near (id int)"
        )
        yield server


def commit(postgres):
    """Returns the rows that there are then."""
    postgres.sql("INSERT INTO far VALUES (1); INSERT INTO near VALUES (1)")
    return counts(postgres)


def counts(postgres):
    return postgres.sql("SELECT (SELECT COUNT(*) FROM far), (SELECT COUNT(*) FROM near)")


def place(postgres):
    return postgres.sql("SELECT pg_tablespace_location(oid) FROM pg_tablespace WHERE spcname = 'apart'")


def test_a_cold_copy_refuses_to_miss_a_tablespace(postgres, script):
    errors = script(postgres, 'backup = "cold-copy"')("backup", succeeds=False)
    assert "would miss data that lies outside /data: /data/pg_tblspc/" in errors


def test_pg_basebackup_restores_a_tablespace_and_never_over_one(postgres, script):
    run, before = script(postgres, 'backup = "pg-basebackup"\nbackup_codec = "zstd"'), commit(postgres)
    run("backup")
    postgres.lose_disk()

    assert "/scratch/a space is not empty" in run("restore", succeeds=False)
    postgres.shell("rm -r '/scratch/a space'")
    run("restore")

    assert (counts(postgres), place(postgres)) == (before, "/scratch/a space")


def test_pg_basebackup_combines_a_tablespace_with_its_increment_in_another_place(postgres, script):
    run = script(postgres, 'backup = "pg-basebackup"\nincremental = true')
    run("backup")
    before = commit(postgres)
    run("increment")
    postgres.lose_disk()

    run("restore", "TABLESPACES=/scratch/elsewhere")

    assert counts(postgres) == before
    assert place(postgres).startswith("/scratch/elsewhere/")


def test_pgbackrest_recovers_commits_archived_after_the_backup_and_continues_archiving(postgres, script):
    def archive():
        segment = postgres.sql("SELECT pg_walfile_name(pg_switch_wal())")
        wait_until(lambda: postgres.sql("SELECT last_archived_wal FROM pg_stat_archiver") == segment, 60)

    run = script(postgres, 'backup = "pgbackrest"\nbackup_codec = "lz4"')
    assert "a path with a quote" in run("prepare", 'BACKUP="/scratch/it\'s"', succeeds=False)
    run("prepare")
    run("backup")
    for number in range(2):  # the second restore needs what the first one's server has archived
        after = commit(postgres)
        archive()
        postgres.lose_disk()

        run("restore", f"TABLESPACES=/scratch/moved/{number}")

        assert counts(postgres) == after
        assert postgres.sql("SELECT pg_is_in_recovery()") == "f"


def test_a_btrfs_snapshot_is_restored_into_a_mount_point(script_text, tmp_path, root):
    text, data = script_text("mysql-8.4", 'backup = "snapshot"\nfilesystem = "btrfs"'), tmp_path / "data"
    places = {"DATADIR": str(data), "MOUNTPOINT": str(data), "BACKUP": "relative", "START": "true"}

    def run(*command):
        subprocess.run(command, env=os.environ | places, cwd=tmp_path, check=True)

    data.mkdir()
    run("sh", "-ec", "truncate -s 200M image; mkfs.btrfs -q image; mount -o loop image data")
    try:
        (data / "ib_logfile0").write_text("the log")
        run("bash", "-c", text, "script", "backup")
        (data / "ib_logfile0").unlink()

        run("bash", "-c", text, "script", "restore")

        assert {file.name: file.read_text() for file in data.iterdir()} == {"ib_logfile0": "the log"}
    finally:
        run("umount", "--lazy", data)
