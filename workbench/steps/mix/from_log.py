"""Derives a mix from the shapes of a log, and accounts for everything that it leaves out."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from workbench.datasets.query_logs import grouping
from workbench.datasets.query_logs.grouping import Shape, Usage
from workbench.datasets.query_logs.summary import LogSummary, stored_summary
from workbench.model.dataset import Dataset
from workbench.model.errors import BadInput
from workbench.steps.mix.binding import BoundSql, bind
from workbench.steps.mix.queries import MAX_QUERIES, MixQuery, numbered, query_name
from workbench.steps.mix.screening import LeftOut, Omission, screen
from workbench.steps.support.template import parse

_UNSHAPED = {
    grouping.RARE: Omission.RARE,
    grouping.TOO_LONG: Omission.TOO_LONG,
    grouping.UNREADABLE: Omission.UNREADABLE,
}
_MOST_PARSED_SHAPES, _MOST_NAMED_TABLES = 1000, 5


@dataclass(frozen=True)
class LoggedMix:
    """The mix that stands for a log."""

    queries: tuple[MixQuery, ...]
    covered_share: float
    """The queries' share of the logged time or, in a log without times, of the statements."""
    description: tuple[str, ...]
    """Sentences on what the mix covers and what was left out. They hold no value from the log."""


def logged_mix(log: str, dataset: Dataset, family: str) -> LoggedMix | None:
    """Return the mix of a log for a server family, or None if the log has not been read yet."""
    if not (summary := stored_summary(log, dataset)):
        return None
    return mix_of(summary, dataset, family)


def mix_of(summary: LogSummary, dataset: Dataset, family: str) -> LoggedMix:
    """Return the mix of the shapes that took the most time. Raise BadInput if none fits the dataset."""
    omitted: dict[Omission, Usage] = defaultdict(Usage)
    for cause, usage in summary.unshaped.items():
        omitted[_UNSHAPED[cause]].add(usage.count, usage.seconds)
    kept: dict[BoundSql, tuple[str, Usage]] = {}
    missing = Counter[str]()
    for rank, shape in enumerate(summary.shapes):
        try:
            if len(kept) >= MAX_QUERIES or rank >= _MOST_PARSED_SHAPES or not shape.usage.count:
                raise LeftOut(Omission.RARE)
            name, bound = _bind_shape(shape, summary.family, family, dataset)
            usage = kept.setdefault(bound, (name, Usage()))[1]
        except LeftOut as left_out:
            usage = omitted[left_out.why]
            missing[left_out.table] += shape.usage.count
        usage.add(shape.usage.count, shape.usage.seconds)
    # Each query of a mix commits by itself, so the time of the log's commits is not lost.
    transactions = omitted.pop(Omission.TRANSACTION, None)
    usages = [*(usage for _, usage in kept.values()), *omitted.values()]
    total = Usage(sum(usage.count for usage in usages), sum(usage.seconds for usage in usages))
    omissions = [
        _describe_omission(why, usage, total, missing) for why, usage in omitted.items() if usage.count
    ]
    if not kept:
        raise BadInput(f"log: {summary.title} holds no query of the dataset's tables. {' '.join(omissions)}")
    queries = numbered(
        [
            MixQuery(
                name, bound.sql, usage.count, bound.shown, _share(usage, total) if total.seconds else None
            )
            for bound, (name, usage) in kept.items()
        ]
    )
    covered_share = sum(_share(usage, total) for _, usage in kept.values())
    counted = "1 query" if len(queries) == 1 else f"{len(queries):,} queries"
    coverage = (
        f"The mix has {counted} from {summary.title}, and covers {covered_share:.1%} of {_measure(total)}."
    )
    commits = (
        ["Each query commits by itself, so the log's BEGIN and COMMIT are not counted."]
        if transactions
        else []
    )
    return LoggedMix(queries, covered_share, (coverage, *commits, *omissions))


def _bind_shape(shape: Shape, log_family: str, family: str, dataset: Dataset) -> tuple[str, BoundSql]:
    screened = screen(shape.sample, shape.database, log_family, dataset)
    verb = (
        "replace"
        if screened.is_replace
        else screened.tree.key
        if screened.tree.key in ("insert", "update", "delete")
        else "select"
    )
    subject = screened.tables[0][1].name if screened.tables else "view"
    try:
        bound = bind(screened, log_family, family, dataset)
        parse(bound.sql, dataset.tables[0], dataset.tables, family)
    except (BadInput, RecursionError):
        raise LeftOut(Omission.UNREADABLE) from None
    return query_name(verb, subject), bound


def _share(usage: Usage, total: Usage) -> float:
    return usage.seconds / total.seconds if total.seconds else usage.count / total.count


def _measure(total: Usage) -> str:
    return "the logged time" if total.seconds else "the logged statements"


def _describe_omission(why: Omission, usage: Usage, total: Usage, missing: Counter[str]) -> str:
    names = [name for name, _ in missing.most_common() if name][:_MOST_NAMED_TABLES]
    tables = f", such as {', '.join(names)}" if why is Omission.OTHER_TABLE else ""
    return (
        f"Left out are the statements that {why}{tables}: {usage.count:,} of them, "
        f"or {_share(usage, total):.1%} of {_measure(total)}."
    )
