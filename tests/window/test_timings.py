"""Precision, limits, emulated disks and mixes in the window."""

from PySide6.QtCore import Qt

from support import made_up_mix_run, stored

LOG = "".join(
    f"# Query_time: 0.01 Lock_time: 0\nSET timestamp=1;\n{sql};\n"
    for sql in (
        *(f"SELECT title FROM pagecounts WHERE id = {n}" for n in range(6)),
        *(f"UPDATE pagecounts SET requests = requests + 1 WHERE id = {n}" for n in range(3)),
        "OPTIMIZE TABLE pagecounts",
    )
)


def enter(qtbot, line, text):
    line.setText(text)
    qtbot.keyClick(line, Qt.Key.Key_Return)


def test_precision_limits_and_disks_are_written_into_the_experiment(qtbot, design):
    design.data.precision.chips["5%"].click()
    enter(qtbot, design.data.limits.line, "app.lookup.p99 = 5 ms")
    design.disks.chips["disk_profile"].chips["gp3"].click()
    enter(qtbot, design.disks.own_profile, "6000, 250M, 0.8 ms")
    design.server.chips["cache"].chips["10%"].click()

    experiment = design.editor.experiment
    assert (experiment.precision, experiment.limits) == (0.05, (("app.lookup.p99", "5 ms"),))
    assert experiment.matrix["disk_profile"] == ("gp3", "6000 IOPS, 250M/s, 0.8 ms")
    assert experiment.matrix["cache"][-1] == "10%"

    design.data.precision.chips["5%"].click()
    assert (design.editor.experiment.precision, design.editor.experiment.time_budget_seconds) == (None, None)


def test_a_log_s_mix_is_shown_and_becomes_the_user_s_when_it_is_edited(qtbot, design, write):
    design.editor.set_text("dataset.rows = 1000\n", write(""))
    design.tabs.setCurrentWidget(design.sql)
    design.sql.add_log(str(write(LOG, "slow.log")))
    qtbot.waitUntil(
        lambda: "app" in design.sql.mixes and design.sql.mixes["app"].table.rowCount() == 2, timeout=60_000
    )
    card = design.sql.mixes["app"]
    assert [card.table.item(0, column).text() for column in range(3)] == ["select-pagecounts", "6", "60.0%"]
    assert "covers 90.0% of the logged time" in card.coverage.text() and "administer" in card.coverage.text()

    card.table.item(1, 1).setText("30")
    qtbot.waitUntil(lambda: design.editor.experiment.steps["app"].log is None)
    assert [query.weight for query in design.editor.experiment.steps["app"].mix] == [6, 30]

    card.table.selectRow(0)
    card.remove_button.click()
    assert [query.name for query in design.editor.experiment.steps["app"].mix] == ["update-pagecounts"]


def test_each_query_has_its_figures_and_can_get_a_limit(qtbot, window, workspace):
    run = made_up_mix_run()
    page = window.compare
    page.show_run(stored(workspace, run))

    page.tabs.setCurrentWidget(page.queries)
    assert "×2.0" in page.queries.document.toPlainText()
    page.view_state.change_goal(limits={"lookup.p99": "50%"})
    assert page.view_state.advice.candidates[1].outcome == "broken"
    page.view_state.change_goal(priority="lookup.p50")
    for index in filter(page.tabs.isTabVisible, range(page.tabs.count())):
        page.tabs.setCurrentIndex(index)
        assert not page.grab().isNull()
