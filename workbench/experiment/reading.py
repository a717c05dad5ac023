"""Parses an experiment file. Every error names the file, the key and the nearest valid value."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from workbench.databases.servers import settings
from workbench.datasets.database_url import without_passwords
from workbench.datasets.query_logs.summary import SOURCE
from workbench.experiment import toml_text
from workbench.experiment.axes import AXES, parse_condition
from workbench.experiment.duplicates import refuse_duplicates
from workbench.experiment.experiment import MAY_CHANGE, AxisValues, Experiment, SearchOptions
from workbench.experiment.matrix import MAX_VARIANTS
from workbench.experiment.reading_dataset import DATASET_KEYS, read_dataset, read_mapping
from workbench.experiment.reading_steps import defined_steps, listed_steps, step_choices
from workbench.experiment.toml_table import TOP_KEYS, TomlTable, one_or_more
from workbench.experiment.user_paths import existing_file, local_or_remote_folder
from workbench.model.errors import BadExperiment, BadInput, shortened, suggest
from workbench.model.figure import SHARE
from workbench.model.paths import PRESETS
from workbench.model.units import parse_seconds
from workbench.model.variant import TABLE, Axis, Value, one_of, parse_text, whole_number
from workbench.options.storage.by_table import TABLE_AXES
from workbench.steps import STEPS

MAX_FILE_BYTES = 1 << 20
MAX_REPEATS = 100
_FINEST_PRECISION, _COARSEST_PRECISION = 0.01, 0.5
_TOO_LARGE = "an experiment is at most 1 MiB. To use a dump, name it under `files` in an experiment."
_MAX_LISTS = 100  # with more lists, the number of variants could have too many digits to print
_SETTING_TABLES = ("settings", "restore_settings")


def presets() -> dict[str, Path]:
    """Return the presets' files by name, with `quick` first."""
    files = sorted(PRESETS.glob("*.toml"), key=lambda file: (file.stem != "quick", file.stem))
    return {file.stem: file for file in files}


def locate_experiment(name: str) -> Path:
    """Return the file that a path or a preset's name stands for."""
    if name.lower() in presets() and not Path(name).is_file():
        return presets()[name.lower()]
    try:
        return existing_file(name, Path.cwd())
    except ValueError as error:
        if Path(name).suffix or "/" in name:
            raise BadInput(str(error)) from None
        raise BadInput(
            f'"{shortened(name)}" is neither a file nor a preset. {suggest(name, presets())}'
        ) from None


def read_experiment_text(file: Path) -> str:
    """Return an experiment file's text. Raise BadInput if it is too large, unreadable or not UTF-8."""
    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise BadInput(f"{file}: {_TOO_LARGE}")
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise BadInput(f"{file}: this is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"{file}: {error.strerror}.") from None


def load_experiment(name: str) -> Experiment:
    """Read and parse the experiment with this path or preset name. Raise BadInput for any mistake."""
    file = locate_experiment(name)
    return parse_experiment(read_experiment_text(file), file)


def parse_experiment(text: str, source: Path, has_run: bool = False) -> Experiment:
    """Parse and check an experiment's text. Raise BadInput for any mistake.

    `source` is the file's path: errors name it, and relative paths start from its folder. Set `has_run` for
    the text of a stored run. Such a text may name a step or a setting twice, and keeps the meaning that it
    had in that run.
    """
    try:
        if len(text) > MAX_FILE_BYTES:
            raise BadInput(_TOO_LARGE)
        document = toml_text.load(text)
        if not has_run:
            refuse_duplicates(document)
        return _parse_document(
            TomlTable(document, "", TOP_KEYS), toml_text.without_source_password(text), source
        )
    except BadInput as error:
        raise BadExperiment(source, without_passwords(str(error))) from None


def _parse_document(top: TomlTable, text: str, source: Path) -> Experiment:
    variant_groups = top.values.get("variants") or [{}]
    if not isinstance(variant_groups, list):
        raise BadInput("variants: begin each group with [[variants]], in double brackets.")
    if len(variant_groups) > MAX_VARIANTS:
        raise BadInput(f"variants: there are {len(variant_groups):,} groups; the limit is {MAX_VARIANTS:,}.")
    raw_groups = {"matrix": top.values.get("matrix", {})} | {
        f"variants[{n}]": group for n, group in enumerate(variant_groups, 1)
    }
    groups = {
        key_path: TomlTable(group, key_path, (*AXES, *_SETTING_TABLES, "step", "table"))
        for key_path, group in raw_groups.items()
    }
    defined = defined_steps(top, list(groups.values()), source.parent)
    axis_values = {
        key_path: _parse_axes(group, source.parent) | step_choices(group, defined)
        for key_path, group in groups.items()
    }
    for key_path, axes in axis_values.items():
        if sum(len(values) > 1 for values in axes.values()) > _MAX_LISTS:
            raise BadInput(
                f"{key_path}: its lists multiply to far more than the limit of {MAX_VARIANTS:,} variants."
            )
    steps = listed_steps(top, defined, axis_values)
    dataset = top.table("dataset", DATASET_KEYS)
    for name in steps:
        if defined[name].get("log") == SOURCE and "url" not in dataset.values:
            raise BadInput(
                f'step.{name}.log: "{SOURCE}" needs a live database. Give the dataset a url, or name a file.'
            )
    return Experiment(
        name=top.get("name", parse_text, source.stem),
        question=top.get("question", parse_text, ""),
        repeats=top.get("repeats", whole_number(1, MAX_REPEATS), 1),
        steps={name: defined[name] for name in steps},
        dataset=read_dataset(dataset, source.parent),
        matrix=axis_values["matrix"],
        groups=tuple(axis_values.values())[1:],
        text=text,
        source=source,
        unlisted_steps=tuple(name for name in defined if name not in (*steps, *STEPS)),
        mapping=read_mapping(dataset),
        time_budget_seconds=top.get("time_budget", _parse_budget, None),
        choose=top.get("choose", one_or_more(parse_condition, may_be_empty=True), ()),
        precision=top.get("precision", _parse_precision, None),
        limits=tuple(_parse_limits(top.table("limits", None))),
        search=_parse_search(top) if "search" in top.values else None,
        production=tuple(_parse_limits(top.table("production", None))),
    )


def _parse_search(top: TomlTable) -> SearchOptions:
    for key in top.values.keys() & {"repeats", "precision"}:
        raise top.error(key, "a search decides by itself how often to measure. Remove this key.")
    table = top.table("search", ("priority", "production", "may_change"))
    return SearchOptions(
        table.get("priority", parse_text, SearchOptions.priority),
        tuple(_parse_limits(table.table("production", None))),
        table.get("may_change", one_or_more(one_of(MAY_CHANGE), may_be_empty=True), ()),
    )


def _parse_budget(raw: Any) -> float:
    if not (seconds := parse_seconds(str(raw))):
        raise ValueError("this leaves no time. Remove the key to run without a budget.")
    return seconds


def _parse_precision(raw: Any) -> float:
    with suppress(ValueError):
        if (
            _FINEST_PRECISION
            <= (share := SHARE.parse(str(raw).strip().removeprefix("±")))
            <= _COARSEST_PRECISION
        ):
            return share
    raise ValueError(f'"{shortened(raw)}" is not a share from "1%" to "50%". Write it in quotes, like "5%".')


def _parse_limits(table: TomlTable) -> Iterator[tuple[str, str]]:
    """Yield each figure's key with its limit. TOML reads a key with dots as nested tables."""
    for key, value in table.values.items():
        if isinstance(value, dict):
            yield from ((f"{key}.{inner}", text) for inner, text in _parse_limits(table.table(key, None)))
        else:
            yield key, str(value) if type(value) in (int, float) else table.get(key, parse_text, "")


def _parse_setting(raw: Any) -> Value:
    if isinstance(raw, float) and not math.isfinite(raw):
        raise ValueError("this is infinite, or no number at all. Give a finite number.")
    return settings.parse_value(raw)


def _parse_axis_value(axis: Axis, folder: Path, raw: Any) -> Value:
    """Parse one value of an axis, and resolve it if it is the path of a file or folder."""
    value = axis.parse(raw)
    if axis.is_file:
        return existing_file(str(value), folder).as_posix()
    is_folder = axis.folder_label and isinstance(value, str)
    return local_or_remote_folder(parse_text(raw), folder).as_posix() if is_folder else value


def _parse_axes(table: TomlTable, folder: Path) -> AxisValues:
    """Return the axes and server settings of `[matrix]` or of one `[[variants]]` group."""
    axis_values: AxisValues = {
        name: table.get(name, one_or_more(partial(_parse_axis_value, AXES[name], folder)), ())
        for name in table.values
        if name in AXES
    }
    for kind in _SETTING_TABLES:
        variables = table.table(kind, None)
        for name, spelling in variables.names(settings.parse_name).items():
            axis_values[f"{kind}.{name}"] = variables.get(spelling, one_or_more(_parse_setting), ())
    return axis_values | dict(_parse_table_axes(table.table("table", None), TABLE))


def _parse_table_axes(tables: TomlTable, prefix: str) -> Iterator[tuple[str, tuple[Value, ...]]]:
    """Yield the values of each axis `table.NAME.AXIS`. TOML reads `table.shop.orders` as nested tables."""
    for name in tables.values:
        table = tables.table(name, None)
        if any(isinstance(value, dict) for value in table.values.values()):
            yield from _parse_table_axes(table, f"{prefix}{name}.")
            continue
        if "page_size" in table.values:
            raise table.error("page_size", "a server has one page size. Set it for the whole variant.")
        for key in tables.table(name, TABLE_AXES).values:
            yield f"{prefix}{name}.{key}", table.get(key, one_or_more(AXES[key].parse), ())
