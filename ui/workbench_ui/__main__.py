"""Opens the window. An optional argument is the id of the run to show, or a bundle or experiment to open."""

import signal
import sqlite3
import sys
import traceback
from pathlib import Path

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from workbench.agent.signals import on_termination
from workbench.model.errors import BadInput
from workbench.model.paths import APP, Workspace
from workbench_ui.window import Window

_EXPECTED_ERRORS = (BadInput, OSError, sqlite3.Error)


def main() -> int:
    app = QApplication(["Storage Workbench"])
    app.setDesktopFileName(APP)  # so that the desktop shows the window with its entry's icon
    try:
        window = Window(Workspace.locate())
    except _EXPECTED_ERRORS as error:
        print(error, file=sys.stderr)
        QMessageBox.critical(None, "Storage Workbench", str(error))
        return 2

    def show_uncaught_error(kind: object, error: BaseException, trace: object) -> None:
        if not isinstance(error, _EXPECTED_ERRORS):
            traceback.print_exception(error)
        window.show_error(error)

    sys.excepthook = show_uncaught_error

    def close_window(*_: object) -> None:
        # The timer defers this to the event loop, because a signal can arrive in the middle of a paint.
        QTimer.singleShot(0, window, window.close)

    signal.signal(signal.SIGINT, close_window)
    on_termination(close_window)
    # Python handles a signal only while it runs Python code, which an idle window never does by itself.
    signal_timer = QTimer(window, interval=200)
    signal_timer.timeout.connect(lambda: None)
    signal_timer.start()
    window.show()
    for argument in sys.argv[1:2]:
        try:
            if argument.isdecimal():
                window.open_run(int(argument))
            else:
                window.open_file(Path(argument))
        except _EXPECTED_ERRORS as error:
            window.show_error(error)
    return app.exec()


if __name__ == "__main__":
    sys.exit(main())
