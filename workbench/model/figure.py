"""Figures, which are the metrics that variants are compared by, and their units."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache
from typing import Any, Literal

from workbench.model import units
from workbench.model.records import Trial
from workbench.model.step_result import StepResult

NOT_MEASURED = "not measured"
ABOUT = "≈ "
"""The prefix of every estimate."""
SCATTER_OF_TIMES, SCATTER_OF_WRITES = 0.25, 0.1


@dataclass(frozen=True)
class Unit:
    """How the values of a figure are shown and parsed."""

    name: str
    """The unit of the bare number, as a spreadsheet holds it."""
    format: Callable[[float], str]
    parse: Callable[[str], float] = units.parse_number
    exactly: Callable[[float], str] | None = None
    """Formats an amount that the user typed, where `format` would round it."""

    def format_exactly(self, value: float) -> str:
        return (self.exactly or self.format)(value)


def _suffixed(name: str, suffix: str) -> Unit:
    return Unit(
        name,
        lambda value: units.format_number(value) + suffix,
        lambda text: units.parse_number(text.lower().rstrip(f"{suffix}x")),
    )


def _parse_share(text: str) -> float:
    if not text.endswith("%"):
        raise ValueError(f'"{text}" is not a share. Write it like "30%".')
    return units.parse_number(text[:-1]) / 100


BYTES = Unit("bytes", units.format_bytes, units.parse_size_with_unit)
SECONDS = Unit("seconds", units.format_time, units.parse_seconds)
SHARE = Unit("share", lambda share: f"{share:.1%}".replace("-", "−"), _parse_share)
COUNT = Unit("count", "{:,.0f}".format)
NUMBER, TIMES = _suffixed("count", ""), _suffixed("times", "×")
RATE, CORES = _suffixed("per second", "/s"), _suffixed("cores", " cores")


def _lost_data(trial: Trial, step: str) -> bool:
    result = trial.step(step)
    return result is not None and result.verified is False


@dataclass(frozen=True, eq=False)
class Figure:
    """A number that is derived from one step's result, and that variants are compared by."""

    name: str
    title: str
    help: str
    step: str
    """The name of the step whose result `derive` reads."""
    derive: Callable[[StepResult], float | None]
    unit: Unit
    optional: bool = False
    """Whether the figure is hidden in runs where no trial has a value."""
    better: Literal["Lower", "Higher"] | None = "Lower"
    headline: str = ""
    """The title of the variant that is best by this figure. A workload's can hold `{step}`.

    In a run with no `range` or `update` step, the first figure with a headline is also the default priority.
    """
    of_workload: bool = False
    """Whether all workloads share this figure, so that its key begins with the step's name."""
    charted: bool = True
    """Whether the figure gets a chart and a default column. Otherwise it is only a detail in tables."""
    grows: bool = False
    """Whether the value grows in proportion to the data."""
    scatter: float = SCATTER_OF_TIMES
    """The share by which a single run may be off. With repeats, their own scatter is used."""
    is_estimate: bool = False
    model_error: float = 0
    """The share by which an estimate may be off, however many repeats there are."""
    of_renamed_step: bool = False
    """Whether the step is no workload and has a name of the user's, which the key and title then hold."""
    voided: Callable[[Trial, str], bool] = _lost_data
    """A function that tells from a trial and the step's name whether the value must not count."""
    is_lower_bound: Callable[[StepResult], bool] = lambda result: False
    """A function that tells whether the step could show only that the value is at least this high."""

    @property
    def key(self) -> str:
        """The name by which users and stored goals refer to the figure."""
        return f"{self.step}.{self.name}" if self.of_workload or self.of_renamed_step else self.name

    @property
    def heading(self) -> str:
        """The title for places where nothing else names the figure's step."""
        return f"{self.title}: {self.step}" if self.of_workload else self.title

    @property
    def phrase(self) -> str:
        """The title for use within a sentence."""
        phrase = self.title[0].lower() + self.title[1:]
        return f"{phrase} {'in' if '.' in self.name else 'of'} {self.step}" if self.of_workload else phrase

    @property
    def direction(self) -> str:
        return f"{self.better} is better" if self.better else ""

    def format(self, value: float) -> str:
        return self.unit.format(value)

    def sort_key(self, value: float) -> float:
        """Return a key that sorts the best value first."""
        return -value if self.better == "Higher" else value

    def for_step(self, name: str) -> "Figure":
        """Return this figure for the step with this name. The same name always gives the same object."""
        return self if name == self.step else _for_step(self, name)

    def of(self, trial: Trial) -> float | None:
        """Return the figure's value in the trial, or None if it was not measured or must not count."""
        step = trial.step(self.step)
        return self.derive(step) if step and not self.voided(trial, self.step) else None

    def is_void_in(self, trial: Trial) -> bool:
        """Return whether the value must not count, such as that of a recovery which lost data."""
        return self.voided(trial, self.step)


@cache
def _for_step(figure: Figure, name: str) -> Figure:
    if figure.of_workload:
        return replace(figure, step=name, headline=figure.headline.format(step=name))
    headline = f"{figure.headline} ({name})" if figure.headline else ""
    return replace(
        figure, step=name, title=f"{figure.title} ({name})", headline=headline, of_renamed_step=True
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class TrialFigure(Figure):
    """A figure that needs more of a trial than one step."""

    of_trial: Callable[[Trial], float | None]

    @classmethod
    def like(cls, figure: Figure, of_trial: Callable[[Trial], float | None], **changes: Any) -> "TrialFigure":
        own = {field.name: getattr(figure, field.name) for field in fields(Figure)}
        return cls(**own | changes, of_trial=of_trial)

    def of(self, trial: Trial) -> float | None:
        return self.of_trial(trial)


def per(amount: float | None, base: float | None) -> float | None:
    """Return the quotient, or None if either value is missing or the base is zero."""
    return amount / base if amount is not None and base else None


def normalise_key(key: str) -> str:
    """Return a figure's key in one spelling, whatever its letter case, dashes and surrounding spaces."""
    return key.strip().lower().replace("-", "_")
