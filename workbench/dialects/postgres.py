"""PostgreSQL's SQL. A dataset's databases become schemas."""

from collections.abc import Iterable

from workbench.datasets.prepared import Column, Table
from workbench.dialects.base import Dialect
from workbench.servers.base import CLIENT
from workbench.servers.instance import Instance

_TYPES = {"tinyint": "smallint", "float": "real", "datetime": "timestamp", "json": "jsonb"}


class PostgresDialect(Dialect):
    family = "postgres"
    title = "PostgreSQL"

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

    def _defined(self, column: Column) -> str:
        kind = _TYPES.get(column.type, column.type)
        return f"{self.identifier(column.name)} {kind}{'' if column.nullable else ' NOT NULL'}"

    def _listed(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.identifier, names))
