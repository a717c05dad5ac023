import math

import pytest

from support import made_up_run, made_up_trial
from workbench.agent.tally import Tally, bucket_of
from workbench.analysis.caveats import caveats
from workbench.analysis.figures import SIZE, WRITE_AMPLIFICATION
from workbench.analysis.summary import Spread, by_variant, seconds_left
from workbench.analysis.timeline import Timeline
from workbench.records import Sample, Status


def test_repeats_give_a_median_a_spread_and_a_change():
    sizes = [(0, 100), (1, 50), (0, 900), (1, 60), (0, 110), (1, 55)]
    baseline, other = by_variant(
        made_up_run(
            *(made_up_trial(n, variant_index=v, data_bytes=size) for n, (v, size) in enumerate(sizes))
        )
    )
    assert baseline.spread(SIZE) == Spread(110, 100, 900, 3)
    assert other.change(SIZE, baseline) == "−50%"
    assert baseline.colour != other.colour


def test_what_was_not_measured_is_not_zero():
    [variant] = by_variant(made_up_run(made_up_trial(0, written_bytes=None)))
    assert variant.spread(WRITE_AMPLIFICATION) is None
    assert variant.text(WRITE_AMPLIFICATION) == "not measured"


def test_time_left_is_unknown_until_a_trial_is_done():
    waiting = [made_up_trial(n, status=Status.PENDING) for n in range(3)]
    assert seconds_left(made_up_run(*waiting)) is None
    assert seconds_left(made_up_run(made_up_trial(0), *waiting[1:])) == 20


def test_caveats_name_the_variants_that_they_concern():
    found = caveats(
        made_up_run(
            made_up_trial(0, "A", written_source="device", settled=False),
            made_up_trial(1, "B", written_source="process", settled=True),
        )
    )
    assert found[0].startswith("Writes had not come to rest")
    assert found[0].endswith("(A)")
    assert "some at the server's process" in found[1]


def test_a_timeline_adds_up_writes_and_derives_rates():
    timeline = Timeline.of(
        [
            Sample("load", 1, False, 0, 0, 0, 0, 0),
            Sample("load", 3, False, 5, 70, 100, 4, 2),
            Sample("update", 9, False, 5, 0, 0, 0, 0),
            Sample("update", 10, True, 5, 30, 0, 0, 0),
        ]
    )
    assert timeline.written_bytes == [0, 70, 70, 100]
    assert (timeline.operations_per_second[1], timeline.latency_seconds[1]) == (50, 0.5)
    assert math.isnan(timeline.operations_per_second[3])
    assert timeline.spans == [("load", 1, 3), ("update", 9, 10)]


def test_percentiles_come_from_all_connections():
    tally = Tally.merged(
        [Tally(buckets=[(bucket_of(n / 1000), 1)], slowest_seconds=n / 1000) for n in range(1, 1001)]
    )
    assert tally.percentile_seconds(50) == pytest.approx(0.5, rel=0.01)
    assert tally.percentile_seconds(99) == pytest.approx(0.99, rel=0.01)
