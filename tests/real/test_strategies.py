"""Every strategy brings back awkward values, and the public dump of its family where that is at hand."""

import os
import subprocess

import pytest

from support import DATA, INPUTS, assert_restored, dataset_of
from workbench.databases.servers import SERVERS
from workbench.model.cancel import CancelToken
from workbench.model.records import Status
from workbench.options.backups.mydumper import MYDUMPER

MARIADB = 'server = "mariadb-11.8"\n'
OF_MYSQL = {
    "mysqldump": MARIADB + 'backup = "mysqldump"\nbackup_codec = "xz"\nbackup_level = 1',
    "tab": MARIADB + 'backup = "tab"\nbackup_codec = "lz4"',
    "tab-mysql": 'backup = "tab"',
    "mydumper": MARIADB + 'backup = "mydumper"\nbackup_codec = "gzip"\nchunk_rows = 5000',
    "chunked": 'backup = "chunked"\nbackup_codec = "zstd"\nchunk_rows = 5000\nbackup_threads = 3\n'
    "restore_settings.innodb_doublewrite = false",
    "mariabackup": MARIADB + 'backup = "mariabackup"\nbackup_codec = "zstd"',
    "increment": MARIADB
    + 'backup = "mariabackup"\nincremental = true\nstorage = "page-compressed"\ncodec = "lz4"',
    "clone": 'backup = "clone"',
    "cold-copy": MARIADB + 'backup = "cold-copy"\nbackup_codec = "zstd"',
    "btrfs": MARIADB + 'backup = "snapshot"\nfilesystem = "btrfs"',
    "zfs": MARIADB + 'backup = "snapshot"\nfilesystem = "zfs"\nfs_codec = "lzjb"\nbackup_codec = "lz4"',
    "custom": MARIADB
    + f"""backup = "custom"
backup_image = "{SERVERS["mariadb-11.8"].software.image}"
backup_command = 'mariadb-backup --defaults-file="$LOGIN" --backup --parallel=$THREADS --target-dir=$BACKUP/b'
restore_command = '''
cp -R "$BACKUP/b/." "$DATADIR"
mariadb-backup --prepare --target-dir="$DATADIR"  # as with XtraBackup'''
restore_into = "folder"
""",
}
OF_POSTGRES = {
    "plain": (
        'server = "postgres-18"\nbackup_format = "plain"\nbackup_codec = "gzip"\n'
        "restore_settings.fsync = false"
    ),
    "custom": 'backup_format = "custom"\nbackup_codec = "lz4"',
    "directory": 'backup_format = "directory"\nbackup_codec = "zstd"\nbackup_level = 1',
    "basebackup": 'backup = "pg-basebackup"\nbackup_codec = "gzip"',
    "basebackup-increment": 'server = "postgres-18"\nbackup = "pg-basebackup"\nincremental = true',
    "pgbackrest": 'backup = "pgbackrest"\nbackup_codec = "zstd"',
    "pgbackrest-increment": 'backup = "pgbackrest"\nincremental = true',
    "cold-copy": 'backup = "cold-copy"',
}
UNDER_WRITES = "step.backup = { workload = true, count = 100 }\nmatrix.threads = 2\n"


def public(*names):
    return [INPUTS / name for name in names if INPUTS.is_dir()]


def rows_of(trial, prefix):
    return sum(table["rows"] for name, table in trial.tables.items() if name.startswith(prefix))


@pytest.fixture(scope="module")
def on_mysql(run_together):
    files = [*public("sakila-mv-schema.sql", "sakila-mv-data.sql"), DATA / "awkward.sql"]
    steps = 'steps = ["backup", "restore", "warm-up"]\nstep.warm-up.count = 300\n'
    return run_together(steps + dataset_of(*files) + UNDER_WRITES, OF_MYSQL)


@pytest.fixture(scope="module")
def on_postgres(run_together):
    files = [*public("northwind.sql"), DATA / "awkward_postgres.sql"]
    common = 'steps = ["backup", "restore"]\nmatrix.server = "postgres-17"\n'
    return run_together(common + dataset_of(*files) + UNDER_WRITES, OF_POSTGRES)


@pytest.mark.parametrize("name", OF_MYSQL)
def test_a_mysql_strategy_restores_what_it_took_under_writes(on_mysql, name):
    trial = on_mysql[name]
    assert_restored(trial)
    assert rows_of(trial, "") - rows_of(trial, "sakila.") == 18  # a single database is not named in a title
    assert any("transfers beside the backup balance" in text for text in trial.proof)
    assert trial.step("backup").disturbance.per_second_before > 0
    assert subprocess.run(["bash", "-n"], input=trial.script, text=True).returncode == 0


def test_sakila_came_back_from_each(on_mysql, inputs):
    assert {rows_of(trial, "sakila.") for trial in on_mysql.values()} == {46_273}
    assert not [note for trial in on_mysql.values() for note in trial.notes if "was left out" in note]


@pytest.mark.parametrize("name", OF_POSTGRES)
def test_a_postgres_strategy_restores_what_it_took_under_writes(on_postgres, name):
    trial = on_postgres[name]
    assert_restored(trial)
    assert rows_of(trial, "odd shop.") == 8
    assert any("transfers beside the backup balance" in text for text in trial.proof)
    assert not [note for note in trial.notes if "left out" in note]
    assert subprocess.run(["bash", "-n"], input=trial.script, text=True).returncode == 0


def test_northwind_came_back_from_each(on_postgres, inputs):
    assert {rows_of(trial, "public.") for trial in on_postgres.values()} == {3_362 + 2}


def test_a_codec_shrinks_the_backup(on_mysql, inputs):
    assert (
        on_mysql["tab"].step("backup").backup_bytes < 0.6 * on_mysql["tab-mysql"].step("backup").backup_bytes
    )
    assert (
        on_mysql["mariabackup"].step("backup").backup_bytes
        < 0.3 * on_mysql["custom"].step("backup").backup_bytes
    )


def test_an_increment_is_smaller_than_its_base_and_holds_the_changes(on_mysql, on_postgres):
    for trial in (
        on_mysql["increment"],
        on_postgres["basebackup-increment"],
        on_postgres["pgbackrest-increment"],
    ):
        backup = trial.step("backup")
        assert backup.changed_rows == 100
        assert backup.backup_bytes < 0.8 * backup.base_bytes


def test_a_cold_copy_stalls_the_workload_for_as_long_as_it_lasts(on_mysql, on_postgres):
    for trial in (on_mysql["cold-copy"], on_postgres["cold-copy"]):
        backup = trial.step("backup")
        assert list(backup.phases) == ["shutdown", "backup", "start"]
        assert backup.disturbance.longest_stall_seconds > backup.phases["backup"]


def test_restore_settings_hold_for_the_restore_and_their_undoing_is_downtime(on_mysql, on_postgres):
    for trial, name in ((on_mysql["chunked"], "innodb_doublewrite"), (on_postgres["plain"], "fsync")):
        restore = trial.step("restore")
        assert (trial.variables[name].lower(), trial.restore_settings[name].effective.lower()) == (
            "on",
            "off",
        )
        assert restore.downtime_seconds == restore.seconds + restore.restart_seconds
    assert on_mysql["clone"].step("restore").restart_seconds is None


@pytest.mark.parametrize("name", ["clone", "cold-copy", "btrfs"])
def test_a_physical_backup_carries_the_buffer_pool(on_mysql, inputs, name):
    pool = on_mysql[name].step("warm-up").warm_up
    assert pool.warm_pages > pool.cold_pages + 30


def test_a_backup_without_it_says_so(on_mysql):
    assert "did not carry ib_buffer_pool" in on_mysql["mariabackup"].step("warm-up").not_applicable
    assert "logical restore" in on_mysql["mysqldump"].step("warm-up").not_applicable


def test_holes_are_kept_or_filled_as_asked(run_together):
    common = (
        f'dataset = {{ builtin = "documents", rows = 8000 }}\n[matrix]\n'
        f'{MARIADB}storage = "page-compressed"\nbackup = "cold-copy"'
    )
    trials = run_together(common, {"kept": "keep_holes = true", "filled": "keep_holes = false"})

    for trial in trials.values():
        assert_restored(trial)
    kept, filled = (
        trials[name].step("restore").data_bytes / trials[name].step("load").data_bytes
        for name in ("kept", "filled")
    )
    assert kept < 1.1
    assert filled > 1.3
    assert [
        any("filled the holes" in note for note in trials[name].notes) for name in ("kept", "filled")
    ] == [False, True]


def test_a_tool_that_would_run_a_name_as_sql_or_cannot_be_had_is_skipped(run, docker):
    finished = run(
        dataset_of(DATA / "awkward.sql", DATA / "very_awkward.sql")
        + f"""
        [matrix]
        {MARIADB}
        backup = ["tab", "mydumper", "custom"]
        backup_image = "no-such-image:1"
        backup_command = "true"
        restore_command = "true"
        """,
        docker,
    )

    assert [trial.status for trial in finished.trials] == [Status.SKIPPED] * 3
    tab, mydumper, custom = (trial.reason for trial in finished.trials)
    assert "cannot handle the name it's" in tab
    assert "cannot handle the name it's" in mydumper
    assert "no-such-image:1 could not be installed" in custom


def test_an_image_with_an_old_mydumper_is_refused(run, docker):
    docker.install(MYDUMPER, print, CancelToken())
    axes = f'server = "mariadb-11.8"\nbackup = "mydumper"\nbackup_image = "{MYDUMPER.image}"'
    [trial] = run(f"dataset.rows = 100\n[matrix]\n{axes}", docker).trials
    assert "This needs mydumper 1.0 or later, not mydumper 0.10" in trial.reason


@pytest.mark.skipif(
    "WORKBENCH_TEST_MYDUMPER" not in os.environ, reason="It needs an image with a current mydumper."
)
def test_a_current_mydumper_restores_both_formats_and_records_its_position(run, docker):
    finished = run(
        f"""
        steps = ["load", "backup", "restore", "point-in-time"]
        dataset = {{ builtin = "saas", rows = 3000 }}
        step.point-in-time.count = 100
        matrix = {{ backup = "mydumper", backup_image = "{os.environ["WORKBENCH_TEST_MYDUMPER"]}" }}
        [[variants]]
        backup_codec = "zstd"
        [[variants]]
        server = "mariadb-11.8"
        mydumper_format = "insert"
        deferred_keys = false
        """,
        docker,
    )
    for trial in finished.trials:
        assert_restored(trial)
        assert trial.step("point-in-time").verified
