"""The SQL that each step will run, to read and to replace."""

from functools import partial

from PySide6.QtWidgets import QPlainTextEdit, QWidget

from workbench.datasets.prepared import Dataset
from workbench.datasets.source import Source
from workbench.errors import BadInput
from workbench.events import Event, Listener, Logged, Progress
from workbench.runner import Controls, prepare_dataset
from workbench.runtimes.base import Runtime
from workbench.spec.plan import Plan
from workbench.units import counted
from workbench.workloads import STEPS
from workbench_ui.bridge import Bridge
from workbench_ui.design import draft
from workbench_ui.design.editor import Editor
from workbench_ui.widgets.basics import Button, Card, column, label, row


class SqlTab(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self._plan: Plan | None = None
        self._runtime: Runtime | None = None
        self._prepared: dict[Source, Dataset] = {}
        self._bridge = Bridge(self)
        self._bridge.happened.connect(self._show_progress)
        self._bridge.succeeded.connect(self._prepared.update)
        self._bridge.failed.connect(editor.refused)
        self._bridge.ended.connect(lambda: self.refresh(self._plan, self._runtime))
        self.status = label(role="muted", wrap=True)
        self.prepare_button = Button(
            "Prepare the data",
            "Once, to derive the SQL from it. A dump is read by a throwaway server.",
            self._prepare,
            "database-search-outline",
        )
        header = row(self.status, self.prepare_button)
        header.setStretchFactor(self.status, 1)
        layout = column(header)
        self.texts: dict[str, QPlainTextEdit] = {}
        self._cards: dict[str, Card] = {}
        for name, step in STEPS.items():
            if "sql" in step.options:
                text = self.texts[name] = QPlainTextEdit(
                    tabChangesFocus=True, placeholderText="Derived from the data"
                )
                text.setAccessibleName(f"SQL of the step {name}")
                text.textChanged.connect(partial(self._replace, name))
                self._cards[name] = Card(label(name, "heading"), label(step.help, "muted", wrap=True), text)
                layout.addWidget(self._cards[name], 1)
        self.setLayout(layout)

    def refresh(self, plan: Plan | None, runtime: Runtime | None) -> None:
        self._plan, self._runtime = plan, runtime
        source = self._editor.experiment.dataset
        dataset = self._prepared.get(source)
        self.prepare_button.setVisible(not dataset and not source.sql(source.families[0]))
        self.prepare_button.setEnabled(bool(plan and runtime) and not self._bridge.busy)
        found = (
            f"{counted(dataset.rows, 'row')} in {counted(len(dataset.tables), 'table')}. " if dataset else ""
        )
        self.status.setText(
            f"{found}Type to replace a step's SQL; clear it to go back. "
            "In update, {column} stands for the value in a random row."
        )
        try:
            sql = plan.sql_in(plan.families[0], dataset) if plan else {}
        except BadInput as error:
            self._editor.refused.emit(self._editor.without_file(error))
            return
        for name, text in self.texts.items():
            self._cards[name].setVisible(name in self._editor.experiment.steps)
            if not text.hasFocus():  # what is being typed stays as it is typed
                text.blockSignals(True)
                text.setPlainText(sql.get(name, ""))
                text.blockSignals(False)

    def _replace(self, step: str) -> None:
        sql = self.texts[step].toPlainText().strip() or None
        self._editor.propose(draft.with_value(self._editor.text, ("step", step, "sql"), sql))

    def _prepare(self) -> None:
        plan, runtime = self._plan, self._runtime
        assert plan and runtime

        def work(listener: Listener, controls: Controls) -> dict[Source, Dataset]:
            return {plan.experiment.dataset: prepare_dataset(plan, runtime, listener, controls.cancel)}

        self._bridge.start(work)
        self.prepare_button.setEnabled(False)

    def _show_progress(self, events: list[Event]) -> None:
        match events[-1]:
            case Progress(text) | Logged(text):
                self.status.setText(text[:120])
