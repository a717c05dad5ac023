"""Copies in place of initialising and loading again, and a dataset that is sized to a budget."""

import pytest

from support import assert_all_done, assert_restored, latest
from workbench.model.errors import BadInput
from workbench.model.events import Progress, Sampled, TimeLeft
from workbench.runner import shared_loads
from workbench.runner.trial import TrialRunner


@pytest.mark.initialises
def test_a_server_is_initialised_once_and_measures_the_same_on_the_copy(run, runtime):
    server, first_words = {
        "docker": ("mariadb-11.8", "Installing MariaDB"),
        "local": ("postgres-18", "bootstrap script"),
    }[runtime.name]
    left = []

    finished = run(
        f'steps = ["load"]\nrepeats = 2\ndataset.rows = 50_000\nmatrix.server = "{server}"',
        runtime,
        lambda event: isinstance(event, TimeLeft) and left.append(event.seconds),
    )

    assert_all_done(finished)
    first, second = finished.trials
    assert (first_words in first.log, first_words in second.log) == (True, False)
    original, copy = first.step("load"), second.step("load")
    assert (copy.data_bytes, copy.log_bytes) == pytest.approx(
        (original.data_bytes, original.log_bytes), rel=0.01
    )
    assert sum(copy.written_by.values()) == pytest.approx(sum(original.written_by.values()), rel=0.1)
    # The estimate leaves out the moment that the second trial has had already.
    assert left == [pytest.approx(first.seconds - first.preparing_seconds, abs=0.05)]


@pytest.mark.parametrize("server", ["mariadb-11.8", "postgres-18"])
def test_a_load_that_is_not_compared_is_measured_once(run, docker, monkeypatch, server):
    monkeypatch.setattr(shared_loads, "WORTH_KEEPING_SECONDS", 0)
    loading = set()

    finished = run(
        f"""
        steps = ["load", "point-select", "update"]
        dataset.rows = 20_000
        step = {{point-select = {{count = 1, warm_seconds = 0}}, update.count = 20}}
        matrix.server = "{server}"
        variants = [{{threads = [1, 2]}}, {{cache = "64M"}}]""",
        docker,
        lambda event: (
            isinstance(event, Sampled) and event.sample.step == "load" and loading.add(event.position)
        ),
    )

    assert_all_done(finished)
    original, copy, _ = finished.trials
    assert loading == {0, 2}
    assert [one.step("load").measured_in for one in finished.trials] == [None, original.label, None]
    assert copy.step("update").data_bytes == pytest.approx(original.step("update").data_bytes, rel=0.01)
    assert (copy.tables, copy.adoption) == (original.tables, original.adoption)
    if server != "postgres-18":  # which reads a large table past its own cache
        assert (
            min(one.step("point-select").traffic.cached_shares["pagecounts"] for one in finished.trials) > 0.9
        )


@pytest.mark.parametrize("server", ["mariadb-11.8", "postgres-18"])
def test_a_copy_is_backed_up_cold_and_its_restore_is_held_to_the_original(run, docker, monkeypatch, server):
    monkeypatch.setattr(shared_loads, "WORTH_KEEPING_SECONDS", 0)
    take_over, stages = TrialRunner._take_over, []

    def corrupt_the_last_copy(runner, context, loaded):
        take_over(runner, context, loaded)
        if context.planned.variant["backup_codec"] == "zstd":
            context.instance.query("DELETE FROM wiki.pagecounts WHERE id = 1")

    monkeypatch.setattr(TrialRunner, "_take_over", corrupt_the_last_copy)

    original, copy, corrupted = run(
        f"""
        steps = ["load", "backup", "restore"]
        dataset.rows = 2000
        matrix = {{server = "{server}", backup = "cold-copy", backup_codec = ["none", "lz4", "zstd"]}}""",
        docker,
        lambda event: isinstance(event, Progress) and stages.append(event.text),
    ).trials

    assert_restored(original)
    assert_restored(copy)
    assert (stages.count("Reading the source"), stages.count("Restarting cold")) == (1, 0)
    assert "has 1,999 rows, not 2,000" in corrupted.reason


def test_a_budget_sizes_the_dataset_and_the_run_can_be_repeated(run, local, plan, write, workspace):
    write("id,text\n" + "".join(f"{number},row {number}\n" for number in range(5000)), "mine.csv")
    text = 'steps = ["load"]\nmatrix.server = "postgres-18"\n'

    with pytest.raises(BadInput, match="time_budget: even on 1,000 rows this takes about"):
        run(text + 'time_budget = "1 min"\nrepeats = 100\ndataset.files = "mine.csv"', local)
    finished = run(text + 'time_budget = "1 h"\ndataset = {files = "mine.csv", rows = 2000}', local)

    assert_all_done(finished)
    assert (finished.id, finished.dataset.rows, finished.dataset.full_rows) == (1, 2000, 5000)
    assert "sized for a time budget of 1 h" in latest(workspace).notes[0]
    again = plan(finished.experiment).experiment
    assert (again.time_budget_seconds, again.dataset.rows) == (None, 2000)
