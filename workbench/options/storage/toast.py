"""Finds the PostgreSQL columns that TOAST can compress, and checks that each has its table's codec."""

from collections import Counter
from typing import NamedTuple

from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset
from workbench.model.errors import Failure
from workbench.model.variant import TABLE, Variant

_LONG_COLUMNS = """SELECT t.schemaname, t.relname, r.schemaname, r.relname,
        t.relid::regclass, quote_ident(attname), attstorage
    FROM pg_stat_user_tables t JOIN pg_attribute ON attrelid = t.relid
    JOIN pg_stat_user_tables r ON r.relid = COALESCE(pg_partition_root(t.relid), t.relid)
    WHERE attlen = -1 AND attnum > 0 AND attstorage != 'p' AND NOT attisdropped"""
# A materialised view cannot be read until it is refreshed, which happens after the load.
_IS_READABLE = " AND (SELECT relispopulated FROM pg_class WHERE oid = t.relid)"
# The rows of a parent include those of its partitions, which may have other codecs.
_HOLDS_ROWS = " AND (SELECT relkind != 'p' FROM pg_class WHERE oid = t.relid)"


class ToastColumn(NamedTuple):
    """A column whose values TOAST can compress. `table` and `name` are quoted for SQL."""

    relation: tuple[str, str]
    table: str
    name: str
    strategy: str
    codec: str
    """The codec that the variant wants for it."""


def toast_columns(
    instance: Instance, variant: Variant, dataset: Dataset, condition: str = ""
) -> list[ToastColumn]:
    """Return the columns of all relations. A partition that the dataset does not list follows its table."""
    codecs = {
        (table.database, table.name): variant.get(f"{TABLE}{dataset.title_of(table)}.codec", variant["codec"])
        for table in dataset.tables
    }
    columns = []
    for schema, name, root_schema, root, table, column, strategy in instance.query(_LONG_COLUMNS + condition):
        codec = codecs.get((schema, name)) or codecs.get((root_schema, root), variant["codec"])
        columns.append(ToastColumn((schema, name), table, column, strategy, str(codec)))
    return columns


def check_strategies(columns: list[ToastColumn]) -> None:
    """Raise Failure unless the columns are EXTERNAL, and so uncompressed, exactly for the codec `none`."""
    for column in columns:
        if (column.strategy == "e") != (column.codec == "none"):
            raise Failure(
                f"The column {column.name} of {column.table} has the storage strategy {column.strategy}."
            )


def count_compressed_values(instance: Instance, variant: Variant, dataset: Dataset) -> Counter[str]:
    """Return the number of compressed values by codec. Raise Failure if one has not its table's codec."""
    found = Counter[str]()
    for column in toast_columns(instance, variant, dataset, _IS_READABLE + _HOLDS_ROWS):
        listed = instance.query(
            f"SELECT pg_column_compression({column.name}), COUNT(*) FROM ONLY {column.table} GROUP BY 1"
        )
        counts = {codec: int(count) for codec, count in listed if codec}
        if others := counts.keys() - {column.codec}:
            raise Failure(f"Values are compressed with {', '.join(others)}, not {column.codec}.")
        found.update(counts)
    return found
