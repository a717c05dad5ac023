"""The comparison of a run's variants with a baseline, from which every table, chart and verdict is made."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from workbench.model.errors import BadInput, suggest
from workbench.model.figure import Figure, normalise_key
from workbench.model.records import Goal, Run, Status
from workbench.model.units import format_bytes, format_count
from workbench.options.filesystems.disk_profiles import profile_of
from workbench.results.figures import sections_of
from workbench.results.statistics.choices import Choice, Choices, Conditions
from workbench.results.statistics.difference_test import DifferenceTest
from workbench.results.statistics.facets import Facet, facets_of
from workbench.results.statistics.fixed_sample import Interval, intervals
from workbench.results.statistics.significance import RISK, RISK_OF_LIMITS, SAME_WITHIN, Difference, Support
from workbench.results.statistics.variant_results import VariantResult, results_by_variant
from workbench.steps.load import SIZE, SIZE_IN_USE
from workbench.steps.workload.result import query_figures


@dataclass(frozen=True, eq=False)
class Comparison:
    """The variants of a run that are shown, with their differences from the baseline."""

    run: Run
    all_variants: list[VariantResult]
    """Every variant that was not skipped, whether it is shown or hidden."""
    sections: dict[str, list[Figure]]
    facets: list[Facet]
    variants: list[VariantResult]
    """The variants that are shown."""
    grouping: Facet | None = None
    baseline_competes: bool = True
    """Whether the baseline can win. If not, it is shown only as the reference for the other variants."""
    _tests: dict[Figure, DifferenceTest] = field(default_factory=dict)
    _differences: dict[tuple[VariantResult, Figure, VariantResult], Difference | None] = field(
        default_factory=dict
    )
    choices: Choices = field(kw_only=True)

    @classmethod
    def of(cls, run: Run) -> "Comparison":
        """Return a comparison that shows every variant of the run."""
        all_variants = results_by_variant(run)
        return cls(
            run,
            all_variants,
            sections_of(run),
            facets_of(all_variants),
            all_variants,
            choices=Choices(run, all_variants),
        )

    def with_goal(self, goal: Goal) -> "Comparison":
        """Return a copy with another baseline, priority, limits or facts about production."""
        return replace(self, run=replace(self.run, goal=goal))

    def with_variants(self, variants: Iterable[VariantResult]) -> "Comparison":
        """Return a copy that shows only these variants."""
        wanted = set(variants)
        return replace(self, variants=[variant for variant in self.all_variants if variant in wanted])

    @cached_property
    def baseline(self) -> VariantResult:
        return next(
            (variant for variant in self.all_variants if variant.index == self.run.goal.baseline),
            self.all_variants[0],
        )

    @property
    def baseline_choice(self) -> Choice:
        return self.choices.of(self.baseline)

    @property
    def baseline_text(self) -> str:
        """The phrase that names what the differences are measured against."""
        label = self.baseline_choice.label
        return f"{label} under the same conditions" if self.choices.conditions else label

    def baseline_of(self, variant: VariantResult) -> VariantResult | None:
        """Return the baseline's variant that ran under the same conditions as this one, if there is one."""
        return self.baseline_choice.variants.get(self.choices.conditions_of(variant))

    @cached_property
    def charted(self) -> list[VariantResult]:
        """The variants that are shown and have not failed."""
        return [variant for variant in self.variants if not variant.has_failed]

    @cached_property
    def size(self) -> Figure:
        """The size for decisions: the size in use if every variant has it, or else the size on disk."""
        is_known = all(variant.spread(SIZE_IN_USE) for variant in self.all_variants if variant.spread(SIZE))
        return SIZE_IN_USE if SIZE_IN_USE in self.figures and is_known else SIZE

    @cached_property
    def figures(self) -> list[Figure]:
        return [figure for figures in self.sections.values() for figure in figures]

    @cached_property
    def query_figures(self) -> list[Figure]:
        """The figures of each mix's queries. They are too many for `figures`, but a goal may name them."""
        mixes = self.run.mixes.items()
        return [
            figure for step, mix in mixes for query in mix.queries for figure in query_figures(step, query)
        ]

    @cached_property
    def shown_run(self) -> Run:
        """The run without the trials of hidden variants."""
        hidden = {variant.index for variant in self.all_variants} - {
            variant.index for variant in self.variants
        }
        return replace(
            self.run, trials=tuple(trial for trial in self.run.trials if trial.variant_index not in hidden)
        )

    @property
    def scope(self) -> str:
        """A few sentences that say how many variants are shown, on which data, and how many trials failed."""
        run = self.run
        shown = len(self.variants)
        total = format_count(len(self.all_variants), "variant")
        text = total if shown == len(self.all_variants) else f"{shown:,} of {total}"
        if run.search:
            plans = sum(run.is_plan(variant.index) for variant in self.variants)
            text = f"A search with {format_count(shown - plans, 'option')} and {format_count(plans, 'plan')}"
        if run.parts:
            text += f" from {format_count(len(run.parts), 'run')}"
        failed = sum(trial.status is Status.FAILED for trial in self.shown_run.trials)
        ending = f" {self.describe_emulation()}".rstrip()
        ending += f" {format_count(failed, 'trial')} failed." if failed else ""
        if not (dataset := run.dataset):
            return f"{text}.{ending}"
        text += (
            f" on {dataset.title}: {format_count(dataset.rows, 'row')} in "
            f"{format_count(dataset.tables, 'table')}"
        )
        text += f", {format_bytes(dataset.logical_bytes)} as text."
        if dataset.full_bytes:
            text += (
                f" The full database has about {dataset.full_rows or 0:,} rows in "
                f"{format_bytes(dataset.full_bytes)}."
            )
        return text + ending

    @cached_property
    def emulated_disks(self) -> list[str]:
        """The descriptions of the emulated disks on which the shown variants ran."""
        profiles = (profile_of(variant.axes) for variant in self.variants)
        return list(dict.fromkeys(profile.description for profile in profiles if profile))

    def describe_emulation(self) -> str:
        """Return a sentence that names the emulated disks, or nothing if all were real."""
        if not (disks := self.emulated_disks):
            return ""
        which = "The" if all(profile_of(variant.axes) for variant in self.variants) else "Some"
        noun = "an emulated disk" if len(disks) == 1 else "emulated disks"
        return f"{which} times are from {noun}: {'; '.join(disks)}."

    def by_conditions(self, variants: Iterable[VariantResult]) -> dict[Conditions, list[VariantResult]]:
        """Group variants by the conditions under which they ran."""
        groups: dict[Conditions, list[VariantResult]] = {}
        for variant in variants:
            groups.setdefault(self.choices.conditions_of(variant), []).append(variant)
        return groups

    def groups(self, by: Figure | None = None) -> dict[str, list[VariantResult]]:
        """Group the charted variants by the `grouping` axis, or else by their conditions.

        If a figure is given, each group is sorted by it with the best variant first. If there is nothing to
        group by, the only group has an empty title.
        """
        if not (facet := self.grouping):
            by_title = {
                _capitalise(self.choices.describe(key)): members
                for key, members in self.by_conditions(self.charted).items()
            }
            return {title: best_first(members, by) if by else members for title, members in by_title.items()}
        variants = best_first(self.charted, by) if by else self.charted
        groups: dict[str, list[VariantResult]] = {value: [] for value in facet.values}
        for variant in variants:
            groups[facet.of(variant)].append(variant)
        return {f"{facet.title}: {value}": members for value, members in groups.items() if members}

    def figure(self, key: str) -> Figure:
        """Return the figure with this key, or raise BadInput.

        The key of a workload's figure needs the step's name only if the run has several workloads.
        """
        wanted = normalise_key(key)
        known = [*self.figures, *self.query_figures]
        for figure in known:
            if figure.key.replace("-", "_") == wanted:
                return figure
        if len(matches := [figure for figure in known if figure.name.replace("-", "_") == wanted]) == 1:
            return matches[0]
        if matches:
            keys = ", ".join(figure.key for figure in matches)
            raise BadInput(f'Several steps have a figure "{key}". Choose one: {keys}.')
        raise BadInput(f'This run has no figure "{key}". {suggest(key, (figure.key for figure in known))}')

    def variant(self, name: str) -> VariantResult:
        """Return the variant with this label or number (from 1), or a choice's first variant."""
        return self.variants_named(name)[0]

    def variants_named(self, name: str) -> list[VariantResult]:
        """Return the variant with this label or number, or all the variants of a choice by its label."""
        wanted = name.strip().casefold()
        for variant in self.all_variants:
            if wanted in (variant.label.casefold(), str(variant.index + 1)):
                return [variant]
        for choice in self.choices.all:
            if wanted == choice.label.casefold():
                return list(choice.variants.values())
        listing = "".join(f"\n  {variant.index + 1}  {variant.label}" for variant in self.all_variants)
        raise BadInput(f'This run has no variant "{name}". Give a number or a label:{listing}')

    def interval(self, variant: VariantResult, figure: Figure) -> Interval | None:
        """Return the t-interval of a variant's own figure for a fixed number of repeats, or None for one."""
        values = {result: spread.values for result in self.all_variants if (spread := result.spread(figure))}
        return dict(zip(values, intervals(list(values.values())), strict=True)).get(variant)

    @cached_property
    def _all_by_conditions(self) -> dict[Conditions, list[VariantResult]]:
        return self.by_conditions(self.all_variants)

    def peers_of(self, variant: VariantResult) -> list[VariantResult]:
        """Return all variants, shown or hidden, that ran under the same conditions as this one."""
        return self._all_by_conditions[self.choices.conditions_of(variant)]

    def test_of(self, figure: Figure) -> DifferenceTest:
        """Return the test for a figure. It counts hidden variants, so filtering cannot change a result."""
        if figure not in self._tests:
            same_within = max(SAME_WITHIN, 2 * (self.run.precision or 0))
            test = DifferenceTest.of(figure, self._all_by_conditions.values(), same_within)
            # In a search, an interval is there to be read against a limit, so it is that limit's own.
            self._tests[figure] = replace(test, risk=RISK_OF_LIMITS) if self.run.search else test
        return self._tests[figure]

    @property
    def confidence(self) -> str:
        """The confidence of the intervals, such as "95%"."""
        return f"{1 - (RISK_OF_LIMITS if self.run.search else RISK):.0%}"

    def difference(
        self, variant: VariantResult, figure: Figure, other: VariantResult | None = None
    ) -> Difference | None:
        """Return how a variant's figure differs from `other`, or None if there is nothing to compare.

        By default, `other` is the baseline under the same conditions.
        """
        if not (other := other or self.baseline_of(variant)) or variant is other:
            return None
        if (key := (variant, figure, other)) not in self._differences:
            self._differences[key] = self.test_of(figure).difference(variant, other)
        return self._differences[key]

    def annotation(self, variant: VariantResult, figure: Figure) -> tuple[str, str]:
        """Return the text to show beside a variant's figure, and the role of that text's colour."""
        if difference := self.difference(variant, figure):
            return difference.text, difference.tone
        if len(self.all_variants) == 1 or not variant.spread(figure):
            return "", "muted"
        baseline = self.baseline_of(variant)
        if not baseline:
            return "no baseline", "muted"
        return "baseline" if variant is baseline else "", "muted"

    @cached_property
    def unrepeated_variants(self) -> set[VariantResult]:
        """The charted variants that have finished exactly one trial."""
        return {variant for variant in self.charted if variant.repeats == 1}

    @cached_property
    def is_single_run(self) -> bool:
        """Whether a trial has finished, and no charted variant has finished more than one."""
        return bool(self.unrepeated_variants) and all(variant.repeats <= 1 for variant in self.charted)

    def status_note(self, variant: VariantResult) -> str:
        """Return the note below a variant's label: its status, or that it ran once while others repeated."""
        if variant.status is not Status.DONE:
            return str(variant.status)
        return str(Support.ONCE) if variant in self.unrepeated_variants and not self.is_single_run else ""

    def describe(self, variant: VariantResult, *figures: Figure) -> str:
        """Return a tooltip with each figure's value, its difference from the baseline and its repeats."""
        return "\n".join([variant.label, *self.figure_details(variant, *figures)])

    def figure_details(self, variant: VariantResult, *figures: Figure) -> list[str]:
        """Return lines with each figure's value, its difference from the baseline, and its repeats."""
        lines = []
        for figure in figures:
            lines.append(f"{figure.heading}: {variant.text(figure)}")
            if (baseline := self.baseline_of(variant)) and (difference := self.difference(variant, figure)):
                lines.append(f"Against {baseline.label}: {difference.text}")
            if (spread := variant.spread(figure)) and len(spread.values) > 1:
                shown = (
                    figure.format(value) + (" (outlier)" if value in spread.outliers else "")
                    for value in spread.values
                )
                lines.append(f"{format_count(len(spread.values), 'repeat')}: {', '.join(shown)}")
        return lines


def _capitalise(text: str) -> str:
    return text[:1].upper() + text[1:]


def best_first(variants: Iterable[VariantResult], figure: Figure) -> list[VariantResult]:
    """Sort variants by a figure with the best first. Variants that cannot be ranked come last."""
    return sorted(
        variants,
        key=lambda variant: (
            bool(variant.disqualification(figure)),
            figure.sort_key(variant.median(figure) or 0),
        ),
    )


def pareto_front(variants: Iterable[VariantResult], first: Figure, second: Figure) -> list[VariantResult]:
    """Return the variants on the Pareto front of two figures, sorted by the first figure.

    A variant is on the front unless another's median is as good in one figure and better in the other.
    """
    points = {
        variant: (first.sort_key(x), second.sort_key(y))
        for variant in variants
        if not (variant.disqualification(first) or variant.disqualification(second))
        if (x := variant.median(first)) is not None and (y := variant.median(second)) is not None
    }
    front: list[VariantResult] = []
    for variant in sorted(points, key=points.__getitem__):
        if not front or points[variant][1] < points[front[-1]][1] or points[variant] == points[front[-1]]:
            front.append(variant)
    return front
