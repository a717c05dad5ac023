"""The menu bar: shortcuts, recent files and Help."""

from importlib.metadata import version

import pytest
from PySide6.QtWidgets import QDialog, QLabel, QTextBrowser

from support import made_up_study, stored
from workbench.experiment.reading import load_experiment, presets
from workbench.model.errors import BadInput
from workbench.model.paths import APP


def recent(window):
    window.menus.recent.aboutToShow.emit()
    return {action.text(): action for action in window.menus.recent.actions() if action.text()}


def test_the_keys_open_save_and_begin_a_new_experiment(design, press, choose_file, write, tmp_path):
    choose_file(file := write("repeats = 2"))
    press("Ctrl+O")
    design.data.repeats.setValue(3)
    choose_file(other := tmp_path / "other.toml")

    press("Ctrl+S")
    assert (load_experiment(str(file)).repeats, other.exists()) == (3, False)

    press("Ctrl+Shift+S")
    assert other.read_text() == file.read_text()

    press("Ctrl+N")
    assert design.editor.source == presets()["quick"]


def test_saving_asks_before_it_overwrites_a_preset_or_a_stored_run_s_file(
    design, press, choose_file, write, tmp_path
):
    design.data.repeats.setValue(3)
    choose_file(tmp_path / "first.toml")
    press("Ctrl+S")
    assert load_experiment(str(tmp_path / "first.toml")).repeats == 3

    design.files.start_from("repeats = 2", newer := write("repeats = 9"))
    choose_file(tmp_path / "second.toml")
    press("Ctrl+S")
    assert (newer.read_text(), (tmp_path / "second.toml").read_text()) == ("repeats = 9", "repeats = 2")


def test_the_keys_go_to_each_page_and_start_a_run_only_on_design(window, design, press):
    design.run_requested.disconnect()
    started = []
    design.run_requested.connect(lambda experiment, runtime: started.append(experiment.name))
    for number, name in enumerate(window.navigation):
        press(f"Ctrl+{number}")
        assert window.navigation[name].isChecked()
        press("Ctrl+R")
    assert started == ["Quick comparison"]


def test_recent_files_outlast_a_restart(window, write, restart):
    gone, kept = write("repeats = 2", "gone.toml"), write("repeats = 3", "a, b.toml")
    for file in (gone, presets()["durability"], kept):
        window.open_file(file)
    gone.unlink()

    again = restart()

    actions = recent(again)
    assert list(actions) == [str(kept), f"{gone} (not found)", "Clear the list"]
    actions[str(kept)].trigger()
    assert again.design.editor.experiment.repeats == 3
    actions["Clear the list"].trigger()
    assert list(recent(again)) == ["No file has been opened yet"]


def test_a_report_is_exported_from_any_page_once_there_is_a_run(
    window, qtbot, workspace, choose_file, tmp_path
):
    with qtbot.captureExceptions() as raised:  # which the window shows as a notice
        window.menus.commands["Export report…"].trigger()
    assert [kind for kind, *_ in raised] == [BadInput]

    stored(workspace, made_up_study(2, 1))
    window.go_to("Design")
    choose_file(tmp_path / "report.md")
    window.menus.commands["Export report…"].trigger()
    assert "The compression study" in (tmp_path / "report.md").read_text()


@pytest.mark.parametrize(
    ("command", "words"),
    [("Getting started", "Ctrl+Shift+Z"), ("All options", "key_block_size"), ("About", version(APP))],
)
def test_help(window, command, words):
    window.menus.commands[command].trigger()

    [dialog] = [one for one in window.findChildren(QDialog) if one.isVisible()]
    texts = [one.text() for one in dialog.findChildren(QLabel)]
    assert words in " ".join(texts + [one.toPlainText() for one in dialog.findChildren(QTextBrowser)])
    dialog.accept()
