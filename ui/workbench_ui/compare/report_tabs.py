"""The Plan, Tables and Queries tabs, which show sections of the report as documents."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.reports.blocks import Block, Paragraph
from workbench.results.reports.migration_plan import migration_blocks, migration_text
from workbench.results.reports.query_tables import query_blocks
from workbench.results.reports.sizes_by_table import (
    MAX_CHOICES,
    choices_with_table_sizes,
    sizes_table,
    table_figures,
)
from workbench.results.search.last_matrix import experiment_with
from workbench.results.statistics.comparison import Comparison
from workbench.steps.workload.result import SPEED_FIGURES
from workbench_ui.compare.table_storage_dialog import TableStorageDialog, combinable_variants
from workbench_ui.compare.view_state import ViewState
from workbench_ui.widgets.basics import STRETCH, Button, column, label, row, with_stretch
from workbench_ui.widgets.dropdown import Dropdown
from workbench_ui.widgets.report_view import ReportView


class PlanTab(QWidget):
    """The migration plan from the baseline to the winner."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state = view_state
        self.title = label(role="heading", wrap=True)
        self.document = ReportView("Migration plan")
        self.copy_button = Button(
            "Copy the plan",
            "Copy the plan as text, with the rollback commented out.",
            self._copy,
            "content-copy",
        )
        self.setLayout(
            column(with_stretch(row(self.title, self.copy_button), self.title), self.document, spacing=6)
        )

    def refresh(self) -> None:
        advice = self._view_state.advice
        plan = advice.migration
        if plan:
            self.title.setText(f"From {plan.baseline} to {plan.winner}")
        elif advice.winner:
            self.title.setText("The baseline wins, so there is nothing to change.")
        else:
            self.title.setText("There is no plan, because no choice wins. The Advice tab says why.")
        self.copy_button.setEnabled(bool(plan))
        self.document.show_blocks(migration_blocks(plan) if plan else [])

    def _copy(self) -> None:
        if plan := self._view_state.advice.migration:
            QGuiApplication.clipboard().setText(migration_text(plan))


class TablesTab(QWidget):
    """The size of each table under each choice."""

    experiment_requested = Signal(object, str)
    """Carries the run, and the text of an experiment that was derived from it."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state = view_state
        self._help = label(role="muted", wrap=True)
        self.figure = Dropdown("Figure", "Which part of each table is shown.", self.refresh, 14)
        self.document = ReportView(
            "Sizes by table", "None of the variants that are shown has sizes by table."
        )
        self.combine_button = Button(
            "A storage for each table…",
            "Give each table one of these storages, and open that as an experiment.",
            self._combine,
            "table-edit",
        )
        choices = with_stretch(
            row(label("Figure", "muted"), self.figure, self._help, self.combine_button), self._help
        )
        self.setLayout(column(choices, self.document, spacing=10))

    @staticmethod
    def suits(comparison: Comparison) -> bool:
        """Return whether the run measured the sizes of single tables."""
        return any(map(tables_of_variant, comparison.all_variants))

    def refresh(self) -> None:
        advice = self._view_state.advice
        self.figure.set_options({figure.title: figure for figure in table_figures(advice)})
        self._help.setText(f"{self.figure.value.help} Changes are relative to the baseline.")
        candidates = choices_with_table_sizes(advice, self._view_state.selection)
        blocks: list[Block] = []
        if candidates:
            blocks.append(sizes_table(advice, candidates, self.figure.value))
        if len(candidates) > MAX_CHOICES:
            note = f"These are {MAX_CHOICES} of {len(candidates):,} choices. Select others to see them."
            blocks.append(Paragraph(note, "muted"))
        self.document.show_blocks(blocks)
        comparison = advice.comparison
        self.combine_button.setVisible(
            not comparison.run.parts
            and len(tables_of_variant(comparison.baseline)) > 1 < len(combinable_variants(comparison))
        )

    def _combine(self) -> None:
        comparison = self._view_state.comparison
        dialog = TableStorageDialog(self, comparison)
        if dialog.exec():
            text = experiment_with(comparison.run, [comparison.baseline.axes, dialog.variant])
            self.experiment_requested.emit(comparison.run, text)
        dialog.deleteLater()


class QueriesTab(QWidget):
    """One figure of each query of each mix."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__()
        self._view_state = view_state
        self.figure = Dropdown("Figure", "The figure that is shown for each query.", self.refresh, 14)
        self.document = ReportView("Queries", "This run has no mix of queries.")
        self.setLayout(column(row(label("Figure", "muted"), self.figure, STRETCH), self.document, spacing=10))

    def refresh(self) -> None:
        self.figure.set_options({figure.title: figure.name for figure in SPEED_FIGURES}, "p99")
        self.document.show_blocks(list(query_blocks(self._view_state.comparison, (self.figure.value,))))
