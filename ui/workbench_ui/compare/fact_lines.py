"""The text fields in which the user types facts about production."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QLineEdit

from workbench.model.records import Run
from workbench.results.projection.production import FACTS
from workbench_ui.widgets.basics import tooltip_html


class FactLines(dict[str, QLineEdit]):
    """A text field for each of these facts, by its key."""

    def __init__(self, keys: Iterable[str], on_edit: Callable[[], object]) -> None:
        super().__init__()
        self._shown: object = None
        for key in keys:
            fact = FACTS[key]
            line = self[key] = QLineEdit(placeholderText=f"Like {fact.example}")
            line.setAccessibleName(f"{fact.title}, {fact.unit}")
            line.setToolTip(tooltip_html(fact.help))
            line.editingFinished.connect(on_edit)

    @property
    def typed(self) -> dict[str, str]:
        """The text of each field that is filled in."""
        return {key: text for key, line in self.items() if (text := line.text().strip())}

    def show_facts_of(self, run: Run) -> None:
        if self._shown != (run.id, run.goal.production):  # a run in progress must not undo the typing
            self._shown = run.id, run.goal.production
            for key, line in self.items():
                line.setText(run.goal.production.get(key, ""))
