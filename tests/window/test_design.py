import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLabel

from workbench.spec.matrix import expand
from workbench.spec.reading import load_experiment, presets
from workbench_ui import theme


def listed(design):
    return [design.matrix.cells.item(row).text() for row in range(design.matrix.cells.count())]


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
    assert design.matrix.cells.item(2).flags() == Qt.ItemFlag.NoItemFlags
    assert design.matrix.counts.text() == "4 trials, 1 skipped"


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
def test_switching_a_storage_on_and_off_leaves_a_preset_as_it_was(window, click, name):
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


def test_disks_settings_and_sql_are_saved_with_the_experiment(window, click, qtbot, choose_file, tmp_path):
    design = window.design
    choose_file(tmp_path)
    click(design.server.disk_button)
    qtbot.keyClicks(design.server.new_setting, "innodb_io_capacity = 200, 2000")
    qtbot.keyClick(design.server.new_setting, Qt.Key.Key_Return)
    design.sql.texts["range"].setPlainText('SELECT \'"""\'\nFROM pagecounts')
    choose_file(tmp_path / "mine.toml")

    click(design.save_button)

    saved = load_experiment(str(tmp_path / "mine.toml"))
    assert saved.matrix["disk"] == (str(tmp_path),)
    assert saved.matrix["settings.innodb_io_capacity"] == (200, 2000)
    assert saved.steps["range"].sql == 'SELECT \'"""\'\nFROM pagecounts'


def test_a_forbidden_setting_is_refused_and_changes_nothing(window, qtbot):
    design, before = window.design, window.design.editor.text
    qtbot.keyClicks(design.server.new_setting, "port = 3306")
    qtbot.keyClick(design.server.new_setting, Qt.Key.Key_Return)
    assert "the workbench sets this itself" in design.matrix.notice.text()
    assert design.editor.text == before


def test_controls_are_named_and_text_is_never_markup(window):
    window.go_to("Run")
    ours = [button for button in window.findChildren(QAbstractButton) if hasattr(button, "_tint")]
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
