"""Keeps the load of each variant of a search, so that its later trials begin from a copy."""

from workbench.databases.servers.datadir_cache import DatadirCache
from workbench.experiment.plan import Plan
from workbench.model.records import Run, SearchStage, Trial
from workbench.results.advice.precision import needs_timed_loads
from workbench.runner.shared_loads import KeptLoad, ReusedLoads
from workbench.steps.context import TrialContext


class SearchLoads(ReusedLoads):
    """Shares loads with holes too. Their sizes come from the original, and a copy keeps the holes."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self._buffered = {
            planned.variant["filesystem"]
            for planned in plan.runnable
            if planned.for_sizes().mounting.buffered
        }

    def key(self, trial: Trial) -> tuple[str | None, int] | None:
        # Each trial has an encryption key of its own.
        is_encrypted = any(value for name, value in trial.variant.items() if name.endswith("encrypted"))
        if is_encrypted or trial.variant["filesystem"] in self._buffered:
            return None
        return str(trial.variant_index), 0

    def offer(self, trial: Trial, run: Run, context: TrialContext, datadir_cache: DatadirCache) -> None:
        if trial.stage is not SearchStage.SCREEN:  # after a resume, the kept loads are gone
            super().offer(trial, run, context, datadir_cache)

    def offer_at_end(
        self, trial: Trial, run: Run, context: TrialContext, datadir_cache: DatadirCache
    ) -> None:
        if trial.stage is SearchStage.SCREEN and self._is_wanted(trial, run):
            instance = context.instance
            context.progress("Keeping a copy for the later trials")
            instance.stop()
            if datadir_cache.store(self.key(trial), instance.sandbox, instance.layout.data):
                self._kept[self.key(trial)] = KeptLoad(trial, context.meter.system_folders, None)

    def _is_sharing(self, run: Run) -> bool:
        return not needs_timed_loads(run)
