"""Undo and redo on the Design page, and the draft that outlasts a restart."""

import pytest

from workbench.experiment.reading import presets


def test_every_kind_of_edit_is_undone_and_redone_in_order(design, click, qtbot, write):
    edits = [
        lambda: click(design.storage.chips["barracuda", "page_size"].chips["8k"]),
        lambda: click(design.storage.boxes["myisam"]),
        lambda: design.data.rows.setValue(1234),
        lambda: qtbot.keyClicks(design.titles.name, " for Monday\r"),
        lambda: qtbot.keyClicks(design.server.settings.line, "innodb_io_capacity = 900\r"),
        lambda: design.sql.texts["range"].setPlainText("SELECT 7"),
        lambda: design.data.use_files([str(write("id\n1\n", "t.csv"))]),
        design.presets.cards[presets()["durability"]].click,
        lambda: design.toml.setPlainText("not = valid ="),
        lambda: design.open(write("repeats = 4")),
    ]

    def shown():
        return design.toml.toPlainText(), design.editor.source, design.matrix.variants.count()

    assert not design.undo_button.isEnabled()
    states = [shown()]
    for edit in edits:
        edit()
        states.append(shown())
    assert len(set(states)) == len(states)

    for state in reversed(states[:-1]):
        click(design.undo_button)
        assert shown() == state
    assert not design.undo_button.isEnabled()
    assert (design.data.rows.value(), design.titles.name.text()) == (160_000, "Quick comparison")
    assert not design.storage.boxes["myisam"].isChecked()

    for state in states[1:]:
        click(design.redo_button)
        assert shown() == state
    assert not design.redo_button.isEnabled()


def test_a_refused_edit_leaves_nothing_to_undo(design, qtbot):
    qtbot.keyClicks(design.server.settings.line, "port = 3306\r")
    assert design.matrix.notice.text()
    assert not design.undo_button.isEnabled()


@pytest.mark.parametrize("tab", ["sql", "toml"])
def test_the_keys_undo_a_stretch_of_typing_at_once(design, qtbot, press, monkeypatch, tab):
    monkeypatch.setattr("workbench_ui.design.editor._TYPING_PAUSE_SECONDS", 3600)
    design.tabs.setCurrentWidget(getattr(design, tab))
    field = design.toml if tab == "toml" else design.sql.texts["range"]
    before, experiment = field.toPlainText(), design.editor.text
    field.setFocus()
    qtbot.keyClicks(field, "# ab")
    typed = field.toPlainText()

    press("Ctrl+Z")
    assert (field.toPlainText(), design.editor.text) == (before, experiment)

    press("Ctrl+Shift+Z")
    assert field.toPlainText() == typed != before


def test_a_line_first_undoes_what_is_not_yet_entered(design, click, qtbot, press):
    click(design.storage.boxes["myisam"])
    design.titles.question.setFocus()
    qtbot.keyClicks(design.titles.question, "Why")

    press("Ctrl+Z")
    assert (design.titles.question.text(), design.storage.boxes["myisam"].isChecked()) == ("", True)

    press("Ctrl+Z")
    assert not design.storage.boxes["myisam"].isChecked()


def test_other_pages_do_not_undo_the_design(window, design, click, press):
    click(design.storage.boxes["myisam"])
    window.go_to("Library")
    press("Ctrl+Z")
    assert design.storage.boxes["myisam"].isChecked()


def test_a_draft_is_there_after_a_restart_with_what_was_being_typed(design, click, qtbot, press, restart):
    click(design.storage.boxes["myisam"])
    design.titles.question.setFocus()
    qtbot.keyClicks(design.titles.question, "Is MyISAM smaller?")

    again = restart().design

    assert again.storage.boxes["myisam"].isChecked()
    assert again.editor.experiment.question == "Is MyISAM smaller?"
    assert "unsaved draft" in again.note.text()
    assert again.options.isVisible()


def test_a_draft_is_kept_without_closing_and_never_with_a_password(design, qtbot, workspace):
    text = 'dataset.url = "mysql://me:hunter2@db.invalid/shop"'
    design.toml.setPlainText(text)
    design.toml.setPlainText(f"{text}\nhalf = ")

    qtbot.waitUntil((file := workspace.folder / "draft.json").exists, timeout=30_000)

    assert "me@db.invalid/shop" in file.read_text()
    assert "hunter2" not in file.read_text()


def test_a_saved_experiment_leaves_no_draft(design, click, choose_file, tmp_path, restart):
    click(design.storage.boxes["myisam"])
    design.autosave.flush()
    choose_file(tmp_path / "mine.toml")
    click(design.save_button)

    again = restart().design

    assert again.presets.isVisible()
    assert again.presets.cards[presets()["quick"]].isChecked()


def test_a_draft_whose_data_has_gone_opens_as_text_with_the_reason(design, write, restart):
    design.toml.setPlainText(f"dataset.files = ['{(file := write('id', 'gone.csv'))}']")
    file.unlink()

    again = restart().design

    assert again.toml.isVisible()
    assert "gone.csv" in again.toml.toPlainText()
    assert "gone.csv" in again.matrix.notice.text()


def test_a_damaged_draft_is_passed_over(design, workspace):
    for content in (b"", b"\xff", b"[]", b'{"text": 1}', b'{"text": "", "source": 1}'):
        (workspace.folder / "draft.json").write_bytes(content)
        assert not design.autosave.restore()
