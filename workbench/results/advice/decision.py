"""Choosing the winner for a goal. Each choice is judged under all the conditions that are shown."""

from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean, geometric_mean

from workbench.model.errors import BadInput
from workbench.model.figure import Figure
from workbench.results.advice.limits import Limit, LimitCheck, LimitOutcome
from workbench.results.advice.mix_warnings import failing_queries
from workbench.results.figures import default_priority
from workbench.results.projection.estimates import COST, Projection
from workbench.results.statistics.choices import Choice, Conditions
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.significance import LEAST_CHANGE, Difference, Support
from workbench.results.statistics.variant_results import VariantResult

_ONLY_AN_OPTION = "It was measured for all tables at once, only to choose each table's storage."


@dataclass(frozen=True, eq=False)
class Candidate:
    """A choice that competes in a decision, with its result for each limit."""

    choice: Choice
    variants: dict[Conditions, VariantResult]
    """The choice's variants under the conditions that are shown."""
    disqualification: str | None
    """The reason why the choice cannot win whatever the limits are, or None."""
    checks: dict[Limit, LimitCheck] = field(default_factory=dict)
    """The check of each limit, under the conditions in which the choice does worst."""

    @property
    def label(self) -> str:
        return self.choice.label

    @property
    def worst(self) -> LimitCheck | None:
        """The check with the worst outcome, or None if no limit was checked."""
        return max(self.checks.values(), key=lambda check: check.severity, default=None)

    @property
    def outcome(self) -> LimitOutcome:
        if self.disqualification:
            return LimitOutcome.UNKNOWN
        return self.worst.outcome if self.worst else LimitOutcome.KEPT

    @property
    def remedy(self) -> str:
        """What would decide the hardest of the limits that are too close to call. Empty if there is none."""
        checks = [check for check in self.checks.values() if check.outcome is self.outcome]
        return max(checks, key=lambda check: (not check.repeats, check.repeats)).remedy if checks else ""

    @property
    def is_only_an_option(self) -> bool:
        """Whether it is one of a search's options, of which plans are made."""
        return self.disqualification == _ONLY_AN_OPTION

    @property
    def has_failed(self) -> bool:
        return all(variant.has_failed for variant in self.variants.values())


class Decision:
    """The ranking of a comparison's choices by the goal's priority, within the goal's limits."""

    def __init__(self, comparison: Comparison) -> None:
        """Rank the choices of a run with at least one variant. Raise BadInput if the goal is invalid."""
        self.comparison = comparison
        self.projection = Projection(comparison)
        goal = comparison.run.goal
        self.priority = (
            self._goal_figure(goal.priority) if goal.priority else default_priority(comparison.run)
        )
        self.deciding_figure = self.projection.deciding_figure(self.priority)
        """The figure that ranks the choices: the priority, at production's size if that is known."""
        self.limits = [
            Limit.parse(self._goal_figure(key), text, self.projection) for key, text in goal.limits.items()
        ]
        choices = comparison.choices
        shown = list(dict.fromkeys(map(choices.conditions_of, comparison.variants)))
        self.conditions = [
            conditions for conditions in shown if conditions in comparison.baseline_choice.variants
        ]
        """The sets of conditions that are shown, and under which the baseline ran."""
        self.candidates = [
            self._make_candidate(choice, shown)
            for choice in dict.fromkeys(map(choices.of, comparison.variants))
        ]
        self.baseline = next(
            (candidate for candidate in self.candidates if candidate.choice is comparison.baseline_choice),
            None,
        )
        qualified = self.best_first(
            [candidate for candidate in self.candidates if candidate.outcome is LimitOutcome.KEPT],
            self.deciding_figure,
        )
        self.best_median = next(iter(qualified), None)
        """The qualifying candidate with the best median, which need not be the winner."""
        winner = self._pick_winner(qualified) if qualified else None
        self.ranking = sorted(qualified, key=lambda candidate: candidate is not winner)
        """The candidates that keep every limit, with the winner first."""

    @property
    def chosen(self) -> Candidate | None:
        """The winning candidate, or None if no candidate qualifies."""
        return next(iter(self.ranking), None)

    @property
    def winner(self) -> VariantResult | None:
        """The variant that represents the winning candidate."""
        return self.variant_of(self.chosen) if self.chosen else None

    @property
    def ranked(self) -> list[VariantResult]:
        """The variant that represents each candidate in the ranking."""
        return list(map(self.variant_of, self.ranking))

    @cached_property
    def rejected(self) -> dict[VariantResult, str]:
        """The shown variants that cannot be chosen, each with the reason why its choice cannot."""
        reasons = {
            candidate.choice: reason
            for candidate in self.candidates
            if (reason := self.rejection_reason(candidate))
        }
        choice_of = self.comparison.choices.of
        return {
            variant: reasons[choice_of(variant)]
            for variant in self.comparison.variants
            if choice_of(variant) in reasons
        }

    def variant_of(self, candidate: Candidate) -> VariantResult:
        """Return the variant that represents a candidate.

        That is the variant that ran under the baseline's own conditions or, if those are hidden, the first.
        """
        conditions = self.comparison.choices.conditions_of(self.comparison.baseline)
        return candidate.variants.get(conditions) or next(iter(candidate.variants.values()))

    def rejection_reason(self, candidate: Candidate, with_remedy: bool = True) -> str | None:
        """Return why a candidate cannot be chosen, or None if it can."""
        if candidate.disqualification or candidate.outcome is LimitOutcome.KEPT:
            return candidate.disqualification
        sentences = dict.fromkeys(
            self.sentence(check.finding, check.variant if self.depends_on_conditions(limit) else None)
            for limit, check in candidate.checks.items()
            if check.outcome is candidate.outcome
        )
        return " ".join(filter(None, (*sentences, candidate.remedy if with_remedy else "")))

    def depends_on_conditions(self, limit: Limit) -> bool:
        """Return whether the conditions can affect a limit's figure.

        They do not affect a size, so naming the conditions under which it was largest would suggest a cause.
        """
        return len(self.comparison.choices.conditions) > 0 and limit.deciding_figure.scatter > 0

    def sentence(self, clause: str, variant: VariantResult | None) -> str:
        """Turn a clause into a sentence, which begins with the variant's conditions if any vary."""
        choices = self.comparison.choices
        conditions = choices.describe(choices.conditions_of(variant)) if variant else ""
        text = ", ".join(filter(None, (conditions, clause.rstrip("."))))
        return f"{text[0].upper()}{text[1:]}."

    def differences(
        self, candidate: Candidate, reference: Choice, figure: Figure
    ) -> dict[Conditions, Difference]:
        """Return how a candidate's figure differs from another choice's under each set of conditions."""
        pairs = {
            conditions: (candidate.variants.get(conditions), reference.variants.get(conditions))
            for conditions in self.conditions
        }
        return {
            conditions: difference
            for conditions, (variant, other) in pairs.items()
            if variant and other and (difference := self.comparison.difference(variant, figure, other))
        }

    def beats(self, candidate: Candidate, rival: Candidate) -> bool:
        """Return whether a candidate clearly leads a rival under some conditions, and trails under none."""
        differences = self.differences(candidate, rival.choice, self.deciding_figure).values()
        return {
            difference.is_better
            for difference in differences
            if difference.is_convincing(self.deciding_figure.scatter)
            if difference.support is Support.CLEAR or not self.comparison.run.search
        } == {True}

    def mean(self, candidate: Candidate, figure: Figure) -> float:
        """Return the geometric mean of a figure over the conditions, which gives each the same weight."""
        values = [candidate.variants[conditions].median(figure) or 0 for conditions in self.conditions]
        return geometric_mean(values) if len(values) > 1 and min(values) > 0 else fmean(values)

    def best_first(self, candidates: list[Candidate], figure: Figure) -> list[Candidate]:
        return sorted(candidates, key=lambda candidate: figure.sort_key(self.mean(candidate, figure)))

    def ranked_by(self, figure: Figure) -> list[Candidate]:
        """Return the candidates that can be ranked by a figure, with the best first and ignoring limits."""
        eligible = [
            candidate
            for candidate in self.candidates
            if not self._disqualification(candidate.choice, candidate.variants, [figure])
        ]
        return self.best_first(eligible, figure)

    def leader(self, figure: Figure) -> VariantResult | None:
        """Return the best variant by a figure, ignoring limits. Return None unless several compete."""
        ranked = self.ranked_by(figure)
        return self.variant_of(ranked[0]) if len(ranked) > 1 else None

    def _pick_winner(self, qualified: list[Candidate]) -> Candidate:
        """Return the winner among the candidates that keep every limit.

        If the baseline qualifies, another candidate must beat it. Among candidates that are practically tied,
        the one that is furthest from the other limits wins.
        """
        if self.baseline in qualified:
            better = [candidate for candidate in qualified if self.beats(candidate, self.baseline)]
            qualified = better or [self.baseline]

        def is_tied(candidate: Candidate) -> bool:
            differences = self.differences(candidate, qualified[0].choice, self.deciding_figure).values()
            return all(difference.size < LEAST_CHANGE for difference in differences)

        def excess(candidate: Candidate) -> float:
            other_checks = (
                check
                for limit, check in candidate.checks.items()
                if limit.deciding_figure is not self.deciding_figure
            )
            return max((check.excess for check in other_checks), default=0)

        return min(filter(is_tied, qualified), key=excess)

    def _goal_figure(self, key: str) -> Figure:
        """Return the figure that a priority or a limit names, or raise BadInput."""
        if key.strip().lower() in (COST, "monthly_cost"):
            if not self.projection.cost:
                raise BadInput(
                    "The cost needs production's size and the disk's price, such as size=2T and price=0.10."
                )
            return self.projection.cost
        if not (figure := self.comparison.figure(key)).better:
            raise BadInput(
                f"Neither more nor less of {figure.phrase} is better, so it cannot be a priority or a limit."
            )
        return figure

    def _make_candidate(self, choice: Choice, shown: list[Conditions]) -> Candidate:
        variants = {
            conditions: choice.variants[conditions] for conditions in shown if conditions in choice.variants
        }
        limits = self.limits
        if self.comparison.run.search and choice is self.comparison.baseline_choice:
            # A search that finds nothing to gain never times the baseline, which is no worse than itself.
            limits = [
                one for one in limits if not one.is_relative or self.comparison.baseline.spread(one.figure)
            ]
        figures = [self.priority, *(limit.figure for limit in limits)]
        if reason := self._why_search_excludes(choice) or self._disqualification(choice, variants, figures):
            return Candidate(choice, variants, reason)
        checks = {
            limit: max(
                (limit.check(variant, self.comparison) for variant in variants.values()),
                key=lambda check: check.severity,
            )
            for limit in limits
        }
        return Candidate(
            choice, variants, self._disqualification(choice, variants, [self.deciding_figure]), checks
        )

    def _why_search_excludes(self, choice: Choice) -> str | None:
        """Return why a choice cannot win a search, in which only the plans are confirmed."""
        comparison = self.comparison
        if not comparison.run.search or choice is comparison.baseline_choice:
            return None
        if not comparison.run.is_plan(choice.index):
            return _ONLY_AN_OPTION
        for variant in choice.variants.values():
            if failing := sorted(failing_queries(variant) - failing_queries(comparison.baseline)):
                return f"The server refuses its query {failing[0][1]}, which works on the baseline."
        return None

    def _disqualification(
        self, choice: Choice, variants: dict[Conditions, VariantResult], figures: list[Figure]
    ) -> str | None:
        """Return why a choice cannot be ranked by these figures, or None if it can."""
        comparison, choices = self.comparison, self.comparison.choices
        if choice is comparison.baseline_choice and not comparison.baseline_competes:
            return "It was not among those selected."
        if not variants.keys() & set(self.conditions):
            return (
                f"It ran only {choices.describe(*variants)}, and the baseline did not. If you are free to "
                "choose that condition in production, list it under choose."
            )
        if missing := [conditions for conditions in self.conditions if conditions not in variants]:
            return f"It did not run {choices.describe(*missing)}."
        if not all(map(self.projection.ran_on_baseline_data, variants.values())):
            return "It ran on different data from the baseline."
        reasons = {
            variant: reason
            for variant in variants.values()
            if (reason := next(filter(None, map(variant.disqualification, figures)), None))
        }
        for variant, reason in reasons.items():
            applies_to_all = list(reasons.values()) == [reason] * len(variants)
            return reason if applies_to_all else self.sentence(reason[0].lower() + reason[1:], variant)
        return None
