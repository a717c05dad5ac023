"""The advice on a run: the decision with its verdict and migration plan, and the briefing that sums it up.

A report's first page, the slides, the Advice tab and the terminal all show the same briefing.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from workbench.model.records import Status
from workbench.options.backups.old_scripts import correct_old_script
from workbench.results.advice.confidence import confidence
from workbench.results.advice.decision import Decision
from workbench.results.advice.limits import LimitOutcome
from workbench.results.advice.recommendation import Action, Recommendation, next_step, recommend
from workbench.results.advice.savings import Saving, describe_current_cost, describe_missing_facts, savings
from workbench.results.advice.trade_offs import TradeOff, trade_offs
from workbench.results.advice.verdict import reasons, verdict
from workbench.results.migration import MigrationPlan, migration_plan
from workbench.results.statistics.variant_results import VariantResult


class Advice(Decision):
    """A decision together with its verdict, its reasons and the plan for carrying it out."""

    @property
    def verdict(self) -> str:
        return verdict(self)

    @cached_property
    def recommendation(self) -> Recommendation:
        return recommend(self)

    @property
    def reasons(self) -> list[str]:
        return list(reasons(self))

    @cached_property
    def migration(self) -> MigrationPlan | None:
        """The plan for moving from the baseline to the winner. None if the baseline wins, or nothing does."""
        baseline = self.comparison.baseline_of(self.winner) if self.winner else None
        if not self.winner or not baseline or self.winner is baseline:
            return None
        plan = migration_plan(baseline, self.winner, self.projection)
        choices = self.comparison.choices
        return replace(plan, baseline=choices.of(baseline).label, winner=choices.of(self.winner).label)


def adoption_of(variant: VariantResult) -> dict[str, str]:
    """Return the SQL, configuration and scripts that set up a variant on the user's own server, by title."""
    trial = next((trial for trial in variant.trials if trial.status is Status.DONE), variant.trials[0])
    return trial.adoption | ({"Backup and restore": correct_old_script(trial.script)} if trial.script else {})


CONFIDENCE, NEXT_STEP = "How sure we are", "The next step"


@dataclass(frozen=True)
class Briefing:
    """The texts of a one-page summary of the advice, independent of the format in which they are shown."""

    decision: str
    savings: list[Saving]
    """The savings of the recommended choice, or of a choice that only a limit holds back."""
    saving_note: str
    trade_offs_title: str
    columns: tuple[str, ...]
    """The headings of the table of gains and costs."""
    rows: list[list[tuple[str, str]]]
    """The cells of that table. Each is a text and the role of its colour."""
    trade_offs_note: str
    confidence: list[str]
    next_step: str
    plan_summary: str
    """What the migration involves. Empty if there is nothing to migrate."""


def briefing(advice: Advice) -> Briefing:
    """Put together the briefing on a run's advice."""
    action, sentence, subject = recommendation = advice.recommendation
    is_held_back = subject and subject.outcome in (LimitOutcome.TOO_CLOSE, LimitOutcome.BROKEN)
    saved = savings(advice, subject) if subject and (action is Action.CHANGE or is_held_back) else []
    # If there is no other choice to compare, the table shows how the baseline itself does against the limits.
    in_table = subject or advice.baseline
    rows = trade_offs(advice, in_table) if in_table and not in_table.disqualification else []
    baseline = advice.comparison.baseline_choice.label
    columns = ("Figure", baseline, *((subject.label, "Change") if subject else ()))
    has_limits = any(row.limit for row in rows)
    predicate = "gains and costs" if action is Action.CHANGE else "would gain and cost"
    return Briefing(
        sentence,
        saved,
        _saving_note(advice, bool(saved)),
        f"What {subject.label} {predicate}" if subject else f"How {baseline} does",
        (*columns, "Limit") if has_limits else columns,
        [_cells(row, bool(subject), has_limits) for row in rows],
        _table_note(advice, rows),
        confidence(advice, recommendation),
        next_step(advice, recommendation, advice.migration),
        " ".join(advice.migration.summary) if advice.migration else "",
    )


def _saving_note(advice: Advice, has_savings: bool) -> str:
    """Return the note below the savings: today's cost, the facts that are missing, or a proviso."""
    action, _, subject = advice.recommendation
    if not subject or not has_savings:
        return describe_current_cost(advice)
    if action is Action.CHANGE:
        return describe_missing_facts(advice)
    proviso = {
        LimitOutcome.TOO_CLOSE: ", if it turns out to qualify",
        LimitOutcome.BROKEN: ", if you accepted it despite the limits",
    }.get(subject.outcome, "")
    return f"This is what {subject.label} would give{proviso}. {describe_missing_facts(advice)}".strip()


def _cells(row: TradeOff, is_compared: bool, has_limits: bool) -> list[tuple[str, str]]:
    cells = [(row.title, "text"), (row.baseline.text(row.figure) if row.baseline else "no baseline", "text")]
    if is_compared:
        cells += [(row.variant.text(row.figure), "text"), (row.change, row.tone)]
    if has_limits:
        cells.append((row.limit_text, row.limit_tone))
    return cells


def _table_note(advice: Advice, rows: list[TradeOff]) -> str:
    notes = []
    if any(row.figure.is_estimate for row in rows):
        notes.append("≈ marks an estimate for production; the other figures were measured.")
    if any(row.range_text for row in rows):
        notes.append(f"A range holds the true change with {advice.comparison.confidence} confidence.")
    if any(row.differs_from_medians for row in rows):
        notes.append("Changes and limits compare pairs of trials, so they can differ from the two columns.")
    if any(row.conditions for row in rows):
        notes.append("A row shows the conditions under which the choice does worst.")
    if any("p99" in row.figure.name for row in rows):
        notes.append("p99 is the time within which 99 of 100 transactions finish.")
    return " ".join(notes)
