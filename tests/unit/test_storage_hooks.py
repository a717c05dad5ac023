"""A storage's per-table hooks get each table, and share their queries."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import pytest

from workbench.databases.dialects.table_builder import define_table, not_null_columns
from workbench.databases.servers import SERVERS
from workbench.model.dataset import Dataset, Manifest
from workbench.model.errors import Failure
from workbench.options.storage import STORAGES
from workbench.options.storage.heap import Heap
from workbench.options.storage.innodb import InnoDB
from workbench.options.storage.myisam import MyISAM


class FakeInstance:
    """Records every statement, and answers with the rows of the first fragment that the statement holds."""

    def __init__(self, server="mariadb-11.8", answers=None):
        self.server = SERVERS[server]
        self.answers = answers or {}
        self.statements = []

    def query(self, sql, user="root"):
        self.statements.append(sql)
        return next((rows for fragment, rows in self.answers.items() if fragment in sql), [])

    def sent(self, fragment):
        return [sql for sql in self.statements if fragment in sql]


class CompressedLogs(InnoDB):
    def table_options(self, server, variant, table=None):
        if table and table.name == "logs":
            return "ENGINE=InnoDB ROW_FORMAT=COMPRESSED"
        return super().table_options(server, variant, table)


def dataset_with(*names):
    tables = (define_table("shop", name, not_null_columns(id="int", note="text"), ("id",)) for name in names)
    return Dataset(Path(), Manifest(tuple(tables)))


DATASET = dataset_with("orders", "logs")
VARIANT = InnoDB().defaults
DYNAMIC = [["InnoDB", "Dynamic", ""]]


def test_each_hook_gets_each_table_once():
    calls = defaultdict(list)

    def recording(hook):
        def record(self, context, table):
            calls[hook].append(table.name)
            return getattr(MyISAM, hook)(self, context, table)

        return record

    hooks = ("adapt_table", "create_table", "prove_table", "describe_table", "table_size")
    storage = type("Recording", (MyISAM,), {hook: recording(hook) for hook in hooks})()
    instance = FakeInstance(answers={"create_options": [["MyISAM", "Dynamic", ""]]})

    storage.create_tables(instance, {}, DATASET)
    storage.prove_tables(instance, {}, DATASET)
    storage.describe_tables(instance, {}, DATASET)
    sizes = storage.table_sizes(instance, {}, DATASET, {"shop/logs.MYD": (4096, 10)})

    assert calls == {hook: ["orders", "logs"] for hook in hooks}
    assert {title: size.data_bytes for title, size in sizes.by_title(DATASET).items()} == {"logs": 4096}


def test_each_table_is_created_and_converted_with_its_own_options():
    instance = FakeInstance()

    CompressedLogs().create_tables(instance, VARIANT, DATASET)
    conversion = CompressedLogs().conversion_statements(instance, VARIANT, DATASET)

    for orders, logs in (instance.sent("CREATE TABLE"), conversion):
        assert "`orders`" in orders
        assert "ROW_FORMAT=DYNAMIC" in orders
        assert "`logs`" in logs
        assert "ROW_FORMAT=COMPRESSED" in logs


def test_a_postgres_table_is_created_with_its_own_options():
    class SparseLogs(Heap):
        def table_options(self, server, variant, table=None):
            return "WITH (fillfactor = 50)" if table.name == "logs" else "USING heap"

    instance = FakeInstance("postgres-18")

    SparseLogs().create_tables(instance, Heap().defaults, DATASET)

    orders, logs = instance.sent("CREATE TABLE")
    assert orders.endswith("USING heap")
    assert logs.endswith("WITH (fillfactor = 50)")


def test_the_adapted_table_is_the_one_that_is_created():
    class Latin(InnoDB):
        def adapt_table(self, context, table):
            return replace(table, collation="latin1_bin") if table.name == "logs" else table

    instance = FakeInstance()

    Latin().create_tables(instance, VARIANT, DATASET)

    assert ["latin1_bin" in sql for sql in instance.sent("CREATE TABLE")] == [False, True]


def test_each_table_is_proven_against_its_own_options():
    right = FakeInstance(answers={"'logs'": [["InnoDB", "Compressed", ""]], "'orders'": DYNAMIC})
    wrong = FakeInstance(answers={"create_options": DYNAMIC})

    assert CompressedLogs().prove_tables(right, VARIANT, DATASET) == [
        "Read back from 1 table: engine innodb, row_format dynamic.",
        "Read back from 1 table: engine innodb, row_format compressed.",
    ]
    with pytest.raises(Failure, match="The table logs has row_format dynamic, not compressed"):
        CompressedLogs().prove_tables(wrong, VARIANT, DATASET)


def test_one_tables_compressed_columns_do_not_stand_in_for_anothers():
    instance = FakeInstance(answers={"% COMPRESSED%": [["shop", "orders"]] * 2, "create_options": DYNAMIC})

    with pytest.raises(Failure, match="Only 0 of 1 column"):
        STORAGES["compressed-columns"].prove_tables(instance, VARIANT, DATASET)


def test_heap_proves_the_relations_that_the_dataset_does_not_list():
    view = ["shop", "totals", "shop", "totals", "shop.totals", "note", "e"]
    instance = FakeInstance("postgres-18", {"attstorage": [view]})

    with pytest.raises(Failure, match=r"The column note of shop\.totals has the storage strategy e"):
        Heap().prove_tables(instance, {"codec": "lz4"}, DATASET)


def test_a_table_has_its_size_on_a_server_that_lowers_the_case_of_names():
    dataset = dataset_with("Orders")

    sizes = MyISAM().table_sizes(FakeInstance(), {}, dataset, {"shop/orders.MYD": (4096, 10)})

    assert sizes.by_title(dataset)["Orders"].data_bytes == 4096


@pytest.mark.parametrize("storage", STORAGES.values(), ids=STORAGES)
def test_describing_and_sizing_take_no_more_queries_for_more_tables(storage):
    def count_queries(tables):
        instance = FakeInstance("postgres-18" if storage.family == "postgres" else "mariadb-11.8")
        dataset = dataset_with(*(f"table_{number}" for number in range(tables)))
        storage.describe_tables(instance, storage.defaults, dataset)
        storage.table_sizes(instance, storage.defaults, dataset, {})
        return len(instance.statements)

    assert count_queries(20) == count_queries(1)
