"""The SQL of PostgreSQL, and how to read a summary of what such a server holds."""

from collections.abc import Iterable
from functools import partial

from workbench.agent.dump_import.postgres_collations import replace_missing_collation
from workbench.agent.dump_import.postgres_export import postgres_identifier
from workbench.agent.dump_import.statement_kinds import CREATE_TABLE, name_parts, summary_of
from workbench.agent.dump_import.table_definition import adapt_table
from workbench.databases.dialects.base import Dialect
from workbench.databases.dialects.contents import Contents, TableChecksum
from workbench.databases.servers.base import ADMIN, CLIENT
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Column, Dataset, Table
from workbench.model.errors import Failure, ImpossibleVariant


class PostgresDialect(Dialect):
    """The dialect of PostgreSQL. A dataset's databases become schemas."""

    family = "postgres"
    title = "PostgreSQL"
    values = "OVERRIDING SYSTEM VALUE VALUES"  # the rows keep their identities
    has_fixed_clock = False
    begin_snapshot_sql = "BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1"
    connection_id_sql = "SELECT pg_backend_pid()"
    kill_connection_sql = "SELECT pg_terminate_backend({})"

    def identifier(self, *parts: str) -> str:
        return postgres_identifier(*parts)

    def use(self, table: Table) -> str:
        return f"SET search_path = {self.identifier(table.database)}, public"

    def checksum(self, columns: tuple[Column, ...]) -> str:
        return f"SUM(hashtext(ROW({self._identifier_list(column.name for column in columns)})::text))"

    def create_tables(self, instance: Instance, tables: Iterable[Table], options: str) -> list[str]:
        for table in tables:
            instance.query(
                f"CREATE SCHEMA IF NOT EXISTS {self.identifier(table.database)} AUTHORIZATION {CLIENT}"
            )
            name = self.name(table)
            lines = list(map(self._column_definition, table.columns))
            lines += [f"PRIMARY KEY ({self._identifier_list(table.key)})"] if table.key else []
            statements = [f"CREATE TABLE {name} ({', '.join(lines)}) {options}"]
            for index in table.indexes:
                kind = "UNIQUE INDEX" if index.unique else "INDEX"
                # The indexes get no names, because PostgreSQL needs those to be unique across tables.
                statements.append(f"CREATE {kind} ON {name} ({self._identifier_list(index.columns)})")
            try:
                instance.query("; ".join(statements), CLIENT)
            except Failure as failure:
                raise Failure(f"The table {table.name} cannot be created: {failure}") from failure
        return []

    def create_schema(self, instance: Instance, dataset: Dataset, options: str) -> list[str]:
        """Create all of a dataset's tables: with its dump's own statements, or else with these options."""
        if not dataset.manifest.definitions:
            return self.create_tables(instance, dataset.tables, options)
        return self.run_definitions(instance, dataset)

    def run_definitions(self, instance: Instance, dataset: Dataset) -> list[str]:
        """Run the statements with which a dump creates its schema. Return notes on any that failed."""
        statements = ("SET check_function_bodies = off", *dataset.manifest.definitions)
        return list(dict.fromkeys(note for sql in statements for note in _run_definition(instance, sql)))

    def create_programs(self, instance: Instance, dataset: Dataset) -> list[str]:
        notes = []
        for program in dataset.manifest.programs:
            try:
                instance.query(program.sql, CLIENT)
            except Failure as failure:
                notes.append(f"The {program.kind} {program.name} was left out: {failure}")
        return notes

    def grant_client_access(self, instance: Instance, dataset: Dataset) -> None:
        """Do nothing, because the client gets its rights when the server first starts."""

    def analyse(self, instance: Instance, dataset: Dataset) -> None:
        """Do nothing, because settling has already analysed the tables."""

    def log_bytes(self, instance: Instance) -> int:
        return int(instance.query("SELECT pg_current_wal_insert_lsn() - '0/0'")[0][0])

    def drop_and_locate(self, instance: Instance, table: Table) -> str:
        instance.query("BEGIN", CLIENT)
        instance.query(f"DROP TABLE {self.name(table)} CASCADE", CLIENT)
        [[transaction]] = instance.query("SELECT txid_current()", CLIENT)
        instance.query("COMMIT", CLIENT)
        return transaction

    def contents(self, instance: Instance, dataset: Dataset) -> Contents:
        return postgres_contents(instance)

    def _column_definition(self, column: Column) -> str:
        return f"{self.identifier(column.name)} {column.type}{'' if column.nullable else ' NOT NULL'}"

    def _identifier_list(self, names: Iterable[str]) -> str:
        return ", ".join(map(self.identifier, names))


def _run_definition(instance: Instance, sql: str, user: str = CLIENT) -> list[str]:
    """Run one statement of a schema, adapted if this server lacks something that the reading server had."""
    try:
        instance.query(sql, user)
    except Failure as failure:
        if replaced := replace_missing_collation(sql, str(failure)):
            return [replaced.note, *_run_definition(instance, replaced.sql)]
        if (
            sql.startswith("CREATE EXTENSION ") and user == CLIENT
        ):  # the reading server admitted it for its types
            return _run_definition(instance, sql, ADMIN)
        cause = str(failure).splitlines()[0]
        if not (created := CREATE_TABLE.match(sql.encode())):
            return [f"The statement {summary_of(sql.encode())} was left out: {cause}"]
        table = name_parts(created["table"], folds_case=True)[-1]
        adapted, changes = adapt_table(sql, "postgres", partial(_accepts_table, instance))
        if not changes or any(change.is_type for change in changes):
            raise ImpossibleVariant(
                f"The table {table} cannot be created on {instance.server.title}: {cause}. "
                "Use an image that has what the table needs, or list the other tables under `tables`."
            ) from failure
        return [change.describe(table) for change in changes] + _run_definition(instance, adapted)
    return []


def _accepts_table(instance: Instance, head: str, definition: str) -> bool:
    try:
        instance.query(f"BEGIN; {head}{definition}", CLIENT)
    except Failure as failure:
        return replace_missing_collation(definition, str(failure)) is not None
    finally:
        instance.query("ROLLBACK", CLIENT)
    return True


_IS_USER_SCHEMA = "nspname !~ '^pg_|^information_schema$'"
_RELATIONS = "pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
_DEFINITIONS = (
    (
        "The options of",
        "relname, relkind, relpersistence, relispopulated, reloptions, pg_get_userbyid(relowner)",
        _RELATIONS,
    ),
    (
        "The columns of",
        "relname, RANK() OVER (PARTITION BY c.oid ORDER BY attnum), "
        "attname, format_type(atttypid, atttypmod), "
        "attnotnull, attstorage, attidentity, pg_get_expr(adbin, adrelid)",
        f"{_RELATIONS} JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 "
        f"AND NOT attisdropped AND relkind != 'i' "
        "LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)",
    ),
    (
        "The indexes of",
        "relname, pg_get_indexdef(indexrelid), indisvalid",
        f"{_RELATIONS} JOIN pg_index ON indrelid = c.oid",
    ),
    (
        "The constraints of",
        "relname, conname, pg_get_constraintdef(k.oid)",
        f"{_RELATIONS} JOIN pg_constraint k ON conrelid = c.oid",
    ),
    ("The view", "relname, pg_get_viewdef(c.oid)", f"{_RELATIONS} AND relkind IN ('v', 'm')"),
    (
        "The triggers of",
        "relname, pg_get_triggerdef(t.oid), tgenabled",
        f"{_RELATIONS} JOIN pg_trigger t ON tgrelid = c.oid AND NOT tgisinternal",
    ),
    (
        "The routine",
        "proname, pg_get_function_arguments(p.oid), pg_get_function_result(p.oid), prosrc, prosecdef",
        "pg_proc p JOIN pg_namespace n ON n.oid = pronamespace",
    ),
    ("The sequence", "sequencename, last_value", "pg_sequences JOIN pg_namespace ON nspname = schemaname"),
)
_CHECKSUM = "SUM(('x' || LEFT(md5(ROW(whole.*)::text), 15))::bit(60)::bigint)"


def postgres_contents(instance: Instance) -> Contents:
    """Read the definitions in all of the user's schemas, and a checksum of each table's rows."""
    contents = Contents()
    for what, facts, source in _DEFINITIONS:
        contents.add_definitions(
            what, instance.query(f"SELECT nspname, {facts} FROM {source} WHERE {_IS_USER_SCHEMA}")
        )
    for schema, table, quoted_name in instance.query(
        f"SELECT nspname, relname, format('%I.%I', nspname, relname) FROM {_RELATIONS} "
        f"WHERE relkind IN ('r', 'm') AND relispopulated AND {_IS_USER_SCHEMA} ORDER BY 1, 2"
    ):
        [[count, checksum]] = instance.query(f"SELECT COUNT(*), {_CHECKSUM} FROM ONLY {quoted_name} whole")
        contents.tables[f"{schema}.{table}"] = TableChecksum(int(count), checksum)
    return contents
