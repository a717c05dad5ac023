"""What a choice gains and costs against the baseline, in the figures that matter."""

import math
from functools import partial
from typing import NamedTuple

from workbench.model.figure import Figure
from workbench.results.advice.decision import Candidate, Decision
from workbench.results.advice.limits import OUTCOME_TONES, Limit, LimitOutcome
from workbench.results.figures import headlines_of
from workbench.results.statistics.significance import LEAST_CHANGE, NOT_KNOWN, Difference, Support
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.backup import BACKUP_RATIO
from workbench.steps.load import SIZE_IN_USE
from workbench.steps.restore import RESTART_TIME, RESTORE_TIME, RESTORED_SIZE

_MOST_COSTS, _MOST_GAINS = 3, 2
_NOTABLE_CHANGE = math.log(1.05)
_REDUNDANT_FIGURES = {
    one.name for one in (SIZE_IN_USE, RESTORED_SIZE, BACKUP_RATIO, RESTORE_TIME, RESTART_TIME)
}
"""Figures that only repeat what the size, the backup's size or the downtime already shows."""


class TradeOff(NamedTuple):
    """One figure of a choice against the baseline, under the conditions in which the choice does worst."""

    figure: Figure
    variant: VariantResult
    baseline: VariantResult | None
    difference: Difference | None
    conditions: str
    """A phrase that names those conditions. Empty if the figure does not depend on them."""
    limit: Limit | None = None
    outcome: LimitOutcome | None = None

    @property
    def title(self) -> str:
        name = self.figure.phrase[0].upper() + self.figure.phrase[1:]
        return f"{name} {self.conditions}".strip()

    @property
    def change(self) -> str:
        """The change with its interval, such as `12% worse, 9% to 15%` or `the same within 3%`."""
        if not (difference := self.difference):
            return ""
        if difference.same_within:
            return f"the same within {difference.same_within:.0%}"
        if difference.is_unclear:
            return f"{NOT_KNOWN}, {self.range_text}" if self.range_text else f"{self.amount}, may be chance"
        if difference.support is Support.UNCLEAR:
            return f"{self.amount}, in only {len(difference.log_ratios)} runs"
        return ", ".join(filter(None, (self.amount, self.range_text)))

    @property
    def amount(self) -> str:
        """The change in the words that a limit uses, such as `12% worse`."""
        if not (difference := self.difference) or difference.size < LEAST_CHANGE:
            return "about the same"
        direction = "better" if difference.is_better else "worse"
        return direction if difference.ratio is None else f"{_magnitude(difference.ratio)} {direction}"

    @property
    def range_text(self) -> str:
        """The interval, such as `9% to 15%` or `8% better to 31% worse`. Empty if there is none."""
        if not self.difference or not self.difference.range_text or not self.difference.interval:
            return ""
        best, worst = sorted(self.difference.interval, key=self.figure.sort_key)
        magnitude = partial(_magnitude, like=self.difference.ratio)
        if self.difference.support is not Support.CLEAR and min(best, worst) < 1 < max(best, worst):
            return f"{magnitude(best)} better to {magnitude(worst)} worse"
        return " to ".join(map(magnitude, sorted((best, worst), key=lambda end: abs(end - 1))))

    @property
    def differs_from_medians(self) -> bool:
        """Whether the change, which comes from pairs of trials, is visibly not the two medians' ratio."""
        if not (difference := self.difference) or not difference.paired_ratio or difference.same_within:
            return False
        return abs(difference.value / difference.reference / difference.paired_ratio - 1) > LEAST_CHANGE

    @property
    def tone(self) -> str:
        """The role of the change's colour."""
        if not self.difference or not self.difference.is_convincing(self.figure.scatter):
            return "muted"
        return "good" if self.difference.is_better else "bad"

    @property
    def limit_text(self) -> str:
        return f"{self.limit.short_requirement}: {self.outcome}" if self.limit else ""

    @property
    def limit_tone(self) -> str:
        return OUTCOME_TONES.get(self.outcome or LimitOutcome.UNKNOWN, "text")

    @property
    def is_notable(self) -> bool:
        """Whether the change is convincing, and large enough to mention."""
        return self.tone != "muted" and self.size > _NOTABLE_CHANGE

    @property
    def size(self) -> float:
        return self.difference.size if self.difference else 0


def _magnitude(ratio: float, like: float | None = None) -> str:
    """Return a ratio as a factor if it is large, and otherwise as a share. It takes the unit of `like`."""
    is_factor = ratio > 1 and (like or ratio) >= 2
    return f"{ratio:.{1 if ratio < 10 else 0}f}×" if is_factor else f"{abs(ratio - 1):.0%}"


def trade_offs(decision: Decision, candidate: Candidate) -> list[TradeOff]:
    """Return rows for the priority, each limit, the query time, and the largest other costs and gains."""
    priority = (
        []
        if any(limit.deciding_figure is decision.deciding_figure for limit in decision.limits)
        else [decision.deciding_figure]
    )
    limits = sorted(
        candidate.checks.items(), key=lambda pair: pair[0].deciding_figure is not decision.deciding_figure
    )
    rows = [
        *(_worst_trade_off(decision, candidate, figure) for figure in priority),
        *(
            _trade_off_of(decision, candidate, check.variant, limit.deciding_figure)._replace(
                limit=limit, outcome=check.outcome
            )
            for limit, check in limits
        ),
    ]
    listed_keys = {row.figure.key for row in rows}
    speed_figure = headlines_of(decision.comparison.run)[-1]
    others = [
        _worst_trade_off(decision, candidate, figure)
        for figure in _main_figures(decision, candidate)
        if figure.key not in listed_keys
    ]
    rows += [row for row in others if row.figure.key == speed_figure.key and row.difference]
    notable = sorted((row for row in others if row.is_notable and row not in rows), key=lambda row: -row.size)
    costs, gains = ([row for row in notable if row.tone == tone] for tone in ("bad", "good"))
    return [*rows, *costs[:_MOST_COSTS], *gains[:_MOST_GAINS]]


def _main_figures(decision: Decision, candidate: Candidate) -> list[Figure]:
    """Return the figures that deserve a row. Those that grow with the data are estimates for production.

    Bytes written are left out for a step that only reads, where they are incidental, and for buffered writes
    that were counted at the process, where they are unreliable.
    """
    comparison = decision.comparison
    writing_steps = {
        step.name for trial in comparison.baseline.trials for step in trial.steps if step.changed_rows
    }
    writing_steps -= {
        step.name
        for variant in candidate.variants.values()
        for trial in variant.trials
        for step in trial.steps
        if trial.uses_system_cache and step.written_source == "process"
    }
    return [
        decision.projection.deciding_figure(figure)
        for figure in comparison.figures
        if figure.better and figure.charted and figure.name not in _REDUNDANT_FIGURES
        if figure.name != "written_per_operation" or figure.step in writing_steps
    ]


def _worst_trade_off(decision: Decision, candidate: Candidate, figure: Figure) -> TradeOff:
    """Return a figure's row under the conditions in which the candidate does worst.

    A clear cost counts as worse than a larger cost that may be chance.
    """

    def badness(row: TradeOff) -> tuple[bool, bool, float]:
        is_better = row.difference.is_better if row.difference else None
        return bool(row.difference), row.tone == "bad", -row.size if is_better else row.size

    return max(
        (_trade_off_of(decision, candidate, variant, figure) for variant in candidate.variants.values()),
        key=badness,
    )


def _trade_off_of(
    decision: Decision, candidate: Candidate, variant: VariantResult, figure: Figure
) -> TradeOff:
    comparison, choices = decision.comparison, decision.comparison.choices
    # A step that was measured once and copied has the same value under all conditions.
    depends_on_conditions = (
        figure.scatter > 0 and len({result.median(figure) for result in candidate.variants.values()}) > 1
    )
    conditions = choices.describe(choices.conditions_of(variant)) if depends_on_conditions else ""
    baseline, difference = comparison.baseline_of(variant), comparison.difference(variant, figure)
    return TradeOff(figure, variant, baseline, difference, conditions)
