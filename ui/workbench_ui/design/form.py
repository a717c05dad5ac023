"""A card of titled rows, and what goes into them."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QSpinBox, QWidget
from superqt import QElidingLabel

from workbench.variant import Axis, Option, Value
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.widgets.basics import Button, Card, column, holding, label, row, tip
from workbench_ui.widgets.chips import Chips

PER_GROUP = "This differs between groups. Change it in the TOML tab."
TITLE_WIDTH = 170


class Form(Card):
    def __init__(self, heading: str) -> None:
        self.grid = QGridLayout()
        super().__init__(label(heading, "heading"), self.grid)
        self.grid.setColumnMinimumWidth(0, TITLE_WIDTH)
        self.grid.setColumnStretch(1, 1)
        self.grid.setVerticalSpacing(7)

    def add_row(self, title: str | QWidget, content: QWidget | QLayout) -> None:
        number = self.grid.rowCount()
        heading = label(title, "muted") if isinstance(title, str) else title
        heading.setMinimumHeight(24)
        self.grid.addWidget(heading, number, 0, Qt.AlignmentFlag.AlignTop)
        self.grid.addWidget(holding(content) if isinstance(content, QLayout) else content, number, 1)


class AxesForm(Form):
    """Rows of chips that edit [matrix]."""

    def __init__(self, heading: str, editor: Editor) -> None:
        super().__init__(heading)
        self._editor = editor
        self.chips: dict[str, Chips] = {}

    def add_axis(self, axis: Axis, chosen: Callable[[list[Value]], None] | None = None) -> None:
        chips = self.chips[axis.name] = Chips(axis, chosen or partial(self.choose, axis.name))
        chips.show_values(())
        self.add_row(axis.title, chips)

    def show_row(self, content: QWidget, shown: bool) -> None:
        title = self.grid.itemAt(self.grid.indexOf(content) - 1)
        for widget in (content, title and title.widget()):
            if widget:
                widget.setVisible(shown)

    def choose(self, axis: str, values: list[Value]) -> None:
        self._editor.propose(draft.with_choices(self._editor.text, ("matrix", axis), values))

    def refresh(self) -> None:
        experiment = self._editor.experiment
        for name, chips in self.chips.items():
            default = chips.axis.default
            overridden = all(name in group for group in experiment.groups)
            shared = experiment.matrix.get(name, () if default is None else (default,))
            in_groups = (value for group in experiment.groups for value in group.get(name, ()))
            chips.show_values(dict.fromkeys(in_groups) if overridden else shared)
            chips.setEnabled(not overridden)
            chips.setToolTip(PER_GROUP if overridden else "")


def across(options: Iterable[Option], name: str) -> Axis:
    """The axis with the values of every option that has it."""
    axes = [axis for option in options for axis in option.axes if axis.name == name]
    offered = dict.fromkeys(value for axis in axes for value in axis.offered)
    helps = dict.fromkeys(axis.help for axis in axes)
    return replace(axes[0], offered=tuple(offered), help=" ".join(helps))


class Entries(QWidget):
    """Lines of text, each with its way of being removed."""

    def __init__(self) -> None:
        super().__init__()
        self._lines: list[QWidget] = []
        self._layout = column(spacing=2)
        self.setLayout(self._layout)

    def show_entries(self, entries: Mapping[str, Callable[[], object] | None]) -> None:
        while self._lines:
            self._lines[-1].hide()
            self._lines.pop().deleteLater()
        for text, remove in entries.items():
            shown = QElidingLabel(text)
            shown.setTextFormat(Qt.TextFormat.PlainText)
            shown.setToolTip(tip(text))
            shown.setMinimumHeight(24)
            layout = row(
                shown, *([Button("Remove", f"Remove {text}", remove, role="chip")] if remove else [])
            )
            layout.setStretchFactor(shown, 1)
            self._lines.append(holding(layout))
            self._layout.addWidget(self._lines[-1])
        self.setVisible(bool(entries))


class Count(QSpinBox):
    def __init__(self, unit: str, help: str, most: int, step: int = 1) -> None:
        super().__init__(minimum=1, maximum=most, singleStep=step)
        self._unit = unit
        self.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.setKeyboardTracking(False)
        self.setGroupSeparatorShown(True)
        self.setToolTip(tip(help))
        self.setAccessibleName(help)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def show_value(self, value: int) -> None:
        self.blockSignals(True)
        self.setValue(min(value, self.maximum()))
        self.setSuffix(f" {self._unit}{'' if value == 1 else 's'}")
        self.blockSignals(False)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling past it must not change the experiment
