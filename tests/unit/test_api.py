"""What `import workbench` offers, on a stored run."""

import json
import subprocess
import sys

import pytest

import workbench
from support import made_up_run, made_up_study, made_up_trial, stored
from workbench import api


@pytest.fixture
def study(workspace):
    return stored(workspace, made_up_study(variants=3))


def test_importing_the_package_loads_nothing_else():
    program = (
        "import sys; before = set(sys.modules); import workbench; hasattr(workbench, 'nothing'); "
        "print(*sorted(set(sys.modules) - before))"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()

    assert [name for name in loaded if not name.startswith("workbench")] == []
    assert "workbench.api" not in loaded


def test_every_offered_name_exists_and_every_function_is_documented():
    assert workbench.__all__ == api.__all__
    assert set(workbench.__all__) <= set(dir(workbench))
    for name in workbench.__all__:
        assert getattr(workbench, name) is getattr(api, name)
        assert name[0].isupper() or getattr(workbench, name).__doc__


def test_a_preset_and_a_file_are_planned(write, workspace, tmp_path):
    quick = workbench.plan(workbench.load_experiment("quick"), runtime="local")
    own = workbench.plan(workbench.load_experiment(write("repeats = 2")), runtime="local", workspace=tmp_path)

    assert (quick.workspace, quick.runtime.name) == (workspace, "local")
    assert (own.workspace.folder, own.trial_count) == (tmp_path, 2)


def test_a_run_opens_by_its_id_or_as_the_latest(study, workspace):
    later = stored(workspace, made_up_run(made_up_trial(0)))

    assert workbench.open_run() == later
    assert workbench.open_run(study.id, workspace=str(workspace.folder)) == study


def test_the_advice_follows_the_goal(study):
    smallest = min(study.trials, key=lambda trial: trial.steps[0].data_bytes)

    assert workbench.advise(workbench.compare(study, priority="size")).winner.label == smallest.label
    assert workbench.advise(workbench.compare(study, limits={"size": "-99%"})).winner is None
    assert workbench.compare(study, baseline=2).baseline.label == study.trials[1].label
    assert workbench.advise(study).verdict


def test_a_report_holds_a_whole_run_or_the_variants_of_a_comparison(study, tmp_path):
    workbench.write_report(study, str(tmp_path / "all.json"))
    workbench.write_report(workbench.compare(study, variants=study.trials[2].label), tmp_path / "some.json")

    whole, some = (json.loads((tmp_path / f"{name}.json").read_text()) for name in ("all", "some"))
    assert (len(whole["variants"]), len(some["variants"])) == (3, 2)
    assert "added_variants" not in whole


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda run: workbench.load_experiment("quik"), 'The nearest is "quick"'),
        (lambda run: workbench.plan(workbench.load_experiment("quick"), runtime="cloud"), "runtime: "),
        (lambda run: workbench.open_run(7), 'There is no run "7"'),
        (lambda run: workbench.resume(), "no trial left"),
        (lambda run: workbench.resume(add_repeats=-1), "is negative"),
        (lambda run: workbench.compare(run, baseline=0), 'no variant "0"'),
        (lambda run: workbench.compare(run, choose=["storage"]), "is not a condition"),
        (lambda run: workbench.advise(workbench.compare(run, priority="beauty")), 'no figure "beauty"'),
        (lambda run: workbench.advise(made_up_run()), "No variant of run 1 could run"),
        (lambda run: workbench.write_report(run, "report.doc"), "no report format"),
    ],
)
def test_bad_input_is_refused(study, call, message):
    with pytest.raises(workbench.BadInput, match=message):
        call(study)
