"""What the scripts that take the tutorials' screenshots do with the window."""

import time
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

FILES = Path(__file__).resolve().parent.parent / "docs" / "tutorial"


def wait(seconds):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        QApplication.processEvents()
        time.sleep(0.01)


def wait_until(condition):
    while not condition():
        wait(0.1)


def save_picture(window, name):
    window.setFocus()  # so that no field shows a cursor
    wait(0.6)
    window.grab().save(str(FILES / f"{name}.png"), quality=0)


def type_into(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def choose(dropdown, title):
    dropdown.setCurrentIndex([dropdown.itemText(index) for index in range(dropdown.count())].index(title))
    dropdown.textActivated.emit(title)
