"""Derives the SQL of an experiment's steps from its prepared dataset, once for each server family."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache

from workbench.databases.dialects import DIALECTS
from workbench.databases.dialects.translation import Translation, translate
from workbench.experiment.experiment import Experiment
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.dataset import Dataset
from workbench.model.errors import BadExperiment, BadInput, ImpossibleVariant, suggest
from workbench.model.records import MixFacts
from workbench.model.variant import table_axes
from workbench.steps import STEPS
from workbench.steps.base import NotApplicable, PlannedSql
from workbench.steps.mix.measurement import MixOperation
from workbench.steps.options import StepOptions


class StepPlans:
    """The dataset's translation for each server family, and each step's SQL on that translation."""

    def __init__(self, experiment: Experiment, dataset: Dataset) -> None:
        self._experiment, self.dataset = experiment, dataset
        self.mapping = dict(experiment.mapping)
        self.translation = cache(self._translate)
        self.of = cache(self._derive)

    def why_not(self, planned: PlannedVariant) -> str | None:
        """Return why the variant's server cannot hold the dataset. Raise BadInput if a step does not fit."""
        try:
            check_table_names(self._experiment, planned, self.translation(planned.server.family).dataset)
            for name, options in planned.steps.items():
                self.of(planned.server.family, name, options)
        except ImpossibleVariant as impossible:
            return str(impossible)
        return None

    def sql(self, planned: PlannedVariant) -> dict[str, str]:
        """Return the SQL of each step that has some, or a comment that says why the step cannot run."""
        if reason := self.why_not(planned):
            return dict.fromkeys(planned.steps, f"-- {reason}")
        step_plans = {
            name: self.of(planned.server.family, name, options) for name, options in planned.steps.items()
        }
        return {
            name: f"-- {work}" if isinstance(work, NotApplicable) else work.sql
            for name, work in step_plans.items()
            if work
        }

    def mix(self, planned: PlannedVariant, step: str) -> MixOperation | None:
        """Return the mix that a step runs on this variant, if it is one and can be derived yet."""
        work = None if self.why_not(planned) else self.of(planned.server.family, step, planned.steps[step])
        return work if isinstance(work, MixOperation) else None

    def mixes(self, planned_variants: Iterable[PlannedVariant]) -> dict[str, MixFacts]:
        """Return what a run records about each of its mixes, from the first variant that has it."""
        found: dict[str, MixFacts] = {}
        for planned in planned_variants:
            for step in planned.steps:
                if step not in found and (mix := self.mix(planned, step)):
                    dataset = self.translation(planned.server.family).dataset
                    tables = {query.name: mix.tables_of(query, dataset) for query in mix.queries}
                    found[step] = MixFacts(
                        tuple(tables), mix.covered_share, mix.description, tables, mix.is_guess
                    )
        return found

    def _translate(self, family: str) -> Translation:
        return translate(self.dataset, family, self.mapping)

    def _derive(self, family: str, name: str, options: StepOptions) -> PlannedSql | NotApplicable | None:
        step, dataset = STEPS[options.kind], self.translation(family).dataset
        try:
            with naming_step(self._experiment, name):
                return step.plan(dataset, options, DIALECTS[family])
        except NotApplicable as reason:
            return reason


def check_table_names(experiment: Experiment, planned: PlannedVariant, dataset: Dataset) -> None:
    """Raise BadExperiment if the variant has axes for a table that the dataset lacks."""
    if names := table_axes(planned.variant):
        titles = dict.fromkeys(map(dataset.title_of, dataset.tables))
        if unknown := next((name for name in names if name not in titles), None):
            problem = f"table.{unknown}: the dataset has no such table. {suggest(unknown, titles)}"
            raise BadExperiment(experiment.source, problem)


@contextmanager
def naming_step(experiment: Experiment, step: str) -> Iterator[None]:
    """Prefix a BadInput from the block with the experiment's file and the step."""
    try:
        yield
    except BadInput as error:
        raise BadExperiment(experiment.source, f"step.{step}.{error}") from None
