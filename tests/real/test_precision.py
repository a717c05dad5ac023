"""A run with a precision measures in rounds until its ratios are known."""

from itertools import groupby

import pytest

from support import assert_all_done, in_docker, latest, once_at, scratch_folders
from workbench.model.events import Sampled
from workbench.model.records import Status
from workbench.results.advice import precision
from workbench.results.statistics.comparison import Comparison
from workbench.runner import Controls, resume
from workbench.steps.load import LOAD_TIME
from workbench.steps.range import RANGE_TIME

pytestmark = pytest.mark.usefixtures("no_disk_probe")

# The times are those of sleeps, so that they hold beside the other tests.
NAPS = """
    precision = "30%"
    steps = ["load", "nap"]
    dataset.rows = 1000
    step.nap = { seconds = 1, warm_seconds = 0, compare_answers = false }
    matrix = { server = "postgres-18", step.nap.sql = ["SELECT pg_sleep(0.02)", "SELECT pg_sleep(0.04)"] }"""


def test_rounds_are_added_until_the_ratio_is_known(run, local):
    sampled = []
    finished = run(NAPS, local, lambda event: isinstance(event, Sampled) and sampled.append(event))

    assert_all_done(finished)
    comparison = Comparison.of(finished)
    difference = comparison.difference(comparison.variants[1], comparison.figure("throughput"))
    assert difference.interval[0] < 0.53 and difference.interval[1] > 0.5
    assert difference.interval[1] / difference.interval[0] <= 1.3**2 and not precision.unsettled(comparison)
    rounds = [trial.round for trial in finished.trials]
    assert 3 <= len(set(rounds)) == len(rounds) / 2 <= 10
    naps = [trial.step("nap") for trial in finished.trials]
    assert all(nap.traffic.slices >= 8 and 1 <= nap.seconds < 1.3 for nap in naps)
    # The loads of a round follow one another, and its naps alternate.
    turns = {
        step: len(
            list(groupby(one.position for one in sampled if one.sample.step == step and one.position < 2))
        )
        for step in ("load", "nap")
    }
    assert turns["load"] == 2 and turns["nap"] > 3


def test_a_stopped_round_leaves_nothing_and_resumes_as_a_round(run, docker, workspace):
    controls = Controls()
    stopped = run(f'time_budget = "1 s"{NAPS}', docker, once_at(1, "nap", controls.stop), controls)

    assert [trial.status for trial in stopped.trials] == [Status.CANCELLED] * 2
    assert not scratch_folders(workspace.folder) and not in_docker(docker)
    resume(stopped.id, workspace, lambda event: None, Controls())
    assert [(trial.status, trial.round) for trial in latest(workspace).trials] == [(Status.DONE, 2)] * 2


@pytest.mark.samples_range
def test_later_rounds_reuse_a_slow_load_and_a_short_cold_query_is_sampled(run, local, monkeypatch):
    monkeypatch.setattr(precision, "_LOAD_SHARE_OF_BUDGET", 0)
    finished = run(
        """precision = "1%"
        time_budget = "1 s"
        repeats = 2
        steps = ["load", "range"]
        dataset.rows = 3000
        matrix = { server = "postgres-18", codec = ["pglz", "lz4"] }""",
        local,
    )

    assert_all_done(finished)
    for variant in Comparison.of(finished).variants:
        assert (len(variant.spread(LOAD_TIME).values), len(variant.spread(RANGE_TIME).values)) == (1, 2)
        for trial in variant.trials:
            result = trial.step("range")
            assert result.cold and result.seconds == sorted(result.sample_seconds)[1]
