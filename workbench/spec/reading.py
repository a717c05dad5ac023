"""Read an experiment file. Every complaint names the file, the key and the nearest valid choice."""

import tomllib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from workbench.datasets import BUILTINS
from workbench.datasets.dump import Dump
from workbench.datasets.source import Source
from workbench.errors import BadInput, suggest
from workbench.paths import PRESETS
from workbench.servers import settings
from workbench.spec.axes import AXES
from workbench.spec.experiment import Choices, Experiment
from workbench.spec.locations import existing_file, existing_folder
from workbench.variant import SETTINGS, Axis, Value, one_of, whole_number
from workbench.workloads import STEPS
from workbench.workloads.base import StepOptions

T = TypeVar("T")
MAX_FILE_BYTES = 1 << 20
MAX_ROWS = 10**10
MAX_REPEATS = 100
MAX_UPDATES = 1_000_000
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
        return Experiment(
            name=top.get("name", _text, source.stem),
            question=top.get("question", _text, ""),
            repeats=top.get("repeats", whole_number(1, MAX_REPEATS), 1),
            steps=_steps(top),
            dataset=_dataset(top.table("dataset", ("builtin", "rows", "seed", "files")), source.parent),
            matrix=_choices(top.values.get("matrix", {}), "matrix", source.parent),
            groups=tuple(
                _choices(group, f"variants[{n}]", source.parent) for n, group in enumerate(groups, 1)
            ),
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


def _text(value: Any) -> str:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("this must be some text in quotes.")
    return value.strip()


def _each(parse: Callable[[Any], T]) -> Callable[[Any], tuple[T, ...]]:
    """One value or a list of them; a value listed twice counts once."""

    def parse_each(value: Any) -> tuple[T, ...]:
        if value == []:
            raise ValueError("the list is empty. Give a value, or leave the key out.")
        return tuple(dict.fromkeys(map(parse, value if isinstance(value, list) else [value])))

    return parse_each


def _steps(top: _Table) -> dict[str, StepOptions]:
    listed = top.get("steps", _each(one_of(STEPS)), tuple(STEPS))
    if "load" in listed[1:]:
        raise top.complaint("steps", '"load" comes first: the other steps need its rows.')
    tables, defaults = top.table("step", STEPS), StepOptions()
    options = {}
    for name, step in STEPS.items():
        table = tables.table(name, step.options)
        options[name] = StepOptions(
            sql=table.get("sql", _text, None),
            table=table.get("table", _text, None),
            count=table.get("count", whole_number(1, MAX_UPDATES), defaults.count),
            time_limit_seconds=table.get(
                "time_limit_seconds", whole_number(1, 10**7), defaults.time_limit_seconds
            ),
        )
    return {name: options[name] for name in ("load", *listed)}


def _dataset(table: _Table, folder: Path) -> Source:
    if "files" in table.values:
        for key in table.values.keys() - {"files"}:
            raise table.complaint(key, "this belongs to a built-in dataset. Remove it, or remove `files`.")
        return Dump(table.get("files", _each(lambda value: _dump_file(value, folder)), ()))
    builtin = BUILTINS[table.get("builtin", one_of(BUILTINS), "wiki")]
    return builtin(
        rows=table.get("rows", whole_number(1, MAX_ROWS), builtin.rows),
        seed=table.get("seed", whole_number(0, 2**63), builtin.seed),
    )


def _dump_file(value: Any, folder: Path) -> Path:
    file = existing_file(_text(value), folder)
    if file.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".zip", ".zst"):
        raise ValueError(f"{file.name} is not a MySQL dump. Give SQL, plain or as .gz, .xz or .bz2.")
    return file


def _value(axis: Axis, folder: Path, typed: Any) -> Value:
    value = axis.parse(typed)
    return (
        str(existing_folder(_text(typed), folder)) if axis.folder_label and isinstance(value, str) else value
    )


def _choices(values: Any, place: str, folder: Path) -> Choices:
    table = _Table(values, place, (*AXES, "settings"))
    choices: Choices = {
        name: table.get(name, _each(partial(_value, AXES[name], folder)), ())
        for name in table.values
        if name != "settings"
    }
    variables = table.table("settings", None)
    for key in variables.values:
        try:
            name = settings.parse_name(key)
        except ValueError as error:
            raise variables.complaint(key, str(error)) from None
        choices[SETTINGS + name] = variables.get(key, _each(settings.parse_value), ())
    return choices
