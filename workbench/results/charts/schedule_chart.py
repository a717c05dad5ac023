"""The chart of the storage that schedules take, from their first backup until it has stopped growing."""

from functools import partial

from workbench.model.figure import BYTES, COUNT
from workbench.model.units import DAY
from workbench.results.charts.canvas import Chart
from workbench.results.charts.data import ChartAxis, LimitLine, Series, XYData
from workbench.results.charts.xy_layout import draw_xy
from workbench.results.schedule.planner import Planner
from workbench.results.schedule.schedule import Schedule

_MOST_LINES, _MOST_BACKUPS = 4, 400


def schedule_chart(planner: Planner) -> Chart | None:
    """Return the chart of the best strategies' schedules, or None if there is no schedule."""
    schedules = [one for one in planner.best_of_each if planner.meets(one)] or planner.best_of_each
    if not (schedules := schedules[:_MOST_LINES]):
        return None
    seconds = max(
        1.25 * planner.retention_seconds,
        *(one.steady_numbers[-1] * one.interval_seconds for one in schedules),
    )
    series = [Series(one.model.label, one.model.colour, (), _line(one, seconds)) for one in schedules]
    retention = LimitLine(planner.retention_seconds / DAY, "Retention")
    data = XYData(
        ChartAxis("Days since the first backup", COUNT, (0, seconds / DAY), limits=(retention,)),
        ChartAxis("Backups and logs", BYTES, tuple(size for one in series for _, size in one.line)),
        series,
    )
    caption = (
        "The estimated storage of each strategy's best schedule. It falls when a cycle expires. "
        "Lower is better."
    )
    return Chart("Storage over the retention", caption, partial(draw_xy, data), data=data)


def _line(schedule: Schedule, seconds: float) -> list[tuple[float, float]]:
    count = int(seconds // schedule.interval_seconds) + 1
    return [
        (number * schedule.interval_seconds / DAY, schedule.stored_bytes(number, is_expired))
        for number in range(0, count, count // _MOST_BACKUPS + 1)
        for is_expired in (False, True)
    ]
