"""Save a run's report where the user says."""

from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.records import Run
from workbench.report import FORMATS, default_name, write_report

_FILTERS = {f"{suffix[1:].upper()} report (*{suffix})": suffix for suffix in FORMATS}


def export_report(parent: QWidget, run: Run) -> Path | None:
    """The file written, or None if the user thought better of it."""
    dialog = QFileDialog(parent, "Export report", str(Path.cwd() / default_name(run)), ";;".join(_FILTERS))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix("html")
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(_FILTERS[chosen]))
    try:
        if not dialog.exec():
            return None
        file = Path(dialog.selectedFiles()[0])
    finally:
        dialog.deleteLater()
    write_report(run, file)
    return file
