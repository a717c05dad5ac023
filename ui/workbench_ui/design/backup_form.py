"""The form for backup strategies and their axes, and the TOML edits that change the strategies."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import tomlkit
from PySide6.QtWidgets import QCheckBox, QFileDialog, QLineEdit

from workbench.experiment.axes import BACKUP, BACKUP_AXES
from workbench.experiment.experiment import Experiment
from workbench.experiment.matrix import strategies_in
from workbench.model.variant import RESTORE_SETTINGS, STEP, Axis, Value
from workbench.options.backups import STRATEGIES
from workbench.options.backups.axes import DISK
from workbench.steps import backs_up
from workbench.steps.backup import Backup
from workbench_ui.design import toml_edits
from workbench_ui.design.axes_form import SET_PER_GROUP_NOTE, AxesForm, SettingsEditor, combined_axis
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import STRETCH, Button, as_widget, column, label, row, tooltip_html
from workbench_ui.widgets.chips import Chips
from workbench_ui.widgets.form_card import RemovableList

_CHAIN_KEYS = ("chain", "changed", "changed_among")


class BackupForm(AxesForm):
    """The backup strategies, with a row for each axis that the chosen strategies declare."""

    def __init__(self, editor: ExperimentEditor) -> None:
        super().__init__("Backup and restore", editor)
        self.lines: dict[str, QLineEdit] = {}
        self.add_axis(BACKUP, self._choose_strategies)
        for name, strategy in STRATEGIES.items():
            self.chips["backup"].chips[name].set_help(strategy.help)
        for axis in (combined_axis(STRATEGIES.values(), name) for name in BACKUP_AXES):
            if axis.offered:
                self.add_axis(axis)
            else:
                self._add_text_axis(axis)
        self._disks = RemovableList()
        self.disk_button = Button("Choose a folder…", DISK.help, self._add_disk, role="chip")
        self.settings = SettingsEditor(
            editor,
            RESTORE_SETTINGS,
            "innodb_flush_log_at_trx_commit = 0",
            "A server variable that applies only during the restore. "
            "The restart that resets it counts as downtime.",
        )
        self.workload = QCheckBox("Run transactions beside the backup")
        self.workload.setToolTip(
            tooltip_html(
                "Measures how much the backup slows the transactions, and proves that it is consistent."
            )
        )
        self.workload.clicked.connect(
            lambda is_checked: editor.apply_if_valid(
                toml_edits.with_value(editor.text, ("step", "backup", "workload"), is_checked or None)
            )
        )
        self.chain = {
            key: Chips(Backup().options[key], partial(self._choose_for_step, key)) for key in _CHAIN_KEYS
        }
        for chips in self.chain.values():
            chips.show_values(())
        self._common_rows = {
            **{Backup().options[key].title: chips for key, chips in self.chain.items()},
            DISK.title: as_widget(column(self._disks, row(self.disk_button, STRETCH), spacing=4)),
            "Restore settings": self.settings,
            "Workload": self.workload,
        }
        for title, content in self._common_rows.items():
            self.add_row(title, content)

    def refresh(self) -> None:
        super().refresh()
        experiment = self._editor.experiment
        has_strategy = backs_up(experiment.kinds)
        merged = [experiment.matrix | group for group in experiment.groups]
        self.chips["backup"].show_values(chosen := chosen_strategies(experiment))
        self.chips["backup"].lock("")  # unlike other axes, this one stays editable when the groups set it
        used = axes_of_strategies(chosen)
        for name in BACKUP_AXES:
            self.show_row(self.chips.get(name) or self.lines[name], name in used)
        for name, line in self.lines.items():
            values = {str(value) for choices in merged for value in choices.get(name, ())}
            is_one_line = len(values) < 2 and not any("\n" in value for value in values)
            is_shared = is_one_line and not any(name in group for group in experiment.groups)
            line.setEnabled(is_shared)
            if is_shared:
                line.setText("".join(values))
            else:
                line.setText(SET_PER_GROUP_NOTE if len(values) > 1 else "Change it in the TOML tab.")
        for content in self._common_rows.values():
            is_of_step = content is self.workload or content in self.chain.values()
            self.show_row(content, "backup" in experiment.kinds if is_of_step else has_strategy)
        self.workload.setChecked(
            "backup" in experiment.steps and bool(experiment.steps["backup"].get("workload"))
        )
        for key, chips in self.chain.items() if "backup" in experiment.steps else ():
            axis, own = f"{STEP}backup.{key}", experiment.steps["backup"].get(key)
            in_groups = dict.fromkeys(value for group in experiment.groups for value in group.get(axis, ()))
            chips.show_values(in_groups or experiment.matrix.get(axis, () if own is None else (own,)))
            chips.lock(SET_PER_GROUP_NOTE if in_groups else "")
        self.settings.refresh()
        folders = list(experiment.matrix.get(DISK.name, ()))
        self._disks.show_entries(
            {
                str(folder): partial(self.choose, DISK.name, [other for other in folders if other != folder])
                for folder in folders
            }
        )

    def _add_text_axis(self, axis: Axis) -> None:
        line = self.lines[axis.name] = QLineEdit()
        line.setAccessibleName(axis.name)
        line.setToolTip(tooltip_html(axis.help))
        line.editingFinished.connect(
            lambda: self.choose(axis.name, list(filter(None, [line.text().strip()])))
        )
        self._contents[line] = as_widget(column(line, label(axis.help, "small", wrap=True), spacing=3))
        self.add_row(axis.title, self._contents[line])

    def _choose_for_step(self, key: str, values: list[Value]) -> None:
        self._editor.apply_if_valid(toml_edits.with_step_choices(self._editor.text, "backup", key, values))

    def _add_disk(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder on the backup disk"):
            self.choose(DISK.name, [*self._editor.experiment.matrix.get(DISK.name, ()), folder])

    def _choose_strategies(self, names: list[Value]) -> None:
        self._editor.apply_if_valid(with_strategies(self._editor.experiment, names))


def chosen_strategies(experiment: Experiment) -> list[Value]:
    """Return the strategies that any variant uses, or none if the experiment has no backup step."""
    merged = (experiment.matrix | group for group in experiment.groups if backs_up(experiment.kinds))
    return list(dict.fromkeys(name for choices in merged for name in strategies_in(choices)))


def axes_of_strategies(strategies: Iterable[Value]) -> set[str]:
    """Return the names of the axes that these strategies declare."""
    return {axis.name for name in strategies for axis in STRATEGIES[str(name)].axes}


def with_strategies(experiment: Experiment, names: Sequence[Value]) -> str:
    """Return the experiment's text with exactly these backup strategies.

    Adding the first strategy adds the backup and restore steps, and removing the last one removes them.
    """
    steps = [name for name in experiment.steps if names or not backs_up([experiment.steps[name].kind])]
    if names and not backs_up(experiment.kinds):
        steps += ["backup", "restore"]
    text = toml_edits.with_steps(experiment, steps)
    if names and any("backup" in group for group in experiment.groups):
        text = _with_strategies_in_groups(text, experiment, names)
    else:
        text = toml_edits.with_choices(text, ("matrix", "backup"), names)
    for unused_axis in BACKUP_AXES.keys() - axes_of_strategies(names):
        text = toml_edits.with_value(text, ("matrix", unused_axis), None)
    return text


def _with_strategies_in_groups(text: str, experiment: Experiment, names: Sequence[Value]) -> str:
    """Change the strategies in an experiment whose groups list them.

    A group is removed with its last strategy. A new strategy gets a group of its own, after the others.
    """
    document: Any = tomlkit.parse(text)
    groups = document["variants"]
    for index, group in reversed(list(enumerate(experiment.groups))):
        group_strategies = strategies_in(experiment.matrix | group)
        if not (kept := [name for name in group_strategies if name in names]):
            del groups[index]
        elif len(kept) < len(group_strategies):
            groups[index]["backup"] = kept if len(kept) > 1 else kept[0]
            for unused_axis in BACKUP_AXES.keys() - axes_of_strategies(kept):
                groups[index].pop(unused_axis, None)
    before = chosen_strategies(experiment)
    for name in names:
        if name not in before:
            toml_edits.append_group(groups, {"backup": (name,)})
    shared = [name for name in experiment.matrix.get("backup", ()) if name in names]
    return toml_edits.with_choices(tomlkit.dumps(document), ("matrix", "backup"), shared)
