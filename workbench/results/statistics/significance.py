"""How one variant's figure differs from another's, and how well the measurements support that.

resources/report/difference.js applies the same rules in the HTML report.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum

RISK = 0.05
"""The risk of ever calling any variant different from the baseline in a figure, if none is."""
RISK_OF_LIMITS = 0.1
"""The two-sided risk for a limit, which gives a 5% risk of ever reporting a broken limit as kept.

It is not divided among the variants. A choice must keep a limit under all conditions, so more comparisons
only make it harder to pass.
"""
LEAST_CHANGE = 0.02
"""The smallest relative change that counts as a difference."""
SAME_WITHIN = 0.1
"""The widest band around a ratio of 1 that is reported as "the same", unless a run's precision is coarser."""
NOT_KNOWN = "not known"


class Support(StrEnum):
    """How well the measurements support a difference."""

    CLEAR = "clear"
    UNCLEAR = "no clear difference"
    ONCE = "one run only"


@dataclass(frozen=True)
class Difference:
    """The difference between a variant's median (`value`) and the median that it is compared with."""

    value: float
    reference: float
    support: Support
    is_better: bool | None
    interval: tuple[float, float] | None = None
    """The confidence interval of `ratio`. For a size, it is the range of the measured ratios."""
    log_ratios: tuple[float, ...] = ()
    """The logarithm of the ratio within each pair of trials."""
    paired_ratio: float | None = None
    """The median ratio within the pairs, if their trials ran side by side."""
    same_within: float | None = None
    """The share within which the two are the same, if the interval shows that they are."""
    every_run_agrees: bool = False
    """Whether each pair of trials differs the same way, by more than a single run is usually off."""

    @property
    def ratio(self) -> float | None:
        if self.reference <= 0 or self.value < 0:
            return None
        return self.paired_ratio or self.value / self.reference

    @property
    def size(self) -> float:
        """The absolute logarithm of the ratio, which is the same for a doubling and a halving."""
        if self.ratio:
            return abs(math.log(self.ratio))
        return 0 if self.value == self.reference else math.inf

    @property
    def is_unclear(self) -> bool:
        """Whether there are repeats, and they neither pass the test nor all agree on a large difference."""
        return self.support is Support.UNCLEAR and not self.every_run_agrees

    def is_convincing(self, scatter: float) -> bool:
        """Return whether the test supports the difference, or else each run exceeds the usual scatter.

        The second rule is for one run. Further runs that agree with it must not undo its finding.
        """
        if self.support is Support.ONCE:
            return self.size > math.log1p(max(scatter, LEAST_CHANGE))
        return not self.is_unclear

    @property
    def change(self) -> str:
        """The change as text, such as `−46%` or `×2.3`, whether or not it is significant."""
        if (ratio := self.ratio) is None:
            if self.value == self.reference:
                return "±0%"
            return "higher" if self.value > self.reference else "lower"
        return format_change(ratio, as_factor=ratio >= 2)

    @property
    def range_text(self) -> str:
        """The interval as text, such as `+9% to +15%`. It is empty if there is none, or it has no width."""
        if not self.interval:
            return ""
        as_factor = (self.ratio or 0) >= 2 or self.interval[1] >= 3
        low, high = (format_change(end, as_factor) for end in self.interval)
        return "" if low == high else f"{low} to {high}"

    @property
    def parts(self) -> tuple[str, str]:
        """The finding, such as `+12%`, `same within 3%` or `not known`, and what qualifies it."""
        if self.same_within is not None:
            return f"same within {self.same_within:.0%}", ""
        if self.support is Support.UNCLEAR and self.every_run_agrees:
            return self.change, f"only {len(self.log_ratios)} runs"
        return NOT_KNOWN if self.is_unclear else self.change, self.range_text

    @property
    def text(self) -> str:
        """The text to show beside a figure. That a variant ran only once is stated elsewhere."""
        finding, qualifier = self.parts
        return f"{finding} ({qualifier})" if qualifier else finding

    @property
    def tone(self) -> str:
        """The role of the colour in which the difference is shown."""
        if self.support is not Support.CLEAR or self.is_better is None:
            return "muted"
        return "good" if self.is_better else "bad"


def exceed_scatter(log_ratios: Sequence[float], scatter: float) -> bool:
    """Return whether all ratios lie on one side of 1, further than a single run is usually off."""
    return min(log_ratios) > math.log1p(scatter) or max(log_ratios) < -math.log1p(scatter)


def format_change(ratio: float, as_factor: bool = False) -> str:
    """Format a ratio as a change, such as `−46%`, or as a factor, such as `×2.3`."""
    if as_factor:
        return f"×{ratio:.1f}" if ratio < 10 else f"×{ratio:.0f}"
    return f"{ratio - 1:+.0%}".replace("-", "−") if abs(ratio - 1) > 0.005 else "±0%"
