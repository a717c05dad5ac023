"""The trade-off plot of a search: the space that each option and plan saves, against its speed."""

from functools import partial

from workbench.model.figure import Figure, Unit
from workbench.results.charts.canvas import Chart
from workbench.results.charts.data import ChartAxis, Dot, LimitLine, Series, XYData
from workbench.results.charts.xy_layout import draw_xy
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.variant_results import VariantResult

TITLE = "Saving against speed"
_PERCENT = Unit("percent", lambda percent: f"{round(percent)}%".replace("-", "−"))


def search_chart(outcome: Outcome) -> Chart | None:
    """Return the chart, or None until a timing is known.

    The variants ran in different rounds, so each is shown by its change from the baseline of its own rounds.
    """
    evidence, figure = outcome.evidence, outcome.timing
    if not figure or not evidence.baseline.spread(figure):
        return None
    dots = {one: dot for one in evidence.comparison.all_variants if (dot := _dot(outcome, one, figure))}
    series = [Series("", one.colour, (one.index,), [], (dot,), dot_radius=5) for one, dot in dots.items()]
    limits = tuple(
        LimitLine(100 * figure.sort_key(limit.amount), f"Limit: {limit.short_requirement}")
        for limit in evidence.decision.limits
        if limit.figure is figure and limit.is_relative
    )
    ys = [y for dot in dots.values() for y in (dot.y - 4, dot.y + 4, *(dot.y_span or ()))]
    data = XYData(
        ChartAxis(
            "Disk space saved", _PERCENT, (-2, *(dot.x * 1.15 for dot in dots.values())), from_zero=False
        ),
        ChartAxis(f"Change in {figure.phrase}", _PERCENT, tuple(ys), from_zero=False, limits=limits),
        series,
    )
    caption = "An option's dot has every table in that storage."
    if outcome.leading_plan:
        caption += " The ring marks the best plan so far, and its line is its interval."
    return Chart(TITLE, caption, partial(draw_xy, data), data=data)


def _dot(outcome: Outcome, variant: VariantResult, figure: Figure) -> Dot | None:
    evidence, is_leading = outcome.evidence, variant is outcome.leading_plan
    difference = evidence.comparison.difference(variant, figure)
    ratio = 1 if variant is evidence.baseline else difference and difference.ratio
    before, after = (sum(evidence.sizes[one].values()) for one in (evidence.baseline, variant))
    if not (ratio and before and after):
        return None
    span = None
    if is_leading and difference and difference.interval and difference.interval[1] < 2 * ratio:
        span = 100 * (difference.interval[0] - 1), 100 * (difference.interval[1] - 1)
    describe = partial(evidence.comparison.describe, variant, evidence.comparison.size, figure)
    return Dot(
        100 * (1 - after / before),
        100 * (ratio - 1),
        (variant.index,),
        describe,
        None,
        span,
        variant.label,
        is_leading,
    )
