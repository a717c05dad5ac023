"""The JSON report. Its fields are a public interface: add fields, but never rename or remove one."""

import json
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from workbench.model.paths import write_user_file
from workbench.model.records import Run, Trial
from workbench.model.step_result import StepResult
from workbench.model.variant import nested_variant
from workbench.options.storage.by_table import storage_axes
from workbench.results.advice.advice import Advice, briefing
from workbench.results.advice.caveats import caveats
from workbench.results.advice.decision import Candidate
from workbench.results.advice.trade_offs import trade_offs
from workbench.results.advice.verdict import nearest_miss
from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.reports.schedule_blocks import schedule_fields
from workbench.results.schedule.planner import Planner, has_objectives
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.results.statistics.writes import DERIVED, breakdown

FORMAT = 1


def write(comparison: Comparison, file: Path) -> None:
    run = comparison.shown_run
    advice = Advice(comparison) if comparison.all_variants else None
    document = {
        "format": FORMAT,
        **asdict(run, dict_factory=_public_fields),
        "caveats": caveats(comparison),
        "advice": _advice(advice) if advice else None,
        "recommendation": _recommendation(Outcome(comparison.run)) if run.search and advice else None,
        "schedule": schedule_fields(Planner(comparison)) if advice and has_objectives(run) else None,
        "variants": [_variant(advice, variant) for variant in comparison.variants] if advice else [],
        "trials": [_trial(trial, run.origin_of(trial)) for trial in run.trials],
    }
    if not run.added_variants:
        del document["added_variants"]
    write_user_file(
        file, (json.dumps(document, indent=1, ensure_ascii=False, default=datetime.isoformat) + "\n").encode()
    )


def _public_fields(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    """Leave out the fields that only repeat a part of `notes` or `proof`."""
    return {name: value for name, value in fields if name not in ("warnings", "type_changes")}


def _advice(advice: Advice) -> dict[str, Any]:
    nearest = nearest_miss(advice)
    return {
        "baseline": advice.comparison.baseline.label,
        "priority": advice.priority.key,
        "verdict": advice.verdict,
        "reasons": advice.reasons,
        "summary": _summary(advice),
        "ranking": [variant.label for variant in advice.ranked],
        "assumptions": advice.projection.assumptions,
        "winner": nested_variant(advice.chosen.choice.axes) if advice.chosen else None,
        "nearest_miss": nested_variant(nearest.choice.axes) if nearest else None,
        "migration": asdict(advice.migration) if advice.migration else None,
        "conditions": advice.comparison.choices.conditions,
        "currency": advice.projection.production.currency or None,
        "choices": [_choice(advice, candidate) for candidate in advice.candidates],
    }


def _recommendation(outcome: Outcome) -> dict[str, Any]:
    """Return the result of a search: the confirmed plan or else the baseline, table by table."""
    evidence, recommended = outcome.evidence, outcome.recommended
    limits = {}
    for limit, check in outcome.candidate_of(recommended).checks.items():
        difference = evidence.comparison.difference(recommended, limit.deciding_figure)
        limits[limit.figure.key] = {
            "requirement": limit.requirement,
            "outcome": check.outcome,
            "ratio": difference.ratio if difference else None,
            "interval": difference.interval if difference else None,
        }
    own, baseline = map(tables_of_variant, (recommended, evidence.baseline))
    is_estimated = bool(evidence.decision.projection.factor)
    tables = {
        title: storage_axes(option.axes)
        | {
            "data_bytes": own[title].data_bytes,
            "baseline_bytes": baseline[title].data_bytes,
            "used_bytes": own[title].used_bytes,
            "baseline_used_bytes": baseline[title].used_bytes,
            "estimated_bytes": evidence.sizes[recommended][title] if is_estimated else None,
            "baseline_estimated_bytes": evidence.sizes[evidence.baseline][title] if is_estimated else None,
            "lost": {
                other.label: reason
                for other in evidence.options[1:]
                if (reason := outcome.why_lost(title, other))
            },
        }
        for title, option in outcome.assignment.items()
        if title in own
    }
    return {
        "plan": outcome.plan.label if outcome.plan else None,
        "variant": nested_variant(recommended.axes),
        "limits": limits,
        "tables": tables,
    }


def _summary(advice: Advice) -> dict[str, Any]:
    """Return the content of the report's first page."""
    brief = briefing(advice)
    action, _, subject = advice.recommendation
    rows = [
        {
            "figure": trade_off.figure.key,
            "variant": trade_off.variant.label,
            "baseline": trade_off.baseline.median(trade_off.figure) if trade_off.baseline else None,
            "value": trade_off.variant.median(trade_off.figure),
            "estimated": trade_off.figure.is_estimate,
            "change": trade_off.change or None,
            "limit": trade_off.outcome,
        }
        for trade_off in (trade_offs(advice, subject) if subject else ())
    ]
    return {
        "action": action,
        "decision": brief.decision,
        "subject": subject.label if subject else None,
        "gains_and_costs": rows,
        "confidence": brief.confidence,
        "next_step": brief.next_step,
    }


def _choice(advice: Advice, candidate: Candidate) -> dict[str, Any]:
    limits = {
        limit.figure.key: {
            "outcome": check.outcome,
            "variant": check.variant.label,
            "value": check.value,
            "bound": check.bound,
            "remedy": check.remedy or None,
        }
        for limit, check in candidate.checks.items()
    }
    return {
        "label": candidate.label,
        "axes": nested_variant(candidate.choice.axes),
        "variants": [variant.label for variant in candidate.variants.values()],
        "ruled_out": advice.rejection_reason(candidate),
        "limits": limits,
    }


def _variant(advice: Advice, variant: VariantResult) -> dict[str, Any]:
    comparison, projection = advice.comparison, advice.projection
    figures: dict[str, dict[str, Any] | None] = {}
    baseline = comparison.baseline_of(variant)
    for figure in filter(None, (*comparison.figures, *comparison.query_figures, projection.cost)):
        spread, difference = variant.spread(figure), comparison.difference(variant, figure)
        if not spread:
            figures[figure.key] = None
            continue
        figures[figure.key] = {
            "unit": figure.unit.name,
            **asdict(spread),
            "outliers": spread.outliers,
            "ratio": difference.ratio if difference else None,
            "interval": difference.interval if difference else None,
            "same_within": difference.same_within if difference else None,
            "pairs": len(difference.log_ratios) if difference else None,
            "support": difference.support if difference else None,
        }
    return {
        "label": variant.label,
        "variant": nested_variant(variant.axes),
        "baseline": baseline.label if baseline else None,
        "ruled_out": advice.rejected.get(variant),
        "figures": figures,
        "estimates": {estimate.key: estimate.of(variant) for estimate in projection.estimates},
        "estimated_table_bytes": projection.table_bytes(variant) if projection.table_factors else None,
    }


def _trial(trial: Trial, run: Run) -> dict[str, Any]:
    steps = [_step(step) for step in trial.steps]
    runtime = "docker" if "host" in trial.variant else run.origin_of(trial).runtime
    return asdict(trial, dict_factory=_public_fields) | {
        "runtime": runtime,
        "variant": nested_variant(trial.variant),
        "steps": steps,
    }


def _step(step: StepResult) -> dict[str, Any]:
    derived = [name for name in step.written_by or () if name in DERIVED]
    return step.reported() | {"written_by": breakdown(step), "written_derived": derived}
