"""The form for the server: its version, resources, clock, configuration and image."""

from functools import partial

from PySide6.QtWidgets import QFileDialog, QLineEdit

from workbench.experiment.axes import CLOCK, CONFIG, IMAGE, SERVER, SHARED_AXES
from workbench.model.variant import SETTINGS
from workbench.options.filesystems.disk_profiles import DISK_PROFILE
from workbench_ui.design.axes_form import AxesForm, SettingsEditor
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import STRETCH, Button, column, row, tooltip_html
from workbench_ui.widgets.form_card import RemovableList


class ServerForm(AxesForm):
    """The rows for the server and for the axes that every storage shares."""

    def __init__(self, editor: ExperimentEditor) -> None:
        super().__init__("Server", editor)
        for axis in (SERVER, *SHARED_AXES.values()):
            if axis.offered and axis is not DISK_PROFILE:
                self.add_axis(axis)
        self.clock = QLineEdit(placeholderText="Or type a time in UTC and press Enter: 2025-06-30 18:00")
        self.clock.setAccessibleName("Fixed time")
        self.clock.setToolTip(tooltip_html(CLOCK.help))
        self.clock.returnPressed.connect(self._add_clock)
        self.add_row("Fixed time", self.clock)
        self._configs = RemovableList()
        self.config_button = Button(
            "Choose a my.cnf or postgresql.conf…", CONFIG.help, self._ask_for_config, role="chip"
        )
        self.add_row(CONFIG.title, column(self._configs, row(self.config_button, STRETCH), spacing=4))
        self.settings = SettingsEditor(
            editor, SETTINGS, "innodb_doublewrite = ON, OFF", "Any server variable."
        )
        self.add_row("Settings", self.settings)
        self.image = QLineEdit(
            placeholderText="To use your own image, type it and press Enter: percona/percona-server:8.4"
        )
        self.image.setAccessibleName(IMAGE.title)
        self.image.setToolTip(tooltip_html(IMAGE.help))
        self.image.returnPressed.connect(
            lambda: self.choose("image", list(self.image.text().replace(",", " ").split()))
        )
        self.add_row(IMAGE.title, self.image)

    def refresh(self) -> None:
        super().refresh()
        matrix = self._editor.experiment.matrix
        self.image.setText(", ".join(map(str, matrix.get("image", ()))))
        self.settings.refresh()
        files = matrix.get(CONFIG.name, ())
        self._configs.show_entries(
            {
                str(file): partial(self.choose, CONFIG.name, [other for other in files if other != file])
                for file in files
            }
        )

    def add_configs(self, files: list[str]) -> None:
        """Add these my.cnf or postgresql.conf files to the `config` axis."""
        self.choose(CONFIG.name, [*self._editor.experiment.matrix.get(CONFIG.name, ()), *files])

    def _add_clock(self) -> None:
        before = self._editor.experiment.matrix.get(CLOCK.name, ())
        if typed := self.clock.text().strip():
            self.choose(CLOCK.name, [*before, typed])
        if self._editor.experiment.matrix.get(CLOCK.name, ()) != before:
            self.clock.clear()

    def _ask_for_config(self) -> None:
        file_filter = "Configuration (*.cnf *.conf *.ini);;All files (*)"
        if files := QFileDialog.getOpenFileNames(self, "Choose a server's configuration", "", file_filter)[0]:
            self.add_configs(files)
