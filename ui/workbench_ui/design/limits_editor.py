"""The editor for the limits that an experiment's run begins with."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench_ui.design import toml_edits
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import column, tooltip_html
from workbench_ui.widgets.form_card import RemovableList

_HELP = (
    "A figure and its limit, such as range_time = 20% or app.lookup.p99 = 5 ms. A run with a precision "
    "measures until each limit is decided. You can also set limits afterwards, on the Compare page."
)


class LimitsEditor(QWidget):
    """The entries of [limits], with a field for adding more."""

    def __init__(self, editor: ExperimentEditor) -> None:
        super().__init__()
        self._editor = editor
        self._entries = RemovableList()
        self.line = QLineEdit(placeholderText="Type one and press Enter: update_time = 20%")
        self.line.setAccessibleName("Add a limit")
        self.line.setToolTip(tooltip_html(_HELP))
        self.line.returnPressed.connect(self._add)
        self.setLayout(column(self._entries, self.line, spacing=4))

    def refresh(self) -> None:
        limits = self._editor.experiment.limits
        self._entries.show_entries({f"{key} = {text}": partial(self._set, key, "") for key, text in limits})

    def _set(self, key: str, text: str) -> bool:
        limits = dict(self._editor.experiment.limits) | {key: text}
        edited = toml_edits.with_value(self._editor.text, ("limits",), None)
        for name, amount in limits.items():
            edited = toml_edits.with_value(edited, ("limits", name), amount or None)
        return self._editor.apply_if_valid(edited)

    def _add(self) -> None:
        key, _, text = (part.strip(" \"'") for part in self.line.text().partition("="))
        if not key or not text:
            self._editor.refused.emit("Write a limit as figure = amount, such as update_time = 20%.")
        elif self._set(key, text):
            self.line.clear()
