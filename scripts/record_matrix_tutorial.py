"""Follow docs/matrix-tutorial.md in the window, and save its screenshots and the README's.

xvfb-run -s "-screen 0 1366x768x24" .venv/bin/python scripts/record_matrix_tutorial.py [FOLDER]

Use an idle machine. With a FOLDER, the dump and the workspace are kept there, for the tutorial to quote.
"""

import re
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path
from unittest.mock import patch

from PySide6.QtWidgets import QApplication, QInputDialog
from window_driver import FILES, choose, save_picture, type_into, wait, wait_until

from workbench.model.paths import Workspace
from workbench_ui import theme
from workbench_ui.navigation import PageId
from workbench_ui.window import Window

EXPERIMENT = tomllib.loads(
    re.findall(r"```toml\n(.*?)```", FILES.with_name("matrix-tutorial.md").read_text(), re.S)[0]
)
STEP = "order-page"
PICTURED_TRIAL, PICTURED_SAMPLES = 5, 12
"""The Run page is pictured when this trial has so many samples of the step."""


def design(window, dump):
    window.go_to(PageId.DESIGN)
    page = window.design
    wait_until(lambda: page.runtime)
    page.data.use_files([str(dump)])
    wait_until(lambda: page.preparer.dataset)
    type_into(page.titles.name, EXPERIMENT["name"])
    type_into(page.titles.question, EXPERIMENT["question"])

    page.tabs.setCurrentWidget(page.options)
    for step in ("range", "update"):
        page.data.steps.chips[step].click()
    page.data.precision.chips["20%"].click()
    page.data.repeats.setValue(EXPERIMENT["repeats"])
    page.storage.chips["page-compressed", "codec"].chips["lz4"].click()
    for axis in ("cache", "threads"):
        type_into(page.server.typed[axis], str(EXPERIMENT["matrix"][axis]))  # it replaces the chips' values

    page.tabs.setCurrentWidget(page.sql)
    with patch.object(QInputDialog, "getText", return_value=(STEP, True)):
        page.sql.add_button.click()
    page.sql.texts[STEP].setPlainText(EXPERIMENT["step"][STEP]["sql"])
    wait(1)
    page.sql.try_button.click()
    wait_until(lambda: not page.sql.checker.task.busy)
    print(page.sql.cards[STEP, "query"].success.text())

    page.tabs.setCurrentWidget(page.options)
    save_picture(window, "design")


def run(window):
    window.design.matrix.run_button.click()

    def is_time_for_picture():
        samples = window.run_page.state.samples.get(PICTURED_TRIAL, ())
        return sum(sample.step == STEP for sample in samples) >= PICTURED_SAMPLES

    wait_until(lambda: is_time_for_picture() or not window.task.busy)
    save_picture(window, "run")
    wait_until(lambda: not window.task.busy)


def compare(window):
    window.go_to(PageId.COMPARE)
    page = window.compare
    save_picture(window, "results")

    page.tabs.setCurrentWidget(page.estimates)
    type_into(page.estimates.lines["size"], "2 TB")
    type_into(page.estimates.lines["price"], "0.10 EUR")
    page.tabs.setCurrentWidget(page.advice)
    choose(page.advice.priority, "Cost a month")
    for figure, limit in (("Size on disk", "-40%"), (f"Latency p99: {STEP}", "20%")):
        choose(page.advice.limited, figure)
        type_into(page.advice.amount, limit)
    save_picture(window, "advice")


def main(folder):
    with (dump := folder / "shop.sql").open("w") as file:
        subprocess.run([sys.executable, FILES / "make_shop_dump.py"], stdout=file, check=True)
    window = Window(Workspace(folder / "workspace"))
    theme.apply(theme.LIGHT)
    window.show()
    design(window, dump)
    run(window)
    compare(window)
    window.go_to(PageId.LIBRARY)
    window.library.demo_button.click()
    window.compare.tabs.setCurrentWidget(window.compare.advice)
    save_picture(window, "../compare-page")
    window.go_to(PageId.LIBRARY)
    window.library.refresh(selected_id=1)
    save_picture(window, "library")
    window.close()


if __name__ == "__main__":
    app = QApplication()
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        main(Path(sys.argv[1] if sys.argv[1:] else temporary).resolve())
