"""Shares loads: of the trials that would load alike, one loads and the others get a copy."""

from collections import defaultdict
from dataclasses import dataclass, replace

from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.datadir_cache import DatadirCache
from workbench.databases.servers.instance import Instance
from workbench.experiment.plan import Plan
from workbench.model.records import Run, Status, Trial
from workbench.model.step_result import StepResult
from workbench.results.advice.precision import reuses_loads
from workbench.steps import STEPS
from workbench.steps.context import TrialContext
from workbench.steps.load import LoadResult
from workbench.steps.options import StepOptions

WORTH_KEEPING_SECONDS = 3
"""A shorter load is over sooner than a restart and a copy."""


@dataclass(frozen=True)
class KeptLoad:
    """What a trial needs in order to begin from a copy of another trial's loaded files."""

    trial: Trial
    """The trial that loaded, as it was once its load had been proven."""
    system_folders: set[str]
    contents: Contents | None
    """The contents of the tables, if the next step begins by reading them."""


class SharedLoads:
    """Shares a load among variants that differ only after it, until the last of their trials has begun."""

    def __init__(self, plan: Plan) -> None:
        self._variants = plan.variants
        alike = defaultdict(set)
        for planned in plan.runnable:
            # Variants that differ only in their labels are there to show the scatter, so they count as one.
            alike[planned.load_key].add(repr(planned.variant | {"label": ""}))
        self._shared = {load for load, variants in alike.items() if load and len(variants) > 1}
        self._kept: dict[object, KeptLoad] = {}

    def key(self, trial: Trial) -> tuple[str | None, int] | None:
        """Return the key of the trial's shared load, or None if the trial shares none."""
        if trial.variant_index >= len(self._variants):  # a variant that was added to the run shares no load
            return None
        load = self._variants[trial.variant_index].load_key
        return (load, trial.repeat) if load in self._shared else None

    def is_kept(self, trial: Trial) -> bool:
        return self.key(trial) in self._kept

    def fetch(
        self, trial: Trial, run: Run, instance: Instance, datadir_cache: DatadirCache
    ) -> KeptLoad | None:
        """Copy the trial's shared load, if one is kept, into the data directory of a stopped server."""
        key = self.key(trial)
        if key not in self._kept or not self._is_sharing(run):
            return None
        if not datadir_cache.copy_to(key, instance.sandbox, instance.layout.data):
            return None
        if self._is_wanted(trial, run):
            return self._kept[key]
        datadir_cache.drop(key, instance.sandbox)
        return self._kept.pop(key)

    def offer(self, trial: Trial, run: Run, context: TrialContext, datadir_cache: DatadirCache) -> None:
        """Keep a copy of the load that the trial has just measured, if other trials can use it."""
        instance, [load] = context.instance, trial.steps
        keeps = self._is_worth_keeping(trial, load) and self._is_wanted(trial, run)
        if keeps and any(STEPS[options.kind].reads_contents for options in _after_load(context)):
            context.copied_contents = context.read_contents()
        if keeps or self._needs_equal_caches(run, context):
            context.progress("Keeping a copy for other variants" if keeps else "Restarting cold")
            instance.stop()
            if keeps and datadir_cache.store(self.key(trial), instance.sandbox, instance.layout.data):
                self._kept[self.key(trial)] = KeptLoad(
                    trial, context.meter.system_folders, context.copied_contents
                )
                # Otherwise this trial alone would go on with files that the load has fragmented.
                datadir_cache.copy_to(self.key(trial), instance.sandbox, instance.layout.data)
            instance.agent.volume.drop_page_cache()
            instance.start()
            context.has_cold_start = True

    def offer_at_end(
        self, trial: Trial, run: Run, context: TrialContext, datadir_cache: DatadirCache
    ) -> None:
        """Keep the files of a trial that has only loaded, and whose server need not start again."""

    def equalise_caches(self, run: Run, context: TrialContext) -> None:
        """Read each table once, in a run where every trial begins with empty caches because copies do."""
        for table in context.dataset.tables if self._needs_equal_caches(run, context) else ():
            context.progress("Reading the tables")
            context.has_cold_start = False
            context.instance.query(
                f"SELECT {context.dialect.checksum(table.columns)} FROM {context.dialect.name(table)}"
            )

    def _needs_equal_caches(self, run: Run, context: TrialContext) -> bool:
        """Return whether loads are shared and the next step depends on what the load left in the caches."""
        return self._is_sharing(run) and any(
            STEPS[options.kind].starts_warm(options) for options in _after_load(context)
        )

    def _is_wanted(self, trial: Trial, run: Run) -> bool:
        key = self.key(trial)
        return bool(key) and any(one.status is Status.PENDING and self.key(one) == key for one in run.trials)

    def _is_sharing(self, run: Run) -> bool:
        return bool(self._shared)

    def _is_worth_keeping(self, trial: Trial, load: StepResult) -> bool:
        return (load.seconds or 0) + (load.settle_seconds or 0) > WORTH_KEEPING_SECONDS


class ReusedLoads(SharedLoads):
    """Keeps each variant's load for its later repeats, in a run with a precision whose loads take long."""

    def key(self, trial: Trial) -> tuple[str | None, int] | None:
        load = (
            self._variants[trial.variant_index].load_key
            if trial.variant_index < len(self._variants)
            else None
        )
        return (load, 0) if load else None

    def _is_wanted(self, trial: Trial, run: Run) -> bool:
        return bool(self.key(trial)) and self._is_sharing(run)

    def _is_sharing(self, run: Run) -> bool:
        return reuses_loads(run)

    def _is_worth_keeping(self, trial: Trial, load: StepResult) -> bool:
        return not self.is_kept(trial)


def _after_load(context: TrialContext) -> list[StepOptions]:
    """Return the options of the step that directly follows the load, if there is one."""
    return list(context.planned.steps.values())[1:2]


def with_copied_load(trial: Trial, loaded: KeptLoad) -> Trial:
    """Return the trial with the result, proof, notes and tables of the load that it began from."""
    first = loaded.trial
    [load] = first.results(LoadResult)
    copied = (
        f"It began from a copy of the files that {first.label} had loaded, and shares that load's figures."
    )
    return replace(
        trial,
        steps=(
            replace(
                load,
                measured_in=first.label,
                measured_in_repeat=None if first.repeat == trial.repeat else first.repeat,
            ),
        ),
        proof=(*first.proof, copied),
        notes=first.notes,
        type_changes=first.type_changes,
        tables=first.tables,
    )
