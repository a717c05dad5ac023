"""The dataset and the steps."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog
from superqt import QElidingLabel

from workbench.datasets import BUILTINS
from workbench.datasets.generated import Generated
from workbench.spec.reading import MAX_REPEATS, MAX_UPDATES
from workbench.units import format_bytes
from workbench.variant import Axis, Value
from workbench.workloads import STEPS
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.design.form import Count, Form
from workbench_ui.widgets.basics import STRETCH, Button, row, tip
from workbench_ui.widgets.chips import Chips

_STEP = Axis("steps", "Step", "", str, offered=tuple(STEPS))


class DataForm(Form):
    def __init__(self, editor: Editor) -> None:
        super().__init__("Data and steps")
        self._editor = editor
        self.builtins = {
            name: Button(name, kind.help, partial(self._use_builtin, name), role="chip")
            for name, kind in BUILTINS.items()
        }
        self.dump_button = Button(
            "Your dump…", "SQL files from mysqldump or a tool like it.", self._use_dump, role="chip"
        )
        self.rows = Count("row", "How many rows to generate.", 2_000_000_000, 100_000)
        self._about = QElidingLabel(textFormat=Qt.TextFormat.PlainText)
        self._about.setProperty("role", "muted")
        self.steps = Chips(_STEP, self._use_steps)
        self.steps.show_values(())
        for name, chip in self.steps.chips.items():
            chip.setToolTip(tip(STEPS[str(name)].help))
        self.updates = Count("update", "How many rows the update step changes.", MAX_UPDATES, 1000)
        self.repeats = Count("repeat", "How often each variant is run. Repeats show the spread.", MAX_REPEATS)
        for chip in (*self.builtins.values(), self.dump_button):
            chip.setCheckable(True)
        for count, path in (
            (self.rows, ("dataset", "rows")),
            (self.updates, ("step", "update", "count")),
            (self.repeats, ("repeats",)),
        ):
            count.setFixedWidth(130)
            count.valueChanged.connect(
                lambda value, path=path: editor.propose(draft.with_value(editor.text, path, value))
            )
        dataset = row(*self.builtins.values(), self.dump_button, self.rows, self._about, spacing=5)
        dataset.setStretchFactor(self._about, 1)
        self.add_row("Dataset", dataset)
        self.add_row("Steps", self.steps)
        self.add_row("Amount", row(self.repeats, self.updates, STRETCH, spacing=5))

    def refresh(self) -> None:
        experiment = self._editor.experiment
        source = experiment.dataset
        for name, chip in self.builtins.items():
            chip.setChecked(isinstance(source, BUILTINS[name]))
        self.dump_button.setChecked(not isinstance(source, Generated))
        self.rows.setVisible(isinstance(source, Generated))
        if isinstance(source, Generated):
            self.rows.show_value(source.rows)
        self._about.setText(
            f" about {format_bytes(source.rough_bytes())}"
            + ("" if isinstance(source, Generated) else f" in {source.title}")
        )
        self.steps.show_values(experiment.steps)
        self.updates.setVisible("update" in experiment.steps)
        if "update" in experiment.steps:
            self.updates.show_value(experiment.steps["update"].count)
        self.repeats.show_value(experiment.repeats)

    def _use_builtin(self, name: str) -> None:
        source = self._editor.experiment.dataset
        if source.title != name:
            # About as much data as before, so that the run takes about as long.
            rows = int(float(f"{max(source.rough_bytes() / BUILTINS[name].row_bytes, 1000):.1g}"))
            self._editor.propose(draft.with_dataset(self._editor.text, builtin=name, rows=rows))
        self.refresh()

    def _use_dump(self) -> None:
        files, _ = QFileDialog.getOpenFileNames(
            self, "Choose a dump", "", "SQL (*.sql *.gz *.xz *.bz2);;All files (*)"
        )
        if files:
            # A dialog has no order, and tables must exist before their rows. The TOML tab shows the result.
            files.sort(key=lambda file: ("schema" not in Path(file).name.lower(), file))
            self._editor.propose(draft.with_dataset(self._editor.text, files=files))
        self.refresh()

    def _use_steps(self, names: list[Value]) -> None:
        experiment = self._editor.experiment
        if "backup" in names and "backup" not in experiment.steps:
            names = [*names, "restore"]  # which alone proves it
        self._editor.propose(draft.with_steps(experiment, names))
