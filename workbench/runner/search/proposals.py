"""The plans that a search could try next, with the figures that the evidence predicts for them."""

import math
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from workbench.model.variant import Variant
from workbench.options.storage.by_table import storage_axes, with_tables
from workbench.results.advice.decision import Candidate
from workbench.results.search.evidence import Evidence, is_size
from workbench.results.statistics.confidence_sequence import PooledNoise
from workbench.results.statistics.difference_test import paired_series
from workbench.results.statistics.variant_results import VariantResult
from workbench.runner.search.knapsack import Effects, best_combinations

_HOPEFUL_SHARE, _BEST_CASE_SHARE = 0.6, 0.25
"""A table often costs less alone than in the race, where all tables compete for the processor and cache."""
_USUAL_NOISE, _LEAST_NOISE = 0.08, 0.03
Assignment = Mapping[str, VariantResult]
"""The option of each table."""


class Proposal(NamedTuple):
    """A plan that has not been tried."""

    assignment: Assignment
    worsening: float
    """The predicted share by which the priority gets worse. A plan that helps has a negative one."""
    slack: float
    """The distance from the nearest limit, in standard deviations of one round's measurement."""


class Proposals:
    """Predicts the figures of any combination of options, by adding up the effects of its tables."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence

    @cached_property
    def expected(self) -> list[Proposal]:
        """The best plan for each distance from the limits, the best first."""
        return self._front(race_share=1)

    @cached_property
    def hopeful(self) -> list[Proposal]:
        """The same plans if each cost that only the race has measured turns out to be smaller."""
        return self._front(_HOPEFUL_SHARE)

    @cached_property
    def best_case(self) -> list[Proposal]:
        """The same plans if each of those costs turns out to be far smaller."""
        return self._front(_BEST_CASE_SHARE)

    def predict(self, assignment: Assignment) -> Proposal:
        """Return the prediction for a plan. An effect that is not known counts as none."""
        effects = [self._effects(title, option) or () for title, option in assignment.items()]
        figures = range(len(self._evidence.figures))
        return self._proposal(assignment, tuple(sum(own[n] for own in effects if own) for n in figures))

    def measured_slack(self, plan: Candidate) -> float:
        """Return the slack that a plan's own rounds show."""
        slacks = (
            (-check.excess - limit.deciding_figure.model_error) / noise
            for (limit, check), (_, noise) in zip(plan.checks.items(), self._limits, strict=False)
        )
        return min(slacks, default=math.inf)

    def variant_of(self, assignment: Assignment) -> Variant:
        """Return the axes of the variant that carries a plan out."""
        default = self._evidence.default_for(next(iter(assignment.values())))
        return with_tables(
            default.axes, {title: storage_axes(option.axes) for title, option in assignment.items()}
        )

    def _front(self, race_share: float) -> list[Proposal]:
        """Return the best plans, counting this share of each cost that only the race has measured."""
        evidence, proposals = self._evidence, []
        # Tables that no query uses multiply nothing, so they come first.
        titles = sorted(evidence.tables, key=evidence.is_used)
        for default, *others in evidence.platforms:
            options = [default, *(option for option in others if not evidence.conflict(option, default))]
            conflicts = {
                one: [other for other in options if evidence.conflict(one, other)] for one in options
            }
            tables = (self._choices(title, options, race_share) for title in titles)
            proposals += [
                self._proposal(dict(zip(titles, combination.options, strict=True)), combination.effects)
                for combination in best_combinations(tables, conflicts, len(evidence.figures))
                if set(combination.options) != {evidence.baseline}
            ]
        return sorted(proposals, key=lambda proposal: proposal.worsening)

    def _choices(
        self, title: str, options: list[VariantResult], race_share: float
    ) -> dict[VariantResult, Effects]:
        evidence = self._evidence
        return {
            option: effects
            for option in options
            if option is options[0] or evidence.is_worth_it(title, option)
            if not evidence.obstacle(title, option) and (effects := self._effects(title, option, race_share))
        }

    def _effects(self, title: str, option: VariantResult, race_share: float = 1) -> Effects | None:
        shares = []
        for figure in self._evidence.figures:
            if not (effect := self._evidence.effect(figure, title, option)):
                return None
            is_uncertain = not effect.is_from_plan and effect.share > 0
            shares.append(effect.share * race_share if is_uncertain else effect.share)
        return tuple(shares)

    def _proposal(self, assignment: Assignment, effects: Effects) -> Proposal:
        slacks = (
            math.log((1 + allowance) / max(1 + share, 1e-9)) / noise
            for (allowance, noise), share in zip(self._limits, effects[1:], strict=True)
        )
        return Proposal(assignment, effects[0], min(slacks, default=math.inf))

    @cached_property
    def _limits(self) -> list[tuple[float, float]]:
        """The worsening that each limit allows, and the standard deviation of its figure's log-ratio."""
        evidence, limits = self._evidence, []
        for limit in evidence.decision.limits:
            pooled = PooledNoise.of(paired_series(evidence.comparison.all_variants, limit.figure))
            noise = max(math.sqrt(pooled.variance), _LEAST_NOISE) if pooled.series else _USUAL_NOISE
            # An estimate for production counts as within a limit only beyond its own error.
            allowance = (1 + (evidence.allowance(limit) or 0)) / math.exp(
                limit.deciding_figure.model_error
            ) - 1
            limits.append((allowance, 1e-6 if is_size(limit.figure) else noise))
        return limits
