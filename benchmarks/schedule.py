"""Check a schedule's predicted storage and recovery time against a chain that is really played.

    .venv/bin/python benchmarks/schedule.py [ROWS] [REPEATS]

Each strategy is measured on the `saas` dataset with a chain of 4 backups. From that, the planner predicts a
chain of 14 at five times the rows, and a recovery from its end with five times the transactions to replay.
That chain and that recovery are then played once.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import tomlkit

import workbench
from workbench.experiment.reading import parse_experiment
from workbench.model.units import DAY, format_bytes
from workbench.results.schedule.schedule import Schedule

FACTOR, MEASURED_CHAIN, PLAYED_CHAIN, TRANSACTIONS = 5, 4, 14, 5000
STORAGE_TARGET, RECOVERY_TARGET = 0.1, 0.2
MARIADB = {"server": "mariadb-11.8", "backup": "mariabackup", "backup_codec": "zstd"}
VARIANTS = [
    MARIADB | {"incremental": True},
    MARIADB | {"differential": True, "s3_link": "200 Mbit/s, 10 ms"},
    {"server": "mariadb-11.8", "backup": "chunked", "repository": "borg"},
    {"server": "postgres-17", "backup": "pg-basebackup", "backup_codec": "zstd", "incremental": True},
]


def run(workspace, factor, rows, chain, repeats, last_steps):
    document = {
        "repeats": repeats,
        "steps": ["load", "backup", "point-in-time", *last_steps],
        "dataset": {"builtin": "saas", "rows": factor * rows},
        "step": {
            "backup": {"chain": chain, "changed": "1%", "changed_among": "10%"},
            "point-in-time": {"count": factor * TRANSACTIONS, "threads": 4},
        },
        "matrix": {"cache": f"{factor * 128}M"},
        "variants": VARIANTS,
    }
    experiment = parse_experiment(tomlkit.dumps(document), Path("schedule.toml"))
    finished = workbench.run(workbench.plan(experiment, runtime="docker", workspace=workspace))
    if failed := [trial.reason for trial in finished.trials if trial.reason]:
        sys.exit(failed[0])
    return finished


def compare(measured, played):
    """Print each prediction beside what was played, and return whether all are within their targets."""
    facts = {"rows": played.dataset.rows, "transactions": FACTOR * TRANSACTIONS}
    planner, is_met = workbench.plan_schedule(workbench.compare(measured, production=facts)), True
    for model, trial in zip(planner.models, played.trials, strict=True):
        increments = PLAYED_CHAIN - 1 if model.has_increments else 0
        schedule = Schedule(model, planner.daily_activity(model), 30 * DAY, DAY, increments)
        logged = replace(schedule, log_interval_seconds=300)
        recovery, result = logged.recovery_with_log_of(DAY), trial.step("point-in-time")
        predicted_bytes = schedule.stored_bytes(PLAYED_CHAIN - 1) + logged.daily.archived_bytes
        played_bytes = sum(link.added_bytes for link in trial.step("backup").chain) + result.archived_bytes
        errors = predicted_bytes / played_bytes - 1, recovery.total / result.downtime_seconds - 1
        print(
            f"{model.label}\n  storage {format_bytes(predicted_bytes)}, played {format_bytes(played_bytes)}: "
            f"{errors[0]:+.1%}\n  recovery {recovery.total:.1f} s, played {result.downtime_seconds:.1f} s: "
            f"{errors[1]:+.1%}"
        )
        for name, phases in (("predicted", recovery._asdict()), ("played", result.phases)):
            print(f"    {name}: {', '.join(f'{phase} {seconds:.1f} s' for phase, seconds in phases.items())}")
        is_met &= abs(errors[0]) <= STORAGE_TARGET and abs(errors[1]) <= RECOVERY_TARGET
    return is_met


def main(rows="300000", repeats="1", workspace=None):
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        measured = run(workspace or temporary, 1, int(rows), MEASURED_CHAIN, int(repeats), ["empty-backup"])
        played = run(workspace or temporary, FACTOR, int(rows), PLAYED_CHAIN, 1, [])
    return not compare(measured, played)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
