from datetime import UTC, datetime

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLabel

from workbench.experiment.matrix import expand
from workbench.experiment.plan import make_plan
from workbench.experiment.reading import load_experiment, presets
from workbench.runner.disk_probe import last_probe
from workbench_ui import theme


def listed(design):
    return [design.matrix.variants.item(row).text() for row in range(design.matrix.variants.count())]


def test_it_opens_with_quick_ready_to_run(window):
    design = window.design
    assert design.presets.cards[presets()["quick"]].isChecked()
    assert listed(design)[:2] == ["InnoDB  (baseline)", "Barracuda 8k"]
    assert design.matrix.run_button.isEnabled()


def test_a_chip_changes_the_matrix_and_the_toml_and_keeps_comments(window, click):
    design = window.design

    click(design.storage.chips["barracuda", "page_size"].chips["64k"])

    assert 'page_size = ["16k", "64k"]' in design.toml.toPlainText()
    assert "# the first variant is the baseline" in design.toml.toPlainText()
    assert "Barracuda needs pages of 16k or less" in listed(design)[2]
    assert design.matrix.variants.item(2).flags() == Qt.ItemFlag.NoItemFlags
    assert design.matrix.counts.text() == "4 trials or more, 1 skipped"


def test_typed_toml_changes_the_controls_and_a_mistake_blocks_the_run(window):
    design = window.design

    design.toml.setPlainText('matrix = {storage = "barracuda", threads = [3, 8]}')
    assert [name for name, box in design.storage.boxes.items() if box.isChecked()] == ["barracuda"]
    assert {value for value, chip in design.server.chips["threads"].chips.items() if chip.isChecked()} == {
        3,
        8,
    }

    design.toml.setPlainText('matrix.storage = "<b>baracuda"')
    assert 'The nearest is "barracuda"' in design.matrix.notice.text()
    assert not design.matrix.run_button.isEnabled()


@pytest.mark.parametrize("name", presets())
def test_switching_a_storage_off_and_on_leaves_the_others_as_they_were(window, click, name):
    design = window.design
    design.open(presets()[name])
    before = expand(design.editor.experiment)
    storage = before[-1]["storage"]
    others = [variant for variant in before if variant["storage"] != storage]

    click(design.storage.boxes[storage])
    assert sorted(map(repr, expand(design.editor.experiment))) == sorted(map(repr, others or before))
    if others:
        click(design.storage.boxes[storage])
        assert storage in {variant["storage"] for variant in expand(design.editor.experiment)}


@pytest.mark.parametrize("storage", ["myrocks", "tokudb", "compressed-columns", "heap"])
def test_a_storage_brings_a_server_that_has_it(window, click, workspace, storage):
    click(window.design.storage.boxes[storage])
    added = make_plan(window.design.editor.experiment, None, workspace).variants[-1]
    assert (added.storage.name, added.skipped) == (storage, None)


def test_a_filesystem_brings_its_axes_and_takes_them_away(window, click):
    design, chips = window.design, window.design.disks.chips
    assert not chips["record_size"].isVisible()

    click(chips["filesystem"].chips["zfs"])
    click(chips["record_size"].chips["16k"])
    assert {variant.get("record_size") for variant in expand(design.editor.experiment)} == {
        None,
        "16k",
        "128k",
    }

    click(chips["filesystem"].chips["zfs"])
    assert "record_size" not in design.editor.text


def test_the_picker_lists_the_disks_and_probes_one(window, click, qtbot):
    picker = window.design.disks.picker
    click(window.design.disks.disk_button)
    assert picker.table.item(0, 0).text() == "The workspace"
    assert {disk.device for disk in picker.disks[1:]} >= {picker.disks[0].device}
    began = datetime.now(UTC)

    click(picker.probe_button)

    qtbot.waitUntil(lambda: not picker.task.busy, timeout=300_000)
    probe = last_probe(picker.disks[0])
    assert probe.taken > began
    assert f"{probe.fsync_per_second:,.0f}/s" in [one.text() for one in picker.findChildren(QLabel)]
    picker.reject()


def test_disks_settings_and_sql_are_saved_with_the_experiment(window, click, qtbot, choose_file, tmp_path):
    design = window.design
    choose_file(tmp_path)
    click(design.disks.disk_button)
    click(design.disks.picker.folder_button)
    click(design.disks.picker.use_button)
    qtbot.keyClicks(design.server.settings.line, "innodb_io_capacity = 200, 2000")
    qtbot.keyClick(design.server.settings.line, Qt.Key.Key_Return)
    design.sql.texts["range"].setPlainText('SELECT \'"""\'\nFROM pagecounts')
    choose_file(tmp_path / "mine.toml")

    click(design.save_button)

    saved = load_experiment(str(tmp_path / "mine.toml"))
    assert saved.matrix["disk"] == (str(tmp_path),)
    assert saved.matrix["settings.innodb_io_capacity"] == (200, 2000)
    assert saved.steps["range"].sql == 'SELECT \'"""\'\nFROM pagecounts'


def test_a_forbidden_setting_is_refused_and_changes_nothing(window, qtbot):
    design, before = window.design, window.design.editor.text
    qtbot.keyClicks(design.server.settings.line, "port = 3306")
    qtbot.keyClick(design.server.settings.line, Qt.Key.Key_Return)
    assert "the workbench sets this itself" in design.matrix.notice.text()
    assert design.editor.text == before


def test_controls_are_named_and_text_is_never_markup(window):
    window.go_to("Run")
    ours = [button for button in window.findChildren(QAbstractButton) if hasattr(button, "_update_icon")]
    assert len(ours) > 40
    assert all(button.accessibleName() and button.toolTip() for button in ours)
    assert {one.textFormat() for one in window.findChildren(QLabel) if one.text()} == {
        Qt.TextFormat.PlainText
    }


def test_every_page_fits_a_small_laptop(window):
    for name in window.navigation:
        window.go_to(name)
        assert window.minimumSizeHint().width() <= 1366
        assert window.minimumSizeHint().height() <= 700


def test_the_theme_switches(window, click):
    before = theme.current()
    click(window.theme_button)
    assert theme.current() is not before


def test_a_time_budget_takes_the_place_of_the_rows(window, qtbot):
    design = window.design
    design.editor.set_text("dataset.rows = 1000")

    qtbot.keyClicks(design.data.budget, "1.5h\r")

    assert design.editor.experiment.time_budget_seconds == 5400
    assert not design.data.rows.isVisible()
    assert design.matrix.estimate.text().endswith("for a run of 1 h 30 min.")


def test_a_host_that_cannot_be_reached_is_named_and_nothing_runs(window, qtbot):
    design = window.design

    design.toml.setPlainText('matrix.host = "no such context"')

    qtbot.waitUntil(lambda: 'has no context "no such context"' in design.matrix.notice.text(), timeout=60_000)
    assert not design.matrix.run_button.isEnabled()


def test_a_typed_time_becomes_the_clock(window, qtbot):
    design = window.design

    qtbot.keyClicks(design.server.clock, "2025-06-30 18:00")
    qtbot.keyClick(design.server.clock, Qt.Key.Key_Return)

    assert 'clock = "2025-06-30 18:00"' in design.toml.toPlainText()
    assert design.server.chips["clock"].chips["2025-06-30T18:00:00"].isChecked()
    assert design.server.clock.text() == ""
