"""The main job, by clicks, on real servers."""

import pytest
from PySide6.QtWidgets import QInputDialog, QLabel, QPlainTextEdit

from chart_views import canvas_of
from support import processes_of, scratch_folders
from workbench.model.errors import BadInput
from workbench.model.records import Status
from workbench.model.units import format_bytes
from workbench.results.statistics.time_series import THROUGHPUT
from workbench.results.store import Store
from workbench.steps.load import SIZE

TIMEOUT_MS = 600_000
ENDLESS = 'dataset.rows = 1000\nstep.range.sql = "SELECT SLEEP(600)"'


def bars(page):
    comparison = page.cards[0].comparison
    return [variant.spread(SIZE) for variant in comparison.variants] if comparison else []


@pytest.mark.everyday
def test_design_run_export_and_reopen(window, click, qtbot, choose_file, tmp_path, docker):
    design = window.design
    click(design.data.precision.chips["20%"])  # each variant then runs once
    click(design.storage.boxes["page-compressed"])
    design.data.rows.setValue(30_000)
    design.data.updates.setValue(50)

    click(design.matrix.run_button)

    page = window.run_page
    assert page.isVisible()
    qtbot.waitUntil(lambda: any(bars(page)), timeout=TIMEOUT_MS)
    assert bars(page)[1] is None  # the first bar is there while the second trial is still to come
    assert any(one.lines for one in page.details.timelines.plots[THROUGHPUT].curves.values())
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    assert page.status.text().startswith("2 trials done")
    plain, packed = shown = bars(page)
    assert packed.median < plain.median

    choose_file(tmp_path / "report.html")
    click(page.compare_button)
    assert "Each variant ran once." in window.compare.scope.text()
    click(window.compare.export_button)
    report = (tmp_path / "report.html").read_text()
    assert "Barracuda 8k" in report
    assert format_bytes(packed.median) in report

    click(window.navigation["Library"])
    assert window.library.table.item(0, 4).text() == "2 of 2"
    click(window.library.open_button)
    click(window.navigation["Run"])
    assert bars(page) == shown
    page.details.tabs.setCurrentWidget(page.details.log)
    assert "ready for connections" in page.details.log.toPlainText()


def test_a_chosen_dump_shows_its_sql_before_the_run(window, click, qtbot, choose_file, write, docker):
    design = window.design
    choose_file(write("CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 2);", "my.sql"))

    click(design.data.files_button)

    qtbot.waitUntil(lambda: design.preparer.dataset is not None, timeout=TIMEOUT_MS)
    assert design.preview.status.text().startswith("1 row in 1 table")
    assert "UPDATE `t` SET `n`" in design.sql.texts["update"].toPlainText()


def test_a_sweep_opens_on_its_curves_and_takes_more_repeats(window, click, qtbot, monkeypatch, docker):
    design = window.design
    design.toml.setPlainText(
        'dataset.rows = 1000\nmatrix.server = "mariadb-11.8"\n'
        "step.point-select = {seconds = 1, warm_seconds = 0}"
    )
    click(design.server.chips["threads"].chips[4])

    click(design.matrix.run_button)

    sweep = window.run_page.details.sweep

    def points():
        return len(canvas_of(sweep.throughput).tooltips)

    qtbot.waitUntil(lambda: points() == 1, timeout=TIMEOUT_MS)
    assert sweep.isVisible()
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    assert points() == 2

    click(window.run_page.compare_button)
    page = window.compare
    page.tabs.setCurrentWidget(page.charts["Curves"])
    assert len(canvas_of(page.charts["Curves"].view).tooltips) == 2
    monkeypatch.setattr(QInputDialog, "getInt", lambda *_: (1, True))
    click(page.repeats_button)

    def statuses():  # the added trials run in random order
        return sorted(trial.status for trial in window.run_page.state.run.trials)

    qtbot.waitUntil(
        lambda: bool(window.run_page.state.run) and statuses() == ["done"] * 3 + ["running"],
        timeout=TIMEOUT_MS,
    )
    click(window.run_page.stop_button)
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    click(window.navigation["Library"])
    assert window.library.table.item(0, 4).text() == "3 of 4"
    assert window.library.resume_button.isEnabled()
    click(window.navigation["Run"])
    click(window.run_page.resume_button)
    click(window.navigation["Compare"])
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    comparison = page.view_state.comparison
    assert [len(one.spread(SIZE).values) for one in comparison.variants] == [2, 2]
    assert "repeats = 2" in comparison.run.experiment


def test_stop_and_closing_the_window_leave_nothing(window, click, qtbot, workspace, docker):
    window.design.toml.setPlainText(ENDLESS + '\nmatrix.server = "mariadb-11.8"')
    for end in (lambda: click(window.run_page.stop_button), window.close):
        window.go_to("Design")
        click(window.design.matrix.run_button)
        qtbot.waitUntil(lambda: any(bars(window.run_page)), timeout=TIMEOUT_MS)
        [scratch] = scratch_folders(workspace.folder)

        end()

        qtbot.waitUntil(lambda: not window.task.busy, timeout=60_000)
        assert (scratch.exists(), processes_of(scratch.name)) == (False, [])
        assert docker.api.containers(all=True, filters={"label": "=".join(*docker.labels.items())}) == []
        with Store(workspace) as store:
            assert store.find("latest").status is Status.CANCELLED
    assert not window.isVisible()


def test_the_errors_of_one_run_are_gone_in_the_next(window, design, click, qtbot, docker):
    def on_screen():
        labels = [one.text() for one in window.findChildren(QLabel) if one.isVisible()]
        texts = [one.toPlainText() for one in window.findChildren(QPlainTextEdit) if one.isVisible()]
        return " ".join(labels + texts)

    design.toml.setPlainText('dataset.rows = 100\nstep.range.sql = "SELECT slip FROM pagecounts"')
    click(design.matrix.run_button)
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    assert "Unknown column 'slip'" in on_screen()
    window.go_to("Design")
    design.toml.setPlainText(ENDLESS)
    window.show_error(BadInput("Another slip."))

    click(design.matrix.run_button)

    assert "slip" not in on_screen()
    qtbot.waitUntil(lambda: window.run_page.state.run is not None, timeout=TIMEOUT_MS)
    assert "slip" not in on_screen()
