"""The limits of an experiment are checked before its run, and a limit on one query reaches the reports."""

from dataclasses import replace

import pytest

import workbench
from support import made_up_mix_run
from workbench.model.errors import BadInput
from workbench.model.records import Goal

MIX = 'steps = ["load", "app"]\nstep.app.mix = [{ name = "order", sql = "SELECT 1" }]\n'


@pytest.fixture
def plan_with(write, workspace):
    def plan_with(limit, steps=MIX):
        experiment = workbench.load_experiment(write(f"{steps}\n[limits]\n{limit}"))
        return workbench.plan(experiment, runtime="local", workspace=workspace)

    return plan_with


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ('banana = "20%"', 'no figure "banana"'),
        ('size = "lots"', "The limit on size"),
        ('"app.ordr.p99" = "20%"', 'The nearest is "app.order.p99"'),
        ('"app.order.p99" = "5G"', "The limit on latency p99 of order"),
        ('backup_size = "20%"', 'no figure "backup_size"'),
    ],
)
def test_planning_names_a_mistake_in_a_limit(plan_with, limit, message):
    with pytest.raises(BadInput, match=f"limits: .*{message}"):
        plan_with(limit)


@pytest.mark.parametrize(
    ("limit", "steps"),
    [
        ('"app.order.p99" = "20%"', MIX),
        ('size_in_use = "-40%"', MIX),
        ('throughput_loss = "20%"', 'steps = ["load", "backup"]\nstep.backup.workload = true'),
        ('"app.select-orders.p99" = "20%"', 'steps = ["load", "app"]\nstep.app.log = "slow.log"'),
    ],
)
def test_a_limit_may_name_a_figure_that_only_the_run_will_have(plan_with, write, limit, steps):
    write("# Query_time: 1\nSELECT 1;", "slow.log")
    assert len(plan_with(limit, steps).experiment.limits) == 1


@pytest.mark.parametrize("suffix", ["md", "html", "pdf", "csv", "xlsx", "json"])
@pytest.mark.parametrize("goal", [Goal(limits={"app.lookup.p99": "20%"}), Goal(priority="app.lookup.p99")])
def test_every_report_takes_a_goal_that_names_a_query(goal, suffix, tmp_path):
    workbench.write_report(replace(made_up_mix_run(), goal=goal), file := tmp_path / f"report.{suffix}")
    assert file.stat().st_size > 500
    if suffix in ("md", "html"):
        assert "app, by query" in file.read_text()
