"""The compression of single long values, which MariaDB and Percona Server have."""

import re
from collections import Counter

from workbench.agent.files import Sizes
from workbench.agent.sql import identifier, string
from workbench.databases.servers.base import Server
from workbench.databases.servers.instance import Instance
from workbench.databases.servers.mysql_family import global_status
from workbench.model.dataset import Dataset, Table
from workbench.model.errors import Failure
from workbench.model.units import format_count
from workbench.model.variant import Variant
from workbench.options.storage.base import StorageContext
from workbench.options.storage.innodb import InnoDB

_COLUMN = re.compile(r"  (`(?:[^`]|``)*`) (?:\w*text|\w*blob|json|var(?:char|binary)\(\d{3,}\))(?= |$)")
_COLUMN_FORMAT = "COLUMN_FORMAT COMPRESSED"


class CompressedColumns(InnoDB):
    """InnoDB tables whose long columns have the attribute COMPRESSED."""

    name = "compressed-columns"
    title = "Compressed columns"
    help = "MariaDB or Percona Server packs each long text, JSON or BLOB value with zlib, except in keys."

    def why_not(self, server: Server, variant: Variant) -> str | None:
        if not server.column_compression:
            return "Only MariaDB and Percona Server have compressed columns."
        return super().why_not(server, variant)

    def prove_table(self, context: StorageContext, table: Table) -> None:
        counts = context.cached(_count_compressed_columns)
        # With `lower_case_table_names` the server changes the names' case.
        found = counts[table.database, table.name] or counts[table.database.lower(), table.name.lower()]
        wanted = sum(_is_compressible(line, table) for line in table.definitions.split(",\n"))
        if found < wanted:
            raise Failure(f"Only {found} of {format_count(wanted, 'column')} are compressed.")
        super().prove_table(context, table)

    def summarise_proof(self, context: StorageContext) -> list[str]:
        total = context.cached(_count_compressed_columns).total()
        return [*super().summarise_proof(context), f"Compressed columns: {total}."]

    def prove_data(self, instance: Instance, variant: Variant, dataset: Dataset, files: Sizes) -> list[str]:
        proof = super().prove_data(instance, variant, dataset, files)
        if (values := _count_compressed_values(instance)) is None:
            return proof
        return [*proof, f"The server compressed {format_count(values, 'value')}."]

    def load_notes(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        if _count_compressed_values(instance) != 0:
            return []
        return ["No value was compressed: no value outside a key is long enough, so this is plain InnoDB."]

    def rewrite_definition_for(self, server: Server, line: str, table: Table) -> str:
        if server.column_compression == "column_format" and _is_compressible(line, table):
            return f"{line} {_COLUMN_FORMAT}"  # after the type, it would come before CHARACTER SET
        return self.rewrite_definition(line, table)

    def rewrite_definition(self, line: str, table: Table) -> str:
        return _COLUMN.sub(r"\g<0> COMPRESSED", line, count=1) if _is_compressible(line, table) else line


def _is_compressible(line: str, table: Table) -> bool:
    """Return whether the line defines a long column that is not generated, indexed or partitioned by."""
    column = _COLUMN.match(line)
    if not column or " GENERATED ALWAYS " in line:
        return False
    keys = (other for other in table.definitions.split(",\n") if not other.startswith("  `"))
    return not any(column[1] in key for key in (*keys, table.partitioning)) and "COMPRESSED" not in line


def _count_compressed_columns(context: StorageContext) -> Counter[tuple[str, str]]:
    """Return the number of compressed columns by database and table."""
    instance, counts = context.instance, Counter[tuple[str, str]]()
    if instance.server.column_compression == "column_format":  # which information_schema does not show
        for table in context.dataset.tables:
            [[_, created]] = instance.query(f"SHOW CREATE TABLE {identifier(table.database, table.name)}")
            counts[table.database, table.name] = created.count(f" {_COLUMN_FORMAT} */")
        return counts
    columns = instance.query(
        "SELECT table_schema, table_name FROM information_schema.columns "
        "WHERE column_type LIKE '% COMPRESSED%' "
        f"AND table_schema IN ({', '.join(map(string, context.dataset.databases))})"
    )
    return Counter((database, table) for database, table in columns)


def _count_compressed_values(instance: Instance) -> int | None:
    """Return how many values the server has compressed, or None for Percona Server, which does not count."""
    if instance.server.column_compression == "column_format":
        return None
    return sum(global_status(instance.query, "Column_compressions").values())
