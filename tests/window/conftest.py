from contextlib import ExitStack, contextmanager

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication, QFileDialog

from workbench_ui.navigation import PageId
from workbench_ui.window import Window


@contextmanager
def opened_window(qtbot, workspace):
    opened = Window(workspace)
    opened.show()
    opened.go_to(PageId.DESIGN)
    qtbot.waitUntil(lambda: opened.design.runtime is not None, timeout=30_000)
    yield opened
    opened.close()
    qtbot.waitUntil(lambda: not opened.isVisible(), timeout=90_000)
    opened.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)  # or later tests restyle it too


@pytest.fixture
def window(qtbot, workspace):
    with opened_window(qtbot, workspace) as opened:
        opened.design.tabs.setCurrentWidget(opened.design.options)
        yield opened


@pytest.fixture
def design(window):
    return window.design


@pytest.fixture
def restart(window, qtbot, workspace):
    """Closes the window, and opens another on the same workspace."""

    def restart():
        window.close()
        return later.enter_context(opened_window(qtbot, workspace))

    with ExitStack() as later:
        yield restart


@pytest.fixture
def press(window, qtbot):
    """Presses a shortcut, in whichever widget has the focus."""
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    return lambda keys: qtbot.keySequence(window.focusWidget() or window, QKeySequence(keys))


@pytest.fixture
def click(qtbot):
    def click(widget):
        assert widget.isVisible()
        assert widget.isEnabled()
        qtbot.mouseClick(widget, Qt.MouseButton.LeftButton, pos=widget.rect().adjusted(8, 8, 0, 0).topLeft())

    return click


@pytest.fixture
def choose_file(monkeypatch):
    """Answers the next file dialog."""

    def choose(path):
        monkeypatch.setattr(QFileDialog, "exec", lambda dialog: 1)
        monkeypatch.setattr(QFileDialog, "selectedFiles", lambda dialog: [str(path)])
        monkeypatch.setattr(QFileDialog, "getOpenFileNames", lambda *_: ([str(path)], ""))
        monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
        monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(path))

    return choose


@pytest.fixture
def choose():
    def choose(choice, title):
        assert choice.isVisible()
        choice.setCurrentIndex(choice.findText(title))
        assert choice.currentText() == title
        choice.textActivated.emit(title)

    return choose
