"""The menu bar, its keyboard shortcuts, and the list of recent files."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QSettings
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog, QMenu, QMenuBar, QWidget

from workbench.experiment.reading import presets
from workbench.model.paths import Workspace
from workbench.results.bundle import DEMO, DEMO_SEARCH, SUFFIX
from workbench_ui import help_dialogs
from workbench_ui.background_task import BackgroundTask
from workbench_ui.design.page import DesignPage
from workbench_ui.navigation import PageId
from workbench_ui.widgets.basics import commit_focused_field

_Key = QKeySequence.StandardKey
_TEXT_COMMANDS = {
    "Cu&t": ("cut", _Key.Cut),
    "&Copy": ("copy", _Key.Copy),
    "&Paste": ("paste", _Key.Paste),
    "Select &all": ("selectAll", _Key.SelectAll),
}


@dataclass(frozen=True)
class WindowCommands:
    """The window's own actions, which the menus call."""

    go_to: Callable[[PageId], None]
    open_file: Callable[[Path], None]
    export_report: Callable[[], None]
    present: Callable[[], None]
    search_runs: Callable[[], None]
    switch_theme: Callable[[], None]


class MenuBar(QMenuBar):
    """The File, Edit, View, Run and Help menus."""

    def __init__(
        self,
        window: QWidget,
        window_commands: WindowCommands,
        design: DesignPage,
        run_task: BackgroundTask,
        workspace: Workspace,
        preferences: QSettings,
    ) -> None:
        super().__init__(window)
        self._window = window
        self._window_commands = window_commands
        self._design = design
        self._run_task = run_task
        self._page = PageId.DESIGN
        self.commands: dict[str, QAction] = {}
        """The menus' actions by title, without the `&` that marks the mnemonic."""
        self._shortcuts: dict[str, str] = {}
        self.recent = RecentFilesMenu(self, preferences, window_commands.open_file)
        design.files.used.connect(self.recent.remember)
        self._fill_file_menu(self.addMenu("&File"))
        self._fill_edit_menu(self.addMenu("&Edit"))
        self._fill_view_menu(self.addMenu("&View"))
        self._fill_run_menu(self.addMenu("&Run"))
        self._fill_help_menu(self.addMenu("&Help"), workspace)
        design.editor.history_changed.connect(self._enable_actions)

    def follow_page(self, page: PageId) -> None:
        """Enable the actions that apply to the page that is shown."""
        self._page = page
        self._enable_actions()

    def _fill_file_menu(self, menu: QMenu) -> None:
        open_file = self._window_commands.open_file
        self._add_action(menu, "&New experiment", lambda: open_file(presets()["quick"]), _Key.New)
        self._add_action(menu, "&Open…", self._ask_to_open, _Key.Open)
        menu.addMenu(self.recent)
        self._add_action(menu, "Open the &demo", lambda: open_file(DEMO))
        self._add_action(menu, "Open the demo's sear&ch", lambda: open_file(DEMO_SEARCH))
        menu.addSeparator()
        self._add_action(
            menu, "&Save experiment", partial(self._run_on_design_page, self._design.files.save), _Key.Save
        )
        save_as = partial(self._run_on_design_page, self._design.files.save_as)
        self._add_action(menu, "Save experiment &as…", save_as, "Ctrl+Shift+S")
        self._add_action(menu, "&Export report…", self._window_commands.export_report, hint="Ctrl+E")
        menu.addSeparator()
        self._add_action(menu, "&Quit", self._window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_edit_menu(self, menu: QMenu) -> None:
        history = self._design.editor.history
        self._undo_action = self._add_action(menu, "&Undo", history.undo, _Key.Undo)
        self._redo_action = self._add_action(menu, "&Redo", history.redo, "Ctrl+Shift+Z", "Ctrl+Y")
        menu.addSeparator()
        for title, (method, key) in _TEXT_COMMANDS.items():
            action = self._add_action(
                menu,
                title,
                partial(_call_on_focused_widget, method),
                hint=_shortcut_text(key),
                edits_text=True,
            )
            menu.aboutToShow.connect(partial(_enable_for_focused, action, method))
        menu.addSeparator()
        self._add_action(menu, "&Find a preset or run", self._find, _Key.Find)

    def _fill_view_menu(self, menu: QMenu) -> None:
        for number, page in enumerate(PageId):
            title = "R&ecommend" if page is PageId.RECOMMEND else f"&{page}"  # the R is taken by Run
            self._add_action(menu, title, partial(self._window_commands.go_to, page), f"Ctrl+{number}")
        menu.addSeparator()
        self._add_action(menu, "&Present", self._window_commands.present, hint="F5")
        self._add_action(menu, "&Full screen", self._toggle_full_screen, "F11")
        self._add_action(menu, "Light or dar&k", self._window_commands.switch_theme)

    def _fill_run_menu(self, menu: QMenu) -> None:
        self._start_action = self._add_action(
            menu, "&Start the run", self._design.matrix.run_button.click, "Ctrl+R"
        )
        self._try_action = self._add_action(menu, "&Try the SQL", self._try_sql, "Ctrl+T")
        self._stop_action = self._add_action(menu, "St&op the run", lambda: self._run_task.controls.stop())
        menu.aboutToShow.connect(self._enable_actions)

    def _fill_help_menu(self, menu: QMenu, workspace: Workspace) -> None:
        window = self._window
        self._add_action(
            menu, "&Getting started", lambda: help_dialogs.show_guide(window, self._shortcuts), "F1"
        )
        self._add_action(menu, "All &options", lambda: help_dialogs.show_options(window))
        menu.addSeparator()
        about = self._add_action(menu, "&About", lambda: help_dialogs.show_about(window, workspace))
        about.setMenuRole(QAction.MenuRole.AboutRole)

    def _add_action(
        self,
        menu: QMenu,
        title: str,
        command: Callable[[], object],
        *keys: QKeySequence.StandardKey | str,
        hint: str = "",
        edits_text: bool = False,
    ) -> QAction:
        """Add an action with its shortcuts to the menu.

        A `hint` shows keys that another widget handles. They are not registered here, because Qt ignores a
        shortcut that has two owners.
        """
        name = title.replace("&", "")
        action = self.commands[name] = menu.addAction(f"{title}\t{hint}" if hint else title)
        action.setShortcuts([QKeySequence(key) for key in keys])
        if not edits_text:
            action.triggered.connect(lambda: commit_focused_field())
        action.triggered.connect(lambda: command())
        if keys or hint:
            self._shortcuts[name] = hint or _shortcut_text(keys[0])
        return action

    def _enable_actions(self) -> None:
        """Allow editing and starting the experiment only while the Design page shows it."""
        history = self._design.editor.history
        is_designing = self._page == PageId.DESIGN
        self._undo_action.setEnabled(is_designing and history.canUndo())
        self._redo_action.setEnabled(is_designing and history.canRedo())
        self._start_action.setEnabled(is_designing)
        self._try_action.setEnabled(is_designing)
        self._stop_action.setEnabled(self._run_task.busy)

    def _ask_to_open(self) -> None:
        file_filter = f"Experiments and bundles (*.toml *{SUFFIX});;All files (*)"
        if file := QFileDialog.getOpenFileName(self._window, "Open", "", file_filter)[0]:
            self._window_commands.open_file(Path(file))

    def _run_on_design_page(self, command: Callable[[], None]) -> None:
        self._window_commands.go_to(PageId.DESIGN)
        command()

    def _try_sql(self) -> None:
        design = self._design
        design.tabs.setCurrentWidget(design.sql)
        design.sql.try_button.click()

    def _find(self) -> None:
        if self._page == PageId.DESIGN:
            self._design.show_presets()
        else:
            self._window_commands.search_runs()

    def _toggle_full_screen(self) -> None:
        if self._window.isFullScreen():
            self._window.showNormal()
        else:
            self._window.showFullScreen()


def _shortcut_text(key: QKeySequence.StandardKey | str) -> str:
    return QKeySequence(key).toString(QKeySequence.SequenceFormat.NativeText)


def _call_on_focused_widget(method: str) -> None:
    if command := getattr(QApplication.focusWidget(), method, None):
        command()


def _enable_for_focused(action: QAction, method: str) -> None:
    action.setEnabled(hasattr(QApplication.focusWidget(), method))


_RECENT_FILES_KEY = "recent_files"
_MAX_RECENT_FILES = 10


class RecentFilesMenu(QMenu):
    """The submenu of the experiments and bundles that were opened or saved most recently."""

    def __init__(self, parent: QWidget, preferences: QSettings, open_file: Callable[[Path], None]) -> None:
        super().__init__("Open &recent", parent)
        self._preferences, self._open_file = preferences, open_file
        self.aboutToShow.connect(self._fill)

    def remember(self, file: Path) -> None:
        if file not in (DEMO, DEMO_SEARCH):
            files = dict.fromkeys([str(file.absolute()), *self._files()])
            self._preferences.setValue(_RECENT_FILES_KEY, list(files)[:_MAX_RECENT_FILES])

    def _files(self) -> list[str]:
        stored = self._preferences.value(_RECENT_FILES_KEY) or []
        # QSettings reads a list of one item back from an INI file as a bare string.
        return list(map(str, stored)) if isinstance(stored, list) else [str(stored)]

    def _fill(self) -> None:
        self.clear()
        for file in (files := list(map(Path, self._files()))):
            title = str(file).replace("&", "&&")
            action = self.addAction(title if file.is_file() else f"{title} (not found)")
            action.setEnabled(file.is_file())
            action.triggered.connect(partial(self._open, file))
        if files:
            self.addSeparator()
            self.addAction("Clear the list").triggered.connect(
                lambda: self._preferences.remove(_RECENT_FILES_KEY)
            )
        else:
            self.addAction("No file has been opened yet").setEnabled(False)

    def _open(self, file: Path, checked: bool = False) -> None:
        self._open_file(file)
