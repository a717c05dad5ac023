"""A schedule's scripts, run on servers that the workbench did not start: backups, expiry and recoveries."""

import subprocess
import time
from pathlib import PurePosixPath

import pytest

from own_server import own_server
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.options.backups.base import BackupJob
from workbench.options.backups.log_archive import log_commands
from workbench.options.backups.repositories import TOOLS
from workbench.options.backups.schedule_files import ScheduleFiles
from workbench.options.backups.script import standalone_script
from workbench.results.redaction.passwords import redact_value

CASES = {
    "mariabackup": ("mariadb-11.8", 'backup = "mariabackup"\nincremental = true', 1),
    "mysqldump in restic": ("mysql-8.4", 'backup = "mysqldump"\nrepository = "restic"', 0),
    "pg_basebackup encrypted": (
        "postgres-17",
        'backup = "pg-basebackup"\ndifferential = true\nbackup_encrypted = true',
        1,
    ),
    "pgbackrest": ("postgres-17", 'backup = "pgbackrest"\nincremental = true\nbackup_codec = "lz4"', 1),
}


class Scheduled:
    """A server with one table, and with a schedule's files."""

    def __init__(self, server, is_logical):
        self.server, self._is_logical = server, is_logical
        self._table = "numbers" if server.is_postgres else "shop.numbers"
        if server.is_postgres:
            server.shell("printf 'archive_mode = on\\nsummarize_wal = on\\n' >> /data/postgresql.conf")
        gtids = "" if server.is_mariadb else "--gtid-mode=ON --enforce-gtid-consistency"
        server.start(f"--log-bin=log --server-id=7 {gtids}")
        server.sql(
            f"{'' if server.is_postgres else 'CREATE DATABASE shop;'} CREATE TABLE {self._table} (n int)"
        )

    def __call__(self, words, given="", **more):
        return self.server.shell(
            f"PATH=/own/bin:$PATH HOME=/scratch {given} bash schedule.sh {words}", **more
        )

    def add(self, number):
        self.server.sql(f"INSERT INTO {self._table} VALUES ({number})")

    def moment(self):
        """Return a whole second that lies between the earlier and the later transactions."""
        time.sleep(2.1)
        now = self.server.shell("date '+%F %T'").strip()
        time.sleep(1)
        return f"'{now}'"

    def lose_everything(self):
        """Leave only the repository, and an empty server or folder."""
        self.server.lose_disk()
        self.server.shell("rm -rf /scratch/staging")
        if self._is_logical:
            self.server.shell("rmdir /data/lost+found", user="root")
            self.server.initialise()
            self.server.start(self.server.variables["OPTIONS"])

    def numbers(self):
        found = self.server.sql(f"SELECT n FROM {self._table} ORDER BY n")
        return list(map(int, found.split())) if self.server.is_postgres else [n for [n] in found]


@pytest.fixture
def scheduled(request, docker, plan, prepare):
    name, axes, increments = CASES[request.param]
    [planned] = plan(f'[matrix]\nserver = "{name}"\n{axes}').variants
    job, strategy = BackupJob(SERVERS[name], planned.storage, planned.variant), planned.strategy
    commands = strategy.commands(job, prepare("dataset.rows = 10"))
    setup = strategy.setup(job, PurePosixPath("/backup"))
    script = standalone_script(strategy, job, commands, setup, log_commands(strategy, job), keeps_series=True)
    assert redact_value(("trials", "script"), script) == script  # a report must hold a script that runs
    files = ScheduleFiles(planned.variant, script, "A test.", 86_400, increments, 60, 86_400).files()
    with own_server(docker, name) as server:
        (server.home / "password").write_text("it's secret\n")
        files["backup.env"] += (
            "REPOSITORY='/scratch/the repository' STAGING=/scratch/staging PASSWORD_FILE=/own/password\n"
        )
        for file, text in files.items():
            (server.home / file).write_text(text)
        if planned.backup_tools:
            docker.install(TOOLS, print, CancelToken())
            copying = ["sh", "-c", "mkdir -m 777 /own/bin; cp /usr/bin/restic /usr/bin/rclone /own/bin"]
            subprocess.run(
                ["docker", "run", "--rm", "--network=none", f"-v={server.home}:/own", TOOLS.image, *copying],
                check=True,
            )
        yield Scheduled(server, not strategy.is_physical(planned.variant))


@pytest.mark.parametrize("scheduled", CASES, indirect=True)
def test_a_recovery_to_a_time_takes_the_backups_before_it_and_replays_up_to_it(scheduled):
    scheduled("setup")
    for number in (1, 2):
        scheduled.add(number)
        scheduled("backup")
    scheduled.add(3)
    scheduled("archive-log")
    scheduled.add(4)
    before_the_mistake = scheduled.moment()
    scheduled.add(666)
    scheduled("backup")  # a later backup, which holds the mistake
    scheduled("archive-log")
    scheduled.lose_everything()

    assert "latest" in scheduled("recover yesterday", succeeds=False)
    scheduled(f"recover {before_the_mistake}")

    assert scheduled.numbers() == [1, 2, 3, 4]
    scheduled.add(5)  # the server takes writes


@pytest.mark.parametrize("scheduled", ["mariabackup", "mysqldump in restic"], indirect=True)
def test_expiry_keeps_what_the_retention_needs_and_a_recovered_server_cannot_overwrite_the_archive(scheduled):
    scheduled("setup")
    for number in (1, 2):
        scheduled.add(number)
        scheduled("backup")
        scheduled("archive-log")
    expired = scheduled.moment()
    scheduled.add(3)
    scheduled("backup")
    time.sleep(3)
    scheduled.add(4)
    scheduled("backup", "RETENTION_SECONDS=1")
    scheduled.add(5)
    scheduled("archive-log")
    scheduled.lose_everything()

    assert "no backup that ended before that time" in scheduled(f"recover {expired}", succeeds=False)
    assert "The archive ends before" in scheduled("recover '2999-01-01 00:00'", succeeds=False)
    scheduled("recover latest")

    assert scheduled.numbers() == [1, 2, 3, 4, 5]
    for word in ("archive-log", "backup"):
        assert "does not continue the archive" in scheduled(word, succeeds=False)


@pytest.mark.parametrize("scheduled", ["mariabackup"], indirect=True)
def test_a_position_must_begin_a_transaction_and_file_times_do_not_count(scheduled):
    scheduled("setup")
    scheduled("backup")
    scheduled.add(1)
    moment = scheduled.moment()
    scheduled.add(666)
    file, _ = scheduled.server.sql("SHOW BINARY LOGS")[-1]
    position = [
        row[1] for row in scheduled.server.sql(f"SHOW BINLOG EVENTS IN '{file}'") if row[2] == "Gtid"
    ][-1]
    scheduled("archive-log")
    beyond = scheduled.moment()
    scheduled.server.shell("find /scratch -name '*.zst' -exec touch {} +")
    scheduled.lose_everything()
    scheduled.server.shell("chgrp root /data", user="root")  # as mariadb-install-db leaves it

    assert "The archive ends before" in scheduled(f"recover {beyond}", succeeds=False)
    assert "followed by its time" in scheduled(f"recover {file}:{position}", succeeds=False)
    for wrong in (position + 42, position + 50, position * 10):
        assert "No transaction begins" in scheduled(f"recover {file}:{wrong} {moment}", succeeds=False)
    scheduled(f"recover {file}:{position} {moment}")

    assert scheduled.numbers() == [1]


@pytest.mark.parametrize("scheduled", ["pg_basebackup encrypted"], indirect=True)
def test_a_recovery_by_root_replays_the_whole_wal_or_fails(scheduled):
    server = scheduled.server
    scheduled("setup")
    scheduled("backup")
    scheduled.add(1)
    scheduled("archive-log")
    scheduled.lose_everything()
    server.variables |= {
        "START": f"setpriv --reuid=nobody {server.variables['START']}",
        "PGUSER": "nobody",
        "BACKUP": "/scratch/fetched",
    }

    def recover(archive, **more):
        return server.shell(
            f"umask 022; set -a; . ./backup.env; PATH=/own/bin:$PATH ARCHIVE={archive}; rm -rf $BACKUP; "
            'bash backup.sh fetch "$(bash backup.sh list)"; bash backup.sh fetch-log; '
            "bash backup.sh point-in-time latest",
            user="root",
            **more,
        )

    recover("/scratch/wal")
    assert scheduled.numbers() == [1]

    server.lose_disk()
    server.shell("mkdir -m 700 /scratch/closed", user="root")
    assert "The replay did not finish" in recover("/scratch/closed/wal", succeeds=False)
