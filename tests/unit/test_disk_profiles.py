"""The axis disk_profile, the model behind it, and a cache that is a share of the data."""

from dataclasses import replace

import pytest

from support import made_up_run, made_up_trial
from workbench.agent.volumes.disk_model import DiskModel
from workbench.model.errors import BadInput
from workbench.model.records import Goal
from workbench.model.units import KIB, MIB, TIB
from workbench.options.filesystems.disk_profiles import PROFILES
from workbench.results.projection.estimates import Projection
from workbench.results.statistics.comparison import Comparison
from workbench.steps.restore import RESTORE_TIME, RestoreResult


def replies(profile, requests):
    """Return the times of the replies to reads that all arrive at once, each given by offset and size."""
    model = DiskModel(PROFILES[profile].figures)
    return [model.transfer(1, offset, size, is_write=False) - 1 for offset, size in requests]


def test_random_requests_are_bound_by_the_iops_and_large_ones_by_the_throughput():
    small = replies("gp3", ((n * MIB, 16 * KIB) for n in range(3001)))
    assert (small[0], small[-1]) == (pytest.approx(0.001), pytest.approx(1.001))
    assert replies("gp3", ((2 * n * MIB, MIB) for n in range(125)))[-1] == pytest.approx(1)


def test_adjacent_requests_that_wait_together_count_as_one():
    assert replies("gp3", ((n * 4 * KIB, 4 * KIB) for n in range(32_000)))[-1] == pytest.approx(1, rel=0.01)


def test_an_idle_disk_saves_up_no_credit():
    model = DiskModel(PROFILES["gp3"].figures)
    model.transfer(0, 0, KIB, is_write=True)
    assert [model.transfer(60, n * MIB, KIB, is_write=True) for n in range(301)][-1] == pytest.approx(60.101)


def test_a_hard_disk_seeks_only_between_distant_requests():
    assert replies("hdd", ((n * MIB, 16 * KIB) for n in range(83)))[-1] == pytest.approx(1, rel=0.01)
    assert replies("hdd", ((n * 15_000, 15_000) for n in range(10_000)))[-1] == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize(
    "typed",
    [
        '{ iops = 6000, throughput = "250M", latency = "0.8 ms" }',
        '{ latency = "800us", iops = "6,000", throughput = "250 MiB/s" }',
        '"6,000 IOPS, 250M/s, 0.8 ms"',
    ],
)
def test_the_user_s_own_figures_have_one_spelling(plan, typed):
    [planned] = plan(f"matrix.disk_profile = {typed}").variants
    assert planned.variant["disk_profile"] == "6000 IOPS, 250M/s, 0.8 ms"
    assert planned.disk_profile.bytes_per_second == 250 * MIB


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('disk_profile = "gp2"', 'The nearest is "gp3"'),
        ("disk_profile = { iops = 3000 }", "give exactly iops, throughput and latency"),
        ('disk_profile = { iops = 3000, throughput = 125, latency = "1 ms" }', "A bare number means bytes"),
        ('disk_profile = { iops = 3000, throughput = "125M", latency = 1 }', "is not a time"),
        ('cache = "0%"', "is not a share above 0%"),
    ],
)
def test_a_mistake_is_named(plan, line, message):
    with pytest.raises(BadInput, match=message):
        plan(f"[matrix]\n{line}")


def test_a_profile_crosses_with_every_filesystem_and_needs_privileges(plan, local, monkeypatch):
    text = 'matrix = { disk_profile = ["none", "gp3"], filesystem = ["folder", "xfs", "btrfs", "zfs"] }'
    for planned in plan(text).variants:
        volume = planned.mounting.volume
        assert volume.options.get("is_emulated", False) == (planned.variant["disk_profile"] == "gp3")
    monkeypatch.setattr("os.getuid", lambda: 1000)
    real, emulated, *_ = plan(text, local).variants
    assert (real.skipped, emulated.skipped) == (None, "Docker or root is needed to emulate a disk.")


@pytest.mark.parametrize(("profile", "hours"), [("none", 0.58), ("gp3", 4.66)])
def test_a_restore_is_never_estimated_faster_than_the_disk_can_write(profile, hours):
    trial = made_up_trial(0, data_bytes=1000 * MIB)
    steps = (*trial.steps, RestoreResult("restore", seconds=1, verified=True))
    trial = replace(trial, steps=steps, variant=trial.variant | {"disk_profile": profile})
    run = replace(
        made_up_run(trial), steps=("load", "restore"), goal=Goal(production={"size": f"{2 * TIB}B"})
    )
    comparison = Comparison.of(run)
    assert Projection(comparison).scaled(RESTORE_TIME, comparison.baseline) / 3600 == pytest.approx(
        hours, abs=0.01
    )


def test_a_share_of_the_data_is_a_size_that_the_server_accepts(plan):
    mysql, mariadb = plan('matrix = { cache = "10 %", server = ["mysql-8.4", "mariadb-11.8"] }').variants
    assert (mysql.variant["cache"], mysql.cache(1004 * MIB), mysql.cache(MIB)) == ("10%", "100M", "5M")
    assert mariadb.cache(MIB) == "6M"
