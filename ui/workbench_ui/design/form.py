"""A card of titled rows."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QSpinBox, QWidget

from workbench_ui.widgets.basics import Card, holding, label, tip

TITLE_WIDTH = 150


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
