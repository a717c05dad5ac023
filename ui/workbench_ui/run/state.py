"""What the Run page shows, built from events or read from the store. It knows no Qt."""

import time
from collections import defaultdict, deque
from dataclasses import dataclass, field

from workbench.analysis.summary import seconds_left
from workbench.events import Event, Logged, Progress, RunChanged, Sampled, TrialChanged
from workbench.records import Run, Sample, Status
from workbench.units import counted, format_duration


@dataclass
class RunState:
    name: str
    run: Run | None = None
    samples: dict[int, list[Sample]] = field(default_factory=dict)
    progress: Progress = field(default_factory=lambda: Progress("Starting"))
    error: str = ""
    _logs: dict[int | None, deque[str]] = field(
        default_factory=lambda: defaultdict(lambda: deque(maxlen=400))
    )
    _trial_began: float = 0

    def apply(self, event: Event) -> None:
        match event:
            case RunChanged(run):
                self.run = run
            case TrialChanged(trial) if self.run:
                self.run = self.run.with_trial(trial)
            case Progress():
                if event.position != self.progress.position:
                    self._trial_began = time.monotonic()
                self.progress = event
            case Sampled(position, sample):
                self.samples.setdefault(position, []).append(sample)
            case Logged(line, position):
                self._logs[position].append(line)

    def log(self, position: int | None) -> str:
        stored = self.run.trials[position].log if self.run and position is not None else ""
        return stored or "\n".join(self._logs[position])

    def fraction_done(self) -> float:
        """In steps."""
        trials = (
            [trial for trial in self.run.trials if trial.status is not Status.SKIPPED] if self.run else []
        )
        if not self.run or not trials:
            return 0
        shares = (len(trial.steps) / len(self.run.steps) if trial.status.is_open else 1 for trial in trials)
        return sum(shares) / len(trials)

    def status_line(self) -> str:
        run = self.run
        if not run:
            return "Not started" if self.error else self.progress.text
        statuses = [trial.status for trial in run.trials if trial.status is not Status.SKIPPED]
        if not run.status.is_open:
            counts = ", ".join(
                f"{counted(statuses.count(status), 'trial')} {status}" for status in dict.fromkeys(statuses)
            )
            took = (
                f" in {format_duration((run.finished - run.started).total_seconds())}" if run.finished else ""
            )
            data = f" · {counted(run.dataset.rows, 'row')} of {run.dataset.title}" if run.dataset else ""
            return f"{counts}{took} · {run.runtime}{data}"
        if self.progress.position is None:
            installing = self._logs[None] and self.progress.text.startswith("Installing")
            return f"{self.progress.text} · {self._logs[None][-1]}" if installing else self.progress.text
        number = min(sum(not status.is_open for status in statuses) + 1, len(statuses))
        left = seconds_left(run, time.monotonic() - self._trial_began)
        parts = (
            f"Trial {number} of {len(statuses)}",
            run.trials[self.progress.position].label,
            ": ".join(filter(None, (self.progress.step, self.progress.text.lower()))),
            f"about {format_duration(left)} left" if left else "",
        )
        return " · ".join(filter(None, parts))
