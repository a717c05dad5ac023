"""Steps under names of the user's, and each step's own type of result."""

import json
from dataclasses import fields, replace

import pytest
from pydantic import TypeAdapter, ValidationError

from support import made_up_run, made_up_trial, report_of, stored
from workbench.model.errors import BadInput
from workbench.model.step_result import REPORTED_FIELDS, StepResult
from workbench.results.bundle import export_bundle, import_bundle
from workbench.results.redaction.runs import redact_run
from workbench.results.statistics.comparison import Comparison
from workbench.results.store import Store
from workbench.steps import STEPS, recorded_kinds, step_keys
from workbench.steps.backup import BackupResult
from workbench.steps.range import RangeResult
from workbench.steps.restore import RestoreResult
from workbench.steps.workload import WorkloadResult

RELEASED_STEPS = {
    *("load", "range", "update", "point-select", "read-only", "read-write", "row-update", "indexed-update"),
    *("insert", "query", "backup", "restore", "warm-up", "crash-recovery"),
}
RESULT = TypeAdapter(StepResult)
AGAIN = 'step = {b2.kind = "backup", r2.kind = "restore", w2.kind = "warm-up", c2.kind = "crash-recovery"}\n'


def run_with(*results):
    trial = made_up_trial(0)
    run = made_up_run(replace(trial, steps=(*trial.steps, *results)))
    kinds = {one.name: one.kind for one in results if one.kind and one.kind != one.name}
    return replace(run, steps=("load", *(one.name for one in results)), kinds=kinds)


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_a_step_declares_its_options_and_a_result_that_can_be_stored(step):
    result = step.result_type("named", seconds=1.5)

    assert all(key == axis.name and key in step_keys() for key, axis in step.options.items())
    assert RESULT.validate_json(RESULT.dump_json(result)) == result
    released = [*REPORTED_FIELDS, "downtime_seconds"]
    own = [one.name for one in fields(result) if one.name not in released]
    assert list(result.reported()) == released + own
    assert not (own and step.name in RELEASED_STEPS)


def test_a_named_step_takes_the_keys_of_its_kind(plan):
    text = 'steps = ["range", "update", "after"]\nstep.after.kind = "range"\n'

    run_plan = plan(text + 'matrix.step.after.sql = ["SELECT 1", "SELECT 2"]')

    assert [one.steps["after"].sql for one in run_plan.variants] == ["SELECT 1", "SELECT 2"]
    assert run_plan.variants[0].steps["range"].sql is None
    assert recorded_kinds(run_plan.experiment.steps) == {"after": "range"}
    with pytest.raises(BadInput, match=r"step.after.count: unknown key"):
        plan(text + "step.after.count = 3")


@pytest.mark.parametrize(
    ("steps", "problem"),
    [
        ("backup restore b2 r2 crash-recovery c2", None),
        ("b2 r2 w2", None),
        ("backup restore warm-up r2", None),
        ("backup restore b2 w2", '"w2" needs "restore" before it'),
        ("r2", '"r2" needs "backup" before it'),
        ("b2 update", "these come last"),
        ("c2 b2", "these come last"),
    ],
)
def test_the_order_of_steps_goes_by_their_kinds(plan, steps, problem):
    text = f"{AGAIN}steps = {json.dumps(steps.split())}"
    if problem:
        with pytest.raises(BadInput, match=problem):
            plan(text)
    else:
        assert plan(text).variants[0].strategy


def test_a_second_load_is_refused(plan):
    with pytest.raises(BadInput, match=r'step.again.kind: a trial runs "load" only once'):
        plan('steps = ["load", "again"]\nstep.again.kind = "load"')


def test_two_steps_of_one_kind_have_their_own_figures():
    run = run_with(RangeResult("range", seconds=1), RangeResult("after", seconds=3))
    comparison = Comparison.of(run)

    first, second = comparison.figure("range_time"), comparison.figure("after.range_time")

    assert (first.title, second.title) == ("Range query time", "Range query time (after)")
    assert [comparison.baseline.median(figure) for figure in (first, second)] == [1, 3]
    assert second.title in report_of(run)
    assert json.loads(report_of(run, ".json"))["variants"][0]["figures"][second.key]["median"] == 3


def test_each_backup_is_proven_by_its_own_restore():
    comparison = Comparison.of(
        run_with(
            BackupResult("backup", backup_bytes=1),
            RestoreResult("restore", seconds=1, verified=True),
            BackupResult("b2", backup_bytes=2),
            RestoreResult("r2", seconds=1, verified=False),
        )
    )

    keys = ("backup_size", "downtime", "b2.backup_size", "r2.downtime")
    assert [comparison.baseline.median(comparison.figure(key)) for key in keys] == [1, 1, None, None]


def test_the_bounds_of_a_named_range_are_not_shared():
    run = replace(run_with(RangeResult("after")), sql={"after": "SELECT 1\nWHERE `id` >= 4711"})

    assert "4711" not in redact_run(run).sql["after"]


def test_a_result_without_a_kind_is_recognised():
    assert RESULT.validate_python({"name": "backup", "backup_bytes": 2, "traffic": None}) == BackupResult(
        "backup", backup_bytes=2
    )
    assert type(RESULT.validate_python({"name": "mine", "not_applicable": "No key."})) is WorkloadResult
    for damaged in ({"name": "backup", "backup_bytes": "many"}, {"name": "a", "kind": []}, 3):
        with pytest.raises(ValidationError):
            RESULT.validate_python(damaged)


def test_the_result_of_an_unknown_step_keeps_its_data(workspace, tmp_path):
    result = RESULT.validate_python({"kind": "standby", "name": "copy", "seconds": 2, "lag": {"p99": 0.5}})
    run = stored(workspace, replace(run_with(result), kinds={"copy": "standby"}))

    with Store(workspace) as store:
        export_bundle(store, store.run(run.id), file := tmp_path / "run.workbench")
        imported = import_bundle(store, file)

    assert imported.trials[0].step("copy") == result
    assert RESULT.dump_python(result)["kind"] == "standby"
    reported = json.loads(report_of(imported, ".json"))["trials"][0]["steps"][1]
    assert (reported["seconds"], reported["lag"]) == (2, {"p99": 0.5})
    assert "copy" in report_of(imported)
