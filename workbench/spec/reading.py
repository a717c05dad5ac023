"""Read an experiment file. Every complaint names the file, the key and the nearest valid choice."""

import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from workbench.datasets import BUILTINS
from workbench.datasets.dump import Dump, family_of
from workbench.datasets.source import Source
from workbench.dialects import DIALECTS
from workbench.errors import BadInput, suggest
from workbench.paths import PRESETS
from workbench.servers import settings
from workbench.spec.axes import AXES, is_backups
from workbench.spec.experiment import Choices, Experiment
from workbench.spec.locations import existing_file, existing_folder
from workbench.variant import Axis, Value, one_of, some_text, truth, whole_number
from workbench.workloads import BACKUP_STEPS, STEPS, STORAGE_STEPS
from workbench.workloads.base import StepOptions

T = TypeVar("T")
MAX_FILE_BYTES = 1 << 20
MAX_ROWS = 10**10
MAX_REPEATS = 100
MAX_UPDATES = 1_000_000
_SETTING_TABLES = ("settings", "restore_settings")
_TOP_KEYS = ("name", "question", "repeats", "steps", "step", "dataset", "matrix", "variants")


def presets() -> dict[str, Path]:
    """By name, `quick` first."""
    files = sorted(PRESETS.glob("*.toml"), key=lambda file: (file.stem != "quick", file.stem))
    return {file.stem: file for file in files}


def locate(name: str) -> Path:
    """The file that a path or a preset's name stands for."""
    if name.lower() in presets() and not Path(name).is_file():
        return presets()[name.lower()]
    try:
        return existing_file(name, Path.cwd())
    except ValueError as error:
        if Path(name).suffix or "/" in name:
            raise BadInput(str(error)) from None
        raise BadInput(f'"{name}" is neither a file nor a preset. {suggest(name, presets())}') from None


def read_text(file: Path) -> str:
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file}: an experiment is at most 1 MiB. A dump belongs under `files` in one.")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}.") from None


def load_experiment(name: str) -> Experiment:
    file = locate(name)
    return parse_experiment(read_text(file), file)


def parse_experiment(text: str, source: Path) -> Experiment:
    try:
        top = _Table(tomllib.loads(text), "", _TOP_KEYS)
        groups = top.values.get("variants") or [{}]
        if not isinstance(groups, list):
            raise BadInput("variants: begin each group with [[variants]], in double brackets.")
        tables = {"matrix": top.values.get("matrix", {})} | {
            f"variants[{n}]": one for n, one in enumerate(groups, 1)
        }
        choices = {place: _choices(table, place, source.parent) for place, table in tables.items()}
        return Experiment(
            name=top.get("name", some_text, source.stem),
            question=top.get("question", some_text, ""),
            repeats=top.get("repeats", whole_number(1, MAX_REPEATS), 1),
            steps=_steps(top, choices),
            dataset=_dataset(
                top.table("dataset", ("builtin", "rows", "seed", "files", "dialect")), source.parent
            ),
            matrix=choices["matrix"],
            groups=tuple(choices.values())[1:],
            text=text,
            source=source,
        )
    except tomllib.TOMLDecodeError as error:
        raise BadInput(
            f'{source}: this is not valid TOML: {error}. Text goes in quotes, like "16k".'
        ) from None
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None


class _Table:
    """A TOML table that knows its own place in the file."""

    def __init__(self, values: Any, place: str, keys: Iterable[str] | None) -> None:
        if not isinstance(values, dict):
            raise BadInput(f"{place}: this must be a table of keys and values.")
        self.values: dict[str, Any] = values
        self._prefix = f"{place}." if place else ""
        for key in values:
            if keys is not None and key not in keys:
                raise self.complaint(key, f"unknown key. {_belongs_elsewhere(key)}{suggest(key, keys)}")

    def get(self, key: str, parse: Callable[[Any], T], default: T) -> T:
        try:
            return parse(self.values[key]) if key in self.values else default
        except ValueError as error:
            raise self.complaint(key, str(error)) from None

    def table(self, key: str, keys: Iterable[str] | None) -> "_Table":
        return _Table(self.values.get(key, {}), self._prefix + key, keys)

    def complaint(self, key: str, problem: str) -> BadInput:
        return BadInput(f"{self._prefix}{key}: {problem}")


def _belongs_elsewhere(key: str) -> str:
    if key in _TOP_KEYS:
        return "It belongs at the top, before any [table]. "
    return "Axes belong under [matrix] or [[variants]]. " if key in AXES else ""


def _each(parse: Callable[[Any], T]) -> Callable[[Any], tuple[T, ...]]:
    """One value or a list of them; a value listed twice counts once."""

    def parse_each(value: Any) -> tuple[T, ...]:
        if value == []:
            raise ValueError("the list is empty. Give a value, or leave the key out.")
        return tuple(dict.fromkeys(map(parse, value if isinstance(value, list) else [value])))

    return parse_each


def _steps(top: _Table, groups: dict[str, Choices]) -> dict[str, StepOptions]:
    of_backups = [f"{place}.{key}" for place, choices in groups.items() for key in choices if is_backups(key)]
    listed = top.get("steps", _each(one_of(STEPS)), BACKUP_STEPS if of_backups else STORAGE_STEPS)
    if "load" in listed[1:]:
        raise top.complaint("steps", '"load" comes first: the other steps need its rows.')
    last = [name for name in STEPS if name in listed and name not in STORAGE_STEPS]
    if last and list(listed[-len(last) :]) != last:
        raise top.complaint("steps", f"these come last, in this order: {', '.join(last)}.")
    for name in listed:
        if (needed := STEPS[name].follows) and needed not in listed:
            raise top.complaint("steps", f'"{name}" needs "{needed}" before it.')
    if of_backups and "backup" not in listed:
        raise BadInput(f'{of_backups[0]}: nothing is backed up. Add "backup" and "restore" to steps.')
    tables, defaults = top.table("step", STEPS), StepOptions()
    options = {}
    for name, step in STEPS.items():
        table = tables.table(name, step.options)
        options[name] = StepOptions(
            sql=table.get("sql", some_text, None),
            table=table.get("table", some_text, None),
            count=table.get("count", whole_number(1, MAX_UPDATES), step.default_count),
            workload=table.get("workload", truth, defaults.workload),
            write_seconds=table.get("write_seconds", whole_number(1, 86_400), defaults.write_seconds),
            time_limit_seconds=table.get(
                "time_limit_seconds", whole_number(1, 10**7), defaults.time_limit_seconds
            ),
        )
    return {name: options[name] for name in ("load", *listed)}


def _dataset(table: _Table, folder: Path) -> Source:
    if "files" in table.values:
        for key in table.values.keys() - {"files", "dialect"}:
            raise table.complaint(key, "this belongs to a built-in dataset. Remove it, or remove `files`.")
        files: tuple[Path, ...] = table.get("files", _each(lambda value: _dump_file(value, folder)), ())
        return Dump(files, table.get("dialect", one_of(DIALECTS), None) or family_of(files))
    if "dialect" in table.values:
        raise table.complaint("dialect", "this belongs to a dump. Remove it, or add `files`.")
    builtin = BUILTINS[table.get("builtin", one_of(BUILTINS), "wiki")]
    return builtin(
        rows=table.get("rows", whole_number(1, MAX_ROWS), builtin.rows),
        seed=table.get("seed", whole_number(0, 2**63), builtin.seed),
    )


def _dump_file(value: Any, folder: Path) -> Path:
    file = existing_file(some_text(value), folder)
    if file.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".zip", ".zst"):
        raise ValueError(f"{file.name} is not an SQL dump. Give SQL, plain or as .gz, .xz or .bz2.")
    return file


def _value(axis: Axis, folder: Path, typed: Any) -> Value:
    value = axis.parse(typed)
    return (
        str(existing_folder(some_text(typed), folder))
        if axis.folder_label and isinstance(value, str)
        else value
    )


def _choices(values: Any, place: str, folder: Path) -> Choices:
    table = _Table(values, place, (*AXES, *_SETTING_TABLES))
    choices: Choices = {
        name: table.get(name, _each(partial(_value, AXES[name], folder)), ())
        for name in table.values
        if name not in _SETTING_TABLES
    }
    for kind in _SETTING_TABLES:
        variables = table.table(kind, None)
        for key in variables.values:
            try:
                name = settings.parse_name(key)
            except ValueError as error:
                raise variables.complaint(key, str(error)) from None
            choices[f"{kind}.{name}"] = variables.get(key, _each(settings.parse_value), ())
    return choices
