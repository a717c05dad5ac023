"""The SQL tab, which shows each step's SQL and lets the user replace it, add queries and try them."""

from collections.abc import Callable, Container
from contextlib import suppress
from functools import partial
from itertools import chain, count

from PySide6.QtWidgets import QFileDialog, QInputDialog, QMenu, QPlainTextEdit, QWidget

from workbench.datasets.live_source import LiveSource
from workbench.datasets.query_logs.summary import SOURCE, log_title
from workbench.experiment.mix_text import mix_array
from workbench.model.errors import BadInput
from workbench.model.variant import STEP
from workbench.runner.sql_check import SqlOutcome
from workbench.steps import STEPS
from workbench.steps.mix.queries import MixQuery
from workbench.steps.options import parse_step_name
from workbench.steps.query import QueryOptions
from workbench_ui.design import toml_edits
from workbench_ui.design.axes_form import SET_PER_GROUP_NOTE
from workbench_ui.design.dataset_preparer import DatasetPreparer
from workbench_ui.design.editor import ExperimentEditor, without_file_name
from workbench_ui.design.mix_card import MixCard
from workbench_ui.design.sql_checker import SqlChecker
from workbench_ui.design.toml_tab import replace_text
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Card,
    Notice,
    as_widget,
    column,
    label,
    row,
    scroll_area,
)

_HINT = (
    "Type to replace a step's SQL, or clear the field to restore it. "
    "{column} stands for that column's value in a random row."
)
_NOTHING_TO_TRY = "There is no SQL of your own to try. Type some for a step, or add a query."
_EDITABLE_KEYS = ("sql", "setup")


class SqlTab(QWidget):
    """A card for each step that runs SQL, with the buttons that add a query and try the SQL."""

    def __init__(self, editor: ExperimentEditor, preparer: DatasetPreparer) -> None:
        super().__init__()
        self._editor, self._preparer = editor, preparer
        self.has_own_sql = self._was_restored = False
        self.checker = SqlChecker(self, editor)
        self.status = label(role="muted", wrap=True)
        self.problem = Notice()
        self.prepare_button = Button(
            "Read the data",
            "Import the data, so that each step's SQL can be derived from it.",
            preparer.request,
            "database-search-outline",
        )
        self.add_button = Button(
            "Add a query…", "Add a step that runs your own SQL.", self._add_query, "plus"
        )
        self.mix_button = Button(
            "Add a mix", "Add a step that runs a weighted mix of queries.", lambda: None, "plus"
        )
        self.mix_menu = QMenu(self.mix_button)
        self.mix_menu.addAction("From a query log or exported digests…", self._ask_for_log)
        self.live_action = self.mix_menu.addAction(
            "From the live database's digests", partial(self.add_log, SOURCE)
        )
        self.mix_menu.addAction(
            "Of my own queries", partial(self._add_mix, "mix", mix_array([MixQuery("query-1", "SELECT 1")]))
        )
        self.mix_button.setMenu(self.mix_menu)
        self.try_button = Button(
            "Try",
            "Run your SQL once on a real server, with a sample of the data. Nothing is stored.",
            self._try_or_stop,
            "play-outline",
        )
        buttons = row(self.add_button, self.mix_button, STRETCH, self.prepare_button, self.try_button)
        header = column(buttons, self.status, spacing=6)
        self.texts: dict[str, QPlainTextEdit] = {}
        self.setups: dict[str, QPlainTextEdit] = {}
        self.cards: dict[tuple[str, str], StepCard] = {}
        self.mixes: dict[str, MixCard] = {}
        self._list = column(STRETCH)
        self.setLayout(column(header, self.problem, scroll_area(as_widget(self._list))))
        preparer.changed.connect(self._refresh)
        self.checker.changed.connect(self._refresh)
        editor.restored.connect(self._show_restored)

    def _show_restored(self) -> None:
        self._was_restored = True
        self._refresh()

    def _refresh(self) -> None:
        """Show each step's SQL. The field that is being typed in changes only after an undo or a redo."""
        preparer, plan = self._preparer, self._preparer.plan
        self._refresh_header()
        if not plan:
            return
        overwrites, self._was_restored = self._was_restored, False
        self._planned = cell = (plan.runnable or plan.variants)[0]
        try:
            sql = plan.sql_of(cell, preparer.step_plans)
        except BadInput as error:
            self.problem.show_text(without_file_name(error))
            sql = plan.sql_of(cell, None)
        mixes = {
            name: one for name, one in cell.steps.items() if isinstance(one, QueryOptions) and one.is_mix
        }
        shown = {
            name: one for name, one in cell.steps.items() if STEPS[one.kind].shows_sql and name not in mixes
        }
        self._show_cards([(name, one.kind) for name, one in shown.items()])
        self._show_mixes(mixes)
        experiment = self._editor.experiment
        axes = {axis for choices in (experiment.matrix, *experiment.groups) for axis in choices}
        for (name, _), card in self.cards.items():
            card.show_sql(
                sql.get(name, ""), cell.steps[name].text_for("setup", cell.server.family), overwrites
            )
            card.lock_varied(
                {key for key in _EDITABLE_KEYS for axis in axes if axis.startswith(f"{STEP}{name}.{key}")}
            )
            card.show_outcomes(self.checker.outcomes_of(name))

    def _refresh_header(self) -> None:
        preparer, checker = self._preparer, self.checker
        is_reading, is_trying = preparer.task.busy, checker.task.busy
        self.status.setText(preparer.progress if is_reading else checker.progress if is_trying else _HINT)
        self.problem.show_text(preparer.problem or checker.problem or checker.failures)
        self.prepare_button.setVisible(not preparer.dataset or preparer.has_unread_logs)
        self.live_action.setEnabled(isinstance(self._editor.experiment.dataset, LiveSource))
        self.prepare_button.set_disabled_reason(
            "The data is being read." if is_reading else preparer.why_not_start
        )
        self.try_button.set_title("Stop" if is_trying else "Try")
        obstacle = preparer.why_not_start or ("" if self.has_own_sql else _NOTHING_TO_TRY)
        self.try_button.set_disabled_reason("" if is_trying else obstacle)

    def _try_or_stop(self) -> None:
        if self.checker.task.busy:
            self.checker.task.controls.stop()
        elif (plan := self._preparer.plan) and (runtime := self._preparer.runtime):
            self.checker.start(plan, runtime)

    def _show_cards(self, steps: list[tuple[str, str]]) -> None:
        if steps == list(self.cards):
            return
        for card in self.cards.values():
            card.hide()
            card.deleteLater()
        self.cards = {
            (name, kind): StepCard(name, kind, partial(self._write_sql, name)) for name, kind in steps
        }
        self.texts = {name: card.sql for (name, _), card in self.cards.items()}
        self.setups = {name: card.setup for (name, _), card in self.cards.items() if card.setup}
        for place, card in enumerate(self.cards.values()):
            self._list.insertWidget(len(self.mixes) + place, card)

    def _show_mixes(self, mixes: dict[str, QueryOptions]) -> None:
        """Show a card for each mix, above the other steps."""
        for name in self.mixes.keys() - mixes.keys():
            self.mixes[name].hide()
            self.mixes.pop(name).deleteLater()
        step_plans = self._preparer.step_plans
        for name, options in mixes.items():
            if name not in self.mixes:
                self.mixes[name] = MixCard(name, self._editor)
                self._list.insertWidget(len(self.mixes) - 1, self.mixes[name])
            operation = None
            with suppress(BadInput):  # it is shown above the cards
                operation = step_plans.mix(self._planned, name) if step_plans and options.log else None
            if operation:
                self.mixes[name].show_mix(operation.queries, operation.description, is_from_log=True)
            else:
                unread = (
                    [f"The mix is derived from {log_title(options.log)} once it is read."]
                    if options.log
                    else []
                )
                self.mixes[name].show_mix(options.mix or (), unread, is_from_log=False)

    def add_log(self, log: str) -> None:
        """Add a step whose mix comes from this log, and read the log."""
        if self._add_mix("log", log):
            self._preparer.request()

    def _ask_for_log(self) -> None:
        if file := QFileDialog.getOpenFileName(self, "Choose a query log, or an export of digests")[0]:
            self.add_log(file)

    def _add_mix(self, key: str, value: object) -> bool:
        experiment = self._editor.experiment
        taken = (*experiment.steps, *experiment.unlisted_steps)
        name = next(name for name in chain(["app"], (f"app-{n}" for n in count(2))) if name not in taken)
        text = toml_edits.with_steps(experiment, [*experiment.steps, name])
        return self._editor.apply_if_valid(toml_edits.with_value(text, ("step", name, key), value))

    def _write_sql(self, step: str, key: str, text: QPlainTextEdit) -> None:
        """Write a field's text into the experiment, under the server family's own key if the step has one."""
        options = self._editor.experiment.steps[step]
        typed = text.toPlainText().strip()
        if options.get(own := f"{key}_{self._planned.server.family}"):
            key = own
        if (
            typed or key.startswith("setup") or not STEPS[options.kind].needs_sql
        ):  # a query has no default SQL
            edited = toml_edits.with_value(self._editor.text, ("step", step, key), typed or None)
            self._editor.apply_if_valid(edited, typed_in=text)

    def _add_query(self) -> None:
        typed, is_accepted = QInputDialog.getText(self, "Add a query", "The step's name, like top-customers:")
        experiment = self._editor.experiment
        if not is_accepted:
            return
        try:
            name = parse_step_name("-".join(typed.split()))
            if name in (*STEPS, *experiment.steps, *experiment.unlisted_steps):
                raise ValueError(f"there is a step {name} already.")
        except ValueError as error:
            self.problem.show_text(f"Choose another name: {error}")
            return
        text = toml_edits.with_steps(experiment, [*experiment.steps, name])
        if (
            self._editor.apply_if_valid(toml_edits.with_value(text, ("step", name, "sql"), "SELECT 1"))
            and name in self.texts
        ):
            self.texts[name].setFocus()
            self.texts[name].selectAll()


_FIXED_SQL_NOTE = (
    "This step's SQL is derived from the data and cannot be replaced. Add a query to run your own."
)


class StepCard(Card):
    """One step on the SQL tab: its SQL, its setup statements, and the outcomes of trying them."""

    def __init__(self, name: str, kind: str, typed: Callable[[str, QPlainTextEdit], None]) -> None:
        self._name, self._typed, self._keys = name, typed, STEPS[kind].options
        heading = row(label(name, "heading"), label(STEPS[kind].help, "muted", wrap=True))
        heading.setStretch(1, 1)
        super().__init__(heading)
        self.sql = self._add_field(
            "sql", "The SQL is derived from the data, once the data has been read", 104
        )
        self.setup: QPlainTextEdit | None = None
        if "setup" in self._keys:
            self.setup = self._add_field("setup", "Any SQL to run before this step, such as CREATE INDEX", 44)
        self.remark = Notice("small")
        self.success = Notice("success")
        self.failure = Notice()
        for notice in (self.remark, self.success, self.failure):
            self.body.addWidget(notice)

    def show_sql(self, sql: str, setup: str | None, overwrites: bool) -> None:
        """Fill in the fields. The field that has the focus is replaced only with `overwrites`."""
        for field, text in ((self.sql, sql), (self.setup, setup or "")):
            if field and (overwrites or not field.hasFocus()) and field.toPlainText() != text:
                replace_text(field, text)

    def lock_varied(self, varied_keys: Container[str]) -> None:
        """Make the fields read-only whose SQL is fixed or varies by variant, and say why."""
        reason = (
            SET_PER_GROUP_NOTE if "sql" in varied_keys else "" if "sql" in self._keys else _FIXED_SQL_NOTE
        )
        self.sql.setReadOnly(bool(reason))
        if self.setup:
            self.setup.setReadOnly("setup" in varied_keys)
        self.remark.show_text(reason or (SET_PER_GROUP_NOTE if "setup" in varied_keys else ""))

    def show_outcomes(self, outcomes: list[SqlOutcome]) -> None:
        for notice, has_failed in ((self.success, False), (self.failure, True)):
            lines = (
                f"{outcome.variant}: {outcome.text}"
                for outcome in outcomes
                if outcome.has_failed == has_failed
            )
            notice.show_text("\n".join(lines))

    def _add_field(self, key: str, placeholder: str, height: int) -> QPlainTextEdit:
        text = QPlainTextEdit(tabChangesFocus=True, placeholderText=placeholder, undoRedoEnabled=False)
        text.setAccessibleName(f"{key} of the step {self._name}")
        text.setFixedHeight(height)
        text.textChanged.connect(lambda: self._typed(key, text))
        self.body.addWidget(text)
        return text
