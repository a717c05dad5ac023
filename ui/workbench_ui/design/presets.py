"""A card for each preset, with the question that it answers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from workbench.spec.reading import parse_experiment, presets, read_text
from workbench_ui.widgets.basics import STRETCH, Button, column, label, row


class Presets(QWidget):
    def __init__(self, chosen: Callable[[Path], None]) -> None:
        super().__init__()
        self.cards: dict[Path, Button] = {}
        layout = row(spacing=10)
        for name, file in presets().items():
            preset = parse_experiment(read_text(file), file)
            card = self.cards[file] = Button(
                "", f"Start from the preset {name}.", partial(chosen, file), role="preset"
            )
            card.setAccessibleName(preset.name)
            card.setCheckable(True)
            card.setFixedHeight(74)
            text = column(
                label(preset.name, "heading"), label(preset.question, "muted", wrap=True), STRETCH, spacing=2
            )
            text.setContentsMargins(13, 9, 10, 4)
            card.setLayout(text)
            layout.addWidget(card, 1)
        self.setLayout(layout)

    def mark(self, source: Path) -> None:
        for file, card in self.cards.items():
            card.setChecked(file == source)
