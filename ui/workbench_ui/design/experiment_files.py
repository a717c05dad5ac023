"""Opens and saves the experiment's file, and keeps an unsaved draft across restarts."""

import json
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, QSaveFile, QTimer, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.experiment.experiment import Experiment
from workbench.experiment.reading import read_experiment_text
from workbench.experiment.toml_text import without_source_password
from workbench.model.errors import BadInput
from workbench.model.paths import PRESETS, Workspace, write_user_file
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.design.preset_titles import without_preset_title

_FILE_FILTER = "Experiments (*.toml)"


class ExperimentFiles(QObject):
    """The Open, Save and Save As commands of the Design page."""

    used = Signal(object)
    """Carries the path of a file that the user opened or saved. Presets do not count."""

    def __init__(self, page: QWidget, editor: ExperimentEditor) -> None:
        super().__init__(page)
        self._page, self._editor = page, editor
        self._overwritable: set[Path] = set()
        """The files that Save may overwrite without asking.

        A stored run or a bundle can name any path, so only files that the user chose are here.
        """

    @property
    def description(self) -> str:
        """The file's name and whether it is saved, for the page's header."""
        editor = self._editor
        is_unchanged = not editor.problem and is_saved(editor.experiment)
        if editor.source.parent == PRESETS:
            return "" if is_unchanged else "Not saved"
        return editor.source.name if is_unchanged else f"{editor.source.name}, not saved"

    def open(self, file: Path) -> None:
        try:
            self._load(read_experiment_text(file), file)
        except BadInput as error:
            self._editor.refused.emit(str(error))

    def start_from(self, text: str, source: Path) -> None:
        """Load a stored run's experiment, which may be older than the file that it came from."""
        self._overwritable.discard(source)
        self._editor.set_text(text, source)

    def ask_to_open(self) -> None:
        if file := QFileDialog.getOpenFileName(self._page, "Open an experiment", "", _FILE_FILTER)[0]:
            self.open(Path(file))

    def save(self) -> None:
        if self._editor.source in self._overwritable:
            self._write(self._editor.source)
        else:
            self.save_as()

    def save_as(self) -> None:
        source = self._editor.source
        proposed = Path.cwd() / source.name if source.parent == PRESETS else source
        if file := QFileDialog.getSaveFileName(
            self._page, "Save the experiment", str(proposed), _FILE_FILTER
        )[0]:
            self._write(Path(file))

    def _write(self, file: Path) -> None:
        editor = self._editor
        text = editor.text if editor.problem else without_preset_title(editor.text, editor.source)
        try:
            write_user_file(file, without_source_password(text).encode())
        except BadInput as error:
            editor.refused.emit(str(error))
        else:
            self._load(text, file)

    def _load(self, text: str, file: Path) -> None:
        self._editor.set_text(text, file)
        if file.parent != PRESETS:
            self._overwritable.add(file)
            self.used.emit(file)


class Autosave(QObject):
    """Keeps an unsaved experiment in the workspace, so that it is there again after a restart.

    Only valid text is kept, because a password cannot be found and removed in half-typed text.
    """

    def __init__(self, editor: ExperimentEditor, workspace: Workspace) -> None:
        super().__init__(editor)
        self._editor, self._file = editor, workspace.folder / "draft.json"
        self._pending: Experiment | None = None
        self._timer = QTimer(self, singleShot=True, interval=1000)
        self._timer.timeout.connect(self.flush)
        editor.changed.connect(self._schedule)

    @property
    def has_draft(self) -> bool:
        return self._file.exists()

    def restore(self) -> bool:
        """Load the stored draft into the editor, and return whether there was one."""
        try:
            stored = json.loads(self._file.read_bytes())
            text = str(stored["text"])
            source = Path(stored["source"])
        except (OSError, ValueError, KeyError, TypeError):
            return False
        self._editor.set_text(text, source)
        self._editor.history.clear()
        return True

    def flush(self) -> None:
        """Write the pending draft now, or delete the stored draft if the experiment has been saved."""
        experiment, self._pending = self._pending, None
        if not experiment:
            return
        with suppress(OSError):  # a full disk must not prevent editing or closing the window
            if is_saved(experiment):
                self._file.unlink(missing_ok=True)
                return
            self._file.parent.mkdir(parents=True, exist_ok=True)
            if (file := QSaveFile(str(self._file))).open(QSaveFile.OpenModeFlag.WriteOnly):
                file.write(json.dumps({"source": str(experiment.source), "text": experiment.text}).encode())
                file.commit()

    def _schedule(self) -> None:
        if not self._editor.problem:
            self._pending = self._editor.experiment  # its text omits a live database's password
            self._timer.start()


def is_saved(experiment: Experiment) -> bool:
    """Return whether the experiment's file holds exactly the experiment's text."""
    try:
        return experiment.source.is_file() and read_experiment_text(experiment.source) == experiment.text
    except (BadInput, OSError):
        return False
