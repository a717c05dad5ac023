"""The main window, which holds the pages and starts the runs that they request."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSettings, QSize
from PySide6.QtGui import QCloseEvent, QIcon
from PySide6.QtWidgets import QStackedWidget, QWidget

from workbench.api import recommend
from workbench.experiment.experiment import Experiment
from workbench.experiment.plan import make_plan
from workbench.experiment.search_request import SearchRequest
from workbench.model.errors import BadInput
from workbench.model.events import Event, Listener, TrialChanged
from workbench.model.paths import RESOURCES, Workspace
from workbench.model.records import Run
from workbench.results.bundle import DEMO, DEMO_SEARCH, SUFFIX
from workbench.results.search.last_matrix import last_matrix
from workbench.results.store import DamagedStore, RunSummary, Store
from workbench.runner import Controls, execute, resume
from workbench.runtimes import choose_runtime
from workbench_ui import theme
from workbench_ui.background_task import BackgroundTask
from workbench_ui.design.page import DesignPage
from workbench_ui.library import LibraryPage
from workbench_ui.menus import MenuBar, WindowCommands
from workbench_ui.navigation import PageId, SideBar
from workbench_ui.recommend.page import RecommendPage
from workbench_ui.widgets.basics import Button, Notice, column, commit_focused_field, row

if TYPE_CHECKING:
    from workbench_ui.compare.page import ComparePage
    from workbench_ui.run.page import RunPage


class _RunInProgress(BadInput):
    """A run cannot start, because the window is already running one."""


class Window(QWidget):
    """The main window: the menus, the side bar and the pages."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._preferences = QSettings(str(workspace.folder / "window.ini"), QSettings.Format.IniFormat)
        themes = {"dark": theme.DARK, "light": theme.LIGHT}
        theme.apply(themes.get(str(self._preferences.value("theme")), theme.system_theme()))
        self.setWindowTitle("Storage Workbench")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.resize(QSize(1366, 768).boundedTo(self.screen().availableSize()))

        self.task = BackgroundTask(self)
        self.recommend = RecommendPage(self.task, workspace)
        self.design = DesignPage(workspace)
        self.library = LibraryPage(workspace)
        self._pages = QStackedWidget()
        self.notice = Notice()
        self._pages.addWidget(self.recommend)
        self._pages.addWidget(self.design)
        self._pages.addWidget(self.library)
        content = column(self.notice, self._pages)
        content.setContentsMargins(20, 10, 20, 10)
        self._side_bar = SideBar(self.windowIcon(), self.go_to, self.switch_theme)
        self.navigation = self._side_bar.page_buttons
        self.theme_button = self._side_bar.theme_button
        self.setLayout(layout := row(self._side_bar, content, spacing=0))
        commands = WindowCommands(
            go_to=self.go_to,
            open_file=self.open_file,
            export_report=lambda: self._click_on_compare_page(self.compare.export_button),
            present=lambda: self._click_on_compare_page(self.compare.present_button),
            search_runs=self._search_runs,
            switch_theme=self.switch_theme,
        )
        self.menus = MenuBar(self, commands, self.design, self.task, workspace, self._preferences)
        layout.setMenuBar(self.menus)

        self._closing = False
        self._page = PageId.DESIGN
        self._has_own_experiments = False
        self._last_error: BaseException | None = None
        self._run_id: int | None = None
        """The run that the Run and Compare pages show. None stands for the latest run."""
        self.recommend.form.submitted.connect(self._start_search)
        self.recommend.form.demo_requested.connect(partial(self._open_bundle, DEMO_SEARCH))
        self.recommend.file_dropped.connect(self.open_file)
        self.recommend.run_requested.connect(self._act_on_search)
        self.design.run_requested.connect(self._start_run)
        self.library.file_used.connect(self.menus.recent.remember)
        self.library.open_requested.connect(self._open_run_or_search)
        self.library.replay_requested.connect(self._replay)
        self.library.resume_requested.connect(self._resume)
        self.library.run_again_requested.connect(self._edit_experiment_of)
        self.library.demo_requested.connect(self._open_bundle)
        self.design.bundle_dropped.connect(self._open_bundle)
        self.library.runs_listed.connect(self._on_runs_listed)
        self.task.events_received.connect(self._on_events)
        self.task.ended.connect(self._on_run_ended)
        for task in self._background_tasks:
            task.ended.connect(self._close_if_asked)
        self.go_to(PageId.DESIGN)
        try:
            self.library.refresh()
        except DamagedStore as error:  # an experiment can still be designed and saved
            self.show_error(error)
        else:
            if not (self._has_own_experiments or self.design.autosave.has_draft):
                self.go_to(PageId.RECOMMEND)

    # These two pages are built when they are first needed, so that the window opens sooner.
    @cached_property
    def run_page(self) -> "RunPage":
        from workbench_ui.run.page import RunPage

        self._pages.addWidget(page := RunPage(self.task, self._workspace))
        page.compare_requested.connect(self.open_run)
        page.resume_requested.connect(self._resume)
        return page

    @cached_property
    def compare(self) -> "ComparePage":
        from workbench_ui.compare.page import ComparePage

        self._pages.addWidget(page := ComparePage(self._workspace))
        page.repeats_requested.connect(self._resume)
        page.demo_requested.connect(self._open_bundle)
        page.tables.experiment_requested.connect(self._edit_experiment_of)
        return page

    def go_to(self, page: PageId) -> None:
        """Bring a page up to date, and show it."""
        self.notice.show_text("")
        if page == PageId.LIBRARY:
            self.library.refresh()
        elif page == PageId.COMPARE:
            self.compare.show_run(self._run_to_compare())
        elif page == PageId.RUN and self.task.busy:
            self._run_id = self.run_page.live_id or self._run_id
            self.run_page.show_live()
        elif page == PageId.RUN and (run := self._stored_run()) != self.run_page.state.run:
            self.run_page.show_stored(run)
        self._show_page(page)

    def open_run(self, run_id: int) -> None:
        """Show a run on the Compare page.

        A run without figures opens on the Run page, which says why it has none.
        """
        self._run_id = run_id
        self.notice.show_text("")
        if (run := self._stored_run(brief=True)) and not run.has_figures:
            self.run_page.show_stored(self._stored_run())
            self._show_page(PageId.RUN)
        else:
            self.compare.show_run(run)
            self._show_page(PageId.COMPARE)

    def open_file(self, file: Path) -> None:
        """Open a bundle on the Compare page, and any other file as an experiment."""
        if file.suffix.lower() == SUFFIX:
            self._open_bundle(file)
        else:
            self.go_to(PageId.DESIGN)
            self.design.open(file)

    def show_error(self, error: BaseException) -> None:
        """Show an error above the page. Every exception that a control's action raises ends up here."""
        self._last_error = error
        self.notice.show_text(str(error) if isinstance(error, BadInput) else f"Something went wrong: {error}")

    def closeEvent(self, event: QCloseEvent) -> None:
        """Stop all background tasks, and keep the window open until they have cleaned up."""
        self._closing = True
        commit_focused_field()
        self.design.autosave.flush()
        for task in self._background_tasks:
            task.controls.stop()
        event.setAccepted(not any(task.busy for task in self._background_tasks))

    @property
    def _background_tasks(self) -> list[BackgroundTask]:
        return self.findChildren(BackgroundTask)

    def _show_page(self, page: PageId) -> None:
        self._page = page
        self._pages.setFocus()  # otherwise Qt gives the focus, and its ring, to the first button it finds
        self._pages.setCurrentWidget(self._widget_of(page))
        self._side_bar.highlight(page)
        self.menus.follow_page(page)

    def _widget_of(self, page: PageId) -> QWidget:
        match page:
            case PageId.RECOMMEND:
                return self.recommend
            case PageId.DESIGN:
                return self.design
            case PageId.RUN:
                return self.run_page
            case PageId.COMPARE:
                return self.compare
            case PageId.LIBRARY:
                return self.library

    def _click_on_compare_page(self, button: Button) -> None:
        if self._page != PageId.COMPARE:
            self.go_to(PageId.COMPARE)
        if not button.isVisible():
            raise BadInput("There is no run with figures yet. Start one, or open the demo.")
        button.click()

    def _search_runs(self) -> None:
        self.go_to(PageId.LIBRARY)
        self.library.search.setFocus()

    def switch_theme(self) -> None:
        dark = theme.current() is theme.LIGHT
        theme.apply(theme.DARK if dark else theme.LIGHT)
        self._preferences.setValue("theme", "dark" if dark else "light")

    def _start_run(self, experiment: Experiment, runtime_choice: str) -> None:
        def work(listener: Listener, controls: Controls) -> Run:
            runtime = choose_runtime(runtime_choice)
            return execute(make_plan(experiment, runtime, self._workspace), runtime, listener, controls)

        self._start(experiment.name, None, work, bool(experiment.search))

    def _start_search(self, request: SearchRequest) -> None:
        def work(listener: Listener, controls: Controls) -> Run:
            return recommend(request, listener, controls=controls, workspace=self._workspace)

        self._start("Recommend", None, work, is_search=True)

    def _resume(self, run_id: int, added_repeats: int = 0) -> None:
        work = partial(resume, run_id, self._workspace, added_repeats=added_repeats)
        with Store(self._workspace) as store:
            run = store.run_without_trials(run_id)
        self._start(run.name, run_id, work, bool(run.search))

    def _start(
        self, name: str, resumed_id: int | None, work: Callable[[Listener, Controls], Run], is_search: bool
    ) -> None:
        if self.task.busy:
            raise _RunInProgress("Another run is in progress. Wait for it to end, or stop it.")
        self._run_id = resumed_id
        self.run_page.begin(name)
        if is_search:
            self.recommend.show_search().begin()
        self.task.start(work)
        self.design.set_running(True)
        self.go_to(PageId.RECOMMEND if is_search else PageId.RUN)

    def _act_on_search(self, action: str, run: Run) -> None:
        if action == "resume":
            self._resume(run.id)
        elif action == "edit":
            self._edit_experiment_of(run, last_matrix(run))
        else:
            self.open_run(run.id)
            self.compare.tabs.setCurrentWidget(self.compare.advice)

    def _show_search(self, run_id: int) -> bool:
        """Show a run on the Recommend page if it is a search and that page is free. Return whether it was."""
        self._run_id = run_id
        run = self._stored_run(brief=True)
        if not (run and run.search and run.has_figures) or self.recommend.search.is_live:
            return False
        self.recommend.show_search().show_stored(run)
        self.go_to(PageId.RECOMMEND)
        return True

    def _open_run_or_search(self, run_id: int) -> None:
        if not self._show_search(run_id):
            self.open_run(run_id)

    def _on_events(self, events: list[Event]) -> None:
        if any(isinstance(event, TrialChanged) and not event.trial.status.is_open for event in events):
            self._refresh_comparison()

    def _on_run_ended(self) -> None:
        if isinstance(self._last_error, _RunInProgress):
            self.notice.show_text("")
        self.design.set_running(False)
        self.library.save_edits()
        self.library.refresh()
        self._refresh_comparison()

    def _refresh_comparison(self) -> None:
        if self._page == PageId.COMPARE and self._run_id in (None, self.run_page.live_id):
            self.compare.show_run(self._run_to_compare())

    def _close_if_asked(self) -> None:
        if self._closing:
            self.close()

    def _replay(self, run_id: int) -> None:
        self._run_id = run_id
        self.notice.show_text("")
        if self._show_search(run_id):
            self.recommend.search.replay()
        elif run := self._stored_run():
            self.run_page.show_stored(run)
            self._show_page(PageId.RUN)
            self.run_page.replay()

    def _edit_experiment_of(self, run: Run, text: str = "") -> None:
        self.design.files.start_from(text or run.experiment, Path(run.source).absolute())
        self.design.tabs.setCurrentWidget(self.design.options)
        self.go_to(PageId.DESIGN)

    def _open_bundle(self, file: Path = DEMO) -> None:
        self._open_run_or_search(self.library.add_bundle(file))

    def _on_runs_listed(self, summaries: list[RunSummary]) -> None:
        self.design.set_past_runs([summary for summary in summaries if not summary.run.imported])
        self._has_own_experiments = any(not (one.run.imported or one.run.search) for one in summaries)
        if all(summary.run.id != self._run_id for summary in summaries):
            self._run_id = None

    def _run_to_compare(self) -> Run | None:
        """Return the chosen run, or else the newest one that has figures."""
        if (chosen := self._stored_run(brief=True)) and chosen.has_figures:
            return chosen
        with Store(self._workspace) as store:
            runs = (store.run(summary.run.id, brief=True) for summary in store.summaries())
            return next((run for run in runs if run.has_figures), None)

    def _stored_run(self, brief: bool = False) -> Run | None:
        with Store(self._workspace) as store:
            return store.run(run_id, brief=brief) if (run_id := self._run_id or store.latest_id()) else None
