"""A node joins a Galera cluster by each kind of state transfer, and what disproves it."""

import pytest

from workbench.model.records import Status
from workbench.steps import galera_join

COMMON = """
    steps = ["load", "galera-join"]
    dataset = { builtin = "saas", rows = 5000 }
    step.galera-join = { threads = 2, absence_seconds = 1 }
    matrix = { server = "mariadb-11.8", storage = "page-compressed" }
    """
GROUPS = {
    "rsync": 'step.galera-join.transfer = "rsync"',
    "mariabackup": 'step.galera-join.compression = "zstd"',
    "mysqldump": 'step.galera-join.transfer = "mysqldump"',
    "incremental": 'step.galera-join.transfer = "incremental"',
}


@pytest.fixture(scope="module")
def trials(run_together):
    return run_together(COMMON, GROUPS)


@pytest.mark.parametrize("name", GROUPS)
def test_the_joiner_equals_its_donor(trials, name):
    trial = trials[name]
    assert trial.status is Status.DONE, trial.reason
    result = trial.step("galera-join")
    assert result.verified
    assert min(result.seconds, result.sent_bytes, result.longest_stall_seconds, result.data_bytes) > 0
    assert result.flow_control_seconds >= 0
    assert any(line.startswith("The donor's log shows") and name in line for line in trial.proof)


def test_the_transfers_differ_in_their_bytes_and_holes(trials):
    rsync, compressed, incremental = (
        trials[name].step("galera-join") for name in ("rsync", "mariabackup", "incremental")
    )
    assert rsync.sent_bytes > 5 * max(compressed.sent_bytes, incremental.sent_bytes)
    assert rsync.data_bytes > 1.3 * compressed.data_bytes
    filled = [
        name for name, trial in trials.items() if any("filled the holes" in note for note in trial.notes)
    ]
    assert ("rsync" in filled, "mariabackup" in filled) == (True, False)


def test_a_planted_difference_fails_the_proof(run, docker, monkeypatch):
    prove_equal = galera_join.prove_equal

    def plant_and_prove(context, joiner, *more, **options):
        joiner.query("SET wsrep_on = 0; UPDATE wiki.pagecounts SET size = size + 1 WHERE id = 7")
        prove_equal(context, joiner, *more, **options)

    monkeypatch.setattr(galera_join, "prove_equal", plant_and_prove)

    [trial] = run(
        """steps = ["load", "galera-join"]
        dataset.rows = 1000
        step.galera-join.transfer = "mysqldump"
        matrix.server = "mariadb-11.8"
        """,
        docker,
    ).trials

    assert (trial.status, trial.step("galera-join").verified) == (Status.FAILED, False)
    assert trial.reason.startswith("The joiner differs from its source at the same position.")
