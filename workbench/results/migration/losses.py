"""The features that the schema and the application lose in a migration."""

from collections.abc import Iterator, Mapping

from workbench.databases.dialects.mysql_definitions import defined_name, is_foreign_key
from workbench.options.storage.conversion import Conversion
from workbench.options.storage.conversion.mysql import AlterTable
from workbench.results.migration.deployment import Deployment
from workbench.results.migration.stored_text import is_about_keys_or_collations, is_about_schema_change


def losses(
    source: Deployment, target: Deployment, conversions: Mapping[str, Conversion], converted: list[str]
) -> Iterator[str]:
    """Yield a sentence for each feature that is lost.

    `conversions` is empty if the server changes. The trial's notes are then the only source.
    """
    alters = {title: alter for title, alter in conversions.items() if isinstance(alter, AlterTable)}
    is_detailed = bool(alters and target.trial.table_schemas)
    if is_detailed:
        yield from _dropped_keys(alters, converted)
        yield from _changed_collations(alters, converted, target)
    for note in target.trial.notes:
        is_already_listed = is_detailed and is_about_keys_or_collations(note)
        if note not in source.trial.notes and is_about_schema_change(note) and not is_already_listed:
            yield note
    if source.engines != target.engines:
        yield from (text for text in target.storage.limitations if text not in source.storage.limitations)
    if len(target.engines) > 1 and len(source.engines) == 1:
        yield (
            "Each engine has a cache of its own, and cannot use the other's memory. A transaction that reads "
            "tables of both engines does not see them at one point in time."
        )
    if target.storage.read_only_reason and not source.storage.read_only_reason:
        yield target.storage.read_only_reason
    if source.axes.get("encrypted") and not target.axes.get("encrypted"):
        yield "The tables are no longer encrypted on the disk."


def _dropped_keys(alters: Mapping[str, AlterTable], converted: list[str]) -> Iterator[str]:
    foreign_keys = [
        f"{title}.{defined_name(key)}"
        for title, alter in alters.items()
        for key in alter.dropped_foreign_keys
        if title in converted or alter.after.refers_to.get(defined_name(key)) in converted
    ]
    if foreign_keys:
        yield f"These foreign keys are dropped: {', '.join(foreign_keys)}."
    for kind, consequence in (
        ("FULLTEXT", "MATCH ... AGAINST fails"),
        ("SPATIAL", "searches by area scan the table"),
    ):
        names = [
            f"{title}.{defined_name(old)}"
            for title in converted
            for old, new in alters[title].changes
            if not new and old.startswith(kind)
        ]
        if names:
            yield f"These {kind} keys are dropped, so {consequence}: {', '.join(names)}."


def _changed_collations(
    alters: Mapping[str, AlterTable], converted: list[str], target: Deployment
) -> Iterator[str]:
    replaced = {
        old: new
        for alter in alters.values()
        if alter.changes_collation_of_key
        for old, new in alter.after.key_collations.items()
    }
    for old, new in replaced.items():
        yield (
            f"The collation {old} becomes {new}, because {target.engine_title} cannot index it. Trailing "
            "spaces no longer count: 'a' equals 'a ' in comparisons, and a unique key cannot hold both."
        )
    if not any(alter.changes_collation_of_key for alter in alters.values()):
        return
    unchanged = [
        title
        for title, alter in alters.items()
        if (target.own_tables and not alter.changes_collation_of_key)
        or (
            title not in converted
            and any(old.startswith("`") and not is_foreign_key(old) for old, _ in alter.changes)
        )
    ]
    if unchanged:
        yield (
            f"The tables that are left out keep their collation: {', '.join(unchanged)}. A query that "
            "compares their text with a converted table's needs a COLLATE clause, or it fails with error "
            "1267."
        )
