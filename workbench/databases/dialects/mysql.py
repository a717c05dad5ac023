"""The SQL of MySQL and MariaDB, and how to read a summary of what such a server holds."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import partial

from workbench.agent.dump_import.table_definition import Change, adapt_table
from workbench.agent.sql import grant_database, identifier, is_binary, nearest_collation, string
from workbench.databases.dialects.base import Dialect
from workbench.databases.dialects.contents import Contents, TableChecksum
from workbench.databases.dialects.mysql_definitions import replace_collations
from workbench.databases.servers.base import CLIENT
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Column, Dataset, SchemaObject, Table
from workbench.model.errors import Failure, ImpossibleVariant, StatementRefused

# As mysqldump sets it: rows that the source accepted, zero keys and zero dates too, go in unchanged.
_LENIENT_SESSION = (
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
    "SET foreign_key_checks = 0",  # tables may refer to each other in a circle
)
_KEY_TOO_LONG = "1071"
# The errors for a key or a row that is too long for the engine, and for partitions or a type that it lacks.
_ENGINE_LIMIT_ERRORS = (1070, 1071, 1074, 1118, 1178, 1478, 1709, 1910)


class MySQLDialect(Dialect):
    """The dialect of MySQL and MariaDB."""

    family = "mysql"
    title = "MySQL and MariaDB"
    begin_snapshot_sql = (
        "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; START TRANSACTION WITH CONSISTENT SNAPSHOT"
    )
    connection_id_sql = "SELECT CONNECTION_ID()"
    kill_connection_sql = "KILL {}"

    def load_session_statements(self, dataset: Dataset) -> tuple[str, ...]:
        if dataset.manifest.lenient:
            return _LENIENT_SESSION
        # Strict mode, because NaN would otherwise become 0.
        return (*_LENIENT_SESSION, "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,STRICT_ALL_TABLES'")

    def identifier(self, *parts: str) -> str:
        return identifier(*parts)

    def use(self, table: Table) -> str:
        return f"USE {identifier(table.database)}"

    def checksum(self, columns: tuple[Column, ...]) -> str:
        terms = (
            # A geometry has no text form, so it needs HEX. A NULL counts as 0, or the sum would be NULL.
            f"COALESCE(CRC32({f'HEX({name})' if column.binary else name}), 0)"
            for column in columns
            for name in [identifier(column.name)]
        )
        return f"SUM({' + '.join(terms)})"

    def create_tables(self, instance: Instance, tables: Iterable[Table], options: str) -> list[str]:
        self.relax_checks(instance)
        collations = Collations(instance)
        notes = [note for table in tables for note in self.create_table(instance, table, options, collations)]
        return notes + collations.notes

    def relax_checks(self, instance: Instance) -> None:
        """Let the client's connection create whatever the source server accepted, in any order."""
        for statement in _LENIENT_SESSION:
            instance.query(statement, CLIENT)

    def create_table(
        self, instance: Instance, table: Table, options: str, collations: "Collations"
    ) -> list[str]:
        """Create one table, after `relax_checks`. Return notes on what had to be adapted."""
        sql = collations.adapt(
            f"CREATE TABLE {self.name(table)} (\n{table.definitions}\n) COLLATE {table.collation}"
        )
        sql = f"{sql} {options}\n{table.partitioning}"
        changes: list[Change] = []
        try:
            _use_database(instance, table.database)
            try:
                instance.query(sql, CLIENT)
            except StatementRefused as refusal:
                if refusal.error_number not in _ENGINE_LIMIT_ERRORS:
                    accepts = partial(_accepts_table, instance, options)
                    sql, changes = adapt_table(sql, self.family, accepts, keeps_options=True)
                if not changes:
                    raise
                instance.query(sql, CLIENT)
        except Failure as failure:
            is_limit = isinstance(failure, StatementRefused) and failure.error_number in _ENGINE_LIMIT_ERRORS
            error_class = ImpossibleVariant if is_limit else Failure
            raise error_class(f"The table {table.name} cannot be created: {failure}") from failure
        warnings = {
            text for _, code, text in instance.query("SHOW WARNINGS", CLIENT) if code == _KEY_TOO_LONG
        }
        notes = [change.describe(table.name) for change in changes]
        return notes + [f"A key of {table.name} was cut to a prefix. {text}." for text in warnings]

    def grant_client_access(self, instance: Instance, dataset: Dataset) -> None:
        for database in dataset.databases:
            instance.query(grant_database(database, CLIENT))

    def analyse(self, instance: Instance, dataset: Dataset) -> None:
        instance.query(f"ANALYZE LOCAL TABLE {', '.join(map(self.name, dataset.tables))}")

    def log_bytes(self, instance: Instance) -> int:
        return sum(int(size) for _, size, *_ in instance.query("SHOW BINARY LOGS"))

    def drop_and_locate(self, instance: Instance, table: Table) -> str:
        file, size, *_ = instance.query("SHOW BINARY LOGS")[-1]
        instance.query(f"SET foreign_key_checks = 0; DROP TABLE {self.name(table)}")
        # MariaDB may have written a checkpoint event meanwhile.
        events = instance.query(f"SHOW BINLOG EVENTS IN {string(file)} FROM {size}")
        return next(f"{file}:{position}" for _, position, kind, *_ in events if "Gtid" in kind)

    def contents(self, instance: Instance, dataset: Dataset) -> Contents:
        return mysql_contents(instance, dataset.databases)

    def create_programs(self, instance: Instance, dataset: Dataset) -> list[str]:
        collations = Collations(instance)
        waiting = list(dataset.manifest.programs)
        refusals: dict[SchemaObject, str] = {}
        while waiting:  # a view may depend on a view that comes later
            refusals = {
                program: refusal
                for program in waiting
                if (refusal := _create_program(instance, program, collations))
            }
            waiting = list(refusals) if len(refusals) < len(waiting) else []
        return [
            f"The {program.kind} {program.name} was left out: {refusal}"
            for program, refusal in refusals.items()
        ]


def _use_database(instance: Instance, database: str) -> None:
    """Create the database if it is missing, and make it the client's default database."""
    instance.query(
        f"CREATE DATABASE IF NOT EXISTS {identifier(database)}; {grant_database(database, CLIENT)}"
    )
    instance.query(f"USE {identifier(database)}", CLIENT)


def _accepts_table(instance: Instance, options: str, head: str, definition: str) -> bool:
    """Return whether the server knows all that a definition says.

    It is tried without the variant's `options`, so that a storage gets no easier schema than another.
    """
    plain = " ENGINE=InnoDB".join(definition.rsplit(f" {options}", 1)) if options else definition
    try:
        instance.query(f"CREATE TABLE workbench_probe{plain}; DROP TABLE workbench_probe", CLIENT)
    except StatementRefused as refusal:
        return refusal.error_number in _ENGINE_LIMIT_ERRORS
    return True


def _create_program(instance: Instance, program: SchemaObject, collations: "Collations") -> str | None:
    """Create a view, trigger or routine under its own SQL mode. Return the server's error, if any."""
    instance.query("SET sql_mode = ''", CLIENT)
    for mode in program.sql_mode.split(","):
        with suppress(Failure):  # each server has modes that the other lacks
            instance.query(f"SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), {string(mode)})", CLIENT)
    try:
        _use_database(instance, program.database)
        instance.query(collations.adapt(program.sql), CLIENT)
    except Failure as failure:
        return str(failure)
    return None


class Collations:
    """Replaces each collation that a server lacks with the nearest one that the server has."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._replacements = {"binary": "binary"}  # a reserved word, which the test below cannot name
        self.notes: list[str] = []

    def adapt(self, sql: str) -> str:
        """Return the SQL with only collations that the server has."""
        return replace_collations(sql, self.available)

    def available(self, collation: str) -> str:
        """Return this collation, or the nearest one if the server lacks it."""
        if collation not in self._replacements:
            charset = collation.partition("_")[0]
            self._replacements[collation] = collation
            try:
                self._instance.query(f"SELECT CONVERT('' USING {charset}) COLLATE {collation}")
            except Failure:
                nearest = self._replacements[collation] = nearest_collation(collation)
                self.notes.append(f"The server lacks the collation {collation}; {nearest} was used.")
        return self._replacements[collation]


# These come from information_schema, because SHOW CREATE words a definition differently after a restore.
_DEFINITIONS = (
    ("The database", "schemata", "schema_name, '', default_collation_name"),
    (
        "The options of",
        "tables",
        "table_schema, table_name, engine, row_format, table_collation, table_comment",
    ),
    (
        "The columns of",
        "columns",
        "table_schema, table_name, ordinal_position, column_name, column_type, is_nullable, column_default, "
        "collation_name, extra, generation_expression",
    ),
    (
        "The indexes of",
        "statistics",
        "table_schema, table_name, index_name, seq_in_index, column_name, non_unique, "
        "sub_part, index_type, collation",
    ),
    (
        "The partitions of",
        "partitions",
        "table_schema, table_name, partition_name, partition_expression, partition_description",
    ),
    ("The constraints of", "table_constraints", "table_schema, table_name, constraint_name, constraint_type"),
    (
        "The constraints of",
        "key_column_usage",
        "table_schema, table_name, constraint_name, column_name, "
        "referenced_table_name, referenced_column_name",
    ),
    (
        "The constraints of",
        "referential_constraints",
        "constraint_schema, table_name, constraint_name, update_rule, delete_rule",
    ),
    ("The check", "check_constraints", "constraint_schema, constraint_name, check_clause"),
    ("The view", "views", "table_schema, table_name, view_definition, check_option, security_type, definer"),
    (
        "The trigger",
        "triggers",
        "trigger_schema, trigger_name, event_object_table, action_timing, event_manipulation, action_order, "
        "action_statement, definer",
    ),
    (
        "The routine",
        "routines",
        "routine_schema, routine_name, routine_type, routine_definition, security_type, definer",
    ),
    (
        "The routine",
        "parameters",
        "specific_schema, specific_name, ordinal_position, parameter_mode, parameter_name, dtd_identifier",
    ),
)


def mysql_contents(instance: Instance, databases: list[str]) -> Contents:
    """Read the definitions in these databases, and a checksum of each table's rows."""
    in_databases, contents = f"IN ({', '.join(map(string, databases))})", Contents()
    # MySQL has had check_constraints only since 8.0.16.
    sources = {name.lower() for [name] in instance.query("SHOW TABLES FROM information_schema")}
    for what, source, facts in (definition for definition in _DEFINITIONS if definition[1] in sources):
        where = f"{facts.partition(',')[0]} {in_databases}"
        contents.add_definitions(
            what, instance.query(f"SELECT {facts} FROM information_schema.{source} WHERE {where}")
        )
    for kind in ("routine", "trigger"):
        listed = (
            f"SELECT {kind}_name, sql_mode FROM information_schema.{kind}s WHERE {kind}_schema {in_databases}"
        )
        contents.sql_modes |= {f"{kind} {name}": mode for name, mode in instance.query(listed)}
    tables = instance.query(
        f"SELECT table_schema, table_name FROM information_schema.tables "
        f"WHERE table_type = 'BASE TABLE' AND table_schema {in_databases}"
    )
    columns = defaultdict(list)
    for database, table, name, kind in instance.query(
        "SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns "
        f"WHERE table_schema {in_databases} ORDER BY ordinal_position"
    ):
        columns[database, table].append((identifier(name), kind))
    for database, table in sorted(tables):
        table_columns = columns[database, table]
        sums = [_checksum(table_columns, "{} + 0e0")]  # as a double, a FLOAT shows all its digits
        sums += [_checksum(table_columns, "{}")] if any(kind == "float" for _, kind in table_columns) else []
        [[count, *found]] = instance.query(
            f"SELECT COUNT(*), {', '.join(sums)} FROM {identifier(database, table)}"
        )
        contents.tables[f"{database}.{table}"] = TableChecksum(int(count), *found)
    return contents


def _checksum(columns: list[tuple[str, str]], float_form: str) -> str:
    """Return an expression that sums a hash of each row.

    The sum depends neither on the order of the rows nor on their length.
    """
    forms = (
        (float_form if kind == "float" else "HEX({})" if is_binary(kind) else "{}").format(name)
        for name, kind in columns
    )
    row = ", ".join(f"COALESCE(CRC32({form}), -1)" for form in forms)
    return f"SUM(CAST(CONV(LEFT(SHA2(CONCAT_WS(',', {row}), 256), 15), 16, 10) AS UNSIGNED))"
