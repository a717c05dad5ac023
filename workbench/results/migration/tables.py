"""The steps that convert tables on the server that holds them."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

from workbench.databases.dialects.mysql_definitions import defined_name, has_cascading_action
from workbench.model.records import TableSchema
from workbench.options.storage.conversion import CONVERSIONS, Conversion
from workbench.options.storage.conversion.mysql import AlterTable, add_foreign_keys, drop_foreign_keys
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.plan import MigrationStep, require_variable, shell_script, sql_script
from workbench.results.migration.stored_text import has_unrecorded_foreign_keys

_LIST_FOREIGN_KEYS = (
    "SELECT constraint_schema, table_name, constraint_name FROM information_schema.referential_constraints"
)


def conversions_between(source: Deployment, target: Deployment) -> dict[str, Conversion]:
    """Return the conversion of each table, by its title. A trial that failed early has recorded no tables."""
    conversion_class = CONVERSIONS[target.server.family]
    conversions = {}
    for title, schema in (source.schemas | target.schemas).items():
        unchanged = replace(schema, changed={}, key_collations={})
        before, after = source.schemas.get(title, unchanged), target.schemas.get(title, unchanged)
        conversions[title] = conversion_class(source.format_of(title), target.format_of(title), before, after)
    return conversions


def is_online(source: Deployment, target: Deployment, title: str, conversion: Conversion) -> bool | None:
    """Return whether the server converted this table with writes allowed, or None if that was not measured.

    Each storage was converted from and to plain InnoDB. A conversion between two other storages counts as
    online only if both of those conversions were.
    """
    if conversion.always_blocks or source.format.is_packed or target.format.is_packed:
        return False
    if target.server.family == "postgres":
        return True
    measurements = [
        times.get(title)
        for deployment, times in ((source, source.alter_back), (target, target.alter_into))
        if not deployment.is_plain(title)
    ]
    if any(timing and not timing.online for timing in measurements):
        return False
    return True if measurements and all(measurements) else None


def statements_of(source: Deployment, target: Deployment, title: str, conversion: Conversion) -> list[str]:
    """Return the SQL statements that convert a table, or none if it needs no conversion."""
    return conversion.statements(is_online(source, target, title, conversion)) if conversion.is_needed else []


def table_steps(source: Deployment, target: Deployment, titles: list[str]) -> list[MigrationStep]:
    """Return the steps that convert these tables, in this order."""
    conversions = conversions_between(source, target)
    chosen = [conversions[title] for title in titles]
    statements = [sql for title in titles for sql in statements_of(source, target, title, conversions[title])]
    drops, additions = foreign_key_steps(
        [_restrict_to_converted(conversion, title, titles) for title, conversion in conversions.items()],
        source,
        target,
    )
    unpacks = source.format.is_packed and not target.format.is_packed
    packs = target.format.is_packed and not source.format.is_packed
    return [
        *(packing_steps(chosen, target) if unpacks else []),
        *drops,
        *([_conversion_step(source, target, chosen, statements)] if statements else []),
        *additions,
        *(packing_steps(chosen, target) if packs else []),
    ]


def recompressing_steps(source: Deployment, target: Deployment) -> list[MigrationStep]:
    """Return the step that recompresses the data of an engine whose codec is set for the whole server."""
    old, new = (
        next(
            (one for one in (side.format, *map(side.format_of, side.own_tables)) if one.recompress_statement),
            None,
        )
        for side in (source, target)
    )
    if not (old and new and new.recompress_statement) or old.codec == new.codec:
        return []
    explanation = (
        "Run this on every server. It rewrites all tables with the new codec and blocks no writes. It can "
        "need as much free space as the tables take, and its duration was not measured."
    )
    return [MigrationStep("Compact the tables", explanation, sql_script([new.recompress_statement]), "sql")]


def foreign_key_steps(
    conversions: Iterable[Conversion], source: Deployment, target: Deployment
) -> tuple[list[MigrationStep], list[MigrationStep]]:
    """Return the steps that drop foreign keys before the conversion, and those that add keys after it."""
    alters = [alter for alter in conversions if isinstance(alter, AlterTable)]
    drops = [drop_foreign_keys(alter.name, keys) for alter in alters if (keys := alter.dropped_foreign_keys)]
    additions = [add_foreign_keys(alter.name, keys) for alter in alters if (keys := alter.added_foreign_keys)]
    risk = "After this step, the server accepts rows that refer to a missing row."
    if any(has_cascading_action(key) for alter in alters for key in alter.dropped_foreign_keys):
        risk += " ON DELETE and ON UPDATE no longer change other rows, so the application must do that."
    dropping = MigrationStep(
        "Drop the foreign keys",
        "Run this on the primary and let it replicate, so that all servers drop the keys at the same point.",
        sql_script(drops),
        "sql",
        risk,
    )
    source_has_foreign_keys = "foreign key" not in getattr(source.storage, "unsupported_features", ())
    if has_unrecorded_foreign_keys(target.trial) and source_has_foreign_keys:
        explanation = (
            "This run did not record the names of the foreign keys. The query below lists them. Save SHOW "
            "CREATE TABLE of each table for the way back, and drop each key with ALTER TABLE ... DROP "
            "FOREIGN KEY on the primary."
        )
        return [replace(dropping, explanation=explanation, commands=sql_script([_LIST_FOREIGN_KEYS]))], []
    adding = MigrationStep(
        "Add the foreign keys",
        "Run this on the primary once every server's tables are converted. The statements skip the check "
        "of the existing rows, because it would copy each table again. Look for rows without a parent "
        "first.",
        sql_script(["SET SESSION foreign_key_checks = 0", *additions, "SET SESSION foreign_key_checks = 1"]),
        "sql",
    )
    return [dropping] if drops else [], [adding] if additions else []


def packing_steps(conversions: list[Conversion], target: Deployment) -> list[MigrationStep]:
    """Return the step that packs MyISAM tables, or that unpacks them for any other target."""
    if target.format.is_packed:
        title, action = "Pack the tables", 'myisampack --force "$index"; myisamchk --recover --quick "$index"'
    else:
        title, action = "Unpack the tables", 'myisamchk --unpack "$index"'
    commands = [
        require_variable("DATADIR", "the data directory of the server"),
        require_variable("STOP", "a command that stops the server"),
        require_variable("START", "a command that starts it"),
        'eval "$STOP"',
        f"for index in {' '.join(_index_file(conversion.after) for conversion in conversions)}; do",
        f'  {action}; chown --reference="$DATADIR" "${{index%.MYI}}".MY[DI]',
        "done",
        'eval "$START"',
    ]
    explanation = "Run this on every server. The server is down while the script runs."
    risk = (
        "A table is damaged if its files are rewritten while the server runs, or if the tool is interrupted."
    )
    return [MigrationStep(title, explanation, shell_script(commands), "shell", risk)] if conversions else []


def _index_file(table: TableSchema) -> str:
    """Return the shell word for a MyISAM table's index file.

    In file names, the server writes every character other than a letter, a digit or _ as its code.
    """
    *database, name = (
        "".join(
            char if char.isascii() and (char.isalnum() or char == "_") else f"@{ord(char):04x}"
            for char in part
        )
        for part in table.names
    )
    folder = shlex.quote(database[0]) if database else '"$DATABASE"'
    return f'"$DATADIR"/{folder}/{name}{"#[Pp]#*" if table.is_partitioned else ""}.MYI'


def _restrict_to_converted(conversion: Conversion, title: str, converted: list[str]) -> Conversion:
    """Reduce the conversion of a table that is left out to its foreign keys to converted tables.

    A foreign key cannot join tables of two engines. A key between two tables that are both left out stays.
    """
    if title in converted:
        return conversion

    def restricted(table: TableSchema) -> TableSchema:
        changed = table.changed.items()
        return replace(
            table,
            changed={old: new for old, new in changed if table.refers_to.get(defined_name(old)) in converted},
        )

    return replace(conversion, before=restricted(conversion.before), after=restricted(conversion.after))


def _conversion_step(
    source: Deployment, target: Deployment, chosen: list[Conversion], statements: list[str]
) -> MigrationStep:
    if target.server.family == "postgres":
        explanation = (
            "Run this on the primary as a superuser, outside a transaction. UPDATE rewrites each long "
            "value without firing triggers, and VACUUM FULL frees the old space. VACUUM FULL blocks reads "
            "too."
        )
        return MigrationStep("Rewrite the tables", explanation, sql_script(statements), "sql")
    sentences = [
        "Run this in one session on each server, the replicas first. The statements are kept out of the "
        "binary log, because a replica would fall behind for as long as each ALTER takes, and would not "
        "get the session's settings."
    ]
    if any(" MODIFY " in statement for statement in statements):
        sentences.append(
            "MODIFY restates a column as the dataset defines it, so check that production's is the same."
        )
    if any(
        isinstance(conversion, AlterTable) and conversion.changes_collation_of_key for conversion in chosen
    ):
        sentences.append("An ALTER stops, and changes nothing, if two values of a unique key become equal.")
    loses_safety = source.storage.has_transactions and not target.storage.has_transactions
    return MigrationStep(
        "Convert the tables",
        " ".join(sentences),
        sql_script(["SET SESSION sql_log_bin = 0", *statements, "SET SESSION sql_log_bin = 1"]),
        "sql",
        f"From then on a crash can lose committed rows, because {target.engine_title} has no log."
        if loses_safety
        else None,
    )
