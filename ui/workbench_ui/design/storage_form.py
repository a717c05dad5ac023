"""A row for each storage option, with the axes that it declares."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from workbench.storage import STORAGES
from workbench.variant import Value
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.design.form import Form
from workbench_ui.widgets.basics import holding, label, tip
from workbench_ui.widgets.chips import Chips

PER_GROUP = "This differs between groups. Change it in the TOML tab."


class StorageForm(Form):
    def __init__(self, editor: Editor) -> None:
        super().__init__("Storage")
        self._editor = editor
        self.boxes: dict[str, QCheckBox] = {}
        self.chips: dict[tuple[str, str], Chips] = {}
        self._options: dict[str, QWidget] = {}
        for name, storage in STORAGES.items():
            box = self.boxes[name] = QCheckBox(storage.title)
            box.setToolTip(tip(storage.help))
            box.clicked.connect(partial(self._include, name))
            grid = QGridLayout()
            grid.setContentsMargins(0, 0, 0, 4)
            grid.setVerticalSpacing(5)
            grid.setColumnMinimumWidth(0, 68)
            grid.setColumnStretch(1, 1)
            for number, axis in enumerate(storage.axes):
                chips = self.chips[name, axis.name] = Chips(axis, partial(self._choose, name, axis.name))
                grid.addWidget(label(axis.title, "muted"), number, 0)
                grid.addWidget(chips, number, 1)
            self._options[name] = holding(grid)
            self.add_row(box, self._options[name])

    def refresh(self) -> None:
        for name, storage in STORAGES.items():
            groups = draft.groups_of(self._editor.experiment, name)
            self.boxes[name].setChecked(bool(groups))
            self._options[name].setEnabled(bool(groups))
            for axis in storage.axes:
                lists = dict.fromkeys(group.get(axis.name, (axis.default or "",)) for group in groups)
                chips = self.chips[name, axis.name]
                chips.show_values(dict.fromkeys(value for values in lists for value in values))
                chips.setEnabled(len(lists) == 1)
                chips.setToolTip(PER_GROUP if len(lists) > 1 else "")

    def _include(self, storage: str) -> None:
        wanted = self.boxes[storage].isChecked()
        if any(box.isChecked() for box in self.boxes.values()):
            self._editor.propose(draft.with_storage(self._editor.experiment, storage, wanted))
        else:
            self.refresh()  # the last one stays

    def _choose(self, storage: str, axis: str, values: list[Value]) -> None:
        self._editor.propose(draft.with_storage_choices(self._editor.experiment, storage, axis, values))
