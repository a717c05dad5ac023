"""The Recommend page, and the Tables tab's storage for each table."""

from dataclasses import replace

import pytest
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent

from simulated_search import search, shop
from support import made_up_run, made_up_trial, stored
from workbench.model.records import Status
from workbench.model.variant import table_axes
from workbench.results.search.outcome import Outcome
from workbench_ui.compare.table_storage_dialog import TableStorageDialog
from workbench_ui.window import Window

TIMEOUT_MS = 600_000


@pytest.fixture
def page(window, click):
    click(window.navigation["Recommend"])
    return window.recommend


@pytest.fixture
def searched(window, workspace):
    """A simulated search, opened from the Library."""
    run = search(shop())
    run = stored(
        workspace,
        replace(
            run, experiment=run.experiment.replace('builtin = "saas"', 'url = "mysql://me@127.0.0.1/db"')
        ),
    )
    window.library.open_requested.emit(run.id)
    return run


def test_a_new_user_begins_on_the_recommend_page_and_one_with_experiments_on_the_design_page(
    qtbot, workspace
):
    def first_page():
        qtbot.addWidget(window := Window(workspace))
        return next(name for name, button in window.navigation.items() if button.isChecked())

    assert first_page() == "Recommend"
    stored(workspace, made_up_run(made_up_trial(0)))
    assert first_page() == "Design"


def test_dropped_files_and_typed_answers_make_the_request(page, write, choose):
    files = [write("", name) for name in ("schema.sql", "my data.sql", "slow.log")]
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(file)) for file in files])
    page.dropEvent(
        QDropEvent(
            QPointF(),
            Qt.DropAction.CopyAction,
            dropped,
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
        )
    )
    form = page.form
    form.limits["p99"].setText(" 30% ")
    form.production["size"].setText("2T")
    form.may_change["server"].setChecked(True)
    choose(form.budget, "30 min")

    request = form.request

    assert (request.sources, request.log) == (list(map(str, files[:2])), str(files[2]))
    assert (request.limits, request.production) == ({"throughput": "20%", "p99": "30%"}, {"size": "2T"})
    assert (request.may_change, request.budget, request.server) == (["server"], "30 min", None)


@pytest.mark.parametrize(("source", "message"), [("", "Give a dump"), ("missing.sql", "missing.sql")])
def test_a_wrong_answer_brings_the_form_back_with_the_reason(window, page, click, qtbot, source, message):
    page.form.source.setText(source)

    click(page.form.start_button)

    qtbot.waitUntil(lambda: not window.task.busy, timeout=30_000)
    assert page.form.isVisible()
    assert message in page.form.notice.text()
    assert page.form.source.text() == source


def test_a_stored_search_shows_its_plan_and_leads_to_the_migration(window, searched, click):
    panel = window.recommend.search

    assert panel.view.verdict.text().startswith(f"Follow {Outcome(searched).plan.label}")
    assert "✓ −60%" in panel.view.grid.toPlainText()
    assert "recommended" in panel.view.plans.toPlainText()
    assert Outcome(searched).plan.label in panel.view.chart.accessibleDescription()
    assert not panel.stop_button.isVisible()

    click(panel.advice_button)

    assert window.compare.advice.isVisible()
    assert not window.compare.repeats_button.isVisible()
    window.compare.tabs.setCurrentWidget(window.compare.plan)
    assert "ALTER TABLE `log`" in window.compare.plan.document.toPlainText()


def test_a_replay_fills_the_grid_in(window, searched, click):
    panel = window.recommend.search

    click(panel.replay_button)

    panel.replay_bar.play(False)
    assert ("−60%" in panel.view.grid.toPlainText(), panel.status.text()) == (False, "Measuring the sizes")
    panel.replay_bar.slider.setValue(45_000)
    assert ("−60%" in panel.view.grid.toPlainText(), panel.status.text()) == (True, "Racing the options")
    click(panel.replay_bar.leave_button)
    assert panel.view.verdict.text().startswith("Follow")


def test_edit_as_an_experiment_opens_the_last_matrix(window, searched, click):
    click(window.recommend.search.edit_button)

    experiment = window.design.editor.experiment
    assert window.design.isVisible()
    assert (experiment.search, window.design.editor.problem or None) == (None, None)
    assert any(group.get("table.log.codec") == ("zlib",) for group in experiment.groups)


def test_the_tables_tab_gives_each_table_a_storage_and_opens_that_as_an_experiment(
    window, searched, click, choose, monkeypatch
):
    def answer(dialog):
        dialog.show()
        assert not dialog.open_button.isEnabled()
        choose(dialog.storages["events"], dialog.storages["events"].itemText(2))
        assert "(−15%)" in dialog.total.text()
        return dialog.open_button.isEnabled()

    monkeypatch.setattr(TableStorageDialog, "exec", answer)
    window.open_run(searched.id)
    window.compare.tabs.setCurrentWidget(tables := window.compare.tables)
    assert "Page-compressed zlib · −60%" in tables.document.toPlainText()

    click(tables.combine_button)

    plain, own = window.design.editor.experiment.groups
    assert (table_axes(plain), table_axes(own)) == (
        {},
        {"events": {"storage": ("barracuda",), "key_block_size": ("4k",)}},
    )


def test_the_demo_has_a_recorded_search(page, click):
    click(page.form.demo_button)

    assert page.search.view.verdict.text().startswith("Follow Plan")
    assert not page.search.resume_button.isVisible()


def test_a_search_shows_itself_live_and_can_be_stopped_and_resumed(
    window, page, click, qtbot, choose, docker
):
    page.form.source.setText("saas")
    choose(page.form.server, "PostgreSQL 17")
    choose(page.form.budget, "3 min")

    click(page.form.start_button)

    panel = page.search
    qtbot.waitUntil(lambda: panel.status.text().startswith("Measuring the sizes"), timeout=TIMEOUT_MS)
    assert "events" in panel.view.grid.toPlainText()
    click(panel.stop_button)
    qtbot.waitUntil(lambda: not window.task.busy, timeout=TIMEOUT_MS)
    assert panel.run.status is Status.CANCELLED
    click(panel.resume_button)
    qtbot.waitUntil(lambda: "%" in panel.view.grid.toPlainText() or not window.task.busy, timeout=TIMEOUT_MS)
    assert "%" in panel.view.grid.toPlainText()
