"""The Schedule tab, and the objectives on the Recommend page."""

from planned_backups import FULL, INCREMENTAL, run_of
from support import made_up_study, stored
from workbench_ui.navigation import PageId


def opened(window, workspace, run):
    window.open_run(stored(workspace, run).id)
    window.go_to(PageId.COMPARE)
    return window.compare


def enter(line, text):
    line.setText(text)
    line.editingFinished.emit()


def test_objectives_give_a_schedule_with_its_chart_and_its_scripts(
    window, workspace, click, choose_file, tmp_path
):
    page = opened(window, workspace, run_of(FULL, INCREMENTAL))
    page.tabs.setCurrentWidget(tab := page.schedule)

    enter(tab.lines["rpo"], "5 min")
    assert "use Incremental, with a full backup every" in page.verdict.text()
    assert [series.label for series in tab.chart.chart.data.series] == ["Incremental", "Full"]
    choose_file(tmp_path)
    click(tab.save_button)
    assert "OnCalendar" in (tmp_path / "database-backup@backup.timer").read_text()

    enter(tab.lines["rto"], "2 s")
    assert "The recovery time is the obstacle" in page.verdict.text()
    assert not tab.save_button.isEnabled()
    enter(tab.lines["rto"], "soon")
    assert "is not a time" in tab.problem.text()


def test_a_run_without_backups_has_no_schedule_tab(window, workspace):
    page = opened(window, workspace, made_up_study(3, 1))
    assert not page.tabs.isTabVisible(page.tabs.indexOf(page.schedule))


def test_a_search_takes_the_objectives(window):
    form = window.recommend.form
    form.objectives["rto"].setText("2 h")
    assert form.request.production == {"rto": "2 h"}


def test_a_chain_and_a_repository_are_chosen_on_the_design_page(design, click):
    click(design.backup.chips["backup"].chips["chunked"])
    click(design.backup.chips["repository"].chips["restic"])
    click(design.backup.chain["chain"].chips[7])

    assert design.editor.experiment.steps["backup"].chain == 7
    assert "restic" in design.editor.experiment.matrix["repository"]
