"""Runs the user's own SQL once on a real server, so that a mistake shows before a long run."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

from workbench.datasets.generated_source import GeneratedSource
from workbench.datasets.source import DatasetSource
from workbench.datasets.subset import write_subset
from workbench.experiment.plan import Plan
from workbench.experiment.planned_variant import PlannedVariant
from workbench.experiment.step_plans import StepPlans
from workbench.model.cancel import CancelToken
from workbench.model.errors import Cancelled, Failure
from workbench.model.events import Listener
from workbench.model.records import Status, Trial
from workbench.model.units import format_count
from workbench.model.variant import STEP
from workbench.runner.answer_check import AnswerCheck
from workbench.runner.execution import exclusive_session, new_run
from workbench.runner.recorder import Recorder
from workbench.runner.run_context import Provisioner, RunContext
from workbench.runner.self_testing import with_working_runtimes
from workbench.runner.shared_loads import SharedLoads
from workbench.runner.trial import TrialRunner
from workbench.runtimes.base import Runtime
from workbench.runtimes.scratch import Scratch
from workbench.steps import STEPS
from workbench.steps.base import NotApplicable
from workbench.steps.context import TrialContext

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class SqlOutcome:
    """What came of trying one step's SQL on one variant."""

    step: str
    variant: str
    """The server and the variant that the SQL ran on."""
    text: str
    has_failed: bool = False


def own_sql(planned: PlannedVariant) -> dict[str, tuple[str | None, str | None]]:
    """Return the SQL and the setup of each step to which the user has given either."""
    family = planned.server.family
    texts = {
        name: (one.text_for("sql", family), one.text_for("setup", family))
        for name, one in planned.steps.items()
    }
    return {name: pair for name, pair in texts.items() if any(pair)}


def check_sql(plan: Plan, runtime: Runtime, listener: Listener, cancel: CancelToken) -> list[SqlOutcome]:
    """Load a sample of the dataset and run the SQL, on the first variant of each server and each SQL text."""
    plan = with_working_runtimes(plan, listener, cancel)
    sample, outcomes = _sample_plan(plan), list[SqlOutcome]()
    if not sample.variants:
        return []
    with exclusive_session(sample.runtimes or [runtime], listener, cancel), ExitStack() as stack:
        reader = plan.dump_reader
        dataset = Provisioner(sample, plan.runtime_for(reader) or runtime, listener, cancel).prepare_dataset(
            reader
        )
        if dataset.rows > SAMPLE_ROWS and not isinstance(sample.experiment.dataset, GeneratedSource):
            folder = stack.enter_context(Scratch.reserve(plan.workspace.datasets)).path
            folder.mkdir(mode=0o700)
            dataset = write_subset(dataset, SAMPLE_ROWS, folder)
        step_plans = StepPlans(sample.experiment, dataset)
        for planned in sample.variants:
            provisioner = Provisioner(sample, planned.runtime or runtime, listener, cancel)
            obstacle = provisioner.provision(planned)
            if reason := obstacle[1] if obstacle else step_plans.why_not(planned):
                outcomes += [SqlOutcome(name, _title(planned), reason, True) for name in own_sql(planned)]
            else:
                alone = replace(sample, variants=(planned,))  # so that no load is kept for another variant
                record = Recorder(new_run(alone), listener, None)
                run_context = RunContext(
                    alone, step_plans, AnswerCheck(), SharedLoads(alone), record, provisioner
                )
                outcomes += _SqlTrial(run_context, record.run.trials[0], cancel).check()
    return outcomes


def _title(planned: PlannedVariant) -> str:
    return (
        planned.label
        if planned.server.title in planned.label
        else f"{planned.server.title} · {planned.label}"
    )


def _sample_source(plan: Plan) -> DatasetSource:
    """Return the source that gives a sample soonest. Data that is prepared anyway is not read again."""
    source = plan.experiment.dataset
    if isinstance(source, GeneratedSource):
        return source.with_rows(min(SAMPLE_ROWS, source.rows))
    if getattr(source, "rows", None) or source.cached(plan.workspace, plan.dump_reader):
        return source
    return source.with_rows(SAMPLE_ROWS)


def _sample_plan(plan: Plan) -> Plan:
    experiment = replace(plan.experiment, dataset=_sample_source(plan), repeats=1)
    variants: dict[object, PlannedVariant] = {}
    for planned in plan.runnable:
        if (texts := own_sql(planned)) and (key := (planned.server, *texts.items())) not in variants:
            once = {f"{STEP}{name}.count": 1 for name in texts if "count" in planned.steps[name].axes()}
            variants[key] = replace(
                planned, experiment=experiment, variant=planned.variant | once | {"threads": 1}
            )
    return replace(plan, experiment=experiment, variants=tuple(variants.values()))


class _SqlTrial(TrialRunner):
    """A trial that runs only the load and the user's SQL, and goes on after a statement that fails."""

    def __init__(self, run_context: RunContext, trial: Trial, cancel: CancelToken) -> None:
        super().__init__(run_context, trial, cancel)
        self._outcomes: dict[str, SqlOutcome] = {}

    def check(self) -> list[SqlOutcome]:
        self.run()
        if self._trial.status is Status.CANCELLED:
            raise Cancelled
        return [
            self._outcomes.get(name) or SqlOutcome(name, _title(self._planned), str(self._trial.reason), True)
            for name in own_sql(self._planned)
        ]

    def _prepare_migration(self, context: TrialContext) -> None:
        """No migration is planned from this trial."""

    def _run_step(self, context: TrialContext, name: str) -> None:
        options = self._planned.steps[name]
        step = STEPS[options.kind]
        if step.comes_first:
            super()._run_step(context, name)
        elif name in own_sql(self._planned):
            context.progress(f"Trying {name}")
            loaded = format_count(context.dataset.rows, "row")
            try:
                with context.running(name):
                    text, has_failed = f"It ran with {loaded} loaded, {step.try_sql(context, options)}", False
            except (Failure, NotApplicable) as failure:
                text, has_failed = f"It failed. {failure}", True
            self._outcomes[name] = SqlOutcome(name, _title(self._planned), text, has_failed)
