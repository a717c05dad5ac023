"""The side bar, the pages, and the run that goes on between them."""

from functools import cached_property, partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from workbench.events import Listener
from workbench.paths import RESOURCES, Workspace
from workbench.records import Run
from workbench.runner import Controls, execute
from workbench.runtimes import choose_runtime
from workbench.spec.experiment import Experiment
from workbench.spec.plan import make_plan
from workbench.store import Store
from workbench_ui import theme
from workbench_ui.bridge import Bridge
from workbench_ui.design.page import DesignPage
from workbench_ui.library import LibraryPage
from workbench_ui.widgets.basics import STRETCH, Button, Notice, column, label, row

if TYPE_CHECKING:
    from workbench_ui.run.page import RunPage

_PAGES = {
    "Design": ("tune-variant", "Choose what to compare."),
    "Run": ("chart-bar", "Watch a run and read its results."),
    "Library": ("archive-outline", "Past runs."),
}


class Window(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._preferences = QSettings(str(workspace.folder / "window.ini"), QSettings.Format.IniFormat)
        theme.apply(
            {"dark": theme.DARK, "light": theme.LIGHT}.get(
                str(self._preferences.value("theme")), theme.of_system()
            )
        )
        self.setWindowTitle("Storage Workbench")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))

        self.bridge = Bridge(self)
        self.design, self.library = DesignPage(workspace), LibraryPage()
        self._pages, self._notice = QStackedWidget(), Notice()
        self._pages.addWidget(self.design)
        self._pages.addWidget(self.library)
        content = column(self._notice, self._pages)
        content.setContentsMargins(20, 16, 20, 16)
        self.setLayout(row(self._side_bar(), content, spacing=0))

        self._closing = False
        self.design.run_requested.connect(self._start_run)
        self.library.opened.connect(self._open_run)
        self.bridge.ended.connect(self._run_ended)
        for bridge in self._bridges:
            bridge.ended.connect(self._close_if_asked)
        self._list_runs()
        self.go_to("Design")

    @cached_property
    def run_page(self) -> "RunPage":
        from workbench_ui.run.page import RunPage  # its plots take as long to import as all the rest

        page = RunPage(self.bridge)
        self._pages.addWidget(page)
        return page

    def go_to(self, name: str) -> None:
        self._notice.say("")
        if name == "Library":
            self._list_runs()
        elif name == "Run" and self.bridge.busy:
            self.run_page.show_live()
        self._show_page(name)

    def show_error(self, text: str) -> None:
        self._notice.say(text)

    def closeEvent(self, event: QCloseEvent) -> None:
        """Stay until what runs has stopped and cleaned up."""
        self._closing = True
        for bridge in self._bridges:
            bridge.controls.stop()
        event.setAccepted(not any(bridge.busy for bridge in self._bridges))

    @property
    def _bridges(self) -> list[Bridge]:
        return self.findChildren(Bridge)

    def _show_page(self, name: str) -> None:
        self._pages.setFocus()  # or Qt hands the focus, and its ring, to the first button that it finds
        self._pages.setCurrentWidget(
            self.run_page if name == "Run" else self.design if name == "Design" else self.library
        )
        for page, button in self.navigation.items():
            button.setChecked(page == name)

    def _side_bar(self) -> QFrame:
        self.navigation: dict[str, Button] = {}
        for number, (name, (icon, help)) in enumerate(_PAGES.items(), 1):
            button = self.navigation[name] = Button(
                name, f"{help} (Ctrl+{number})", partial(self.go_to, name), icon, "nav"
            )
            button.setCheckable(True)
            button.setShortcut(f"Ctrl+{number}")
        self.theme_button = Button(
            "Light or dark", "Switch the colours.", self._switch_theme, "theme-light-dark", "nav"
        )
        logo = label()
        logo.setPixmap(self.windowIcon().pixmap(30, 30))
        brand = row(logo, label("Storage\nWorkbench", "heading"), STRETCH)
        brand.setContentsMargins(6, 2, 0, 14)
        layout = column(brand, *self.navigation.values(), STRETCH, self.theme_button, spacing=4)
        layout.setContentsMargins(10, 14, 10, 12)
        bar = QFrame()
        bar.setProperty("role", "side")
        bar.setFixedWidth(164)
        bar.setLayout(layout)
        return bar

    def _switch_theme(self) -> None:
        dark = theme.current() is theme.LIGHT
        theme.apply(theme.DARK if dark else theme.LIGHT)
        self._preferences.setValue("theme", "dark" if dark else "light")

    def _start_run(self, experiment: Experiment, runtime_choice: str) -> None:
        def work(listener: Listener, controls: Controls) -> Run:
            runtime = choose_runtime(runtime_choice)
            return execute(make_plan(experiment, runtime, self._workspace), runtime, listener, controls)

        self.run_page.begin(experiment.name)
        self.bridge.start(work)
        self.design.set_running(True)
        self.go_to("Run")

    def _run_ended(self) -> None:
        self.design.set_running(False)
        self._list_runs()

    def _close_if_asked(self) -> None:
        if self._closing:
            self.close()

    def _open_run(self, run_id: int) -> None:
        with Store(self._workspace) as store:
            self.run_page.show_stored(store.run(run_id), store.samples(run_id))
        self._show_page("Run")

    def _list_runs(self) -> None:
        with Store(self._workspace) as store:
            summaries = store.summaries()
        self.library.show_runs(summaries)
        self.design.learn_from(summaries)
