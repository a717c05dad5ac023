"""One trial over time, with its steps shaded."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent
from PySide6.QtGui import QColor

from workbench.analysis.timeline import Timeline
from workbench.units import MIB
from workbench_ui import theme

# Title, the timeline's field, the unit in that field's terms, and whether the scale is logarithmic.
_PLOTS = (
    ("Size (MiB)", "data_bytes", MIB, False),
    ("Written (MiB)", "written_bytes", MIB, False),
    ("Throughput (operations/s)", "operations_per_second", 1, True),
    ("Mean statement latency (ms)", "latency_seconds", 0.001, True),
)


class Timelines(pg.GraphicsLayoutWidget):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Timelines of the chosen trial")
        self.ci.setContentsMargins(0, 0, 6, 0)
        self.plots = [_Plot(*description) for description in _PLOTS]
        for number, plot in enumerate(self.plots):
            self.addItem(plot, *divmod(number, 2))
        for plot in self.plots[2:]:
            plot.setLabel("bottom", "seconds into the trial")
        self._tint()

    def show_timeline(self, timeline: Timeline, colour: str) -> None:
        for plot in self.plots:
            plot.show_timeline(timeline, colour)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange and hasattr(self, "plots"):
            self._tint()
        super().changeEvent(event)

    def _tint(self) -> None:
        self.setBackground(theme.current().card)
        for plot in self.plots:
            plot.tint()


class _Decades(pg.AxisItem):  # type: ignore[misc]
    def logTickValues(
        self, low: float, high: float, size: float, standard: object
    ) -> list[tuple[float, list[int]]]:
        stride = 1 if size / max(high - low, 1) > 16 else 2
        return [(1, list(range(int(np.ceil(low)), int(high) + 1, stride)))]

    def logTickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        return [pg.siFormat(10**value, space=False) if value >= 3 else f"{10**value:g}" for value in values]


class _Plot(pg.PlotItem):  # type: ignore[misc]
    def __init__(self, title: str, field: str, unit: float, logarithmic: bool) -> None:
        super().__init__(axisItems={"left": _Decades("left")}, enableMenu=False)
        self._title, self._field, self._unit, self._logarithmic = title, field, unit, logarithmic
        self._shades: list[tuple[pg.LinearRegionItem, pg.TextItem]] = []
        self.setMouseEnabled(False, False)
        self.hideButtons()
        self.setLogMode(y=logarithmic)
        self.getAxis("left").setWidth(42)
        for side in ("left", "bottom"):
            self.getAxis(side).setStyle(maxTickLevel=0, tickLength=3)
            self.getAxis(side).enableAutoSIPrefix(False)
        self.curve = self.plot(connect="finite", antialias=True)
        self.curve.setDownsampling(auto=True, method="peak")

    def show_timeline(self, timeline: Timeline, colour: str) -> None:
        values = np.array(getattr(timeline, self._field), dtype=float) / self._unit
        shown = values[values > 0]
        # A step of one statement is a single point, which a line would not show.
        dots = {
            "symbol": "o" if self._logarithmic and len(values) < 400 else None,
            "symbolSize": 4,
            "symbolPen": None,
        }
        self.curve.setData(
            timeline.at_seconds if len(shown) else [],
            values if len(shown) else [],
            pen=pg.mkPen(colour, width=2 if len(values) < 400 else 1),
            symbolBrush=colour,
            **dots,
        )
        if self._logarithmic:
            low, high = (np.floor(np.log10(shown.min())), np.log10(shown.max())) if len(shown) else (0, 2)
            top = high + max((high - low) * 0.3, 0.5)
        else:
            low, top = 0, 1.3 * shown.max() if len(shown) else 1
        first, last = min(timeline.at_seconds, default=0), max(timeline.at_seconds, default=10)
        self.setRange(xRange=(first, last + 0.08 * (last - first) + 0.1), yRange=(low, top), padding=0)
        while len(self._shades) < len(timeline.spans):
            self._add_shade()
        for number, (shade, name) in enumerate(self._shades):
            for item in (shade, name):
                item.setVisible(number < len(timeline.spans))
            if number < len(timeline.spans):
                step, start, end = timeline.spans[number]
                shade.setRegion((start, end))
                name.setText(step)
                name.setPos((start + end) / 2, top)

    def tint(self) -> None:
        colours = theme.current()
        self.setTitle(self._title, color=colours.text, size="9pt", justify="left")
        font = self.font()
        font.setPixelSize(10)
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)
            axis.setTickFont(font)
            axis.label.setFont(font)
        for shade, name in self._shades:
            shade.setBrush(QColor(colours.track))
            name.setColor(colours.muted)
            name.setFont(font)

    def _add_shade(self) -> None:
        shade, name = pg.LinearRegionItem(movable=False, pen=pg.mkPen(None)), pg.TextItem(anchor=(0.5, 0.1))
        shade.setZValue(-10)
        for item in (shade, name):
            self.addItem(item, ignoreBounds=True)
        self._shades.append((shade, name))
        self.tint()
