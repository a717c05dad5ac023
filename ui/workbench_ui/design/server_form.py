"""The server and what it is given."""

from functools import partial

from PySide6.QtWidgets import QLineEdit

from workbench.servers.settings import spell
from workbench.spec.axes import IMAGE, SERVER, SHARED_AXES
from workbench.variant import SETTINGS, Value
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.design.form import AxesForm, Entries
from workbench_ui.widgets.basics import column, tip


class ServerForm(AxesForm):
    def __init__(self, editor: Editor) -> None:
        super().__init__("Server", editor)
        for axis in (SERVER, *SHARED_AXES.values()):
            if axis.offered:
                self.add_axis(axis)
        self._settings = Entries()
        self.new_setting = QLineEdit(placeholderText="Type one and press Enter: innodb_doublewrite = ON, OFF")
        self.new_setting.setAccessibleName("Add a setting")
        self.new_setting.setToolTip(
            tip("Any server variable. Several values, with commas between, are compared.")
        )
        self.new_setting.returnPressed.connect(self._add_setting)
        self.add_row("Settings", column(self._settings, self.new_setting, spacing=4))
        self.image = QLineEdit(
            placeholderText="Ours. Or name your own and press Enter: percona/percona-server:8.4"
        )
        self.image.setAccessibleName(IMAGE.title)
        self.image.setToolTip(tip(IMAGE.help))
        self.image.returnPressed.connect(
            lambda: self.choose("image", list(self.image.text().replace(",", " ").split()))
        )
        self.add_row(IMAGE.title, self.image)

    def refresh(self) -> None:
        super().refresh()
        matrix = self._editor.experiment.matrix
        self.image.setText(", ".join(map(str, matrix.get("image", ()))))
        self._settings.show_entries(
            {
                f"{name} = {', '.join(map(spell, values))}": partial(self._set, name, [])
                for key, values in matrix.items()
                if (name := key.removeprefix(SETTINGS)) != key
            }
        )

    def _set(self, name: str, values: list[Value]) -> bool:
        return self._editor.propose(
            draft.with_choices(self._editor.text, ("matrix", "settings", name), values)
        )

    def _add_setting(self) -> None:
        name, _, listed = self.new_setting.text().partition("=")
        words = [word.strip(" \"'") for word in listed.split(",") if word.strip()]
        if not words:
            self._editor.refused.emit("Write a setting as name = value.")
        elif self._set(name.strip(), [int(word) if word.isdecimal() else word for word in words]):
            self.new_setting.clear()
