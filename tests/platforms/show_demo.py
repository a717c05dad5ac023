"""Opens the demo in the window, and saves a picture of each page. It prints the Compare page's verdict."""

import sys

from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from workbench.model.paths import Workspace
from workbench.results.bundle import DEMO
from workbench_ui.navigation import PageId
from workbench_ui.window import Window

if __name__ == "__main__":
    app, errors = QApplication([]), []
    sys.excepthook = lambda kind, error, trace: (errors.append(error), sys.__excepthook__(kind, error, trace))
    window = Window(Workspace.locate())
    window.resize(1366, 768)
    window.show()
    window.open_file(DEMO)
    print(ascii([label.text() for label in window.compare.findChildren(QLabel)]))
    for page in PageId:
        window.go_to(page)
        QTest.qWait(3000)
        window.grab().save(f"{page.name.lower()}.png")
    window.close()
    sys.exit(len(errors))
