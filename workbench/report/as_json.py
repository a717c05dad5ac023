"""The JSON report. Its fields are a public interface: add, but never rename or remove."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Any

from workbench.analysis.caveats import caveats
from workbench.analysis.writes import DERIVED, breakdown
from workbench.records import Run, StepResult, Trial
from workbench.variant import nested

FORMAT = 1


def render_json(run: Run) -> str:
    document = {
        "format": FORMAT,
        **asdict(run),
        "caveats": caveats(run),
        "trials": [_trial(trial, run) for trial in run.trials],
    }
    return json.dumps(document, indent=1, ensure_ascii=False, default=datetime.isoformat) + "\n"


def _trial(trial: Trial, run: Run) -> dict[str, Any]:
    steps = [_step(step) for step in trial.steps]
    return asdict(trial) | {"runtime": run.runtime, "variant": nested(trial.variant), "steps": steps}


def _step(step: StepResult) -> dict[str, Any]:
    derived = [name for name in step.written_by or () if name in DERIVED]
    return asdict(step) | {
        "written_by": breakdown(step),
        "written_derived": derived,
        "downtime_seconds": step.downtime_seconds,
    }
