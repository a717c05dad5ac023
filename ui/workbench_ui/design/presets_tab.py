"""The Presets tab: a searchable card for each preset, grouped by the question that it answers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QGridLayout, QLineEdit, QSizePolicy, QWidget

from workbench.experiment.reading import presets, read_experiment_text
from workbench_ui.design.preset_titles import preset_document
from workbench_ui.widgets.basics import STRETCH, Button, as_widget, column, label, scroll_area

GROUPS = {
    "How do I save disk space?": (
        *("quick", "innodb-compression", "page-codecs", "zfs-records", "postgres", "compression-study"),
    ),
    "How do I back up and recover?": (
        *("backup-strategies", "postgres-backups", "restore-ladder", "sparse-copy", "crash-recovery"),
        *("point-in-time", "deduplication", "backup-schedule", "xtrabackup", "mysql-shell"),
    ),
    "How do I rebuild a replica?": ("replica-rebuild", "replica-lag", "galera-join"),
    "Which server or engine suits my data?": ("engines", "mysql-or-mariadb", "transaction-grouping"),
    "How much hardware do I need?": ("cache-fit", "data-over-cache", "disks", "cloud-disk", "thread-scaling"),
    "What does safety cost?": ("durability", "encryption", "long-read"),
    "How do I speed up a query?": ("query-shapes", "parallel-workers"),
}
_OTHERS = "Other questions"
_COLUMNS = 3


class PresetsTab(QWidget):
    """The cards of all presets, under a search field."""

    def __init__(self, on_choose: Callable[[Path], None]) -> None:
        super().__init__()
        self.search = QLineEdit(placeholderText="Search the presets, such as zstd, MyRocks or restore")
        self.search.setAccessibleName("Search the presets")
        self.search.setClearButtonEnabled(True)
        self.cards: dict[Path, Button] = {}
        self.groups: dict[str, _Group] = {}
        ungrouped = presets()
        for question, names in (GROUPS | {_OTHERS: tuple(ungrouped)}).items():
            files = [ungrouped.pop(name) for name in names if name in ungrouped]
            self.cards |= (cards := {file: _card(file, on_choose) for file in files})
            self.groups[question] = _Group(question, cards)
        self.nothing_found = label("No preset has all of these words.", "muted")
        listing = column(*self.groups.values(), self.nothing_found, STRETCH, spacing=14)
        listing.setContentsMargins(0, 0, 4, 0)
        self.setLayout(column(self.search, scroll_area(as_widget(listing)), spacing=10))
        self.search.textChanged.connect(self._filter)
        self._filter("")

    def highlight(self, source: Path | None) -> None:
        """Highlight the card of this preset, and no other."""
        for file, card in self.cards.items():
            card.setChecked(file == source)

    def _filter(self, query: str) -> None:
        counts = [group.show_matches(query.casefold().split()) for group in self.groups.values()]
        self.nothing_found.setVisible(not any(counts))


class _Group(QWidget):
    def __init__(self, question: str, cards: dict[Path, Button]) -> None:
        super().__init__()
        self._texts = {
            card: f"{question} {file.stem} {read_experiment_text(file)}".casefold()
            for file, card in cards.items()
        }
        self._grid = QGridLayout()
        for index in range(_COLUMNS):
            self._grid.setColumnStretch(index, 1)
            self._grid.setColumnMinimumWidth(index, 1)  # otherwise an empty column loses its gap
        self.setLayout(column(label(question, "heading"), self._grid, spacing=6))
        self._grid.setSpacing(8)

    def show_matches(self, words: list[str]) -> int:
        """Show the cards whose files contain every word, and return their number."""
        matches = [card for card, text in self._texts.items() if all(word in text for word in words)]
        for card in self._texts:
            self._grid.removeWidget(card)
        for index, card in enumerate(matches):
            self._grid.addWidget(card, *divmod(index, _COLUMNS))
        for card in self._texts:
            card.setVisible(card in matches)
        self.setVisible(bool(matches))
        return len(matches)


def _card(file: Path, on_choose: Callable[[Path], None]) -> Button:
    preset = preset_document(file) or {}
    help = f"Start from the preset {file.stem}. Your own dataset and SQL are kept."
    card = Button("", help, partial(on_choose, file), role="preset")
    card.setAccessibleName(name := preset.get("name", file.stem))
    card.setCheckable(True)
    card.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    question = label(preset.get("question", ""), "muted", wrap=True)
    card.setLayout(text := column(label(name, "name", wrap=True), question, STRETCH, spacing=2))
    text.setContentsMargins(12, 8, 10, 8)
    return card
