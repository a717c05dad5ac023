"""Show a run's events in the terminal: live progress bars, and a line for each step that ends."""

from rich.progress import BarColumn, Progress, SpinnerColumn, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from workbench.cli.output import print_sql, stderr, stdout
from workbench.model import events
from workbench.model.figure import NOT_MEASURED
from workbench.model.records import Run, SearchStage, Status, Trial
from workbench.model.step_result import StepResult
from workbench.model.units import format_duration
from workbench.results.advice.precision import timings_of
from workbench.results.figures import figures_of
from workbench.results.search.outcome import Outcome, describe_stage
from workbench.results.statistics.comparison import Comparison


class TerminalProgress(Progress):
    """A run's listener. Where the output is not a terminal, it prints the lines and draws no bars."""

    def __init__(self) -> None:
        description = TextColumn(
            "{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=1)
        )
        super().__init__(
            SpinnerColumn(),
            description,
            BarColumn(24),
            TimeElapsedColumn(),
            console=stdout,
            transient=True,
            expand=True,
            refresh_per_second=4,
            disable=not stdout.is_terminal,
        )
        self._run: Run | None = None
        self._overall = self.add_task("Preparing", total=None)
        self._installing = self.add_task("", total=None, visible=False)
        self._trial_tasks: dict[int, TaskID] = {}
        self._time_left = self._stage = ""
        self._round: int | None = -1
        self._printed_repeats: dict[int, int] = {}
        self._printed_tenth: int | None = None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.RunChanged(run):
                if run.sql and self._run and not self._run.sql:
                    _print_work(run)
                added = run.trials[len(self._run.trials) :] if self._run else ()
                self._run = run
                for trial in () if run.precision or run.search else added:
                    stdout.print(f"Added a trial: {trial.label}, repeat {trial.repeat}")
                if added and self._trial_tasks:
                    self._update_overall(run)
            case events.TrialChanged(trial):
                self._trial_changed(trial)
            case events.TimeLeft(seconds):
                how = "up to" if self._run and self._run.budget_seconds else "about"
                self._time_left = f", {how} {format_duration(seconds)} left"
                if self._run and self._trial_tasks:
                    self._update_overall(self._run)
            case events.Progress(text, None):
                self.update(self._overall, description=text)
                self.update(self._installing, visible=False)
                # Without a terminal each message is a line, so a percentage is printed only in steps of ten.
                tenth = None if event.fraction is None else int(event.fraction * 10)
                if self.disable and (tenth is None or tenth != self._printed_tenth):
                    stdout.print(text)
                self._printed_tenth = tenth
            case events.Progress(text, int(position), step, fraction) if self._run:
                if self.disable and event.stage is events.Stage.WAITING_FOR_DISK:
                    stdout.print(text)
                activity = f"{step}, {text.lower()}" if step else text.lower()
                self.update(
                    self._trial_tasks[position],
                    description=f"{self._run.trials[position].label}: {activity}",
                    completed=min(fraction or 0, 0.999),
                )
            case events.Logged(line, None):
                self.update(self._installing, description=line, visible=True)

    def _trial_changed(self, trial: Trial) -> None:
        assert self._run
        earlier = self._run.trials[trial.position]
        self._run = self._run.with_trial(trial)
        is_news = trial.status is Status.RUNNING and (trial.repeat == 1 or not self._run.budget_seconds)
        for step in trial.steps[len(earlier.steps) :] if is_news else ():
            stdout.print(_step_line(self._run, trial, step))
        if self._run.precision and trial.status is Status.DONE and trial.repeat > 1:
            self._print_intervals(self._run)
        if self._run.search:
            self._print_search(self._run, trial)
        if trial.status in (Status.FAILED, Status.INTERRUPTED):
            how = "failed" if trial.status is Status.FAILED else "was interrupted"
            stderr.print(f"{trial.label} {how}. {trial.reason}", style="red")
        if trial.status is Status.SKIPPED:
            stdout.print(f"{trial.label} is skipped. {trial.reason}", style="yellow")
        if trial.status is Status.RUNNING and trial.position not in self._trial_tasks:
            self._update_overall(self._run)
            self._trial_tasks[trial.position] = self.add_task("", total=1)
        elif trial.status is not Status.RUNNING and trial.position in self._trial_tasks:
            self.remove_task(self._trial_tasks.pop(trial.position))

    def _print_intervals(self, run: Run) -> None:
        """Print the timings of a round's variants against the baseline, once all its trials have ended."""
        if any(trial.status is Status.RUNNING for trial in run.trials):
            return
        comparison = Comparison.of(run)
        figures = list(timings_of(comparison))
        for variant in comparison.charted:
            changes = [
                f"{figure.phrase} {difference.text}"
                for figure in figures
                if (difference := comparison.difference(variant, figure))
            ]
            if changes and self._printed_repeats.get(variant.index, 1) < variant.repeats:
                self._printed_repeats[variant.index] = variant.repeats
                stdout.print(f"{variant.label}, after {variant.repeats} repeats: {', '.join(changes)}")

    def _print_search(self, run: Run, trial: Trial) -> None:
        """Print each stage of a search as it begins, and each round's result as it ends."""
        if trial.status is Status.RUNNING and trial.round != self._round:
            self._round, earlier, self._stage = trial.round, self._stage, describe_stage(run)
            if self._stage != earlier:
                stdout.print(self._stage, style="bold")
        members = [one for one in run.trials if one.round == trial.round]
        if trial.stage not in (SearchStage.RACE, SearchStage.CONFIRM) or any(
            one.status.is_open for one in members
        ):
            return
        outcome = Outcome(run)
        comparison, figure = outcome.evidence.comparison, outcome.timing
        changes = [
            f"{variant.label} {difference.change}"
            + (f" ({difference.range_text})" if difference.range_text else "")
            for variant in comparison.all_variants
            if any(one.variant_index == variant.index for one in members)
            if figure and (difference := comparison.difference(variant, figure))
        ]
        if figure and changes:
            stdout.print(f"The {figure.phrase} so far: {'; '.join(changes)}")

    def _update_overall(self, run: Run) -> None:
        if run.search:
            self.update(self._overall, description=f"{self._stage}{self._time_left}")
            return
        statuses = [trial.status for trial in run.trials if trial.status is not Status.SKIPPED]
        ended = sum(not status.is_open for status in statuses)
        text = f"Trial {ended + 1} of {len(statuses)}{self._time_left}"
        self.update(self._overall, description=text, completed=ended, total=len(statuses))


def _step_line(run: Run, trial: Trial, step: StepResult) -> str:
    """Return the line for a step that has ended, with its main figures."""
    figures = [figure for figure in figures_of(run) if figure.step == step.name and figure.charted]
    shown = ", ".join(
        f"{figure.title[0].lower()}{figure.title[1:]} {figure.format(value)}"
        for figure in figures
        if (value := figure.of(trial)) is not None
    )
    if not figures:  # such as the backups of a search
        shown = next(iter(step.details()), f"the step {step.name} is done")
    subject = f"{trial.label}, {step.name}" if step.name in run.kinds else trial.label
    return f"{subject}: {step.not_applicable or shown or NOT_MEASURED}"


def _print_work(run: Run) -> None:
    """Print the steps' SQL. A search prints only where its mix comes from, and its report has the rest."""
    if not run.search:
        print_sql(run.sql)
    for mix in run.mixes.values() if run.search else ():
        stdout.print(" ".join(mix.description))
