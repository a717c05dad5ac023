"""The card of a step that is a mix, where its queries are shown and edited before the run."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from workbench.experiment.mix_text import mix_array
from workbench.model.units import parse_number
from workbench.steps.mix.queries import MixQuery
from workbench_ui.design import toml_edits
from workbench_ui.design.editor import ExperimentEditor
from workbench_ui.widgets.basics import Button, Card, label, row, tooltip_html, with_stretch

_COLUMNS = ("Query", "Weight", "Logged time", "SQL")
_NAME, _WEIGHT, _TIME, _SQL = range(len(_COLUMNS))
_ROW_HEIGHT, _MOST_VISIBLE_ROWS = 26, 9
_EDITING = "Double-click a cell to change it."
_EDITING_A_LOG = "The first change writes the mix into the experiment, in place of the log."


class MixCard(Card):
    """A table of a mix's queries, with what the mix covers of its log."""

    def __init__(self, name: str, editor: ExperimentEditor) -> None:
        self._name, self._editor = name, editor
        self._queries: tuple[MixQuery, ...] = ()
        self.hint = label(role="muted", wrap=True)
        self.add_button = Button("Add", "Add a query to the mix.", self._add, role="chip")
        self.remove_button = Button("Remove", "Remove the selected queries.", self._remove, role="chip")
        self.table = QTableWidget(0, len(_COLUMNS))
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setAccessibleName(f"The queries of the step {name}")
        self.table.setHorizontalHeaderLabels(_COLUMNS)
        self.table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        self.table.setTabKeyNavigation(False)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(_SQL, QHeaderView.ResizeMode.Stretch)
        # Queued, because the edit rebuilds the table whose cell is still being committed.
        self.table.cellChanged.connect(self._edit, Qt.ConnectionType.QueuedConnection)
        self.coverage = label(role="small", wrap=True)
        heading = row(label(name, "heading"), self.hint, self.add_button, self.remove_button)
        super().__init__(with_stretch(heading, self.hint), self.table, self.coverage)

    def show_mix(self, queries: Sequence[MixQuery], description: Sequence[str], is_from_log: bool) -> None:
        self.hint.setText(f"{_EDITING} {_EDITING_A_LOG if is_from_log else ''}" if queries else "")
        self.coverage.setText("\n".join(description))
        for control in (self.table, self.add_button, self.remove_button):
            control.setVisible(bool(queries))
        self.coverage.setVisible(bool(description))
        if tuple(queries) != self._queries:
            self._queries = tuple(queries)
            self._fill()

    def _fill(self) -> None:
        table = self.table
        table.blockSignals(True)
        table.setRowCount(len(self._queries))
        for position, query in enumerate(self._queries):
            time_share = "" if query.time_share is None else f"{query.time_share:.1%}"
            for column, text in enumerate((query.name, f"{query.weight:,.10g}", time_share, query.sql)):
                item = QTableWidgetItem(text)
                item.setToolTip(tooltip_html(query.sql))
                if column == _TIME:
                    item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                table.setItem(position, column, item)
        table.setColumnHidden(_TIME, all(query.time_share is None for query in self._queries))
        table.setFixedHeight(_ROW_HEIGHT * min(len(self._queries), _MOST_VISIBLE_ROWS) + 40)
        table.blockSignals(False)

    def _edit(self, position: int, column: int) -> None:
        item, queries = self.table.item(position, column), list(self._queries)
        text, query = item.text() if item else "", queries[position]
        try:
            if column == _WEIGHT:
                weight = parse_number(text)
                queries[position] = replace(query, weight=int(weight) if weight.is_integer() else weight)
            else:
                queries[position] = replace(query, name=text) if column == _NAME else replace(query, sql=text)
        except ValueError as error:
            self._editor.refused.emit(f"The weight of {query.name}: {error}")
            self._fill()
            return
        self._write(queries)

    def _add(self) -> None:
        names = {query.name for query in self._queries}
        name = next(name for number in range(1, len(names) + 2) if (name := f"query-{number}") not in names)
        self._write([*self._queries, MixQuery(name, "SELECT 1")])

    def _remove(self) -> None:
        selected = {index.row() for index in self.table.selectedIndexes()}
        if not selected or len(selected) == len(self._queries):
            self._editor.refused.emit("Select the queries to remove. At least one must stay in the mix.")
            return
        self._write([query for position, query in enumerate(self._queries) if position not in selected])

    def _write(self, queries: list[MixQuery]) -> None:
        text = toml_edits.with_value(self._editor.text, ("step", self._name, "mix"), mix_array(queries))
        if not self._editor.apply_if_valid(toml_edits.with_value(text, ("step", self._name, "log"), None)):
            self._fill()
