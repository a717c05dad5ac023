"""One figure as a bar for each variant."""

from functools import partial

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from workbench.analysis.figures import Figure
from workbench.analysis.summary import VariantResult
from workbench_ui import theme
from workbench_ui.widgets.basics import STRETCH, Button, Card, label, row, scrolling, tip

_ROW_PIXELS = (30, 46)
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class BarCard(Card):
    """Several figures share a card, with chips to choose among them."""

    def __init__(self, *figures: Figure) -> None:
        self._figures = figures
        self.bars = _Bars(figures[0])
        self._title = label(role="heading")
        self.chips = {
            figure: Button(figure.step, figure.help, partial(self._choose, figure), role="chip")
            for figure in figures
        }
        super().__init__(
            row(self._title, STRETCH, *self.chips.values(), spacing=4),
            label("Lower is better", "small"),
            scrolling(self.bars),
        )
        self.body.setSpacing(3)
        self._title.setMinimumHeight(24)
        for chip in self.chips.values():
            chip.setCheckable(True)
        self._choose(figures[0])

    def show_variants(self, variants: list[VariantResult], steps: tuple[str, ...]) -> None:
        offered = [figure for figure in self._figures if figure.step in steps]
        for figure, chip in self.chips.items():
            chip.setVisible(figure in offered and len(offered) > 1)
        if offered and self.bars.figure not in offered:
            self._choose(offered[0])
        self.bars.variants = variants
        self.bars.refresh()

    def _choose(self, chosen: Figure) -> None:
        for figure, chip in self.chips.items():
            chip.setChecked(figure is chosen)
        self._title.setText(chosen.title)
        self.setToolTip(tip(chosen.help))
        self.bars.figure = chosen
        self.bars.refresh()


class _Bars(QWidget):
    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.figure = figure
        self.variants: list[VariantResult] = []

    def refresh(self) -> None:
        self.setMinimumHeight(_ROW_PIXELS[0] * len(self.variants))
        self.setAccessibleName(self.figure.title)
        self.setAccessibleDescription(
            "; ".join(f"{one.label}: {one.text(self.figure)}" for one in self.variants)
        )
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        longest = max(
            (spread.high for one in self.variants if (spread := one.spread(self.figure))), default=0
        )
        height = min(self.height() / max(len(self.variants), 1), _ROW_PIXELS[1])
        width = self.width() - 4  # clear of the scroll bar
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for number, variant in enumerate(self.variants):
                top = number * height + (height - 30) / 2
                self._paint_text(painter, variant, QRectF(0, top, width, 18))
                self._paint_bar(painter, variant, QRectF(0, top + 19, width, height / 4.5), longest or 1)

    def _paint_text(self, painter: QPainter, variant: VariantResult, area: QRectF) -> None:
        colours, measured = theme.current(), variant.spread(self.figure)
        font = self.font()
        font.setPixelSize(12)
        value = "" if not measured and variant.status.is_open else variant.text(self.figure)
        for text, colour, weight in (
            (
                value,
                colours.text if measured else colours.muted,
                QFont.Weight.DemiBold if measured else QFont.Weight.Normal,
            ),
            (variant.change(self.figure, self.variants[0]), colours.muted, QFont.Weight.Normal),
        ):
            font.setWeight(weight)
            painter.setFont(font)
            painter.setPen(QColor(colour))
            painter.drawText(area, _RIGHT, text)
            area.setRight(area.right() - painter.fontMetrics().horizontalAdvance(text) - 8)
        painter.setPen(QColor(colours.text))
        name = painter.fontMetrics().elidedText(
            variant.label, Qt.TextElideMode.ElideMiddle, int(area.width())
        )
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, name)

    def _paint_bar(self, painter: QPainter, variant: VariantResult, track: QRectF, longest: float) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(theme.current().track))
        painter.drawRoundedRect(track, 3, 3)
        if spread := variant.spread(self.figure):
            scale = track.width() / longest
            painter.setBrush(QColor(variant.colour))
            painter.drawRoundedRect(QRectF(0, track.top(), spread.median * scale, track.height()), 3, 3)
            whisker = QRectF(
                spread.low * scale, track.center().y() - 1, (spread.high - spread.low) * scale, 2
            )
            painter.fillRect(whisker, QColor(theme.current().text))
