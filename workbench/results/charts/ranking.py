"""The chart of a decision: the leading choices ranked by the priority, and whether each keeps the limits."""

from functools import partial

from workbench.results.advice.advice import Advice
from workbench.results.advice.decision import Candidate
from workbench.results.advice.limits import LimitOutcome
from workbench.results.advice.recommendation import Action
from workbench.results.advice.verdict import format_value_range
from workbench.results.charts.bar_layout import draw_bar
from workbench.results.charts.canvas import NORMAL_FONT, SMALL_FONT, Area, Canvas, Chart
from workbench.results.charts.data import Bar, Segment, fixed_text

_MAX_CHOICES, _MIN_ROW_HEIGHT, _MAX_ROW_HEIGHT, _LINE_HEIGHT = 6, 24, 64, 14
_OUTCOME_NOTES = {
    LimitOutcome.TOO_CLOSE: ("too close to call", "muted"),
    LimitOutcome.BROKEN: ("breaks a limit", "bad"),
    LimitOutcome.UNKNOWN: ("cannot be judged", "muted"),
}


def ranking_chart(advice: Advice) -> Chart | None:
    """Return the chart of the leading choices, or None if no choice has the priority's figure."""
    figure, ranked = advice.deciding_figure, advice.ranked_by(advice.deciding_figure)
    ranked = [candidate for candidate in ranked if not candidate.is_only_an_option]
    if not ranked:
        return None
    leading = [advice.baseline, advice.chosen, advice.recommendation.subject, *advice.ranking[:2], *ranked]
    shown = [candidate for candidate in dict.fromkeys(leading) if candidate in ranked][:_MAX_CHOICES]
    sentences = [f"{figure.direction}."]
    if len(advice.conditions) > 1 and figure.scatter:
        sentences.append("A bar is the geometric mean over the conditions.")
    if len(shown) < len(ranked):
        sentences.append(f"Only {len(shown)} of {len(ranked):,} choices are shown.")
    title = f"{figure.heading} in production" if figure.is_estimate else figure.heading
    return Chart(
        title,
        " ".join(sentences),
        partial(_draw, advice, [candidate for candidate in ranked if candidate in shown]),
    )


def _note(advice: Advice, candidate: Candidate) -> tuple[str, str]:
    """Return the note that stands beside a choice's bar, and the note's colour."""
    action = advice.recommendation.action
    if candidate is advice.chosen and action is not Action.NOT_COMPARED:
        text = "recommended" if action is Action.CHANGE else "baseline, stays"
        return text, "good"
    if candidate is advice.baseline:
        return "baseline", "muted"
    return _OUTCOME_NOTES.get(candidate.outcome, ("keeps the limits" if advice.limits else "", "muted"))


def _bar(advice: Advice, candidate: Candidate) -> Bar:
    note, colour = _note(advice, candidate)
    value = format_value_range(candidate, advice.deciding_figure)
    segment = Segment("", max(advice.mean(candidate, advice.deciding_figure), 0), candidate.choice.colour)
    return Bar(candidate.label, value, note, colour, (), fixed_text(value), (segment,))


def _draw(advice: Advice, candidates: list[Candidate], canvas: Canvas) -> None:
    """Draw one row for each choice.

    The layout differs from BarLayout's: labels wrap beside their bars, and the rows are taller.
    """
    bars = {candidate: _bar(advice, candidate) for candidate in candidates}
    longest = max(bar.segments[0].length for bar in bars.values()) or 1
    widest_label = max(canvas.text_width(bar.label, NORMAL_FONT, True) for bar in bars.values())
    widest_value = max(canvas.text_width(bar.value, NORMAL_FONT, True) for bar in bars.values())
    widest_note = max(canvas.text_width(bar.note, SMALL_FONT, False) for bar in bars.values())
    label_width = min(widest_label + 1, 0.36 * canvas.width)
    value_end = canvas.width - widest_note - 12
    track_width = value_end - widest_value - label_width - 32
    row_height = min(max((canvas.height - canvas.top) / len(candidates), _MIN_ROW_HEIGHT), _MAX_ROW_HEIGHT)
    for candidate, bar in bars.items():
        is_bold = candidate is advice.chosen
        lines = canvas.wrap(bar.label, NORMAL_FONT, is_bold, label_width)
        height = max(row_height, len(lines) * _LINE_HEIGHT + 6)
        middle = canvas.top + height / 2
        for index, line in enumerate(lines):
            y = middle + _LINE_HEIGHT * (index - (len(lines) - 1) / 2)
            canvas.add_text(0, y, line, bold=is_bold, max_width=label_width)
        track = Area(label_width + 12, middle - 0.3 * row_height, track_width, 0.6 * row_height)
        draw_bar(canvas, bar, track, longest)
        canvas.add_text(value_end, middle, bar.value, bold=True, anchor="end")
        canvas.add_text(value_end + 12, middle, bar.note, bar.note_colour, SMALL_FONT)
        canvas.top += height
    canvas.height = canvas.top
