"""The Advice and Estimates tabs, where the user states a goal and describes production."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from workbench.model.errors import BadInput
from workbench.model.records import Status
from workbench.results.advice.advice import briefing
from workbench.results.advice.decision import Candidate
from workbench.results.projection.production import PRODUCTION, Production
from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.reports import choice_tables, first_page
from workbench.results.reports.blocks import Paragraph, section
from workbench.steps.load import SIZE_IN_USE
from workbench_ui.compare.fact_lines import FactLines
from workbench_ui.compare.view_state import ViewState
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Notice,
    column,
    label,
    row,
    tooltip_html,
    with_stretch,
)
from workbench_ui.widgets.dropdown import Dropdown
from workbench_ui.widgets.form_card import FormCard, RemovableList
from workbench_ui.widgets.report_view import ReportView

_FORM_WIDTH = 330
_FACTS_FORM_WIDTH = 388
_UNIT_WIDTH = 108
_MAX_ROWS = 12
_LIMIT_HELP = (
    "20% allows a figure to be 20% worse than the baseline, and -40% requires it to be 40% better. "
    "1 h or 500G is an absolute limit, which applies at production's size if you give that under "
    "Estimates. Give a price there to limit the cost."
)


class _GoalTab(QWidget):
    """The base class of a tab with a form on the left and its results on the right."""

    def __init__(self, view_state: ViewState, heading: str, placeholder: str) -> None:
        super().__init__()
        self._view_state = view_state
        self.problem = Notice()
        self._form = FormCard(heading, 70)
        self.document = ReportView(heading, placeholder)
        self._form.setProperty("role", "")
        self._form.body.setContentsMargins(0, 0, 0, 0)
        self._form.setFixedWidth(_FORM_WIDTH)
        self.setLayout(with_stretch(row(self._form, self.document, spacing=24), self.document))

    def _shortlist(self, candidates: list[Candidate]) -> tuple[list[Candidate], list[Paragraph]]:
        """Return the candidates to list, and a note if some are left out.

        The selected and the best candidates come first. The list is short because Qt lays out a long table
        too slowly.
        """
        if len(candidates) <= _MAX_ROWS:
            return candidates, []
        advice, selection = self._view_state.advice, self._view_state.selection
        leading = {advice.baseline, *advice.ranking[:2]}
        order = {candidate: rank for rank, candidate in enumerate(advice.ranked_by(advice.deciding_figure))}

        def rank(candidate: Candidate) -> tuple[bool, bool, int]:
            is_selected = any(variant.index in selection for variant in candidate.variants.values())
            return not is_selected, candidate not in leading, order.get(candidate, len(order))

        note = (
            f"These are {_MAX_ROWS} of {len(candidates):,} choices. "
            "Select others on the Results tab to see them here. The report lists them all."
        )
        return sorted(candidates, key=rank)[:_MAX_ROWS], [Paragraph(note, "muted")]

    def _change_goal(self, **changes: object) -> bool:
        """Change the goal and return True, or show why the change is invalid and return False."""
        try:
            self._view_state.change_goal(**changes)
        except BadInput as error:
            self.problem.show_text(str(error))
            return False
        self.problem.show_text("")
        return True


class AdviceTab(_GoalTab):
    """The priority and the limits, beside the recommendation that follows from them."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(view_state, "Your goal", "")
        self.priority = Dropdown(
            "Priority",
            "The figure by which the variants are ranked.",
            lambda: self._change_goal(priority=self.priority.value),
        )
        self.limited = Dropdown("Limited figure", "The figure to set a limit on.", lambda: None)
        self.limits = RemovableList()
        self.amount = QLineEdit(placeholderText="20%, -40% or 1 h")
        self.amount.setAccessibleName("The limit")
        self.amount.setToolTip(tooltip_html(_LIMIT_HELP))
        self.amount.returnPressed.connect(self._add_limit)
        self.add_button = Button("Add", "Rule out the variants that do not meet this limit.", self._add_limit)
        self._form.add_row("Priority", self.priority)
        self._form.add_row("Limit on", column(self.limited, row(self.amount, self.add_button), spacing=6))
        notes = column(label(_LIMIT_HELP, "small", wrap=True), self.problem, self.limits, STRETCH)
        self._form.body.addLayout(notes, 1)

    def refresh(self) -> None:
        advice = self._view_state.advice
        figures = (*advice.comparison.figures, advice.projection.cost, *advice.comparison.query_figures)
        keys = {
            figure.heading: figure.key
            for figure in filter(None, figures)
            if figure.better and figure is not SIZE_IN_USE
        }
        self.priority.set_options(keys, advice.priority.key, force_default=True)
        self.limited.set_options(keys, next(key for key in keys.values() if key != advice.priority.key))
        limit_texts = advice.comparison.run.goal.limits
        self.limits.show_entries(
            {
                f"{limit.figure.heading}: {limit_texts[key]}": partial(
                    self._change_goal,
                    limits={other: text for other, text in limit_texts.items() if other != key},
                )
                for key, limit in zip(limit_texts, advice.limits, strict=True)
            }
        )
        if not advice.candidates:
            self.document.show_blocks([])
            return
        brief = briefing(advice)
        rejected, note = self._shortlist(choice_tables.ruled_out_candidates(advice))
        self.document.show_blocks(
            [
                *first_page.saving(brief),
                *first_page.gains_and_costs(brief),
                *first_page.confidence(brief),
                *first_page.next_step(brief),
                *choice_tables.judgement_section(advice),
                *section(
                    "Against the limits",
                    *choice_tables.limits_table(
                        advice, self._shortlist(choice_tables.ranked_candidates(advice))[0]
                    ),
                ),
                *section("Ruled out", choice_tables.objections_table(advice, rejected), *note),
                *section("Failed", choice_tables.unfinished_table(advice.comparison, Status.FAILED)),
            ]
        )

    def _add_limit(self) -> None:
        limits = self._view_state.comparison.run.goal.limits | {
            self.limited.value: self.amount.text().strip()
        }
        if self._change_goal(limits=limits):
            self.amount.clear()


class EstimatesTab(_GoalTab):
    """The facts about production, beside the estimates that are scaled to them."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(
            view_state,
            "Your production",
            "Enter production's size, or how much it writes a day, to see estimates.",
        )
        self.lines = FactLines(PRODUCTION, self._store_facts)
        self._form.setFixedWidth(_FACTS_FORM_WIDTH)
        for key, fact in PRODUCTION.items():
            self._form.add_row(fact.title, row(self.lines[key], _unit_label(fact.unit)))
        self.table = Dropdown("Table", "A table whose size in production you know.", lambda: None, 10)
        self.table_size = QLineEdit(placeholderText="300 GB")
        self.table_sizes = RemovableList()
        self.table_size.setAccessibleName("The table's size")
        self.table_size.setToolTip(
            tooltip_html("The table's size as the baseline stores it, or its number of rows.")
        )
        self.table_size.returnPressed.connect(self._add_table)
        self.add_button = Button(
            "Add", "Scale this table's estimates to the size that you entered.", self._add_table
        )
        self._form.add_row("One table", self.table)
        self._form.add_row("Its size", row(self.table_size, _unit_label("GB, TB or rows"), self.add_button))
        remembered = label("These facts are remembered for your next runs.", "small", wrap=True)
        self.recall_button = Button(
            "Use my last facts", "Fill in the facts that you gave for another run.", self._use_last_facts
        )
        notes = column(self.problem, self.table_sizes, row(remembered, self.recall_button), STRETCH)
        self._form.body.addLayout(notes, 1)

    def refresh(self) -> None:
        run = self._view_state.comparison.run
        self.lines.show_facts_of(run)
        self.recall_button.setVisible(
            bool(self._view_state.preferences.production) and not run.goal.production
        )
        advice = self._view_state.advice
        self.table.set_options({name: name for name in tables_of_variant(advice.comparison.baseline)})
        self.add_button.setEnabled(bool(self.table.value))
        entries = {}
        for name, (kind, _) in Production(run.goal.production).tables.items():
            key = _table_key(name, kind)
            unit = " rows" if kind == "rows" else ""
            entries[f"{name}: {run.goal.production[key]}{unit}"] = partial(self._remove_table, key)
        self.table_sizes.show_entries(entries)
        candidates, note = self._shortlist(choice_tables.ranked_candidates(advice))
        blocks = choice_tables.estimates_blocks(advice, candidates)
        self.document.show_blocks([*blocks[:1], *note, *blocks[1:]] if blocks else [])

    @property
    def _table_facts(self) -> dict[str, str]:
        facts = self._view_state.comparison.run.goal.production
        return {key: text for key, text in facts.items() if key not in PRODUCTION}

    def _store_facts(self, table_facts: dict[str, str] | None = None) -> bool:
        return self._change_goal(
            production=self.lines.typed | (self._table_facts if table_facts is None else table_facts)
        )

    def _use_last_facts(self) -> None:
        self._change_goal(production=self._view_state.remembered_production(self._view_state.comparison))

    def _add_table(self) -> None:
        """Store the typed size of a table. An amount without a unit is a number of rows."""
        text = self.table_size.text().strip()
        size_key = _table_key(self.table.value, "size")
        rows_key = _table_key(self.table.value, "rows")
        facts = {key: amount for key, amount in self._table_facts.items() if key not in (size_key, rows_key)}
        facts[rows_key if text[-1:].isdecimal() else size_key] = text
        if self._store_facts(facts):
            self.table_size.clear()

    def _remove_table(self, key: str) -> None:
        self._store_facts({other: text for other, text in self._table_facts.items() if other != key})


def _unit_label(text: str) -> QWidget:
    widget = label(text, "muted")
    widget.setMinimumWidth(_UNIT_WIDTH)
    return widget


def _table_key(table: str, kind: str) -> str:
    """Return the key under which a goal stores a table's `size` or `rows`."""
    return f"table.{table}.{kind}"
