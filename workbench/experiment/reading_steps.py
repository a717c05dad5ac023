"""Reads `steps`, the tables `[step.NAME]`, and the axes `step.NAME.KEY`."""

from itertools import dropwhile, pairwise
from pathlib import Path
from typing import Any

from workbench.datasets.query_logs.summary import SOURCE
from workbench.experiment.axes import is_backup_axis
from workbench.experiment.experiment import AxisValues
from workbench.experiment.toml_table import TomlTable, one_or_more
from workbench.experiment.user_paths import existing_file
from workbench.model.errors import BadInput, suggest
from workbench.model.variant import STEP, one_of
from workbench.steps import BACKUP_STEPS, STEPS, STORAGE_STEPS, backs_up, prerequisites
from workbench.steps.mix.queries import LOG, MIX_KEYS
from workbench.steps.options import SQL_KEYS, StepOptions, parse_step_name
from workbench.steps.query import Query

MAX_STEPS = 1000

_NEWER_KINDS = ("point-in-time", "empty-backup", "replica", "galera-join")
"""The kinds that came after the first release, whose names an experiment may have given to its own steps."""


def defined_steps(top: TomlTable, groups: list[TomlTable], folder: Path = Path()) -> dict[str, StepOptions]:
    """Return every step that the experiment could list: the built-in ones, and those that it names.

    The relative path of a log starts from `folder`.
    """
    tables = top.table("step", None)
    typed = tables.names(parse_step_name)
    varied = (group.table("step", None) for group in groups)
    queries = dict.fromkeys(
        name
        for table in (tables, *varied)
        for name, key in table.names(parse_step_name).items()
        if table.table(key, None).values.keys() & {*SQL_KEYS, *MIX_KEYS}
    )
    if (count := len(typed.keys() | queries.keys())) > MAX_STEPS:
        raise BadInput(f"step: there are {count:,} steps; the limit is {MAX_STEPS:,}.")
    defined = {}
    for name in dict.fromkeys([*STEPS, *typed, *queries]):
        is_users = name in _NEWER_KINDS and (
            name in queries or "kind" in tables.table(typed.get(name, name), None).values
        )
        is_built_in = name in STEPS and not is_users
        kind = name if is_built_in else _kind_of(tables, typed.get(name, name), has_sql=name in queries)
        step = STEPS[kind]
        table = tables.table(
            typed.get(name, name), [*step.options] if is_built_in else [*step.options, "kind"]
        )
        given = {key: table.get(key, step.options[key].parse, None) for key in table.values if key != "kind"}
        if given.keys() & MIX_KEYS:
            given |= _checked_mix(table, given, folder)
        if name != kind or name in queries or not step.needs_sql:
            defined[name] = step.options_type(kind, **given)
    return defined


def _checked_mix(table: TomlTable, given: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Refuse the keys that a mix cannot have, and return its `log` with the whole path."""
    mix_key, *others = (key for key in (*MIX_KEYS, *SQL_KEYS, "rows_per_transaction") if key in given)
    if others:
        raise table.error(others[0], f"a step with {mix_key} cannot have this too. Remove one of them.")
    if given.get(LOG.name, SOURCE) == SOURCE:
        return {}
    return {LOG.name: table.get(LOG.name, lambda text: str(existing_file(text.strip(), folder)), "")}


def _kind_of(tables: TomlTable, typed: str, has_sql: bool) -> str:
    """Return the kind of a step that the user has named."""
    table = tables.table(typed, None)
    kind = table.get("kind", one_of(STEPS), Query.name if has_sql else "")
    if not kind:
        raise tables.error(
            typed, f"a step of your own needs sql, mix, log or a kind. {suggest(typed, STEPS)}"
        )
    if STEPS[kind].comes_first:
        raise table.error(
            "kind", f'a trial runs "{kind}" only once, into empty tables. To measure it again, raise repeats.'
        )
    return kind


def step_choices(group: TomlTable, defined: dict[str, StepOptions]) -> AxisValues:
    """Return the values of each axis `step.NAME.KEY` in the matrix or in one group of variants."""
    tables, choices = group.table("step", None), AxisValues()
    for name, typed in tables.names(one_of(defined)).items():
        kind = defined[name].kind
        table = tables.table(typed, STEPS[kind].options)
        for key in table.values:
            if key in MIX_KEYS or (
                key in (*SQL_KEYS, "rows_per_transaction") and any(map(defined[name].get, MIX_KEYS))
            ):
                raise table.error(key, f"all variants run the same mix. Define it under [step.{name}] alone.")
            choices[f"{STEP}{name}.{key}"] = table.get(key, one_or_more(STEPS[kind].options[key].parse), ())
    return choices


def listed_steps(top: TomlTable, defined: dict[str, StepOptions], groups: dict[str, AxisValues]) -> list[str]:
    """Return the names of the steps that run, in their order."""
    of_backups = [
        f"{place}.{key}" for place, choices in groups.items() for key in choices if is_backup_axis(key)
    ]
    varied = {
        f"{place}.{key}": key.split(".")[1]
        for place, one in groups.items()
        for key in one
        if key.startswith(STEP)
    }
    mentioned = dict.fromkeys([*top.table("step", None).names(parse_step_name), *varied.values()])
    workloads = [name for name in mentioned if name in defined and STEPS[defined[name].kind].is_workload]
    usual = BACKUP_STEPS if of_backups else ("load",) if workloads else STORAGE_STEPS
    listed = list(top.get("steps", one_or_more(one_of(defined)), ("load", *workloads, *usual[1:])))
    if "load" in listed[1:]:
        raise top.error("steps", '"load" comes first: the other steps need its rows.')
    kinds = {name: defined[name].kind for name in listed}
    _check_order(top, kinds)
    if of_backups and not backs_up(kinds.values()):
        raise BadInput(f'{of_backups[0]}: nothing is backed up. Add "backup" and "restore" to steps.')
    for place, name in varied.items():
        if name not in ("load", *listed):
            raise BadInput(f'{place}: that step does not run. Add "{name}" to steps.')
    return list(dict.fromkeys(["load", *listed]))


def _check_order(top: TomlTable, kinds: dict[str, str]) -> None:
    """Raise BadInput unless the last steps are last, and each step follows the step that it needs.

    The first steps of these kinds must be in the order of STEPS. Further ones may begin a sequence again.
    """
    last = [kind for kind, step in STEPS.items() if step.comes_last and kind in kinds.values()]
    tail = dropwhile(lambda kind: not STEPS[kind].comes_last, kinds.values())
    if list(dict.fromkeys(tail)) != last:
        raise top.error("steps", f"these come last, in this order: {', '.join(last)}.")
    for name, (previous, kind) in zip(kinds, pairwise(["load", *kinds.values()]), strict=True):
        needed = STEPS[kind].follows
        if needed and needed not in (previous, *prerequisites(previous)):
            raise top.error("steps", f'"{name}" needs "{needed}" before it.')
