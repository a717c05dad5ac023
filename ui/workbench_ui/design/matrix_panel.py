"""The panel that lists the experiment's variants, estimates the run, and holds the Run button."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from workbench.experiment.experiment import Experiment
from workbench.experiment.resource_needs import estimated_disk_bytes
from workbench.model.units import format_bytes, format_count, format_duration
from workbench.model.variant import Axis, Value
from workbench.runtimes import RUNTIME_CHOICES
from workbench_ui.design.planner import PlanSummary
from workbench_ui.widgets.basics import (
    STRETCH,
    Button,
    Card,
    Notice,
    column,
    label,
    row,
    swatch,
    tooltip_html,
)
from workbench_ui.widgets.chips import Chips

_MAX_LISTED = 500
_RUNTIME = Axis(
    "runtime",
    "Runtime",
    "Where the servers run. auto uses Docker if a Docker engine answers, and this machine otherwise.",
    str,
    offered=RUNTIME_CHOICES,
)


class MatrixPanel(Card):
    """The planned variants, the time and disk space that they need, and the choice of runtime."""

    def __init__(self, on_run: Callable[[], None], on_runtime_change: Callable[[], None]) -> None:
        self.counts = label(role="muted")
        self.estimate = label(role="muted", wrap=True)
        self.variants = QListWidget()
        self.variants.setAccessibleName("Variants")
        self.variants.setWordWrap(True)
        self.variants.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.variants.setSelectionMode(QListWidget.SelectionMode.NoSelection)
        self.variants.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.notice = Notice()
        self.privileges = Notice("note")
        self.runtime_choice, self._on_runtime_change = "auto", on_runtime_change
        self.runtimes = Chips(_RUNTIME, self._choose_runtime)
        self.runtimes.show_values([self.runtime_choice])
        self.runtime_text = label(role="small", wrap=True)
        self.run_button = Button(
            "Run", "Run every variant that is not greyed out. (Ctrl+R)", on_run, "play", "primary"
        )
        self.run_button.setMinimumHeight(38)
        runtime = row(label("Runtime", "muted"), self.runtimes)
        runtime.setStretchFactor(self.runtimes, 1)
        super().__init__(
            row(label("Matrix", "heading"), STRETCH, self.counts),
            self.variants,
            self.notice,
            self.privileges,
            self.estimate,
            runtime,
            self.runtime_text,
            self.run_button,
        )
        self.setFixedWidth(340)
        self.problem = ""
        """The reason that was last given for having no plan."""

    def show_plan(self, summary: PlanSummary, trial_seconds: float | None) -> None:
        """List the plan. `trial_seconds` is how long a trial of a similar run took, if there was one."""
        self.variants.clear()
        plan = summary.plan
        variant_colours = iter(summary.colours)
        for planned in plan.variants[:_MAX_LISTED]:
            item = QListWidgetItem(
                f"{planned.label}\n{planned.skipped}" if planned.skipped else planned.label, self.variants
            )
            item.setIcon(swatch("#60808890" if planned.skipped else next(variant_colours)))
            item.setToolTip(
                tooltip_html("\n".join(f"{axis} = {value}" for axis, value in planned.variant.items()))
            )
            if planned.skipped:
                item.setFlags(Qt.ItemFlag.NoItemFlags)
            elif planned is plan.runnable[0]:
                item.setText(f"{planned.label}  (baseline)")
        if len(plan.variants) > _MAX_LISTED:
            self.variants.addItem(f"and {len(plan.variants) - _MAX_LISTED:,} more")
        skipped = len(plan.variants) - len(plan.runnable)
        self.counts.setText(
            format_count(plan.trial_count, "trial")
            + (" or more" if plan.experiment.precision else "")
            + (f", {skipped:,} skipped" if skipped else "")
        )
        duration = (
            f"About {format_duration(trial_seconds * plan.trial_count)}, based on the last run on this data."
            if trial_seconds
            else "The time is known after the first trial."
        )
        self.estimate.setText(_describe_needs(plan.experiment, duration))
        if summary.location_lines:
            self.runtime_text.setText("\n".join(summary.location_lines))
        self.notice.show_text("\n".join(plan.warnings))
        self.privileges.show_text("\n".join(summary.privileges))

    def show_planning(self, variants: int) -> None:
        self.show_problem("")
        self.counts.setText(f"Planning {variants:,} variants…")

    def show_problem(self, problem: str) -> None:
        self.problem = problem
        self.variants.clear()
        self.counts.clear()
        self.estimate.clear()
        self.notice.show_text(problem)
        self.privileges.show_text("")

    def _choose_runtime(self, values: list[Value]) -> None:
        self.runtime_choice = str(values[-1]) if values else self.runtime_choice
        self.runtimes.show_values([self.runtime_choice])
        self._on_runtime_change()


def _describe_needs(experiment: Experiment, duration: str) -> str:
    space = format_bytes(estimated_disk_bytes(experiment))
    if seconds := experiment.measuring_budget_seconds:
        return (
            f"Up to four servers run side by side, and each needs about {space} of disk. Repeats are added "
            f"for up to {format_duration(seconds)}."
        )
    if seconds := experiment.time_budget_seconds:
        return f"A pilot trial will size the dataset for a run of {format_duration(seconds)}."
    return f"Needs about {space} of disk. {duration}"


def confirm_commands(parent: QWidget, commands: list[str]) -> bool:
    """Show an experiment's custom commands, and return whether the user agrees to run them.

    The experiment's file may have come from somebody else.
    """
    shown = QPlainTextEdit("\n\n".join(commands), readOnly=True)
    shown.setAccessibleName("The commands")
    dialog = QDialog(parent)
    dialog.setWindowTitle("Run these commands?")
    buttons = (
        Button("Cancel", "Do not start the run.", dialog.reject),
        Button("Run them", "Start the run.", dialog.accept, role="primary"),
    )
    dialog.setLayout(layout := column(shown, row(STRETCH, *buttons)))
    layout.setContentsMargins(14, 14, 14, 14)
    dialog.resize(760, 380)
    try:
        return bool(dialog.exec())
    finally:
        dialog.deleteLater()
