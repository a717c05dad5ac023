"""A panel of plots that share one time axis, with its controls."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QLabel, QMenu

from workbench.results.charts.canvas import Chart
from workbench.results.charts.data import LimitLine
from workbench.results.charts.tracks import TimeAxis, Track
from workbench.results.statistics.time_series import (
    CPU,
    GAUGES,
    LAG,
    P99,
    SIZE,
    THROUGHPUT,
    WRITE_RATE,
    Gauge,
)
from workbench_ui.plots.legend import Legend
from workbench_ui.plots.overview_strip import OverviewStrip
from workbench_ui.plots.plot import GESTURES_HELP, DragMode
from workbench_ui.plots.readout import readings_table, totals_table
from workbench_ui.plots.time_plot import TimePlot
from workbench_ui.widgets.basics import STRETCH, Button, column, row, with_stretch
from workbench_ui.widgets.chart_export import copy_chart, save_chart
from workbench_ui.widgets.dropdown import Dropdown
from workbench_ui.widgets.expandable import Expandable

_DEFAULT_GAUGES = (THROUGHPUT, P99, WRITE_RATE, SIZE, CPU)
_MIN_PLOT_HEIGHT = 100
_CONTROLS_HEIGHT = 100
_FOLLOWED_SECONDS = 120
_MIN_RANGE_SECONDS = 0.5
_DRAG_BUTTONS = {
    DragMode.PAN: ("cursor-move", "Drag to pan."),
    DragMode.BOX: ("magnify-plus-outline", "Drag to zoom to a box. Ctrl-drag does this in any mode."),
    DragMode.MEASURE: (
        "ruler",
        "Drag to see each variant's figures over a range of time. Shift-drag does this in any mode.",
    ),
}


class TimelinePanel(Expandable):
    """A plot for each chosen gauge, with a legend, an overview strip and a readout at the crosshair."""

    def __init__(self, chart_of: Callable[[str, Sequence[Gauge]], Chart]) -> None:
        """Create an empty panel.

        `chart_of` returns the chart to copy or save, given a step and the visible gauges.
        """
        super().__init__()
        self.plots: dict[Gauge, TimePlot] = {}
        self.gauges: list[Gauge] = []
        """The gauges that are shown."""
        self.range = (0.0, 10.0)
        self.time_axis = TimeAxis((), ())
        self.is_automatic = True
        """Whether the range follows the newest samples or fits the chosen step.

        Moving the view turns this off.
        """
        self._chart_of = chart_of
        self._steps: list[str] = []
        self._live_step: str | None = None
        self._tracks: Sequence[Track] = ()
        self._limits: Mapping[Gauge, dict[str, Sequence[LimitLine]]] = {}
        self.selection: Collection[int] = ()
        self._chosen_gauges: list[Gauge] = []
        self._single_gauge: Gauge | None = None
        self._measured_range: tuple[float, float] | None = None
        self._columns = 0
        self._drag_mode = DragMode.PAN
        self.legend = Legend()
        self.overview = OverviewStrip(THROUGHPUT)
        self._grid = QGridLayout()
        self._grid.setSpacing(0)
        self.totals = QLabel(textFormat=Qt.TextFormat.RichText)
        self.totals.hide()
        self.totals.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        layout = column(
            self._create_controls(), self.legend, self._grid, self.overview, self.totals, spacing=3
        )
        self.set_content(with_stretch(layout, self._grid))
        self.readout = QLabel(self.content, textFormat=Qt.TextFormat.RichText)
        self.readout.hide()
        self.readout.setProperty("role", "readout")
        self.readout.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.content.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.content.addAction("Copy the chart", self.copy)
        self.content.addAction("Save the chart…", self.save)
        self.resized.connect(self._rearrange)
        self.legend.changed.connect(self._refresh)
        self.toggled.connect(self._leave_single_plot)
        self._connect(self.overview)

    def show_tracks(
        self,
        tracks: Sequence[Track],
        steps: Sequence[str],
        live_step: str | None = None,
        limits: Mapping[Gauge, dict[str, Sequence[LimitLine]]] | None = None,
    ) -> None:
        """Show these trials. While the first trial is running, `live_step` is the step that it is in."""
        self._tracks = tracks
        self._steps = list(steps)
        self._live_step = live_step
        self._limits = limits or {}
        self.legend.set_entries({track.label: track.colour for track in tracks})
        self.steps.set_options({"All steps": None} | {step: step for step in steps})
        self._refresh()

    def reset_view(self) -> None:
        """Forget the zoom and the measured range, for example when another run is opened."""
        self._measured_range = None
        self.follow()

    def follow(self) -> None:
        """Undo the zoom, and let the range follow the newest samples or the chosen step."""
        self.is_automatic = True
        for plot in self.plots.values():
            plot.is_zoomed = False
        self._refresh()

    def fit(self) -> None:
        """Show the whole of the chosen step, or of all steps if none is chosen."""
        self.follow()
        if self._live_step and not self.steps.value:
            self.move_to(0, self.time_axis.end)

    def move_to(self, start: float, end: float) -> None:
        """Show this range, kept within the time axis, and stop following the newest samples."""
        axis_length = self.time_axis.end
        length = min(max(end - start, _MIN_RANGE_SECONDS), axis_length)
        start = min(max((start + end - length) / 2, 0), axis_length - length)
        self.is_automatic = False
        self._show_range(start, start + length)

    def copy(self) -> None:
        copy_chart(self.chart, self.content)

    def save(self) -> None:
        save_chart(self.chart, self.content)

    @property
    def chart(self) -> Chart:
        """The chart to copy or save, for the step in the middle of the view."""
        span = self.time_axis.nearest_span(sum(self.range) / 2)
        return self._chart_of(span.step if span else "load", self.gauges)

    @property
    def _shown_tracks(self) -> list[Track]:
        return [track for track in self._tracks if track.label not in self.legend.hidden]

    def _create_controls(self) -> QBoxLayout:
        self.steps = Dropdown(
            "Step", "Zoom to one step. The lines of all variants start each step together.", self.follow, 8
        )
        self.readings_button = Button("Readings  ▾", "Choose what is plotted.", lambda: None, role="tool")
        self.readings_menu = QMenu(self.readings_button)
        self.readings_button.setMenu(self.readings_menu)
        for gauge in GAUGES:
            self.readings_menu.addAction(gauge.title, partial(self._toggle_gauge, gauge)).setCheckable(True)
        self.drag_buttons = {
            mode: Button("", help, partial(self._set_drag_mode, mode), icon, "tool")
            for mode, (icon, help) in _DRAG_BUTTONS.items()
        }
        for mode, button in self.drag_buttons.items():
            button.setCheckable(True)
            button.setChecked(mode is self._drag_mode)
        self.follow_button = Button("Follow", "Keep the newest samples in view.", self.follow, role="tool")
        self.follow_button.setCheckable(True)
        self.fit_button = Button("", GESTURES_HELP, self.fit, "fit-to-screen-outline", "tool")
        tools = (self.follow_button, *self.drag_buttons.values(), self.fit_button, self.expand_button)
        return row(self.steps, self.readings_button, STRETCH, *tools, spacing=3)

    def _connect(self, plot: TimePlot) -> None:
        plot.range_requested.connect(self.move_to)
        plot.fit_requested.connect(self.fit)
        plot.measured.connect(lambda *time_range: self._measure(self.time_axis.clip_to_one_step(*time_range)))
        plot.picked.connect(lambda: self._measure(None))

    def _plot_of(self, gauge: Gauge) -> TimePlot:
        if gauge not in self.plots:
            plot = self.plots[gauge] = TimePlot(gauge)
            self._connect(plot)
            plot.hovered.connect(partial(self._show_readout, plot))
            plot.double_clicked.connect(partial(self._toggle_single_plot, gauge))
        return self.plots[gauge]

    def _arrange_plots(self) -> bool:
        """Lay out the plots of the chosen gauges, or of as many default gauges as fit.

        Return whether the layout changed.
        """
        rows = max((self.content.height() - _CONTROLS_HEIGHT) // _MIN_PLOT_HEIGHT, 2)
        gauges = (
            [self._single_gauge]
            if self._single_gauge
            else self._chosen_gauges or self._default_gauges()[:rows]
        )
        columns = 1 if len(gauges) <= rows else 2
        if (gauges, columns) == (self.gauges, self._columns):
            return False
        for gauge in self.gauges:
            self._grid.removeWidget(self.plots[gauge])
            self.plots[gauge].hide()
        self.gauges, self._columns = gauges, columns
        for index in range(len(GAUGES)):
            self._grid.setRowStretch(index, int(index * columns < len(gauges)))
        for index, plot in enumerate(map(self._plot_of, gauges)):
            plot.shows_step_names = index < columns
            plot.showAxis("bottom", index >= len(gauges) - columns)
            self._grid.addWidget(plot, *divmod(index, columns))
            plot.show()
        for gauge, action in zip(GAUGES, self.readings_menu.actions(), strict=True):
            action.setChecked(gauge in gauges)
        return True

    def _refresh(self) -> None:
        self._arrange_plots()
        tracks = self._shown_tracks
        self.time_axis = axis = TimeAxis(tracks, self._steps)
        self.follow_button.setVisible(self._live_step is not None)
        for plot in (*map(self._plot_of, self.gauges), self.overview):
            plot.selection, plot.drag_mode = self.selection, self._drag_mode
            plot.limits = self._limits.get(plot.gauge, {})
            plot.show_tracks(tracks, axis)
        self.overview.show_range(0, axis.end)
        self._show_range(*(self._automatic_range() if self.is_automatic else self.range))
        self._measure(self._measured_range)

    def _automatic_range(self) -> tuple[float, float]:
        if not (span := self.time_axis.span_of(self.steps.value or self._live_step)):
            return 0, self.time_axis.end
        if span.step != self._live_step or span.end - span.start <= _FOLLOWED_SECONDS:
            return span.start, span.end
        samples = self._tracks[0].timeline.get(span.step)
        end = span.start + max(samples.seconds if samples else 0, _FOLLOWED_SECONDS)
        return end - _FOLLOWED_SECONDS, end

    def _show_range(self, start: float, end: float) -> None:
        self.range = (start, end)
        self.follow_button.setChecked(self.is_automatic)
        self.overview.show_visible_range(start, end)
        for gauge in self.gauges:
            self.plots[gauge].show_range(start, end)

    def _measure(self, time_range: tuple[float, float] | None) -> None:
        """Highlight a range and show its totals, or clear both if the range is None."""
        self._measured_range = time_range
        self.totals.setText(
            totals_table(self._shown_tracks, self.time_axis, *time_range) if time_range else ""
        )
        self.totals.setVisible(bool(time_range))
        for plot in self.plots.values():
            plot.measured_range = time_range
            plot.viewport().update()

    def _show_readout(self, hovered_plot: TimePlot, position: QPointF | None) -> None:
        """Move the crosshair of every plot to the pointer, and show the readings there."""
        axis_position = hovered_plot.to_coordinates(position).x() if position else 0
        span = (
            self.time_axis.nearest_span(axis_position)
            if position and self.range[0] <= axis_position <= self.range[1]
            else None
        )
        for plot in self.plots.values():
            plot.crosshair.setPos(axis_position)
            plot.crosshair.setVisible(bool(span))
            plot.viewport().update()
        self.readout.setVisible(bool(span))
        if span and position:
            readout, bounds = self.readout, self.content.rect()
            readout.setText(readings_table(self._shown_tracks, self.gauges, span, axis_position))
            readout.adjustSize()
            corner = hovered_plot.mapTo(self.content, position.toPoint()) + QPoint(14, 14)
            overflows = corner.y() + readout.height() > bounds.bottom()
            top = corner.y() - readout.height() - 28 if overflows else corner.y()
            readout.move(max(min(corner.x(), bounds.right() - readout.width()), 0), max(top, 0))
            readout.raise_()

    def _default_gauges(self) -> list[Gauge]:
        """Return the gauges that are shown until the user chooses. Any replica's lag comes first."""
        steps = (series for track in self._tracks for series in track.timeline.values())
        has_lag = any(not np.isnan(series.readings[LAG]).all() for series in steps)
        return [LAG, *_DEFAULT_GAUGES] if has_lag else list(_DEFAULT_GAUGES)

    def _toggle_gauge(self, gauge: Gauge) -> None:
        wanted = (set(self.gauges) ^ {gauge}) or {gauge}  # the last plot cannot be switched off
        self._single_gauge = None
        self._chosen_gauges = [
            other for other in dict.fromkeys((*_DEFAULT_GAUGES, *GAUGES)) if other in wanted
        ]
        self._columns = 0  # forces a new layout, which also corrects the menu's check marks
        self._refresh()

    def _set_drag_mode(self, mode: DragMode) -> None:
        self._drag_mode = mode
        for button_mode, button in self.drag_buttons.items():
            button.setChecked(button_mode is mode)
        self._refresh()

    def _toggle_single_plot(self, gauge: Gauge) -> None:
        """Fill the page with the plot of one gauge, or return to all plots if one already fills it."""
        self._single_gauge = None if self._single_gauge else gauge
        if self.is_expanded != bool(self._single_gauge):
            self.toggle()
        self._refresh()

    def _leave_single_plot(self) -> None:
        if self._single_gauge and not self.is_expanded:
            self._single_gauge = None
            self._refresh()

    def _rearrange(self) -> None:
        if self._arrange_plots():
            self._refresh()
