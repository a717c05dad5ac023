"""Checks the `[limits]` of an experiment, and makes them the goal of its run."""

from dataclasses import replace

from workbench.experiment.experiment import Experiment
from workbench.model.errors import BadExperiment, BadInput, suggest
from workbench.model.records import Goal, MixFacts, Run
from workbench.results.advice.decision import Decision
from workbench.results.statistics.comparison import Comparison
from workbench.steps.guessed_mix import GuessedMix


def goal_with_limits(run: Run, experiment: Experiment, limits: dict[str, str]) -> Goal:
    """Return the run's goal with these limits, or raise BadExperiment if one does not fit the run."""
    goal = replace(run.goal, limits=limits)
    for table, checked in (
        ("search" if experiment.search else "production", replace(goal, limits={})),
        ("limits", goal),
    ):
        try:
            if (comparison := Comparison.of(replace(run, goal=checked))).all_variants:
                _check_table_facts(Decision(comparison))
        except BadInput as error:
            if experiment.search and not experiment.source.exists():  # it was made from the user's answers
                raise
            raise BadExperiment(experiment.source, f"{table}: {error}") from None
    return goal


def check_limits(run: Run, experiment: Experiment) -> None:
    """Check the limits of a run that has not begun, except those that may name a query yet to be derived."""
    mixes = {
        step: MixFacts(tuple(query.name for query in mix))
        for step, options in experiment.steps.items()
        if (mix := getattr(options, "mix", None))
    }
    has_unknown_queries = experiment.logs or GuessedMix.name in experiment.kinds
    limits = {key: text for key, text in experiment.limits if not (has_unknown_queries and "." in key)}
    if has_unknown_queries and "." in (run.goal.priority or ""):
        run = replace(run, goal=replace(run.goal, priority=None))
    if limits or run.search or experiment.production:
        goal_with_limits(replace(run, mixes=mixes), experiment, limits)


def _check_table_facts(decision: Decision) -> None:
    """Refuse a fact about a table that the dataset lacks, which would otherwise show only after a load."""
    titles = decision.projection.dataset.by_table if decision.projection.dataset else {}
    for name in decision.projection.production.tables if titles else ():
        if name.casefold() not in map(str.casefold, titles):
            raise BadInput(f'The dataset has no table "{name}". {suggest(name, titles)}')
