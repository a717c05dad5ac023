"""Our own dump program, and the comparison of servers, each against one running server of either product."""

import json
from functools import partial
from pathlib import Path

import pytest

from support import DATA
from workbench.databases.dialects.mysql import mysql_contents
from workbench.databases.servers import SERVERS
from workbench.databases.servers.base import ADMIN, CLIENT, Setup
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.tool_process import ToolProcess
from workbench.datasets.dumps.script_writer import ScriptJob
from workbench.model.cancel import CancelToken
from workbench.model.errors import Failure
from workbench.runtimes.base import Limits

SHOP = "odd shop"


@pytest.fixture(scope="module")
def server(runtime, tmp_path_factory):
    kind = SERVERS["mariadb-11.8" if runtime.name == "docker" else "mysql-8.4"]
    runtime.install(kind.software, print, CancelToken())
    disk = tmp_path_factory.mktemp("disk")
    job = ScriptJob(
        (DATA / "awkward.sql", DATA / "very_awkward.sql"), "mysql", tmp_path_factory.mktemp("script")
    )
    job.write()
    with runtime.session(), runtime.sandbox(kind.software, disk, CancelToken()) as sandbox:
        instance = Instance(kind, sandbox, CancelToken(), lambda line: None)
        instance.initialise(
            Setup({"innodb_flush_log_at_trx_commit": 0}, kind.defaults(1, buffered=False)), Limits()
        )
        yield Shop(instance, disk / sandbox.folder.name, job.script)


class Shop:
    def __init__(self, instance, scratch, script):
        self.instance, self.query, self._scratch, self._dumps = instance, instance.query, scratch, 0
        self._script = str(instance.sandbox.share(script))

    def refill(self):
        self.drop()
        self.instance.agent.service.read_dump(ADMIN, self.instance.login(CLIENT), self._script)
        self.query(f"DROP DATABASE dataset; USE `{SHOP}`")

    def drop(self):
        self.query(f"DROP DATABASE IF EXISTS `{SHOP}`")

    def contents(self):
        return mysql_contents(self.instance, [SHOP])

    def dump(self, *options):
        self._dumps += 1
        self.folder = self._scratch / f"dump{self._dumps}"
        self._chunked("dump", *options, SHOP)

    def restore(self):
        self._chunked("restore")

    def stock_restore(self):
        client = self.instance.server.program("mariadb", "mysql")
        script = f'cd "$0"; {client} --defaults-file="$1" --binary-mode --local-infile < restore.sql'
        start = partial(self.instance.sandbox.start, limits=Limits())
        ToolProcess(self.instance, "The client", ["sh", "-c", script, *self._paths()], start).wait(60)

    def _paths(self):
        return str(self.instance.sandbox.folder / self.folder.name), self.instance.launch.tool_variables[
            "LOGIN"
        ]

    def _chunked(self, action, *options):
        sandbox, (folder, login) = self.instance.sandbox, self._paths()
        command = [
            sandbox.python,
            "-m",
            "workbench.chunked",
            action,
            "--folder",
            folder,
            "--defaults-file",
            login,
        ]
        ToolProcess(self.instance, "chunked", [*command, *options], sandbox.start_as_agent).wait(120)


@pytest.fixture
def shop(server):
    server.refill()
    return server


def chunks_of(shop, table):
    manifest = json.loads((shop.folder / "manifest.json").read_text())
    chunks = next(one["chunks"] for one in manifest["tables"] if one["name"] == table)
    return {name: rows for name, (rows, _) in chunks.items()}


@pytest.mark.parametrize(
    "options", [("--chunk-rows=1",), ("--chunk-rows=2", "--codec=zstd", "--level=1"), ()]
)
def test_every_awkward_value_and_name_comes_back(shop, options):
    source = shop.contents()
    shop.dump(*options)
    shop.drop()

    shop.restore()

    assert list(source.differences(shop.contents())) == []
    assert shop.query(
        f"SELECT id, `select` IS NULL, HEX(`select`) FROM `{SHOP}`.`order` WHERE id < 2 ORDER BY id"
    ) == [
        ["0", "1", ""],
        ["1", "0", "5C4E"],
    ]
    assert shop.query("SELECT @@local_infile") == [["0"]]
    assert [row for row in shop.query("SHOW STATUS LIKE 'Innodb_redo_log_enabled'") if row[1] != "ON"] == []


def test_a_table_is_cut_by_its_key_or_else_as_it_is_read_and_stock_tools_restore_it(shop):
    source = shop.contents()
    shop.dump("--chunk-rows=2")
    shop.drop()

    shop.stock_restore()

    assert list(source.differences(shop.contents())) == []
    keyed, keyless = chunks_of(shop, "Lïne-item"), chunks_of(shop, "no key")
    assert (sorted(keyed.values()), sorted(keyless.values())) == ([1, 2, 2, 2], [2, 2, 2])
    assert [len({name.split("-")[1] for name in chunks}) for chunks in (keyed, keyless)] == [4, 1]


def test_a_row_longer_than_a_packet_comes_back(shop):
    shop.query("CREATE TABLE long_rows (id int PRIMARY KEY, body longblob)")
    # With its key and separators, the second line fills a packet to the byte.
    shop.query(
        "INSERT INTO long_rows VALUES (1, REPEAT('ab', 9000000)), "
        "(2, REPEAT('c', 8388604)), (3, REPEAT('d', 300))"
    )
    source = shop.contents()
    shop.dump()
    shop.drop()

    shop.restore()

    assert list(source.differences(shop.contents())) == []


@pytest.mark.parametrize(
    ("corrupt", "words"),
    [
        (Path.unlink, "of the table no key is missing"),
        (lambda file: file.write_bytes(file.read_bytes()[:-2]), "of the table no key is damaged"),
        (lambda file: (file.parent / "manifest.json").unlink(), "not a finished dump"),
    ],
)
def test_a_damaged_dump_is_refused(shop, corrupt, words):
    shop.dump()
    shop.drop()
    corrupt(shop.folder / min(chunks_of(shop, "no key")))

    with pytest.raises(Failure, match=words):
        shop.restore()
    assert [row for row in shop.query("SHOW STATUS LIKE 'Innodb_redo_log_enabled'") if row[1] != "ON"] == []


def test_it_never_restores_over_a_database(shop):
    source = shop.contents()
    shop.dump()

    with pytest.raises(Failure, match="already has the database odd shop"):
        shop.restore()
    assert list(source.differences(shop.contents())) == []


def test_the_comparison_names_whatever_changed(shop):
    changes = {
        "UPDATE `order` SET `select` = NULL WHERE id = 1": "table odd shop.order has other values",
        "UPDATE `order` SET large = 0.3 WHERE id = 3": "table odd shop.order has other values",
        "UPDATE `order` SET picture = NULL WHERE id = 3": "table odd shop.order has other values",
        "UPDATE `order` SET stock = 7 - stock WHERE id IN (2, 3)": "table odd shop.order has other values",
        "UPDATE `no key` SET b = 'Same' WHERE b = 'same' LIMIT 2": "table odd shop.no key has other values",
        "DELETE FROM `no key` WHERE a IS NULL": "no key has 4 rows, not 6",
        "DROP TABLE nothing": "table odd shop.nothing is missing",
        "ALTER TABLE `order` DROP KEY by_text": "indexes of odd shop.order",
        "ALTER TABLE `order` ALTER stock SET DEFAULT 3": "columns of odd shop.order",
        "ALTER TABLE `order` DROP CONSTRAINT in_stock": "check odd shop.in_stock",
        "ALTER TABLE `Lïne-item` DROP FOREIGN KEY belongs": "constraints of odd shop.Lïne-item",
        "ALTER VIEW a_outer AS SELECT MAX(stock) AS total FROM z_inner": "view odd shop.a_outer",
        "DROP TRIGGER spoiling": "trigger odd shop.spoiling",
        "DROP FUNCTION halved": "routine odd shop.halved",
    }
    shop.query("SET sql_mode = ''")
    before = shop.contents()
    for change, words in changes.items():
        shop.query(change)
        after = shop.contents()
        assert words in " ".join(before.differences(after)), change
        before = after


def test_text_in_any_character_set_and_many_estimated_ranges_come_back(shop):
    shop.query(
        "CREATE TABLE wide (id bigint PRIMARY KEY, old varchar(9) CHARSET latin1, two text CHARSET utf16, "
        "three char(3) CHARSET utf8mb3, kind enum('é', 'b') CHARSET latin1, four enum('😀', '2', '1'), "
        "document json, KEY (old))"
    )
    digits = " UNION ALL ".join(f"SELECT {digit} AS d" for digit in range(10))
    # The keys have a dense part and a sparse part, and the ranges must suit both.
    shop.query(
        "INSERT INTO wide SELECT IF(n < 50000, n - 700, n * 1000), 'ÿþé', 'ж😀', 'ж', 'é', '1', '[\"é\"]' "
        "FROM (SELECT a.d + 10 * b.d + 100 * c.d + 1000 * e.d + 10000 * f.d AS n FROM "
        + ", ".join(f"({digits}) AS {name}" for name in "abcef")
        + ") AS numbers"
    )
    shop.query("ANALYZE TABLE wide")
    source = shop.contents()
    shop.dump("--chunk-rows=10000")
    shop.drop()

    shop.restore()

    assert list(source.differences(shop.contents())) == []
    chunks = chunks_of(shop, "wide")
    assert max(chunks.values()) == 10_000
    assert 6 <= len({name.split("-")[1] for name in chunks}) <= 14
