"""Measure how fast and how good the search is on one database.

    .venv/bin/python benchmarks/recommend.py SOURCE [--log FILE] [--server NAME] [--seconds N] [--searches N]
        [--may-change WHAT] [--long] [--check] [--singles]

It runs the search `--searches` times, in a new workspace, so the first search reads the source itself.

--long     also searches once with ten times the budget, and compares the plans by that search's table sizes.
--check    measures the baseline and every recommended plan again, in an ordinary run with loads of its own.
           Its steps are longer, and its servers are neither sliced nor suspended while they write. That run
           shows whether the limits hold, and whether the search's slices agree with whole steps.
--singles  adds every single storage to that run, which then shows whether a plan beats them all.
"""

import argparse
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import tomlkit
from slices import describe

import workbench
from workbench.experiment.reading import parse_experiment
from workbench.results.advice.limits import LimitOutcome
from workbench.results.search.last_matrix import experiment_with
from workbench.results.search.outcome import Outcome

CHECK_REPEATS, CHECK_SECONDS, CHECK_WARM_SECONDS = 8, 5, 2


def search(request, workspace):
    """Return the search's outcome, after printing its times."""
    began, first_sizes = time.monotonic(), []

    def listener(event):
        if isinstance(event, workbench.TrialChanged) and event.trial.steps:
            first_sizes.append(time.monotonic() - began)

    run = workbench.recommend(request, listener, workspace=workspace)
    seconds, outcome = time.monotonic() - began, Outcome(run)
    print(
        f"Budget {run.budget_seconds:.0f} s: took {seconds:.0f} s ({seconds / run.budget_seconds:.0%}), "
        f"first sizes after {min(first_sizes):.0f} s, {len(outcome.evidence.plans)} plans tried. "
        f"{workbench.advise(run).recommendation.sentence}",
        flush=True,
    )
    print("  " + ", ".join(f"{title}: {option.label}" for title, option in outcome.assignment.items()))
    return outcome


def compare_with_long_search(outcomes, request, seconds, workspace):
    long = search(replace(request, budget=f"{10 * seconds} s"), workspace)
    sizes = {option.label: long.evidence.sizes[option] for option in long.evidence.options}

    def size(outcome):
        return sum(sizes[option.label][title] for title, option in outcome.assignment.items())

    print("Sizes against the long search's plan:", *(f"{size(one) / size(long):.3f}" for one in outcomes))


def check(outcomes, has_singles, workspace):
    """Run the plans as an ordinary experiment, and print how they do against the limits."""
    evidence = outcomes[0].evidence
    keys = [repr(sorted((one.plan.axes | {"label": ""}).items())) if one.plan else None for one in outcomes]
    plans = {key: one.plan.axes for key, one in zip(keys, outcomes, strict=True) if key}
    labels = {key: f"Recommended {number}" for number, key in enumerate(plans, 1)}
    variants = [
        *(one.axes for one in (evidence.options if has_singles else [evidence.baseline])),
        *(plans[key] | {"label": labels[key]} for key in plans),
    ]
    document = tomlkit.parse(experiment_with(evidence.run, variants)).unwrap()
    # This budget leaves no time for further repeats, so their number is fixed. It also has the loads reused.
    document |= {"repeats": CHECK_REPEATS, "precision": "1%", "time_budget": "1 s"}
    for step in document["step"].values():
        step |= {"seconds": CHECK_SECONDS, "warm_seconds": CHECK_WARM_SECONDS}
    experiment = parse_experiment(tomlkit.dumps(document), Path(evidence.run.source))
    run = workbench.run(workbench.plan(experiment, workspace=workspace))
    advice = workbench.advise(workbench.compare(run, priority=evidence.run.goal.priority))

    is_kept, log_ratios = {}, {}
    for candidate in advice.candidates:
        variant = advice.variant_of(candidate)
        size, speed = (
            advice.comparison.difference(variant, figure)
            for figure in (advice.deciding_figure, outcomes[0].timing)
        )
        is_kept[candidate.label] = candidate.outcome is not LimitOutcome.UNKNOWN and all(
            one.excess <= 0 for one in candidate.checks.values()
        )
        if size and speed:
            verdict = "within" if is_kept[candidate.label] else "beyond"
            log_ratios[candidate.label] = speed.log_ratios
            print(
                f"  {candidate.label:<24} {verdict} the limits: {size.change}, {describe(speed.log_ratios)}"
            )
    for key, outcome in zip(keys, outcomes, strict=True):
        if key and (found := outcome.evidence.comparison.difference(outcome.plan, outcome.timing)):
            print(
                f"  Its own search gave {labels[key]} {describe(found.log_ratios)}, which is "
                f"{describe(found.log_ratios, log_ratios[labels[key]])} times this run's ratio."
            )
    confirmed = [is_kept[labels[key]] for key in keys if key]
    print(f"This run found {sum(confirmed)} of {len(confirmed)} confirmed plans within the limits.")
    best = next(one for one in advice.ranked_by(advice.deciding_figure) if is_kept[one.label])
    print(f"The best variant within the limits is {best.label}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("source")
    parser.add_argument("--log")
    parser.add_argument("--server")
    parser.add_argument("--may-change", action="append", default=[])
    parser.add_argument("--seconds", type=int, default=600)
    parser.add_argument("--searches", type=int, default=1)
    parser.add_argument("--long", action="store_true")
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--singles", action="store_true")
    parser.add_argument("--workspace", help="keep the runs in this folder")
    given = parser.parse_args()
    request = workbench.SearchRequest(
        [given.source], given.log, f"{given.seconds} s", server=given.server, may_change=given.may_change
    )
    with tempfile.TemporaryDirectory(dir="/var/tmp") as temporary:
        workspace = given.workspace or temporary
        outcomes = [search(request, workspace) for _ in range(given.searches)]
        if given.singles or (given.check and any(outcome.plan for outcome in outcomes)):
            check(outcomes, given.singles, workspace)
        if given.long:
            compare_with_long_search(outcomes, request, given.seconds, workspace)


if __name__ == "__main__":
    main()
