"""The base class of the forms that edit the matrix, and the editor for server variables."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.databases.servers.settings import format_setting
from workbench.experiment.axes import OPTION_AXES
from workbench.experiment.experiment import AxisValues, Experiment
from workbench.experiment.matrix import option_axes
from workbench.experiment.toml_text import MAX_NUMBER_LENGTH
from workbench.model.variant import Axis, Option, Value
from workbench.steps import backs_up
from workbench_ui.design import axis_values, toml_edits
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import column, tooltip_html
from workbench_ui.widgets.chips import Chips
from workbench_ui.widgets.form_card import FormCard, RemovableList

SET_PER_GROUP_NOTE = "Each group of variants sets this itself. Change it in the TOML tab."
_OnChoose = Callable[[list[Value]], None]


class AxesForm(FormCard):
    """A form whose rows of chips edit the axes of [matrix]."""

    def __init__(self, heading: str, editor: ExperimentEditor) -> None:
        super().__init__(heading)
        self._editor = editor
        self.chips: dict[str, Chips] = {}
        self.typed: dict[str, QLineEdit] = {}
        self._contents: dict[QWidget, QWidget] = {}

    def add_axis(self, axis: Axis, on_choose: _OnChoose | None = None) -> None:
        """Add a row of chips for an axis. `on_choose` replaces the default edit of [matrix]."""
        on_choose = on_choose or partial(self.choose, axis.name)
        chips = self.chips[axis.name] = Chips(axis, on_choose, partial(axis_values.value_title, axis))
        chips.show_values(())
        if axis.name in axis_values.VALUE_PARSERS:
            chips.set_trailing_field(self._value_field(axis, on_choose))
        self.add_row(axis_values.row_title(axis), chips)

    def show_row(self, content: QWidget, shown: bool) -> None:
        """Show or hide a row together with its title."""
        content = self._contents.get(content, content)
        title = self.grid.itemAt(self.grid.indexOf(content) - 1)
        content.setVisible(shown)
        if title and (title_widget := title.widget()):
            title_widget.setVisible(shown)

    def choose(self, axis: str, values: list[Value]) -> None:
        """Set an axis of [matrix] to these values."""
        self._editor.apply_if_valid(toml_edits.with_choices(self._editor.text, ("matrix", axis), values))

    def refresh(self) -> None:
        experiment = self._editor.experiment
        for name, chips in self.chips.items():
            default = chips.axis.default
            groups = _groups_with(experiment, name)
            overridden = bool(groups) and all(name in group for group in groups)
            shared = experiment.matrix.get(name, () if default is None else (default,))
            in_groups = dict.fromkeys(value for group in groups for value in group.get(name, ()))
            chips.show_values(in_groups if overridden else shared)
            group_values = ", ".join(
                axis_values.value_title(chips.axis, value) for value in list(in_groups)[:10]
            )
            note = f"Some groups of variants set their own values: {group_values}." if group_values else ""
            chips.lock(SET_PER_GROUP_NOTE if overridden else "", note)

    def _value_field(self, axis: Axis, on_choose: _OnChoose) -> QLineEdit:
        line = self.typed[axis.name] = QLineEdit(
            placeholderText=f"Or type: {axis_values.VALUE_PARSERS[axis.name][0]}"
        )
        line.setAccessibleName(f"{axis.title}, typed")
        line.setToolTip(
            tooltip_html("Type a value and press Enter. To compare several, separate them with commas.")
        )
        line.setProperty("role", "chip")
        line.setFixedWidth(128)
        line.editingFinished.connect(partial(self._use_typed_values, axis, line, on_choose))
        return line

    def _use_typed_values(self, axis: Axis, line: QLineEdit, on_choose: _OnChoose) -> None:
        try:
            values = axis_values.parse_values(axis, line.text())
        except ValueError as error:
            self._editor.refused.emit(f"{axis.title}: {error}")
            return
        line.setText("")
        if values:
            on_choose(values)


def _groups_with(experiment: Experiment, axis: str) -> list[AxisValues]:
    """Return the groups to which the axis applies."""
    has_strategy = backs_up(experiment.kinds)
    return [
        group
        for group in experiment.groups
        if axis not in OPTION_AXES or axis in option_axes(experiment.matrix | group, has_strategy)
    ]


def combined_axis(options: Iterable[Option], name: str) -> Axis:
    """Return the named axis with the values and help texts of every option that declares it."""
    axes = [axis for option in options for axis in option.axes if axis.name == name]
    offered = dict.fromkeys(value for axis in axes for value in axis.offered)
    helps = dict.fromkeys(axis.help for axis in axes)
    return replace(axes[0], offered=tuple(offered), help=" ".join(helps))


class SettingsEditor(QWidget):
    """The server variables that the matrix sets under one prefix, with a field for adding more."""

    def __init__(self, editor: ExperimentEditor, prefix: str, example: str, help: str) -> None:
        super().__init__()
        self._editor = editor
        self._prefix = prefix
        self._entries = RemovableList()
        self.line = QLineEdit(placeholderText=f"Type one and press Enter: {example}")
        self.line.setAccessibleName(f"Add to {prefix.rstrip('.')}")
        self.line.setToolTip(tooltip_html(f"{help} To compare several values, separate them with commas."))
        self.line.returnPressed.connect(self._add)
        self.setLayout(column(self._entries, self.line, spacing=4))

    def refresh(self) -> None:
        self._entries.show_entries(
            {
                f"{name} = {', '.join(map(format_setting, values))}": partial(self._set, name, [])
                for key, values in self._editor.experiment.matrix.items()
                if (name := key.removeprefix(self._prefix)) != key
            }
        )

    def _set(self, name: str, values: list[Value]) -> bool:
        path = ("matrix", self._prefix.rstrip("."), name)
        return self._editor.apply_if_valid(toml_edits.with_choices(self._editor.text, path, values))

    def _add(self) -> None:
        name, _, listed = self.line.text().partition("=")
        words = [word.strip(" \"'") for word in listed.split(",") if word.strip()]
        if not words:
            self._editor.refused.emit("Write a setting as name = value.")
        elif self._set(name.strip(), list(map(_as_value, words))):
            self.line.clear()


def _as_value(word: str) -> Value:
    return int(word) if word.isdecimal() and len(word) <= MAX_NUMBER_LENGTH else word
