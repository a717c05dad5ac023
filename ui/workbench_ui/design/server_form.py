"""The axes that all variants share."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QWidget
from superqt import QElidingLabel

from workbench.paths import Workspace
from workbench.servers.settings import spell
from workbench.spec.axes import DISK, SERVER, SHARED_AXES
from workbench.spec.disks import Disk
from workbench.units import format_bytes
from workbench.variant import SETTINGS, Value
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.design.form import Form
from workbench_ui.design.storage_form import PER_GROUP
from workbench_ui.widgets.basics import STRETCH, Button, column, holding, row, tip
from workbench_ui.widgets.chips import Chips

_AXES = [axis for axis in (SERVER, *SHARED_AXES.values()) if axis.offered]


class ServerForm(Form):
    def __init__(self, editor: Editor, workspace: Workspace) -> None:
        super().__init__("Server and disks")
        self._editor, self._workspace = editor, workspace
        self.chips = {axis.name: Chips(axis, partial(self._choose, axis.name)) for axis in _AXES}
        for axis in _AXES:
            self.add_row(axis.title, self.chips[axis.name])
        self._disks, self._settings = _Entries(), _Entries()
        self.disk_button = Button("Add a disk…", DISK.help, self._add_disk, role="chip")
        self.add_row(DISK.title, column(self._disks, row(self.disk_button, STRETCH), spacing=4))
        self.new_setting = QLineEdit(placeholderText="Type one and press Enter: innodb_doublewrite = ON, OFF")
        self.new_setting.setAccessibleName("Add a setting")
        self.new_setting.setToolTip(
            tip("Any server variable. Several values, with commas between, are compared.")
        )
        self.new_setting.returnPressed.connect(self._add_setting)
        self.add_row("Settings", column(self._settings, self.new_setting, spacing=4))

    def refresh(self) -> None:
        experiment = self._editor.experiment
        for axis in _AXES:
            chips, per_group = self.chips[axis.name], any(axis.name in group for group in experiment.groups)
            chips.show_values(
                experiment.matrix.get(axis.name, () if axis.default is None else (axis.default,))
            )
            chips.setEnabled(not per_group)
            chips.setToolTip(PER_GROUP if per_group else "")
        disks = experiment.matrix.get("disk", ())
        self._disks.show_entries(
            {
                _describe(Path(str(disk))): partial(self._choose, "disk", [d for d in disks if d != disk])
                for disk in disks
            }
            or {_describe(self._workspace.default_disk, "The workspace"): None}
        )
        self._settings.show_entries(
            {
                f"{name} = {', '.join(map(spell, values))}": partial(self._set, name, [])
                for key, values in experiment.matrix.items()
                if (name := key.removeprefix(SETTINGS)) != key
            }
        )

    def _choose(self, axis: str, values: list[Value]) -> None:
        self._editor.propose(draft.with_choices(self._editor.text, ("matrix", axis), values))

    def _set(self, name: str, values: list[Value]) -> bool:
        return self._editor.propose(
            draft.with_choices(self._editor.text, ("matrix", "settings", name), values)
        )

    def _add_disk(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Choose a folder on the disk to test"):
            self._choose("disk", [*self._editor.experiment.matrix.get("disk", ()), folder])

    def _add_setting(self) -> None:
        name, _, listed = self.new_setting.text().partition("=")
        words = [word.strip(" \"'") for word in listed.split(",") if word.strip()]
        if not words:
            self._editor.refused.emit("Write a setting as name = value.")
        elif self._set(name.strip(), [int(word) if word.isdecimal() else word for word in words]):
            self.new_setting.clear()


class _Entries(QWidget):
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


def _describe(folder: Path, name: str = "") -> str:
    disk = Disk.under(folder)
    facts = f"{disk.model or disk.device}, {disk.filesystem}, {format_bytes(disk.free_bytes)} free"
    return f"{name or folder}: {facts}"
