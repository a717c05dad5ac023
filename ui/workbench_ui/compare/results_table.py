"""The Results table, with a row for each variant and a column for each figure, and its Columns menu."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import (
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    Qt,
)
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QMenu, QTableView, QWidget

from workbench.model.figure import Figure
from workbench.results.charts.canvas import NORMAL_FONT
from workbench.results.charts.selection import goal_figures
from workbench.results.figures import headlines_of
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.load import SIZE, WRITE_AMPLIFICATION
from workbench_ui.compare.results_model import ResultsModel
from workbench_ui.compare.results_painting import LABEL_INDENT, FigureDelegate, VariantHeader
from workbench_ui.compare.view_state import ViewState
from workbench_ui.widgets.basics import Button, tooltip_html
from workbench_ui.widgets.painting import text_width

_MIN_WIDTH = 132
_MIN_WIDTH_WITH_INTERVALS = 176
_WRAPPED_WIDTH = 280


class ResultsTable(QTableView):
    """The sortable table of each variant's figures and their differences from the baseline."""

    def __init__(self, view_state: ViewState) -> None:
        super().__init__(showGrid=False, cornerButtonEnabled=False)
        self.setTabKeyNavigation(False)
        self._view_state = view_state
        self.rows = ResultsModel()
        self._is_syncing_selection = False
        self._sorting: tuple[Figure | None, bool] = None, False
        self.setAccessibleName("The figures against the baseline")
        self.labels = VariantHeader(self, self.rows)
        self.columns_button = ColumnsButton(self, view_state, self.refresh)
        self.columns_button.move(0, 2)  # into the corner above the labels
        self.setVerticalHeader(self.labels)
        self.setModel(self.rows)
        self.setItemDelegate(FigureDelegate(self, self.rows))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.sectionClicked.connect(self._sort)
        self.activated.connect(self._open_evidence)
        self.selectionModel().selectionChanged.connect(self._publish_selection)
        view_state.selection_changed.connect(self._follow_selection)

    def refresh(self) -> None:
        comparison = self._view_state.comparison
        sort_figure, is_reversed = self._sorting
        figures = self.columns_button.figures
        sort_figure = sort_figure if sort_figure in figures else None
        rows: list[VariantResult | str] = []
        for title, variants in comparison.groups(sort_figure).items():
            if sort_figure and is_reversed:
                variants = sorted(
                    variants, key=lambda variant: bool(variant.disqualification(sort_figure)), reverse=True
                )[::-1]
            rows += [title, *variants] if title else variants
        self.rows.set_contents(comparison, rows, sort_figure, is_reversed, figures)
        self._fit_columns()
        self._follow_selection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def _fit_columns(self) -> None:
        """Divide the table's width between the labels and the figures' columns."""
        has_repeats = any(not isinstance(entry, str) and entry.repeats > 1 for entry in self.rows.entries)
        min_widths = [
            max(
                text_width(figure.heading, NORMAL_FONT, False) + 34,
                _MIN_WIDTH_WITH_INTERVALS if figure.scatter and has_repeats else _MIN_WIDTH,
            )
            for figure in self.rows.figures
        ]
        texts = (entry if isinstance(entry, str) else entry.label for entry in self.rows.entries)
        widest = max((text_width(text, NORMAL_FONT, False) for text in texts), default=0) + LABEL_INDENT + 12
        free = self.width() - 12 - sum(min_widths)
        label_width = min(max(widest, _MIN_WIDTH), max(free, _WRAPPED_WIDTH))  # labels can wrap
        self.labels.fit_to(round(label_width))
        spare = max(free - label_width, 0)
        for column_index, min_width in enumerate(min_widths):
            self.setColumnWidth(column_index, int(min_width + spare / len(min_widths)))

    def _sort(self, column_index: int) -> None:
        """Cycle a column through three orders: the best first, the worst first, and as in the matrix."""
        figure = self.rows.figures[column_index]
        sort_figure, is_reversed = self._sorting
        if figure is not sort_figure:
            self._sorting = figure, False
        elif not is_reversed:
            self._sorting = figure, True
        else:
            self._sorting = None, False
        self.refresh()

    def _open_evidence(self, index: QModelIndex) -> None:
        if variant := self.rows.variant(index.row()):
            self._view_state.evidence_requested.emit(variant, self.rows.figures[index.column()])

    def _publish_selection(self) -> None:
        if not self._is_syncing_selection:
            numbers = (index.row() for index in self.selectionModel().selectedRows())
            self._view_state.select(variant.index for variant in map(self.rows.variant, numbers) if variant)

    def _follow_selection(self) -> None:
        selection = QItemSelection()
        last = self.rows.columnCount() - 1
        for number in range(self.rows.rowCount()):
            if (variant := self.rows.variant(number)) and variant.index in self._view_state.selection:
                selection.select(self.rows.index(number, 0), self.rows.index(number, last))
        self._is_syncing_selection = True
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_syncing_selection = False


class ColumnsButton(Button):
    """The button whose menu chooses the figures that the Results table shows."""

    def __init__(self, parent: QWidget, view_state: ViewState, on_change: Callable[[], None]) -> None:
        super().__init__("Columns", "Choose the figures that the table shows.", lambda: None, "table-column")
        self.setParent(parent)
        self._view_state, self._on_change = view_state, on_change
        self.choices = QMenu(self, toolTipsVisible=True)
        self.choices.aboutToShow.connect(self._fill_menu)
        self.setMenu(self.choices)

    @property
    def figures(self) -> list[Figure]:
        """The figures to show: the fixed ones, then those that the user or the defaults add."""
        user_choices = self._view_state.preferences.columns
        optional = (
            figure
            for figure in self._view_state.comparison.figures
            if user_choices.get(figure.key, figure.charted)
        )
        return list(dict.fromkeys([*self._fixed_figures, *optional]))

    @property
    def _fixed_figures(self) -> list[Figure]:
        """The figures that are always shown: size, write amplification, the headlines and the goal's."""
        run = self._view_state.comparison.run
        has_goal = run.goal.priority or run.goal.limits
        for_goal = goal_figures(self._view_state.advice) if has_goal else []
        return [SIZE, WRITE_AMPLIFICATION, *headlines_of(run), *for_goal]

    def _fill_menu(self) -> None:
        comparison = self._view_state.comparison
        menu = self.choices
        shown = self.figures
        fixed = self._fixed_figures
        menu.clear()
        menu.addAction("All figures", partial(self._set_shown, comparison.figures, True))
        menu.addAction("Only the leading figures", partial(self._set_shown, comparison.figures, False))
        for figures in comparison.sections.values():
            menu.addSeparator()
            for figure in figures:
                title = figure.heading.replace("&", "&&")
                action = menu.addAction(title, partial(self._set_shown, [figure], figure not in shown))
                action.setCheckable(True)
                action.setChecked(figure in shown)
                action.setEnabled(figure not in fixed)
                always = " This figure is always shown, because it is a leading figure or part of the goal."
                action.setToolTip(tooltip_html(figure.help + always if figure in fixed else figure.help))

    def _set_shown(self, figures: list[Figure], is_shown: bool) -> None:
        self._view_state.preferences.columns |= {figure.key: is_shown for figure in figures}
        self._on_change()
