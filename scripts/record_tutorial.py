"""Follow docs/tutorial.md in the window, and save its screenshots. Use an idle machine.

xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python scripts/record_tutorial.py [FOLDER]

With a FOLDER, the dump and the workspace are kept there, so that the tutorial can quote the same run.
"""

import contextlib
import subprocess
import sys
import tempfile
from pathlib import Path

from PySide6.QtWidgets import QApplication
from window_driver import FILES, save_picture, type_into, wait_until

from workbench.model.paths import Workspace
from workbench_ui import theme
from workbench_ui.window import Window


def main():
    for name, flags in (("shop.sql", ()), ("slow.log", ("--log",))):
        with Path(name).open("w") as file:
            subprocess.run([sys.executable, FILES / "make_shop_dump.py", *flags], stdout=file, check=True)
    window = Window(Workspace(Path("workspace").resolve()))
    theme.apply(theme.LIGHT)
    window.show()
    form = window.recommend.form
    form.use_files(["shop.sql", "slow.log"])
    type_into(form.production["size"], "2 TB")
    type_into(form.production["price"], "0.10 EUR")
    save_picture(window, "questions")

    form.start_button.click()
    wait_until(lambda: not window.task.busy)
    save_picture(window, "search")
    window.recommend.search.advice_button.click()
    save_picture(window, "plan")
    window.close()


if __name__ == "__main__":
    app = QApplication()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        folder = Path(sys.argv[1] if sys.argv[1:] else temporary)
        with contextlib.chdir(folder):
            main()
