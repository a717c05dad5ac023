"""Compares the schedules of all measured strategies, and finds the cheapest that meets the objectives."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from workbench.experiment.labels import strategy_label
from workbench.model.link import Link
from workbench.model.records import Run, SearchStage, Status, Trial
from workbench.model.units import DAY, GIB, HOUR
from workbench.options.backups import STRATEGIES
from workbench.options.backups.repositories import Repository
from workbench.results.projection.estimates import Projection
from workbench.results.projection.production import OBJECTIVES
from workbench.results.schedule.schedule import Activity, Schedule
from workbench.results.schedule.strategy_model import Measurement, Scale, StrategyModel
from workbench.results.search.outcome import Outcome
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult, variant_colours

DEFAULT_RPO_SECONDS, DEFAULT_RETENTION_SECONDS, DEFAULT_CHANGE = DAY, 30 * DAY, 0.01
MODEL_ERROR = 0.2
"""The share by which an estimated recovery time may be off."""
_INTERVALS = (*(hours * HOUR for hours in (1, 2, 4, 6, 12)), DAY, 7 * DAY)
_CYCLES = (DAY, 7 * DAY, 14 * DAY, 28 * DAY)
_MOST_INCREMENTS = 30
_LOG_INTERVALS = (10, 15, 20, 30, *(60 * minutes for minutes in (1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60)))


def has_objectives(run: Run) -> bool:
    """Return whether the user has asked for a schedule."""
    return not run.goal.production.keys().isdisjoint(OBJECTIVES)


def has_backups(run: Run) -> bool:
    return bool(run.steps_of("backup")) or any(trial.stage is SearchStage.RECOVERY for trial in run.trials)


def is_about_schedule(run: Run) -> bool:
    """Return whether the run's decision is a backup schedule. A search's decision is its plan."""
    return has_objectives(run) and has_backups(run) and not run.search


class Planner:
    """The schedules for production. It uses the shown variants, or the backups of a search's chosen plan."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison, self.projection = comparison, Projection(comparison)
        self.production = self.projection.production
        self.facts = facts = self.production.facts
        self.rpo_seconds, self.rto_seconds = facts.get("rpo", DEFAULT_RPO_SECONDS), facts.get("rto", math.inf)
        self.retention_seconds = facts.get("retention", DEFAULT_RETENTION_SECONDS)
        self.price = facts.get("backup_price", facts.get("price"))
        dataset = self.projection.dataset
        link = Link(facts["link"]) if "link" in facts else None
        self.scale = Scale(
            self.projection.factor or 1, dataset.rows if dataset else 0, link, facts.get("disk_speed")
        )
        self.models: list[StrategyModel] = []
        self.left_out: dict[str, str] = {}
        """The reason why a variant has no schedule, by its label."""
        for label, colour, trials in self._measured_variants():
            if reason := self._why_left_out(trials):
                self.left_out[label] = reason
            else:
                done = [trial for trial in trials if trial.status is Status.DONE]
                self.models.append(StrategyModel(label, colour, done, self.scale))

    @cached_property
    def schedules(self) -> list[Schedule]:
        """Every possible schedule, the cheapest first."""
        possible = (one for model in self.models for one in self._schedules_of(model) if one.is_possible)
        return sorted(possible, key=lambda one: (round(one.mean_bytes), one.recovery.total))

    @cached_property
    def winner(self) -> Schedule | None:
        return next(filter(self.meets, self.schedules), None)

    @cached_property
    def safe_winner(self) -> Schedule | None:
        """The cheapest schedule that meets the objectives even if its recovery is underestimated."""
        is_safe = (
            one for one in self.schedules if one.recovery.total * (1 + MODEL_ERROR) <= self.rto_seconds
        )
        return next(filter(self.meets, is_safe), None)

    @cached_property
    def best_of_each(self) -> list[Schedule]:
        """Each strategy's cheapest schedule within the objectives, or else its nearest, the best first."""
        best: dict[StrategyModel, Schedule] = {}
        for one in sorted(self.schedules, key=self._shortfall):
            best.setdefault(one.model, one)
        return list(best.values())

    @property
    def shown(self) -> Schedule | None:
        """The winner, or else the schedule that comes nearest to the objectives."""
        return next(iter(self.best_of_each), None)

    def meets(self, schedule: Schedule) -> bool:
        return schedule.loss_seconds <= self.rpo_seconds and schedule.recovery.total <= self.rto_seconds

    def monthly_cost(self, schedule: Schedule) -> float | None:
        return None if self.price is None else schedule.mean_bytes / GIB * self.price

    def daily_activity(self, model: StrategyModel) -> Activity:
        """Return production's changes and log, from the user's facts or else from what was measured."""
        facts = self.facts
        change = facts.get("change") or model.measured_change or DEFAULT_CHANGE
        if not (replay := model.first.replay):
            return Activity(change)
        assert replay.replayed_bytes and replay.operations
        transactions = facts.get("transactions") or change * self.scale.measured_rows * self.scale.factor
        log_bytes = facts.get("log") or transactions * replay.replayed_bytes / replay.operations
        return Activity(change, log_bytes, log_bytes * (replay.archived_bytes or 0) / replay.replayed_bytes)

    def _shortfall(self, schedule: Schedule) -> tuple[float, float]:
        """Return a sort key: how far a schedule misses the recovery point, and then the recovery time."""
        return max(schedule.loss_seconds, self.rpo_seconds), max(schedule.recovery.total, self.rto_seconds)

    def _schedules_of(self, model: StrategyModel) -> Iterator[Schedule]:
        daily = self.daily_activity(model)
        for interval in _INTERVALS:
            counts = {cycle // interval - 1 for cycle in _CYCLES if cycle > interval and model.has_increments}
            for increments in sorted({0, *(count for count in counts if count <= _MOST_INCREMENTS)}):
                yield (plain := Schedule(model, daily, self.retention_seconds, interval, increments))
                if model.first.replay:
                    logged = [replace(plain, log_interval_seconds=seconds) for seconds in _LOG_INTERVALS]
                    yield next(
                        (one for one in logged[::-1] if one.loss_seconds <= self.rpo_seconds), logged[0]
                    )

    def _measured_variants(self) -> Iterator[tuple[str, str, list[Trial]]]:
        """Yield the label, colour and trials of each variant that has a backup strategy."""
        run = self.comparison.run
        if not run.search:
            shown = (one for one in self.comparison.variants if "backup" in one.axes)
            yield from (
                (_with_strategy(one, len(self.comparison.all_variants)), one.colour, list(one.trials))
                for one in shown
            )
            return
        chosen, by_label = Outcome(run).recommended.index, defaultdict(list)
        for trial in run.trials:
            if (trial.stage, trial.variant_index) == (SearchStage.RECOVERY, chosen):
                by_label[trial.label].append(trial)
        colours = variant_colours((trials[0].variant for trials in by_label.values()), is_sweep=False)
        yield from zip(by_label, colours, by_label.values(), strict=True)

    def _why_left_out(self, trials: list[Trial]) -> str | None:
        done = [trial for trial in trials if trial.status is Status.DONE]
        if ended := next((one for one in trials if one.status in (Status.FAILED, Status.SKIPPED)), None):
            words = "It failed." if ended.status is Status.FAILED else "It was skipped."
            return f"{words} {(ended.reason or '').partition(chr(10))[0]}"
        if not done:
            return "It has not been measured."
        if not all(Measurement.of(trial).recovery for trial in done):
            return 'Its backup was never restored. Add "point-in-time" or "restore" to steps.'
        variant = done[0].variant
        if (strategy := STRATEGIES.get(str(variant["backup"]))) and strategy.stops_the_server:
            return "It stops the server for every backup."
        if self.scale.link and not Repository.of(variant).link:
            return "Production's backups go over a link, and this one was not measured with s3_link."
        if not self.projection.has_baseline_data(done[0]):
            return "It was measured on other data than the baseline."
        return None


def _with_strategy(variant: VariantResult, variants: int) -> str:
    """Return a variant's label with its strategy, which a label leaves out if all variants share it."""
    strategy = STRATEGIES.get(str(variant.axes["backup"]))
    if not strategy or "label" in variant.axes or (variants > 1 and strategy.title in variant.label):
        return variant.label
    return (
        strategy_label(variant.axes) if variants == 1 else f"{variant.label} · {strategy_label(variant.axes)}"
    )
