"""Expands an experiment's lists of values into its variants."""

import math
from collections.abc import Iterator
from itertools import product

from workbench.databases.servers import SERVERS
from workbench.databases.servers.image_inspection import guess_server
from workbench.experiment.axes import AXES, FILESYSTEM, OPTION_AXES, SERVER, SHARED_AXES
from workbench.experiment.experiment import AxisValues, Experiment
from workbench.model.errors import BadExperiment
from workbench.model.variant import TABLE, Value, Variant, table_axes
from workbench.options.backups import STRATEGIES, plain_strategy
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.storage import STORAGES, plain_storage
from workbench.options.storage.by_table import storage_named_in, with_tables
from workbench.steps import backs_up

MAX_VARIANTS = 10_000


def count_combinations(experiment: Experiment) -> int:
    """Return how many variants the lists multiply to, before equal ones are merged."""
    return sum(math.prod(map(len, (experiment.matrix | group).values())) for group in experiment.groups)


def expand(experiment: Experiment) -> list[Variant]:
    """Return every distinct variant, in the file's order and with defaults filled in.

    An axis such as `codec` is dropped from a variant whose option lacks it, provided that it was meant for
    another option listed beside it. An axis that fits no option stays, and the variant is later skipped
    because of it.
    """
    merged = [experiment.matrix | group for group in experiment.groups]
    if (count := count_combinations(experiment)) > MAX_VARIANTS:
        raise BadExperiment(
            experiment.source, f"the matrix has {count:,} variants; the limit is {MAX_VARIANTS:,}."
        )
    has_backup = backs_up(experiment.kinds)
    used_anywhere = set[str]().union(*(option_axes(axis_values, has_backup) for axis_values in merged))
    custom_images = {
        image
        for axis_values in merged
        if "custom" in strategies_in(axis_values)
        for image in axis_values.get("backup_image", ())
    }
    variants: dict[str, Variant] = {}
    for group, axis_values in zip(experiment.groups, merged, strict=True):
        meant_for_others = option_axes(axis_values, has_backup) | (used_anywhere - group.keys())
        for variant in _expand_group(axis_values, meant_for_others, has_backup, custom_images):
            variants.setdefault(repr(sorted(variant.items())), variant)
    for variant in variants.values():
        if "image" not in variant and (name := variant["server"]) not in SERVERS:
            versions = " or ".join(
                f'"{server.name}"' for server in SERVERS.values() if server.product_key == name
            )
            raise BadExperiment(
                experiment.source, f'server: "{name}" needs a version or an image. Write {versions}.'
            )
    return list(map(without_image_version, variants.values()))


def without_image_version(variant: Variant) -> Variant:
    """Return the variant with no version in `server` if it has an image. A trial records the real version."""
    return variant | {"server": str(variant["server"]).partition("-")[0]} if "image" in variant else variant


def foreign_axes(variant: Variant) -> list[str]:
    """Return the variant's axes that belong to options other than its own."""
    own = option_axes({name: (value,) for name, value in variant.items()}, "backup" in variant)
    return [name for name in variant if name in OPTION_AXES and name not in own]


def servers_in(axis_values: AxisValues) -> tuple[Value, ...]:
    """Return the listed servers, or else those guessed from the images, or else the default server."""
    guessed = tuple(guess_server(str(image)).name for image in axis_values.get("image", ()))
    return axis_values.get("server") or guessed or (str(SERVER.default),)


def storages_in(axis_values: AxisValues) -> tuple[Value, ...]:
    """Return the listed storages, or else the default storage of each server's family."""
    defaults = (plain_storage(SERVERS[str(server)].family) for server in servers_in(axis_values))
    return axis_values.get("storage") or tuple(dict.fromkeys(defaults))


def strategies_in(axis_values: AxisValues) -> tuple[Value, ...]:
    """Return the listed backup strategies, or else the default strategy of each server's family."""
    defaults = (plain_strategy(SERVERS[str(server)].family) for server in servers_in(axis_values))
    return axis_values.get("backup") or tuple(dict.fromkeys(defaults))


def option_axes(axis_values: AxisValues, has_backup: bool) -> set[str]:
    """Return the axes that belong to the listed storages, filesystems and backup strategies."""
    options = (
        *(STORAGES[str(name)] for name in storages_in(axis_values)),
        *(FILESYSTEMS[str(name)] for name in axis_values.get("filesystem", ())),
        *(STRATEGIES[str(name)] for name in strategies_in(axis_values) if has_backup),
    )
    return {axis.name for option in options for axis in option.axes}


def _expand_group(
    axis_values: AxisValues, droppable: set[str], has_backup: bool, custom_images: set[Value]
) -> Iterator[Variant]:
    """Yield one variant for each combination of a group's values.

    An image that the `custom` strategy uses holds the user's own tools, so `mydumper` does not run in it.
    """
    names = [name for name in AXES if name in axis_values] + [name for name in axis_values if "." in name]
    for values in product(*(axis_values[name] for name in names)):
        given = dict(zip(names, values, strict=True))
        single: AxisValues = {name: (value,) for name, value in given.items()}
        [server] = servers_in(single)
        [storage] = storages_in(single)
        filesystem = FILESYSTEMS[str(given.get("filesystem", FILESYSTEM.default))]
        axes = (*STORAGES[str(storage)].axes, FILESYSTEM, *filesystem.axes, *SHARED_AXES.values())
        defaults = {axis.name: axis.default for axis in axes if axis.default is not None}
        variant = {"server": server, "storage": storage, **defaults, **given}
        if has_backup:
            strategy = STRATEGIES[str(strategies_in(single)[0])]
            variant |= {"backup": strategy.name, **strategy.defaults, **given}
            if strategy.name == "mydumper" and given.get("backup_image") in custom_images:
                del variant["backup_image"]
            for name in strategy.idle_axes(variant):
                variant.pop(name, None)
        for name in droppable.intersection(foreign_axes(variant)):
            del variant[name]
        yield with_tables(variant, _fitting_table_axes(variant, axis_values))


def _fitting_table_axes(variant: Variant, axis_values: AxisValues) -> dict[str, Variant]:
    """Return each table's own axes, without those that are meant for another storage listed for it."""
    tables = table_axes(variant)
    for title, own in tables.items():
        listed = axis_values.get(f"{TABLE}{title}.storage") or storages_in(axis_values)
        of_listed = {axis.name for name in listed for axis in STORAGES[str(name)].axes}
        for name in of_listed - {axis.name for axis in storage_named_in(variant | own).axes}:
            own.pop(name, None)
    return tables
