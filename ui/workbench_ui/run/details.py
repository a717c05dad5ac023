"""The Run page's tabs for the selected trial: curves, timelines, evidence, notes, log and script."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QPlainTextEdit, QTabWidget, QWidget

from workbench.model.records import Status, Trial
from workbench.options.backups.old_scripts import correct_old_script
from workbench.results.advice.caveats import caveats
from workbench.results.charts.canvas import Chart, placeholder_chart
from workbench.results.charts.line_charts import thread_curves
from workbench.results.charts.timeline_charts import timeline_limits, trial_timelines
from workbench.results.charts.tracks import Track
from workbench.results.reports import evidence
from workbench.results.reports.blocks import Bullets
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.thread_sweeps import swept_steps
from workbench.results.statistics.time_series import Gauge, timeline_of
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps import backs_up
from workbench.steps.workload import p99, throughput
from workbench_ui.plots.timeline_panel import TimelinePanel
from workbench_ui.run.state import RunState
from workbench_ui.widgets.basics import STRETCH, Button, Card, column, label, row, with_stretch
from workbench_ui.widgets.chart_view import ChartView
from workbench_ui.widgets.dropdown import Dropdown
from workbench_ui.widgets.expandable import Expandable
from workbench_ui.widgets.report_view import ReportView

_EVIDENCE_SECTIONS = (evidence.readings, evidence.settings, evidence.statements, evidence.counters)


class TrialDetails(Card):
    """The card with the tabs that describe the selected trial."""

    def __init__(self) -> None:
        self.sweep = ThreadCurvesTab()
        self.timelines = TrialTimelines()
        self.script = ScriptTab()
        self.evidence = ReportView(
            "Evidence", "What the server reports appears here once a trial has started."
        )
        self.notes = ReportView("Notes", "There are no notes on this run so far.")
        self.log = QPlainTextEdit(readOnly=True, placeholderText="The server's log appears here.")
        self.log.setAccessibleName("Log")
        self.tabs = QTabWidget()
        tabs = (self.sweep, self.timelines, self.evidence, self.notes, self.log, self.script)
        for tab, title in zip(
            tabs, ("Curves", "Timelines", "Evidence", "Notes", "Log", "Script"), strict=True
        ):
            self.tabs.addTab(tab, title)
        super().__init__(self.tabs)
        self.body.setContentsMargins(14, 8, 14, 8)
        self._comparison: Comparison | None = None
        self._notes: list[str] = []
        self._shown: object = None
        self.begin(None)

    def begin(self, comparison: Comparison | None) -> None:
        """Reset the tabs for a new run. A run that varies the number of connections opens on its curves."""
        self.timelines.reset_view()
        is_sweep = bool(comparison and swept_steps(comparison))
        if is_sweep or self.tabs.currentWidget() is self.sweep:
            self.tabs.setCurrentWidget(self.sweep if is_sweep else self.timelines)
        self.tabs.setTabVisible(self.tabs.indexOf(self.sweep), is_sweep)
        self.tabs.setTabVisible(
            self.tabs.indexOf(self.script),
            bool(comparison and backs_up(map(comparison.run.kind_of, comparison.run.steps))),
        )

    def show_comparison(self, comparison: Comparison | None) -> None:
        dataset = comparison.run.dataset if comparison else None
        self._comparison, self._shown = comparison, None
        self._notes = notes = [
            *(dataset.notes if dataset else ()),
            *(caveats(comparison) if comparison else ()),
        ]
        self.tabs.setTabText(self.tabs.indexOf(self.notes), f"Notes ({len(notes)})" if notes else "Notes")

    def show_trial(self, state: RunState, position: int | None) -> None:
        """Show the trial at this position in the current tab, unless the tab already shows it."""
        run = state.run
        tab = self.tabs.currentWidget()
        trial = run.trials[position] if run and position is not None else None
        if tab is self.log:
            self._show_log(state.log(position))
            return
        sample_count = len(state.samples_of(trial)) if trial and tab is self.timelines else 0
        shown = (tab, position, sample_count)
        if shown != self._shown:
            self._shown = shown
            if tab is self.notes:
                self.notes.show_blocks([Bullets(self._notes)] if self._notes else [])
            elif tab is self.evidence:
                self.evidence.show_blocks(
                    [block for section in _EVIDENCE_SECTIONS for block in section(trial, run)]
                    if trial and run
                    else []
                )
            elif tab is self.script:
                self.script.show_script(trial.script if trial else None)
            elif tab is self.sweep and self._comparison:
                self.sweep.show_comparison(self._comparison)
            else:
                self.timelines.show_trial(state, trial, self._comparison)

    def _show_log(self, text: str) -> None:
        if text != self.log.toPlainText():
            bar = self.log.verticalScrollBar()
            scroll_position = bar.value()
            at_end = bar.value() == bar.maximum()
            self.log.setPlainText(text)
            bar.setValue(bar.maximum() if at_end else scroll_position)


class ThreadCurvesTab(Expandable):
    """Throughput and latency by the number of connections. The curves grow as trials end."""

    def __init__(self) -> None:
        super().__init__()
        self._comparison: Comparison | None = None
        self.steps = Dropdown("Step", "The step whose curves are shown.", self._draw)
        self.throughput = ChartView(titled=False)
        self.latency = ChartView(titled=False)
        views = with_stretch(
            with_stretch(row(self.throughput, self.latency, spacing=0), self.throughput), self.latency
        )
        heading = row(label("By the number of connections", "muted"), self.steps, STRETCH, self.expand_button)
        self.set_content(with_stretch(column(heading, views, spacing=0), views))

    def show_comparison(self, comparison: Comparison) -> None:
        if comparison is not self._comparison:
            self._comparison = comparison
            self._draw()

    def _draw(self) -> None:
        if self._comparison and (steps := swept_steps(self._comparison)):
            self.steps.set_options({step: step for step in steps})
            self.steps.setVisible(len(steps) > 1)
            for view, figure_of in ((self.throughput, throughput), (self.latency, p99)):
                view.show_chart(thread_curves(self._comparison, figure_of(self.steps.value)))


_HINT = "Unsafe commands are marked UNSAFE. The commands that reverse them are marked UNDO."


class ScriptTab(QWidget):
    """A trial's backup and restore commands, to copy or save."""

    def __init__(self) -> None:
        super().__init__()
        self.text = QPlainTextEdit(
            readOnly=True, placeholderText="The commands appear once a trial's backup starts."
        )
        self.text.setAccessibleName("Script")
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self._status = label(_HINT, "small", wrap=True)
        self.copy_button = Button("Copy", "Copy the script to the clipboard.", self._copy, "content-copy")
        self.save_button = Button("Save…", "Save the script as a file.", self._save, "content-save-outline")
        footer = row(self._status, self.copy_button, self.save_button)
        footer.setStretchFactor(self._status, 1)
        self.setLayout(column(self.text, footer, spacing=6))
        self._script: str | None = ""

    def show_script(self, script: str | None) -> None:
        if script != self._script:
            self._script = script
            self.text.setPlainText(correct_old_script(script or ""))
            self._status.setText(_HINT)
            for button in (self.copy_button, self.save_button):
                button.setEnabled(bool(script))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(correct_old_script(self._script or ""))
        self._status.setText("Copied.")

    def _save(self) -> None:
        script = correct_old_script(self._script or "")  # the run may move on while the dialog is open
        if name := QFileDialog.getSaveFileName(self, "Save the script", "backup.sh", "Scripts (*.sh)")[0]:
            try:
                Path(name).write_text(script, encoding="utf-8", newline="\n")
            except OSError as error:
                self._status.setText(f"{name} cannot be written: {error.strerror}.")
            else:
                self._status.setText(f"Saved as {name}.")


_MAX_EARLIER_TRIALS = 4


class TrialTimelines(TimelinePanel):
    """One trial over time, with faint lines for the variants that ran earlier under the same conditions."""

    def __init__(self) -> None:
        self._earlier: dict[int, Track] = {}
        """The tracks of the earlier trials, by position."""
        self._track: Track | None = None
        super().__init__(self._chart_for_export)

    def reset_view(self) -> None:
        self._earlier.clear()
        super().reset_view()

    def show_trial(self, state: RunState, trial: Trial | None, comparison: Comparison | None) -> None:
        variants = {result.index: result for result in comparison.all_variants} if comparison else {}
        if not trial or not comparison or not (variant := variants.get(trial.variant_index)):
            self._track = None
            self.show_tracks([], ())
            return
        samples = state.samples_of(trial)
        self._track = Track(variant.label, variant.colour, timeline_of(samples))
        self._earlier = {
            earlier.position: self._earlier.get(earlier.position)
            or Track(other.label, other.colour, timeline_of(state.samples_of(earlier)), is_faint=True)
            for other, earlier in _earlier_trials(comparison, variant, trial)
        }
        live_step = None
        if trial.status is Status.RUNNING:
            live_step = samples[-1].step if samples else comparison.run.steps[0]
        limits = timeline_limits(comparison, variant)
        self.show_tracks([self._track, *self._earlier.values()], comparison.run.steps, live_step, limits)

    def _chart_for_export(self, step: str, gauges: Sequence[Gauge]) -> Chart:
        if not self._track:
            return placeholder_chart("Timelines", "No trial is selected.")
        return trial_timelines(self._track.timeline, gauges, self._track.colour)


def _earlier_trials(
    comparison: Comparison, variant: VariantResult, trial: Trial
) -> list[tuple[VariantResult, Trial]]:
    """Return the earlier trials to draw behind this one, each with its variant.

    They are the latest trial of the baseline and of the variants that ran most recently, under the same
    conditions.
    """
    conditions = comparison.choices.conditions_of(variant)
    found = []
    for other in comparison.all_variants:
        done = [earlier for earlier in other.usable_trials if earlier.position < trial.position]
        if done and other is not variant and comparison.choices.conditions_of(other) == conditions:
            found.append((other, done[-1]))
    baseline = comparison.baseline_of(variant)
    found.sort(key=lambda pair: (pair[0] is not baseline, -pair[1].position))
    return sorted(found[:_MAX_EARLIER_TRIALS], key=lambda pair: pair[0].index)
