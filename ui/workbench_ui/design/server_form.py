"""The server and what it is given."""

from PySide6.QtWidgets import QLineEdit

from workbench.spec.axes import IMAGE, SERVER, SHARED_AXES
from workbench.variant import SETTINGS
from workbench_ui.design.editor import Editor
from workbench_ui.design.form import AxesForm
from workbench_ui.design.settings import Settings
from workbench_ui.widgets.basics import tip


class ServerForm(AxesForm):
    def __init__(self, editor: Editor) -> None:
        super().__init__("Server", editor)
        for axis in (SERVER, *SHARED_AXES.values()):
            if axis.offered:
                self.add_axis(axis)
        self.settings = Settings(editor, SETTINGS, "innodb_doublewrite = ON, OFF", "Any server variable.")
        self.add_row("Settings", self.settings)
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
        self.settings.refresh()
