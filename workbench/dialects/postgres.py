"""PostgreSQL's SQL. A dataset's databases become schemas."""

from collections.abc import Iterable

from workbench.datasets.prepared import Column, Dataset, Table
from workbench.dialects.base import Dialect
from workbench.dialects.contents import Contents
from workbench.dialects.postgres_contents import postgres_contents
from workbench.errors import Failure
from workbench.servers.base import CLIENT
from workbench.servers.instance import Instance

_TYPES = {"tinyint": "smallint", "float": "real", "datetime": "timestamp", "json": "jsonb"}


class PostgresDialect(Dialect):
    family = "postgres"
    title = "PostgreSQL"
    values = "OVERRIDING SYSTEM VALUE VALUES"  # the rows keep their identities
    has_fixed_clock = False

    def identifier(self, *parts: str) -> str:
        return ".".join('"' + part.replace('"', '""') + '"' for part in parts)

    def use(self, table: Table) -> str:
        return f"SET search_path = {self.identifier(table.database)}"

    def checksum(self, columns: tuple[Column, ...]) -> str:
        return f"SUM(hashtext(ROW({self._listed(column.name for column in columns)})::text))"

    def create_tables(self, instance: Instance, tables: Iterable[Table], options: str) -> list[str]:
        for table in tables:
            instance.query(
                f"CREATE SCHEMA IF NOT EXISTS {self.identifier(table.database)} AUTHORIZATION {CLIENT}"
            )
            columns = ", ".join(map(self._defined, table.columns))
            name = self.name(table)
            instance.query(
                f"CREATE TABLE {name} ({columns}, PRIMARY KEY ({self._listed(table.key)})) {options}", CLIENT
            )
            for index, names in table.indexes.items():
                instance.query(
                    f"CREATE INDEX {self.identifier(index)} ON {name} ({self._listed(names)})", CLIENT
                )
        return []

    def create_schema(self, instance: Instance, dataset: Dataset, options: str) -> list[str]:
        """A dump brings its own statements."""
        if not dataset.manifest.definitions:
            return self.create_tables(instance, dataset.tables, options)
        for sql in ("SET check_function_bodies = off", *dataset.manifest.definitions):
            instance.query(sql, CLIENT)
        return []

    def create_programs(self, instance: Instance, dataset: Dataset) -> list[str]:
        notes = []
        for program in dataset.manifest.programs:
            try:
                instance.query(program.sql, CLIENT)
            except Failure as failure:
                notes.append(f"The {program.kind} {program.name} was left out: {failure}")
        return notes

    def admit_client(self, instance: Instance, dataset: Dataset) -> None:
        """It has them from the server's start."""

    def analyse(self, instance: Instance, dataset: Dataset) -> None:
        """Settling has done that."""

    def contents(self, instance: Instance, dataset: Dataset) -> Contents:
        return postgres_contents(instance)

    def _defined(self, column: Column) -> str:
        kind = _TYPES.get(column.type, column.type)
        return f"{self.identifier(column.name)} {kind}{'' if column.nullable else ' NOT NULL'}"

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.identifier, names))
