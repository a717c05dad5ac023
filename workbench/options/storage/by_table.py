"""Finds the storage of each table in a variant that has axes `table.NAME.AXIS`."""

from collections.abc import Mapping
from dataclasses import replace

from workbench.databases.servers.base import Server
from workbench.model.variant import TABLE, Variant, table_axes, without_tables
from workbench.options.storage import STORAGES
from workbench.options.storage.base import Storage
from workbench.options.storage.conversion import TableFormat

STORAGE_AXES = {axis.name: axis for storage in STORAGES.values() for axis in storage.axes}
TABLE_AXES = ("storage", *(name for name in STORAGE_AXES if name != "page_size"))
"""The axes that one table can have. A server has one page size."""
_INHERITED = ("page_size", "encrypted")
"""The axes that a table keeps from its variant when it has another storage."""


def storage_named_in(axes: Variant) -> Storage:
    return STORAGES[str(axes["storage"])]


def with_own_axes(variant: Variant, own: Variant) -> Variant:
    """Return the variant that would store every table as these axes of one table say."""
    variant = without_tables(variant)
    storage = storage_named_in(variant | own)
    if storage.name == variant["storage"]:
        return variant | own
    inherited = {name: variant[name] for name in _INHERITED if name in variant and name in storage.defaults}
    others = {name: value for name, value in variant.items() if name not in STORAGE_AXES}
    return others | storage.defaults | inherited | own


def variant_of_table(variant: Variant, title: str) -> Variant:
    """Return the variant that would store every table as this variant stores the table with this title."""
    keys = {name: f"{TABLE}{title}.{name}" for name in TABLE_AXES}
    return with_own_axes(variant, {name: variant[key] for name, key in keys.items() if key in variant})


def storage_axes(variant: Variant) -> Variant:
    """Return those of the variant's own axes that one table can have."""
    return {name: variant[name] for name in TABLE_AXES if name in variant}


def with_tables(variant: Variant, tables: Mapping[str, Variant]) -> Variant:
    """Return the variant with these axes for single tables, in their canonical form.

    A table that differs from the variant names its storage and all its axes. Any other table is left out.
    """
    variant = without_tables(variant)
    complete = {title: storage_axes(with_own_axes(variant, own)) for title, own in tables.items()}
    return variant | {
        f"{TABLE}{title}.{name}": value
        for title, own in complete.items()
        if own != storage_axes(variant)
        for name, value in own.items()
    }


def tables_by_storage(variant: Variant) -> list[tuple[Variant, list[str]]]:
    """Return each storage that single tables have, as a whole variant, with the titles of those tables."""
    groups: dict[str, tuple[Variant, list[str]]] = {}
    general = without_tables(variant)
    for title, own in table_axes(variant).items():
        groups.setdefault(repr(sorted(own.items())), (with_own_axes(general, own), []))[1].append(title)
    return list(groups.values())


def storage_title(axes: Variant) -> str:
    """Return the name of a storage with its axes, such as "Barracuda 8k"."""
    storage = storage_named_in(axes)
    shown = (
        axis.show(axes[axis.name])
        for axis in storage.axes
        if axis.name in TABLE_AXES and axis.name in axes
        if not (axis.quiet and axes[axis.name] == axis.default)
    )
    return " ".join([storage.title, *shown])


def format_of_table(server: Server, variant: Variant, title: str) -> TableFormat:
    """Return how the variant stores the table with this title."""
    own = variant_of_table(variant, title)
    table_format = storage_named_in(own).table_format(server, own)
    return replace(table_format, has_own_codec=own.get("codec") != variant.get("codec"))
