"""The form for the dataset and the steps, and the dialog for sampling a live database."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QDialog, QFileDialog, QLineEdit, QWidget
from superqt import QFlowLayout

from workbench.datasets import BUILTINS
from workbench.datasets.database_url import parse_url, password_in
from workbench.datasets.file_source import FileSource
from workbench.datasets.generated_source import GeneratedSource
from workbench.datasets.live_source import LiveSource
from workbench.experiment.reading import MAX_REPEATS
from workbench.model.units import GIB, format_bytes, format_duration
from workbench.model.variant import Axis, Value
from workbench.steps import STEPS
from workbench.steps.options import MAX_UPDATES
from workbench_ui.design import toml_edits
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.design.limits_editor import LimitsEditor
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Notice,
    as_widget,
    column,
    label,
    row,
    show_tooltip,
    tooltip_html,
)
from workbench_ui.widgets.chips import Chips
from workbench_ui.widgets.form_card import CountSpinBox, FormCard

_STEP = Axis(
    "steps", "Step", "A step of your own.", str, offered=tuple(name for name in STEPS if name != "query")
)
_PRECISION = Axis(
    "precision",
    "Precision",
    "Add repeats until each timing's ratio to the baseline is known this well, or the time budget ends. "
    "Switch it off to run only the given number of repeats.",
    str,
    offered=("2%", "5%", "10%", "20%"),
    unit="±{}",
)
_DATA_FILE_FILTER = (
    "All files (*);;Data (*.sql *.dump *.csv *.tsv *.txt *.jsonl *.parquet *.zip *.tar *.gz *.zst *.xz *.bz2)"
)
_LARGE_FILES_BYTES, _SAMPLE_ROWS = 2 * GIB, 1_000_000
"""Newly chosen files are read at once. Above this size that could take hours, so they begin as a sample."""


class DataForm(FormCard):
    """The dataset, the steps, and the amounts: rows, updates, repeats, time budget and precision."""

    data_chosen = Signal()
    """Is emitted when the user has chosen files or a live database."""

    def __init__(self, editor: ExperimentEditor) -> None:
        super().__init__("Data and steps")
        self._editor = editor
        self.builtins = {
            name: Button(name, kind.help, partial(self._use_builtin, name), role="chip")
            for name, kind in BUILTINS.items()
        }
        self.files_button = Button(
            "Your files…",
            "A dump, or CSV, JSON Lines or Parquet files. You can also drop files or a folder on this page.",
            self._ask_for_files,
            role="chip",
        )
        self.live_dialog = LiveDatabaseDialog(self, editor)
        self.live_dialog.accepted.connect(self.data_chosen)
        self.live_dialog.finished.connect(lambda result: self.refresh())
        self.live_button = Button(
            "Live database…",
            "A read-only sample of a MySQL or PostgreSQL database.",
            self.live_dialog.open_filled_in,
            role="chip",
        )
        self.rows = CountSpinBox("row", "How many rows to generate.", 2_000_000_000, 100_000)
        self.sample_rows = CountSpinBox(
            "row", "How many rows of your files to load, as a sample. With 0, all are loaded.", 2_000_000_000
        )
        self.sample_rows.setMinimum(0)
        self.sample_rows.setSpecialValueText("All rows")
        self.sample_rows.setFixedWidth(150)
        self.sample_rows.valueChanged.connect(self._use_sample)
        self._description = label(role="muted", wrap=True)
        self._description.setMinimumWidth(1)  # otherwise a long file name would widen the page
        self.steps = Chips(_STEP, self._use_steps)
        self.steps.show_values(())
        for name, chip in self.steps.chips.items():
            chip.set_help(STEPS[str(name)].help)
        self.updates = CountSpinBox("update", "How many rows the update step changes.", MAX_UPDATES, 1000)
        self.repeats = CountSpinBox(
            "repeat", "How many times each variant runs. Repeats show how much the figures vary.", MAX_REPEATS
        )
        self.budget = QLineEdit(placeholderText="Time budget, like 1 h")
        self.budget.setAccessibleName("Time budget")
        self.budget.setToolTip(
            tooltip_html(
                'How long the run may take, such as "30 min". With a precision, repeats are added for this '
                "long. Without one, a pilot trial sizes the dataset to fit."
            )
        )
        self.budget.setFixedSize(160, self.rows.sizeHint().height())
        self.budget.editingFinished.connect(self._use_budget)
        for chip in (*self.builtins.values(), self.files_button, self.live_button):
            chip.setCheckable(True)
        for count, path in (
            (self.rows, ("dataset", "rows")),
            (self.updates, ("step", "update", "count")),
            (self.repeats, ("repeats",)),
        ):
            count.setFixedWidth(96 if count is self.repeats else 150)
            count.valueChanged.connect(
                lambda value, path=path: editor.apply_if_valid(
                    toml_edits.with_value(editor.text, path, value)
                )
            )
        sources = QFlowLayout()
        sources.setContentsMargins(0, 0, 0, 0)
        sources.setHorizontalSpacing(5)
        sources.setVerticalSpacing(5)
        for chip in (*self.builtins.values(), self.files_button, self.live_button):
            sources.addWidget(chip)
        self.add_row("Dataset", column(as_widget(sources), self._description, spacing=4))
        self.add_row("Steps", self.steps)
        amounts = (self.rows, self.sample_rows, self.repeats, self.updates, self.budget)
        self.add_row("Amount", row(*amounts, STRETCH, spacing=5))
        self.precision = Chips(_PRECISION, self._use_precision)
        self.add_row(_PRECISION.title, self.precision)
        self.limits = LimitsEditor(editor)
        self.add_row("Limits", self.limits)

    def refresh(self) -> None:
        experiment = self._editor.experiment
        source = experiment.dataset
        for name, chip in self.builtins.items():
            chip.setChecked(isinstance(source, BUILTINS[name]))
        self.files_button.setChecked(not isinstance(source, GeneratedSource | LiveSource))
        self.live_button.setChecked(isinstance(source, LiveSource))
        seconds = experiment.time_budget_seconds
        self.budget.setText(format_duration(seconds) if seconds else "")
        self.precision.show_values([f"{experiment.precision * 100:g}%"] if experiment.precision else [])
        self.limits.refresh()
        seconds = None if experiment.precision else seconds  # only then does the budget size the dataset
        self.rows.setVisible(isinstance(source, GeneratedSource) and not seconds)
        if isinstance(source, GeneratedSource):
            self.rows.show_value(source.rows)
        self.sample_rows.setVisible(isinstance(source, FileSource) and not seconds)
        if isinstance(source, FileSource):
            self.sample_rows.show_value(source.rows or 0)
        if seconds:
            self._description.setText(f"As many rows as fit from {source.title}.")
        elif isinstance(source, GeneratedSource):
            self._description.setText(f"About {format_bytes(source.estimated_bytes())} of generated rows.")
        elif isinstance(source, FileSource) and source.rows:
            self._description.setText(f"A sample of {source.title}.")
        else:
            self._description.setText(f"About {format_bytes(source.estimated_bytes())} from {source.title}.")
        self.steps.set_available([*map(str, _STEP.offered), *experiment.steps, *experiment.unlisted_steps])
        self.steps.show_values(experiment.steps)
        self.updates.setVisible("update" in experiment.steps)
        if "update" in experiment.steps:
            self.updates.show_value(int(experiment.steps["update"].get("count") or 1))
        self.repeats.show_value(experiment.repeats)

    def _use_budget(self) -> None:
        if self.budget.isModified():
            self.budget.setModified(False)
            typed = self.budget.text().strip() or None
            self._editor.apply_if_valid(toml_edits.with_value(self._editor.text, ("time_budget",), typed))

    def _use_precision(self, shares: list[Value]) -> None:
        text = toml_edits.with_value(self._editor.text, ("precision",), shares[-1] if shares else None)
        if not shares:  # or the budget would now resize the dataset
            text = toml_edits.with_value(text, ("time_budget",), None)
        self._editor.apply_if_valid(text)

    def _use_builtin(self, name: str) -> None:
        source = self._editor.experiment.dataset
        if source.title != name:
            # Generate about as much data as before, so that the run takes about as long.
            rows = int(float(f"{max(source.estimated_bytes() / BUILTINS[name].row_bytes, 1000):.1g}"))
            self._editor.apply_if_valid(toml_edits.with_dataset(self._editor.text, builtin=name, rows=rows))
        else:
            show_tooltip(self.builtins[name], "This is the dataset. Choose another one to replace it.")
        self.refresh()

    def use_files(self, files: list[str]) -> None:
        """Make these files the dataset."""
        # A file dialog gives no order, and tables must exist before their rows, so schema files go first.
        files = sorted(files, key=lambda file: ("schema" not in Path(file).name.lower(), file))
        if files and self._editor.apply_if_valid(toml_edits.with_dataset(self._editor.text, files=files)):
            if self._editor.experiment.dataset.estimated_bytes() > _LARGE_FILES_BYTES:
                self._use_sample(_SAMPLE_ROWS)
            else:
                self.data_chosen.emit()

    def _use_sample(self, rows: int) -> None:
        if self._editor.apply_if_valid(
            toml_edits.with_value(self._editor.text, ("dataset", "rows"), rows or None)
        ):
            self.data_chosen.emit()

    def _ask_for_files(self) -> None:
        self.use_files(QFileDialog.getOpenFileNames(self, "Choose your data", "", _DATA_FILE_FILTER)[0])
        self.refresh()

    def _use_steps(self, names: list[Value]) -> None:
        experiment = self._editor.experiment
        if "load" not in names:
            show_tooltip(
                self.steps.chips["load"], "The load always runs, because the other steps need its rows."
            )
        if "backup" in names and "backup" not in experiment.steps:
            names = [*names, "restore"]  # only a restore proves that a backup works
        self._editor.apply_if_valid(toml_edits.with_steps(experiment, names))


class LiveDatabaseDialog(QDialog):
    """Asks for the address of a live database, and for the tables and the number of rows to sample."""

    def __init__(self, parent: QWidget, editor: ExperimentEditor) -> None:
        super().__init__(parent)
        self._editor = editor
        self.setWindowTitle("Sample a live database")
        self.url = QLineEdit(
            placeholderText="mysql://user@host:3306/database  or  postgres://user@host/database"
        )
        self.password = QLineEdit(placeholderText="Kept in memory only", echoMode=QLineEdit.EchoMode.Password)
        self.tables = QLineEdit(placeholderText="All tables, or a list of names separated by commas")
        self.rows = CountSpinBox(
            "row", "The maximum number of rows to read from all tables together.", 2_000_000_000, 100_000
        )
        self.rows.show_value(LiveSource.rows)
        self.notice = Notice()
        form = FormCard("A sample of a live database", 90)
        form.body.insertWidget(
            1,
            label(
                "The database is only read, with short queries. The sample takes ranges of neighbouring keys "
                "from all over each table, so that it compresses like the whole table.",
                "muted",
                wrap=True,
            ),
        )
        for title, line in {"Address": self.url, "Password": self.password, "Tables": self.tables}.items():
            line.setAccessibleName(title)
            form.add_row(title, line)
        form.add_row("At most", row(self.rows, STRETCH))
        self.use_button = Button(
            "Take the sample",
            "Connect to the database and read the sample.",
            self._take_sample,
            role="primary",
        )
        self.use_button.setDefault(True)
        buttons = row(STRETCH, Button("Cancel", "Keep the dataset as it is.", self.reject), self.use_button)
        self.setLayout(layout := column(form, self.notice, buttons, spacing=12))
        layout.setContentsMargins(16, 16, 16, 16)
        self.setMinimumWidth(640)

    def open_filled_in(self) -> None:
        """Open the dialog, filled in from the experiment if its dataset is already a live database."""
        if isinstance(live := self._editor.experiment.dataset, LiveSource):
            self.url.setText(live.url)
            self.tables.setText(", ".join(live.tables))
            self.rows.show_value(live.rows)
        self.open()

    def _take_sample(self) -> None:
        try:
            url = parse_url(self.url.text())
        except ValueError as error:
            self.notice.show_text(f"That is not a database address; {error}")
            return
        if password := self.password.text() or password_in(self.url.text()):
            self._editor.passwords[url] = password
        self.password.clear()
        self.url.setText(url)
        self.notice.show_text("")
        tables = [name.strip() for name in self.tables.text().split(",") if name.strip()]
        text = toml_edits.with_dataset(
            self._editor.text, url=url, tables=tables or None, rows=self.rows.value()
        )
        self.done(self._editor.apply_if_valid(text))
