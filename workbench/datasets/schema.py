"""Create a dataset's tables, views, triggers and routines on a trial's server."""

import re
from contextlib import suppress

from workbench.agent.sql import grant_database, identifier, string
from workbench.datasets.prepared import Dataset, Program
from workbench.errors import Failure
from workbench.servers.instance import CLIENT, Instance

# As mysqldump sets it: rows that the source accepted, zero keys and zero dates too, go in unchanged.
LOAD_SESSION = (
    "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES,NO_ENGINE_SUBSTITUTION'",
    "SET foreign_key_checks = 0",  # tables may refer to each other in a circle
)


def create_tables(instance: Instance, dataset: Dataset, table_options: str) -> list[str]:
    """Create every table with the variant's options, and say what had to be adapted."""
    for statement in LOAD_SESSION:
        instance.query(statement, CLIENT)
    for database in dataset.databases:
        instance.query(f"CREATE DATABASE {identifier(database)}")
        instance.query(grant_database(database, CLIENT))
    collations = _Collations(instance)
    for table in dataset.tables:
        sql = f"CREATE TABLE {table.sql_name} (\n{table.definitions}\n) COLLATE {table.collation}"
        try:
            instance.query(f"USE {identifier(table.database)}", CLIENT)
            instance.query(f"{collations.adapt(sql)} {table_options}\n{table.partitioning}", CLIENT)
        except Failure as failure:
            raise Failure(f"The table {table.name} cannot be created: {failure}") from failure
    return list(collations.notes)


def create_programs(instance: Instance, dataset: Dataset) -> list[str]:
    """Create what the server accepts, and say what it did not.

    This follows the load, because the prepared rows already hold what the triggers did.
    """
    collations = _Collations(instance)
    waiting = list(dataset.manifest.programs)
    refusals: dict[Program, str] = {}
    while waiting:  # a view may rest on one that comes later
        refusals = {
            program: refusal for program in waiting if (refusal := _create(instance, program, collations))
        }
        waiting = list(refusals) if len(refusals) < len(waiting) else []
    return [
        f"The {program.kind} {program.name} was left out: {refusal}" for program, refusal in refusals.items()
    ]


def _create(instance: Instance, program: Program, collations: "_Collations") -> str | None:
    instance.query("SET sql_mode = ''", CLIENT)
    for mode in program.sql_mode.split(","):
        with suppress(Failure):  # each server has modes that the other lacks
            instance.query(f"SET sql_mode = CONCAT_WS(',', NULLIF(@@sql_mode, ''), {string(mode)})", CLIENT)
    try:
        instance.query(f"USE {identifier(program.database)}", CLIENT)
        instance.query(collations.adapt(program.sql), CLIENT)
    except Failure as failure:
        return str(failure)
    return None


class _Collations:
    """Replaces collations that only the other server has."""

    def __init__(self, instance: Instance) -> None:
        self._instance = instance
        self._replacements: dict[str, str] = {}
        self.notes: list[str] = []

    def adapt(self, sql: str) -> str:
        return re.sub(r"(?<= COLLATE )([a-z0-9]+)_\w+", self._replace, sql)

    def _replace(self, match: re.Match[str]) -> str:
        collation, charset = match[0], match[1]
        if collation not in self._replacements:
            self._replacements[collation] = collation
            try:
                self._instance.query(f"SELECT CONVERT('' USING {charset}) COLLATE {collation}")
            except Failure:
                # Binary where accents or case count, so that a unique key finds no new duplicates.
                nearest = "bin" if re.search(r"_(as|cs|bin)(_|$)", collation) else "unicode_520_ci"
                self._replacements[collation] = f"{charset}_{nearest}"
                self.notes.append(
                    f"The server lacks the collation {collation}; {charset}_{nearest} was used."
                )
        return self._replacements[collation]
