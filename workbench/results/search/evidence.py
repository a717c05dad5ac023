"""What a search has measured for each table under each option: its size, its obstacles and its effects."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from statistics import median
from typing import NamedTuple

from workbench.databases.servers import SERVERS
from workbench.experiment.axes import STORAGE_AXES
from workbench.model.figure import Figure
from workbench.model.records import Run, SearchStage, Status, TableSchema, Trial
from workbench.model.variant import Variant, without_tables
from workbench.options.storage.by_table import TABLE_AXES, storage_axes, storage_named_in, variant_of_table
from workbench.options.storage.mixed import conflicting_setting
from workbench.results.advice.decision import Decision
from workbench.results.advice.limits import Limit
from workbench.results.advice.mix_warnings import failing_queries
from workbench.results.projection.estimates import COST
from workbench.results.projection.table_sizes import tables_of_variant
from workbench.results.search.effects import affecting_tables, divide_change, tables_by_query, worsening
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps.load import SIZE, SIZE_IN_USE

_LEAST_SHARE_OF_TABLE, _NEGLIGIBLE_SHARE_OF_ALL = 0.05, 0.005
_LEAST_GAIN = 0.02
"""The share by which one table must improve a timing, to be converted for that reason."""


class Effect(NamedTuple):
    """The share by which one table's storage makes a figure worse. It is negative for a gain."""

    share: float
    is_from_plan: bool = False
    """Whether it was measured in a plan, and not with every table in the same storage."""


def is_size(figure: Figure) -> bool:
    """Return whether a figure follows from the tables' sizes."""
    return figure.name in (SIZE.name, SIZE_IN_USE.name, COST)


def platform_of(axes: Variant) -> str:
    """Return a key that is equal for variants which differ only in how single tables could be stored."""
    ignored = {"label", *TABLE_AXES, *STORAGE_AXES}
    shared = {name: value for name, value in without_tables(axes).items() if name not in ignored}
    return repr((sorted(shared.items()), axes.get("page_size", STORAGE_AXES["page_size"].default)))


class Evidence:
    """The measurements of a search, by table and option. An option is a variant of the experiment."""

    def __init__(self, run: Run) -> None:
        """Read a search that has a variant which was not skipped. Its baseline is always the first."""
        self.run = replace(run, goal=replace(run.goal, baseline=None))
        self.comparison = Comparison.of(self.run)
        self.decision = decision = Decision(self.comparison)
        variants = self.comparison.all_variants
        self.baseline = variants[0]
        self.options = [variant for variant in variants if not self.run.is_plan(variant.index)]
        self.plans = [variant for variant in variants if self.run.is_plan(variant.index)]
        self.sizes = {variant: decision.projection.table_bytes(variant) for variant in variants}
        """The size of each table, in production where that can be estimated. Empty until it is loaded."""
        self.used_bytes = {
            option: {title: table.used_bytes for title, table in tables_of_variant(option).items()}
            for option in self.options
        }
        """The measured size of each table's rows and indexes."""
        known = self.sizes[self.baseline] or dict.fromkeys(
            self.run.dataset.by_table if self.run.dataset else (), 0.0
        )
        self.tables = sorted(known, key=lambda title: -known[title])
        self._effects: dict[Figure, dict[tuple[str, VariantResult], Effect]] = {}

    @cached_property
    def platforms(self) -> list[list[VariantResult]]:
        """The options by server and filesystem. The first of each holds the tables that gain nothing."""
        groups = defaultdict(list)
        for option in self.options:
            groups[platform_of(option.axes)].append(option)
        return list(groups.values())

    def default_for(self, option: VariantResult) -> VariantResult:
        return next(options[0] for options in self.platforms if option in options)

    def assignment(self, variant: VariantResult) -> dict[str, VariantResult]:
        """Return the option that each table has in a variant."""
        if variant in self.options:
            return dict.fromkeys(self.tables, variant)
        platform = platform_of(variant.axes)
        options = [option for option in self.options if platform_of(option.axes) == platform]
        by_axes = {repr(storage_axes(option.axes)): option for option in reversed(options)}
        return {
            title: by_axes[repr(storage_axes(variant_of_table(variant.axes, title)))] for title in self.tables
        }

    def conflict(self, first: VariantResult, second: VariantResult) -> bool:
        """Return whether two options need different values of a setting that holds for the whole server."""
        return bool(conflicting_setting(SERVERS[str(first.axes["server"])], first.axes, second.axes))

    def refusal(self, title: str, option: VariantResult) -> str | None:
        """Return a clause with the server's reason, if it cannot create the table with this option."""
        reason = option.trials[0].refused_tables.get(title)
        return (
            reason
            and f"the server cannot create it: {reason.partition(': ')[2].partition('. ')[0].rstrip('.')}"
        )

    def obstacle(self, title: str, option: VariantResult) -> str | None:
        """Return a clause on why the table must not have this option, or None if it may."""
        if any(trial.status is Status.FAILED for trial in option.trials):
            return "a trial of it failed"
        if refusal := self.refusal(title, option):
            return refusal
        if title not in self.sizes[option]:
            return "its size was not measured"
        for step, query in self._new_failures[option]:
            if title in tables_by_query(self.run, step).get(query, ()):
                return f"the server refuses the query {query}"
        before, after = (self._schemas[one].get(title) for one in (self.baseline, option))
        may_lose_keys = self.run.search and "keys" in self.run.search.may_change
        return _lost_keys(before, after) if before and after and not may_lose_keys else None

    def effect(self, figure: Figure, title: str, option: VariantResult) -> Effect | None:
        """Return how the table's having this option changes a figure, or None if that is not known yet."""
        if option is self.baseline:
            return Effect(0, is_from_plan=True)
        if is_size(figure):
            before, after = self.sizes[self.baseline], self.sizes[option]
            return (
                Effect((after[title] - before[title]) / self._total_bytes, True) if title in after else None
            )
        if figure not in self._effects:
            self._effects[figure] = self._estimate_effects(figure)
        is_unused = title not in self._affecting(figure)
        return self._effects[figure].get((title, option), Effect(0) if is_unused else None)

    def allowance(self, limit: Limit) -> float | None:
        """Return the worsening that a limit allows, or None while the baseline lacks the figure."""
        value = self.baseline.median(limit.deciding_figure)
        if limit.is_relative:
            bound = 1 + limit.deciding_figure.sort_key(limit.amount)
            return worsening(limit.figure, max(bound, 1e-9), 1)
        return worsening(limit.figure, max(limit.amount, 1e-9), value) if value else None

    def is_worth_it(self, title: str, option: VariantResult) -> bool:
        """Return whether the option gains the table enough, or may yet do so, to pay for its conversion."""
        default = self.default_for(option)
        for figure in self._wanted:
            if is_size(figure):
                if self._saves_enough(title, option, default):
                    return True
            elif title in self._affecting(figure):
                own, other = (self.effect(figure, title, one) for one in (option, default))
                if not (own and other) or own.share < other.share - _LEAST_GAIN:
                    return True
        return False

    @cached_property
    def queried(self) -> set[str]:
        """The tables that any query uses, whether or not the goal names that query."""
        by_query = [titles for step in self.run.mixes for titles in tables_by_query(self.run, step).values()]
        return set[str]().union(*by_query)

    def is_used(self, title: str) -> bool:
        """Return whether the table has a direct effect on a timing that the goal names."""
        return any(title in self._affecting(figure) for figure in self.figures if not is_size(figure))

    @cached_property
    def figures(self) -> list[Figure]:
        """The priority, followed by the figure of each limit."""
        return [self.decision.priority, *(limit.figure for limit in self.decision.limits)]

    @cached_property
    def _wanted(self) -> list[Figure]:
        """The figures that should get better: the priority, and those whose limits the baseline breaks."""
        broken = [limit.figure for limit in self.decision.limits if (self.allowance(limit) or 0) < 0]
        return [self.decision.priority, *broken]

    @cached_property
    def _total_bytes(self) -> float:
        return sum(self.sizes[self.baseline].values()) or 1

    def _affecting(self, figure: Figure) -> set[str]:
        return self._affecting_by_figure.get(figure) or affecting_tables(self.run, figure)

    @cached_property
    def _affecting_by_figure(self) -> dict[Figure, set[str]]:
        return {figure: affecting_tables(self.run, figure) for figure in self.figures}

    def _saves_enough(self, title: str, option: VariantResult, default: VariantResult) -> bool:
        """Return whether the table shrinks on disk, and not merely by the space that its files reserve."""
        return title not in self._negligible and all(
            title in sizes[option]
            and sizes[option][title] < (1 - _LEAST_SHARE_OF_TABLE) * sizes[default].get(title, 0)
            for sizes in (self.sizes, self.used_bytes)
        )

    @cached_property
    def _negligible(self) -> set[str]:
        """The tables with the smallest savings, as many as save next to nothing together."""
        before = self.sizes[self.baseline]
        savings = {
            title: size - min(self.sizes[option].get(title, size) for option in self.options)
            for title, size in before.items()
        }
        allowance, found = _NEGLIGIBLE_SHARE_OF_ALL * self._total_bytes, set()
        for title in sorted(savings, key=lambda title: savings[title]):
            if (allowance := allowance - savings[title]) >= 0:
                found.add(title)
        return found

    @cached_property
    def _schemas(self) -> dict[VariantResult, dict[str, TableSchema]]:
        return {
            option: next((trial.table_schemas for trial in option.trials if trial.table_schemas), {})
            for option in self.options
        }

    @cached_property
    def _new_failures(self) -> dict[VariantResult, set[tuple[str, str]]]:
        return {option: failing_queries(option) - failing_queries(self.baseline) for option in self.options}

    def _estimate_effects(self, figure: Figure) -> dict[tuple[str, VariantResult], Effect]:
        """Return the median effects over all rounds. Those from plans replace those from the race."""
        baselines = {trial.round: trial for trial in measured_trials(self.baseline)}
        effects: dict[tuple[str, VariantResult], Effect] = {}
        for variants in (self.options[1:], self.plans):
            seen = defaultdict(list)
            for variant in variants:
                changed = {
                    title: option
                    for title, option in self.assignment(variant).items()
                    if option is not self.baseline
                }
                engine = storage_named_in(variant.axes).cache_variable
                suspects = {
                    title
                    for title, option in changed.items()
                    if storage_named_in(option.axes).cache_variable != engine
                }
                for trial in measured_trials(variant):
                    if baseline := baselines.get(trial.round):
                        for title, share in divide_change(
                            self.run, figure, trial, baseline, changed, suspects
                        ).items():
                            seen[title, changed[title]].append(share)
            effects |= {key: Effect(median(shares), variants is self.plans) for key, shares in seen.items()}
        return effects


def measured_trials(variant: VariantResult, *stages: SearchStage) -> list[Trial]:
    """Return the variant's finished trials of these stages, or of the two stages that run the steps."""
    wanted = stages or (SearchStage.RACE, SearchStage.CONFIRM)
    return [trial for trial in variant.trials if trial.stage in wanted and trial.status is Status.DONE]


def _lost_keys(before: TableSchema, after: TableSchema) -> str | None:
    """Return a clause on what the table's keys would lose."""
    dropped = [line for line, new in after.changed.items() if not new and before.changed.get(line) != ""]
    if (before.is_referenced and not after.is_referenced) or any("FOREIGN KEY" in line for line in dropped):
        return "it would drop foreign keys"
    if dropped:
        return "it would drop a FULLTEXT or spatial key"
    return (
        "it would change the collation of a key"
        if after.key_collations.keys() - before.key_collations.keys()
        else None
    )
