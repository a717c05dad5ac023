"""The backup's axes and steps in an experiment."""

from dataclasses import astuple

import pytest

from support import DATA, dataset_of
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import load_experiment, presets
from workbench.model.errors import BadInput
from workbench.model.link import Link
from workbench.options.backups.repositories import Repository
from workbench.results.redaction.passwords import redact_value
from workbench.runtimes.local import LocalRuntime

CUSTOM = 'backup = "custom"\nbackup_image = "tools:1"\nrestore_command = "put back"\n'


def labels(plan):
    return [planned.label for planned in plan.variants]


def test_a_backup_axis_brings_its_steps_and_the_step_brings_the_family_s_strategy(plan):
    assert list(plan('matrix.backup = "tab"').experiment.steps) == ["load", "backup", "restore"]
    variants = plan('steps = ["backup"]\nmatrix.server = ["mysql-8.4", "postgres-18"]').variants
    assert [planned.variant["backup"] for planned in variants] == ["mysqldump", "pg-dump"]
    assert "backup" not in plan("").variants[0].variant


def test_an_axis_multiplies_only_the_strategies_that_have_it(plan):
    run_plan = plan(
        '[matrix]\nbackup = ["MySQLDump", "chunked"]\nbackup_threads = [2, 8]\nbackup_codec = "ZSTD"'
    )
    assert labels(run_plan) == ["mysqldump", "Chunked · 2-way", "Chunked · 8-way"]


def test_a_level_needs_a_codec(plan):
    assert labels(plan('matrix = { backup_codec = ["none", "zstd"], backup_level = [1, 9] }')) == [
        "mysqldump",
        "mysqldump · zstd · level 1",
        "mysqldump · zstd · level 9",
    ]
    assert "backup_level means nothing" in plan("matrix.backup_level = [1, 9]").warnings[0]


def test_labels_of_one_s_own_stay_apart(plan):
    run_plan = plan(
        """
        [[variants]]
        label = "Tuned"
        backup = "chunked"
        chunk_rows = [10, 20]
        [[variants]]
        label = "mysqldump"
        backup = "tab"
        [[variants]]
        backup = "mysqldump"
        """
    )
    assert labels(run_plan) == [
        "Tuned · Chunked · chunks of 10",
        "Tuned · Chunked · chunks of 20",
        "mysqldump (1)",
        "mysqldump (2)",
    ]


@pytest.mark.parametrize(
    ("axes", "words"),
    {
        'backup = "pg-dump"': "pg_dump is for PostgreSQL",
        'backup = "mariabackup"': "is for MariaDB",
        'backup = "clone"\nstorage = "myisam"': "only InnoDB",
        'backup = "clone"\nserver = "mariadb-11.8"': "Only MySQL",
        'backup = "mariabackup"\nserver = "mariadb-10.5"\nstorage = "tokudb"': "TokuDB",
        'backup = "snapshot"': '"zfs" or "btrfs"',
        'backup = "mydumper"\nbackup_codec = "zstd"': "has no backup_codec zstd",
        'backup = "mydumper"': "mydumper runs only in Docker",
        'backup = "mysqldump"\nchunk_rows = 5': "mysqldump has no chunk_rows",
        'backup = "mysqldump"\nstorage = "myisam-packed"': "would not bring the tables back",
        'backup_codec = "gzip"\nbackup_level = 12': "levels 1 to 9",
        'server = "postgres-18"\nbackup = "pgbackrest"': "postgres-17",
        'server = "postgres-18"\nbackup_codec = "xz"': "no xz",
        'backup = "custom"': "needs backup_image, backup_command, restore_command",
        CUSTOM + 'backup_command = "take"': "runs only in Docker",
    }.items(),
)
def test_a_strategy_that_does_not_fit_is_skipped_with_the_reason(plan, axes, words):
    assert words in plan(f"[matrix]\n{axes}", LocalRuntime()).variants[0].skipped


def test_a_workload_needs_transactions(plan):
    [planned] = plan(
        'step.backup.workload = true\nmatrix = { storage = "myisam", backup = "mysqldump" }'
    ).variants
    assert "no transactions" in planned.skipped


@pytest.mark.parametrize(
    ("text", "words"),
    {
        'steps = ["restore"]': '"restore" needs "backup"',
        'steps = ["restore", "backup"]': "in this order: backup, restore",
        'steps = ["backup", "update"]': "these come last",
        'steps = ["load"]\nmatrix.restore_settings.fsync = false': "fsync: nothing is backed up",
        'matrix.backup = "xtrabackup"': "is not a choice",
        'matrix.restore_settings.datadir = "x"': "the workbench sets this itself",
        'matrix.backup_disk = "/dev/shm"': "backup_disk: /dev/shm is in memory",
        'dataset.dialect = "postgres"': "belongs to a dump",
    }.items(),
)
def test_a_mistake_is_named(plan, text, words):
    with pytest.raises(BadInput) as refusal:
        plan(text)
    assert words in str(refusal.value)


def test_custom_commands_are_shown_first_with_nothing_hidden(plan, write, workspace):
    text = f'[matrix]\n{CUSTOM}backup_command = "take it\\u001b[2K\\r; rm it"'
    [shown] = plan(text).custom_commands
    assert "tools:1" in shown
    assert "take it\\x1b[2K\\r; rm it" in shown
    assert "put back" in shown


def test_a_dump_is_read_by_a_server_of_its_own_family(plan):
    for text, servers, reader in (
        (dataset_of(DATA / "awkward.sql"), ["postgres-18", "mysql-9"], "mysql-9"),
        (dataset_of(DATA / "awkward_postgres.sql"), ["mysql-9", "postgres-18"], "postgres-18"),
        (dataset_of(DATA / "awkward.sql") + 'dataset.dialect = "postgres"\n', ["mysql-9"], "postgres-18"),
    ):
        assert plan(f"{text}matrix.server = {servers}").dump_reader.name == reader


@pytest.mark.parametrize("name", sorted(presets().keys() - {"compression-study", "zfs-records"}))
def test_a_preset_has_no_impossible_variant(name, workspace):
    run_plan = make_plan(load_experiment(name), None, workspace)
    assert [planned.skipped for planned in run_plan.variants if planned.skipped] == []
    assert run_plan.warnings == ()


def test_every_label_of_mydumper_names_its_version(plan):
    images = '["mydumper/mydumper:v1.0.1-3", "tools:latest"]'
    run_plan = plan(f'matrix.backup = "mydumper"\n[[variants]]\n[[variants]]\nbackup_image = {images}')
    assert labels(run_plan) == [
        "mydumper 0.10",
        "mydumper 1.0.1 LOAD DATA",
        "mydumper from tools:latest LOAD DATA",
    ]
    assert (
        labels(plan('matrix = { backup = "mydumper", threads = [1, 2] }'))[0] == "mydumper 0.10 · threads 1"
    )


def test_a_variant_holds_a_repository_s_axes_only_where_they_matter(plan):
    run_plan = plan('matrix = { repository = ["folder", "restic"], backup_encrypted = [false, true] }')
    assert labels(run_plan) == ["mysqldump", "mysqldump · encrypted", "mysqldump · restic"]
    assert run_plan.variants[0].variant == plan('steps = ["backup"]').variants[0].variant
    assert plan('matrix.repository = "folder"').warnings == ()


@pytest.mark.parametrize(
    ("axes", "words"),
    {
        'server = "postgres-18"': "pg_dump records no position",
        'backup = "mydumper"': "mydumper 0.10 records no position",
        'repository = "restic"': "need Docker",
        'repository = "borg"\ns3_link = "1 Gbit/s"': "borg 1.4 cannot write to S3",
        'server = "postgres-17"\nbackup = '
        '"pgbackrest"\nrepository = "restic"': "pgBackRest has no repository",
    }.items(),
)
def test_a_recovery_or_repository_that_does_not_fit_is_skipped(plan, axes, words):
    text = f'steps = ["backup", "point-in-time"]\n[matrix]\n{axes}'
    assert words in plan(text, LocalRuntime()).variants[0].skipped


@pytest.mark.parametrize("kind", ["folder", "restic", "borg"])
@pytest.mark.parametrize("link", [None, Link(1e6)])
def test_a_report_leaves_a_repository_s_commands_as_they_are(kind, link):
    for script in astuple(Repository(kind, True, link).commands):
        assert redact_value(("trials", "script"), script) == script


def test_an_image_shared_with_the_custom_strategy_is_not_taken_for_mydumper(plan):
    run_plan = plan(
        f'[matrix]\n{CUSTOM}backup_command = "save"\n[[variants]]\n[[variants]]\nbackup = "mydumper"'
    )
    assert [planned.variant.get("backup_image") for planned in run_plan.variants] == ["tools:1", None]
