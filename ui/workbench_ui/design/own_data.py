"""Carries the user's dataset and SQL over into a preset."""

import tomllib
from pathlib import Path
from typing import Any

from workbench.datasets.file_source import FileSource
from workbench.datasets.generated_source import GeneratedSource
from workbench.experiment.experiment import Experiment
from workbench.experiment.reading import parse_experiment, read_experiment_text
from workbench.steps import STEPS, step_rank
from workbench.steps.mix.queries import MIX_KEYS
from workbench.steps.options import SETUP_KEYS, SQL_KEYS
from workbench_ui.design import toml_edits
from workbench_ui.design.preset_titles import preset_document

_TEXT_KEYS = (*SQL_KEYS, *SETUP_KEYS, *MIX_KEYS)
_STEP_TABLES = (("step",), ("matrix", "step"))


def with_own_data(preset_file: Path, current: Experiment) -> tuple[str, str]:
    """Return the preset's text with the user's dataset and SQL in it, and a note on what was kept."""
    text = read_experiment_text(preset_file)
    document = tomllib.loads(current.text)
    original_preset = preset_document(current.source) or {}
    preset = parse_experiment(text, preset_file)
    own_sql = {
        name: tables
        for name in _step_names(document)
        if (tables := _own_sql(name, document, original_preset))
    }
    if not own_sql and not _is_own_dataset(current, document, original_preset):
        return text, ""
    dataset = document.get("dataset", {})
    if isinstance(current.dataset, FileSource):  # a relative path would be looked for beside the preset
        dataset["files"] = list(map(str, current.dataset.files))
    is_other_data = current.dataset.title != preset.dataset.title
    text = toml_edits.with_value(text, ("dataset",), dataset or None)
    for tables in own_sql.values():
        for path, value in tables.items():
            is_log = path[-1] == "log" and path[1] in current.steps  # its path may be relative too
            text = toml_edits.with_value(text, path, current.steps[path[1]].get("log") if is_log else value)
    queries = [name for name in own_sql if name in current.steps and (name not in STEPS or name == "query")]
    steps = sorted(dict.fromkeys([*preset.steps, *queries]), key=step_rank)
    text = toml_edits.with_value(text, ("steps",), steps)
    for name in own_sql.keys() - set(steps):  # only a step that runs can have an axis
        text = toml_edits.with_value(text, ("matrix", "step", name), None)

    steps_with_own_sql = [name for name in own_sql if name in steps]
    note = f'"{preset.name}" now runs on your data, {current.dataset.title}'
    note += f", with your SQL for {', '.join(steps_with_own_sql)}." if steps_with_own_sql else "."
    if is_other_data and any(key in _TEXT_KEYS for key in _step_keys(preset)):
        note += f" The preset's own SQL is written for {preset.dataset.title}, so replace it."
    return text, note


def _is_own_dataset(current: Experiment, document: dict[str, Any], original_preset: dict[str, Any]) -> bool:
    """Return whether the user chose the dataset.

    Changing only the number of rows does not count, because each preset needs its own number.
    """
    if not isinstance(current.dataset, GeneratedSource):
        return True
    preset_builtin = original_preset.get("dataset", {}).get("builtin")
    return document.get("dataset", {}).get("builtin") not in (None, preset_builtin)


def _step_names(document: dict[str, Any]) -> list[str]:
    return list(dict.fromkeys(name for path in _STEP_TABLES for name in _table_at(document, path)))


def _own_sql(
    name: str, document: dict[str, Any], original_preset: dict[str, Any]
) -> dict[tuple[str, ...], Any]:
    """Return a step's keys by their paths, if its SQL differs from that of the original preset."""
    keys = {
        (*path, name, key): value
        for path in _STEP_TABLES
        for key, value in _table_at(document, (*path, name)).items()
        if name not in STEPS or name == "query" or key in (*_TEXT_KEYS, "table")
    }
    texts = {path: value for path, value in keys.items() if path[-1] in _TEXT_KEYS}
    is_own = any(
        _table_at(original_preset, path[:-1]).get(path[-1]) != value for path, value in texts.items()
    )
    is_complete = name in STEPS or any(path[-1] in (*SQL_KEYS, *MIX_KEYS, "kind") for path in keys)
    return keys if is_own and is_complete else {}


def _step_keys(experiment: Experiment) -> set[str]:
    given = {key for step in experiment.steps.values() for key in _TEXT_KEYS if step.get(key)}
    return given | {axis.rpartition(".")[2] for group in experiment.groups for axis in group}


def _table_at(document: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    for key in path:
        document = document.get(key, {})
    return document
