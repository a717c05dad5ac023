"""Describes how to set a variant up on the user's own server."""

from collections.abc import Sequence
from dataclasses import replace

from workbench.databases.servers.base import Setup
from workbench.databases.servers.instance import Instance
from workbench.experiment.axes import FILESYSTEM_AXES, STORAGE_AXES
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.dataset import Dataset
from workbench.model.variant import settings_of, table_axes

_CONFIGURATIONS = {"mysql": "my.cnf", "postgres": "postgresql.conf"}


def adoption_guide(
    planned: PlannedVariant,
    instance: Instance,
    dataset: Dataset,
    compares_caches: bool,
    others: Sequence[PlannedVariant] = (),
) -> dict[str, str]:
    """Describe the variant without a baseline. What it shares with all other variants is left out."""
    family = instance.server.family
    setups = (options.text_for("setup", family) for options in planned.steps.values())
    is_same_storage = _is_shared(planned, others, "server", "storage", *STORAGE_AXES) and all(
        table_axes(other.variant) == table_axes(planned.variant) for other in others
    )
    is_same_filesystem = _is_shared(planned, others, "filesystem", *FILESYSTEM_AXES)
    sql = [] if is_same_storage else planned.storage.conversion_statements(instance, planned.variant, dataset)
    sql += dict.fromkeys(f"{setup.rstrip(';')};" for setup in setups if setup)
    commands = [] if is_same_filesystem else planned.filesystem.create_commands(planned.variant)
    parts = {
        "Filesystem": ["# CAN LOSE DATA: this erases any device that it names.", *commands]
        if commands
        else [],
        _CONFIGURATIONS[family]: _configuration(planned, instance, compares_caches),
        "SQL": sql,
    }
    return {title: "\n".join(lines) for title, lines in parts.items() if lines}


def _is_shared(planned: PlannedVariant, others: Sequence[PlannedVariant], *axes: str) -> bool:
    return bool(others) and all(
        one.variant.get(axis) == planned.variant.get(axis) for one in others for axis in axes
    )


def _configuration(planned: PlannedVariant, instance: Instance, compares_caches: bool) -> list[str]:
    """Return the lines of the configuration file.

    The settings that only serve the measuring are left out, and so is a cache that was sized for a sample.
    """
    server, variant = instance.server, planned.variant
    plain, ours = (server.defaults(1, buffered) for buffered in (False, planned.mounting.buffered))
    cache = planned.cache_settings(str(variant["cache"])) if compares_caches else {}
    setup = (
        Setup(defaults={name: value for name, value in ours.items() if plain.get(name) != value})
        | planned.storage.setup(server, variant, instance.layout)
        | Setup(cache | settings_of(variant))
    )
    options = tuple(one.replace(str(instance.layout.private), "/etc/mysql") for one in setup.options)
    defaults = {
        name: one
        for name, one in setup.defaults.items()
        if name not in planned.storage.measurement_only_settings
    }
    lines = server.configuration(replace(setup, options=options, defaults=defaults)).splitlines()
    lines = [line for line in lines if not line.startswith("server-id=")]  # each server has its own
    if planned.config_file:
        lines.append(f"# Add these to {planned.config_file.name}.")
    lines += [f"# The server also needs a file {file.name} of your own." for file in setup.files]
    return lines + [f"# Start it with {name}={value}" for name, value in setup.environment.items()]
