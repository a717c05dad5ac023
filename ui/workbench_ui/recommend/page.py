"""The Recommend page, which shows the form of a search or the search itself."""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Signal
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QStackedLayout, QWidget

from workbench.model.paths import Workspace
from workbench.results.bundle import SUFFIX
from workbench_ui.background_task import BackgroundTask
from workbench_ui.recommend.form import RecommendForm

if TYPE_CHECKING:
    from workbench_ui.recommend.search_panel import SearchPanel


class RecommendPage(QWidget):
    """Begins with the form, and turns to the search once that has started."""

    file_dropped = Signal(object)
    """Carries the path of a bundle or of an experiment."""
    run_requested = Signal(str, object)
    """Carries what is to be done with a search ("resume", "compare" or "edit"), and its run."""

    def __init__(self, task: BackgroundTask, workspace: Workspace) -> None:
        super().__init__(acceptDrops=True)
        self._task, self._workspace = task, workspace
        self.form = RecommendForm()
        self._stack = QStackedLayout(self)
        self._stack.addWidget(self.form)

    @cached_property
    def search(self) -> "SearchPanel":
        """The search's panel. It is built when it is first needed, so that the window opens sooner."""
        from workbench_ui.recommend.search_panel import SearchPanel

        self._stack.addWidget(panel := SearchPanel(self._task, self._workspace))
        panel.form_requested.connect(self.show_form)
        panel.run_requested.connect(self.run_requested)
        return panel

    def show_form(self, error: str = "") -> None:
        self.form.notice.show_text(error)
        self._stack.setCurrentWidget(self.form)

    def show_search(self) -> "SearchPanel":
        self._stack.setCurrentWidget(self.search)
        return self.search

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        files = [url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()]
        if others := [file for file in files if file.lower().endswith((SUFFIX, ".toml"))]:
            self.file_dropped.emit(Path(others[0]))
        elif not self._task.busy or self._stack.currentWidget() is self.form:
            self.form.use_files(files)
            self.show_form()
