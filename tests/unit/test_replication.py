"""The arithmetic of a replica's lag, the search for its highest rate, and the variants that are skipped."""

from dataclasses import replace

import pytest

from support import repeated
from sweeps import advice_on
from workbench.experiment.axes import is_condition
from workbench.steps.replica import SUSTAINED_RATE, ReplicaResult
from workbench.steps.replica.sustained_rate import Attempt, find_sustained_rate
from workbench.steps.support.lag import Moment, SourceHistory


@pytest.mark.parametrize(
    ("applied", "seconds", "transactions"),
    [(50, 0, 0), (150, 0.5, 5), (200, 3, 10), (250, 3.5, 20), (300, 4, 30), (999, 4, 30)],
)
def test_lag_counts_from_when_the_source_went_beyond_the_applied_position(applied, seconds, transactions):
    history = SourceHistory()
    for moment in [(100, 0, 0), (200, 1, 10), (200, 3, 10), (300, 4, 30)]:  # idle from 1 s to 3 s
        history.add(Moment(*moment))

    assert history.left(applied)[1:] == (seconds, transactions)


@pytest.mark.parametrize("capacity", [40, 400, 2500, 4000])
@pytest.mark.parametrize("crowding", [0.6, 1])
def test_the_search_ends_just_below_what_the_replica_can_apply(capacity, crowding):
    """Beside a source at full speed, the replica has only the share `crowding` of its capacity."""

    def attempt(rate):
        return Attempt(rate, min(rate, capacity)) if rate else Attempt(5000, crowding * capacity)

    rate, is_sources_limit = find_sustained_rate(attempt)

    assert (0.85 * capacity <= rate <= 1.04 * capacity, is_sources_limit) == (True, False)


def test_a_replica_that_keeps_up_with_everything_shows_the_sources_limit():
    assert find_sustained_rate(lambda rate: Attempt(5000, 4990)) == (5000, True)


def test_a_replica_that_keeps_up_with_nothing_has_no_rate():
    assert find_sustained_rate(lambda rate: Attempt(rate or 5000, 0)) == (None, False)


@pytest.mark.parametrize(
    ("step", "axes", "reason"),
    [
        ("replica", 'server = "postgres-18", backup = "pg-dump"', "records no position"),
        ("replica", 'storage = "myisam"', "has no transactions"),
        ("replica", 'step.replica.storage = "myrocks"', "MySQL 8.4 has no MyRocks"),
        ("replica", 'step.replica.codec = "lz4"', "The replica's InnoDB has no codec lz4"),
        ("replica", 'encrypted = true, backup = "clone"', "needs the source's key"),
        (
            "replica",
            'server = "postgres-18", step.replica.storage = "myrocks"',
            "cannot have another storage",
        ),
        ("replica", 'server = "postgres-18", step.replica.apply_threads = 2', "with one process"),
        ("galera-join", 'server = "mysql-8.4"', "MySQL 8.4 has no Galera"),
        ("galera-join", 'server = "mariadb-11.8", storage = "myrocks"', "and not those of MyRocks"),
        ("galera-join", 'server = "postgres-18"', "Galera replicates only InnoDB's tables"),
        (
            "galera-join",
            'step.galera-join = {transfer = "rsync", compression = "zstd"}',
            "only mariabackup's",
        ),
    ],
)
def test_what_cannot_replicate_is_skipped_with_its_reason(plan, step, axes, reason):
    [planned] = plan(f'steps = ["load", "{step}"]\nvariants = [{{{axes}}}]').variants

    assert reason in planned.skipped


def test_a_replicas_options_are_choices_and_its_write_rate_is_a_condition():
    keys = ["replica.storage", "replica.apply_threads", "galera-join.transfer", "replica.rate"]

    assert [is_condition(f"step.{key}") for key in keys] == [False, False, False, True]


def advice_on_replicas(limits, **replicas):
    """Return the advice on a run with these fields of a replica's result for each label."""
    run = repeated(**{label: [{}] for label in replicas})
    trials = (
        replace(
            trial,
            steps=(*trial.steps, ReplicaResult("replica", verified=True, **replicas[trial.label])),
            variant=trial.variant | {"label": trial.label},
        )
        for trial in run.trials
    )
    return advice_on(replace(run, steps=("load", "replica"), trials=tuple(trials)), limits=limits)


def test_limits_on_lag_and_rebuild_time_rule_variants_out():
    advice = advice_on_replicas(
        {"replica_lag": "1 s", "rebuild_time": "1 min"},
        slow={"seconds": 300, "lag_seconds": 0.1},
        lagging={"seconds": 5, "lag_seconds": 9},
        never={},
        good={"seconds": 20, "lag_seconds": 0.1},
    )

    outcomes = [candidate.outcome.value for candidate in advice.candidates]
    assert outcomes == ["broken", "broken", "not measured", "kept"]
    assert advice.chosen is advice.candidates[-1]


def test_a_rate_that_only_the_source_limited_breaks_no_limit():
    advice = advice_on_replicas(
        {"sustained_rate": "5000/s"},
        own={"sustained_rate": 1000, "is_sources_limit": False},
        sources={"sustained_rate": 1000, "is_sources_limit": True},
    )

    own, sources = (candidate.worst for candidate in advice.candidates)
    assert (own.outcome.value, sources.outcome.value) == ("broken", "too close to call")
    assert (own.variant.text(SUSTAINED_RATE), sources.variant.text(SUSTAINED_RATE)) == (
        "1,000/s",
        "≥ 1,000/s",
    )


@pytest.mark.parametrize(
    ("own", "kind"), [('sql = "SELECT 1"', "query"), ('kind = "read-only"', "read-only")]
)
def test_an_experiments_own_step_named_replica_stays_its_own(plan, own, kind):
    [planned] = plan(f'steps = ["load", "replica"]\nstep.replica.{own}').variants

    assert (planned.steps["replica"].kind, "backup" in planned.variant) == (kind, False)
