"""Edits an experiment's TOML text, keeping the user's comments and order."""

import tomllib
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import tomlkit
import tomlkit.items

from workbench.databases.servers import SERVERS
from workbench.experiment.axes import STORAGE_AXES, is_backup_axis
from workbench.experiment.duplicates import KEY_NORMALISERS
from workbench.experiment.experiment import AxisValues, Experiment
from workbench.experiment.matrix import servers_in, storages_in
from workbench.experiment.reading_dataset import DATASET_KEYS
from workbench.model.variant import STEP, Value, key_path
from workbench.options.storage import STORAGES, servers_with
from workbench.steps import STEPS, backs_up, step_rank
from workbench.steps.options import SQL_KEYS


def with_value(text: str, path: Sequence[str], value: object) -> str:
    """Return the text with a key set, creating its tables where needed. None removes the key."""
    text = text.removesuffix("\n") + "\n"  # otherwise tomlkit may append to the last line
    _set(document := tomlkit.parse(text), path, value)
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(edited := tomlkit.dumps(document)) == document.unwrap():
            return edited
    # Among dotted keys, tomlkit gives a new table a header, which captures the keys that follow it.
    _set(document := tomlkit.parse(text), path, value, tomlkit.inline_table)
    return tomlkit.dumps(document)


def with_choices(text: str, path: Sequence[str], values: Sequence[Value]) -> str:
    """Return the text with an axis set to these values. Without any values, the axis is removed."""
    return with_value(text, path, _one_or_list(values))


def with_dataset(text: str, **keys: object) -> str:
    """Return the text with these keys as its whole [dataset] table."""
    for key in DATASET_KEYS:
        text = with_value(text, ("dataset", key), keys.get(key))
    # SQL that was written for one dataset does not fit another. The user's own steps are left as they are.
    for step in STEPS:
        for key in (*SQL_KEYS, "table") if step != "query" else ():
            text = with_value(text, ("step", step, key), None)
    return text


def with_step_choices(text: str, step: str, key: str, values: Sequence[Value]) -> str:
    """Return the text with a step's option set.

    One value is written under [step.NAME]. Several values become an axis of the matrix.
    """
    text = with_choices(text, ("matrix", "step", step, key), values if len(values) > 1 else ())
    return with_choices(text, ("step", step, key), values if len(values) == 1 else ())


def with_steps(experiment: Experiment, wanted: Sequence[Value]) -> str:
    """Return the experiment's text with these steps.

    Adding a step adds the steps that it needs. Removing a step removes the steps that need it, and its axes.
    """
    names = {"load", *map(str, wanted)}
    for name, step in reversed(STEPS.items()):
        if step.follows and name in names - experiment.steps.keys():
            names.add(step.follows)
    # Steps keep their order, and a new one goes before those that come last.
    kinds = {name: options.kind for name, options in experiment.steps.items()}
    added = dict.fromkeys([*(name for name in map(str, wanted) if step_rank(name) < 0), *STEPS])
    kinds |= {name: name for name in added if name not in kinds}
    kept: dict[str, str] = {}
    for name, kind in sorted(kinds.items(), key=lambda step: step_rank(step[1])):
        needed = STEPS[kind].follows if kind in STEPS else None
        if name in names and (not needed or needed in kept.values()):
            kept[name] = kind
    text = with_value(experiment.text, ("steps",), list(kept))
    for path in _unused_axes(experiment.matrix, kept):
        text = with_value(text, ("matrix", *path), None)
    document: Any = tomlkit.parse(text)
    for table, choices in zip(document.get("variants", ()), experiment.groups, strict=False):
        for path in _unused_axes(choices, kept):
            _set(table, path, None)
    return tomlkit.dumps(document)


def _unused_axes(choices: AxisValues, steps: dict[str, str]) -> set[tuple[str, ...]]:
    """Return the paths of the axes that have no meaning with these steps."""
    of_backups = {
        (name.partition(".")[0],) for name in choices if is_backup_axis(name) and not backs_up(steps.values())
    }
    of_steps = {tuple(name.split(".")[:2]) for name in choices if name.startswith(STEP)}
    return of_backups | {path for path in of_steps if path[1] not in steps}


def groups_of(experiment: Experiment, storage: str) -> list[AxisValues]:
    """Return the groups that use this storage, with the matrix's axes filled in."""
    merged = (experiment.matrix | group for group in experiment.groups)
    return [choices for choices in merged if storage in storages_in(choices)]


def with_storage(experiment: Experiment, storage: str, wanted: bool) -> str:
    """Return the experiment's text with a group for this storage added, or with its groups removed."""
    document = _one_group_per_storage(experiment)
    groups = document["variants"]
    if wanted:
        append_group(groups, {"storage": (storage,), **_server_for(storage, experiment.matrix)})
    else:
        for index in reversed(range(len(groups))):
            if str(groups[index]["storage"]).lower() == storage:
                del groups[index]
    return tomlkit.dumps(document)


def with_storage_choices(experiment: Experiment, storage: str, axis: str, values: Sequence[Value]) -> str:
    """Return the experiment's text with an axis set in every group of this storage."""
    document = _one_group_per_storage(experiment)
    for group in document["variants"]:
        if str(group["storage"]).lower() == storage:
            group[axis] = _one_or_list(values)
    return tomlkit.dumps(document)


def append_group(groups: Any, choices: AxisValues) -> None:
    """Add a group to `variants`, which may be written as [[variants]] or as a list in one line."""
    if isinstance(groups, tomlkit.items.AoT):
        groups.append(_group_table(choices))
    else:
        groups.append({name: _one_or_list(values) for name, values in choices.items()})


def _server_for(name: str, matrix: AxisValues) -> AxisValues:
    """Return the `server` axis that a storage needs if none of the matrix's servers supports it."""
    supporting = servers_with(STORAGES[name])
    return (
        {} if "image" in matrix or set(supporting) & set(servers_in(matrix)) else {"server": (supporting[0],)}
    )


def _one_group_per_storage(experiment: Experiment) -> Any:
    """Return the document rewritten so that each group has one storage.

    The variants stay the same. Most experiments are already written in this way.
    """
    document = tomlkit.parse(experiment.text)
    shared = [name for name in experiment.matrix if name == "storage" or name in STORAGE_AXES]
    if not shared and all(len(group.get("storage", ())) == 1 for group in experiment.groups):
        return document
    groups = tomlkit.aot()
    for group in experiment.groups:
        choices = {name: experiment.matrix[name] for name in shared} | group
        for storage in storages_in(experiment.matrix | group):
            other_axes = STORAGE_AXES.keys() - {axis.name for axis in STORAGES[str(storage)].axes}
            group_choices = {
                name: values for name, values in choices.items() if name not in (*other_axes, "storage")
            }
            servers = servers_in(experiment.matrix | group)
            supporting = tuple(
                server for server in servers if SERVERS[str(server)].family == STORAGES[str(storage)].family
            )
            if "storage" not in choices and supporting != servers:  # each family has its own default storage
                group_choices["server"] = supporting
            groups.append(_group_table({"storage": (storage,), **group_choices}))
    for name in shared:
        _set(document, ("matrix", name), None)
    document.pop("variants", None)
    document["variants"] = groups
    return document


def _group_table(choices: AxisValues) -> Any:
    group = tomlkit.table()
    group.trivia.indent = "\n"
    for name, values in choices.items():
        group.add(tomlkit.key(key_path(name)) if "." in name else name, _one_or_list(values))
    return group


def _one_or_list(values: Sequence[Value]) -> Any:
    return list(values) if len(values) > 1 else next(iter(values), None)


def _set(table: Any, path: Sequence[str], value: object, new_table: Callable[[], Any] = dict) -> None:
    """Set or remove the value at a path. Tables are created with `new_table`, and removed once empty."""
    key, *rest = path
    if rest and (spelling := KEY_NORMALISERS.get(key)):  # the file may spell the name in its own way
        matches = (name for name in table.get(key, ()) if spelling(name) == spelling(rest[0]))
        rest[0] = next(matches, rest[0])
    if not rest:
        if value is None:
            table.pop(key, None)
        else:
            table[key] = _toml_value(value)
    elif key in table:
        _set(table[key], rest, value, new_table)
        if not table[key]:
            del table[key]
    elif value is not None:
        _set(inner := new_table(), rest, value, new_table)
        table[key] = inner


def _toml_value(value: object) -> object:
    """Return text of several lines as a multi-line string, unless that would drop its carriage returns."""
    if isinstance(value, str) and "\n" in value and "\r" not in value:
        return tomlkit.string(value, multiline=True)
    return value
