"""The SQL and commands for Percona Server, which no test can install. They follow its manual."""

from contextlib import nullcontext
from dataclasses import replace
from types import SimpleNamespace

import pytest

from workbench.databases.servers import SERVERS
from workbench.model.errors import Failure
from workbench.options.backups.base import BackupJob
from workbench.options.backups.mysqldump import dump_command
from workbench.options.storage import STORAGES, compressed_columns

ORACLE = replace(SERVERS["mysql-8.4"].in_image("any:1"), capabilities=frozenset({"mysqldump"}))
PERCONA = replace(ORACLE, capabilities=frozenset({"mysqldump", "innodb-compressed-columns-zip-level"}))
BODY, TITLE = "  `body` text CHARACTER SET latin1 NOT NULL COMMENT 'a'", "  `title` varchar(200)"
TABLE = SimpleNamespace(
    database="d", name="t", definitions=f"{BODY},\n{TITLE},\n  KEY `k` (`title`)", partitioning=""
)
STORAGE = STORAGES["compressed-columns"]


def test_only_a_server_with_perconas_option_has_compressed_columns(plan):
    [planned] = plan('matrix = {image = "any:1", server = "mysql", storage = "compressed-columns"}').variants

    assert (planned.skipped, planned.why_not_on(PERCONA)) == (None, None)
    assert planned.why_not_on(ORACLE) == "Only MariaDB and Percona Server have compressed columns."


def test_the_column_format_follows_the_whole_definition_and_spares_keys():
    assert STORAGE.rewrite_definition_for(PERCONA, BODY, TABLE) == f"{BODY} COLUMN_FORMAT COMPRESSED"
    assert STORAGE.rewrite_definition_for(PERCONA, TITLE, TABLE) == TITLE


@pytest.mark.parametrize("shown", ["/*!50633 COLUMN_FORMAT COMPRESSED */", ""])
def test_the_proof_reads_the_tables_definition(monkeypatch, shown):
    monkeypatch.setattr(compressed_columns.InnoDB, "prove_table", lambda *_: None)
    instance = SimpleNamespace(
        server=PERCONA, query=lambda sql: [["t", f"CREATE TABLE t (`body` text {shown})"]]
    )
    context = SimpleNamespace(instance=instance, dataset=SimpleNamespace(tables=[TABLE]))
    context.cached = lambda read: read(context)

    with nullcontext() if shown else pytest.raises(Failure, match="Only 0 of 1 column"):
        STORAGE.prove_table(context, TABLE)


def test_mysqldump_is_told_to_keep_the_compression(plan):
    plain, compressed = plan(
        'steps = ["load", "backup"]\nmatrix.storage = ["innodb", "compressed-columns"]'
    ).variants

    assert "--enable-compressed-columns" in dump_command(BackupJob(PERCONA, STORAGE, compressed.variant))
    assert "--enable-compressed" not in dump_command(BackupJob(PERCONA, plain.storage, plain.variant))
    assert "--enable-compressed" not in dump_command(
        BackupJob(SERVERS["mariadb-11.8"], STORAGE, compressed.variant)
    )
