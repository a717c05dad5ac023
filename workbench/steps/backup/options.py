"""The keys of `[step.backup]`."""

from dataclasses import dataclass
from typing import Any

from workbench.model.errors import shortened
from workbench.model.figure import SHARE
from workbench.model.variant import Axis, whole_number
from workbench.steps.options import STATEMENT_COUNT, StepOptions, option, switch

USUAL_CHANGE = "1%"


def parse_share(value: Any) -> str:
    """Parse a share above 0% and up to 100%, and return it in its canonical spelling."""
    if not 0 < (share := SHARE.parse(str(value).strip())) <= 1:
        raise ValueError(f'"{shortened(value)}" is not a share above 0% and up to 100%.')
    return f"{share * 100:.10f}".rstrip("0").rstrip(".") + "%"


_WORKLOAD = switch("workload", "Workload", "Run transactions beside the backup.", "at rest", "under writes")
_CHAIN = Axis(
    "chain",
    "Chain",
    "The number of backups, the first of which is a full one. The others are incremental or differential if "
    "the variant says so, and full otherwise.",
    whole_number(1, 1000),
    offered=(2, 4, 7, 14),
    label="chain of {}",
)
_CHANGED = Axis(
    "changed",
    "Rows changed",
    f"The share of each table's rows that change between two backups of a chain, by default {USUAL_CHANGE}.",
    parse_share,
    offered=("0.1%", "1%", "5%"),
    label="{} changed",
)
_NEWEST = Axis(
    "changed_among",
    "Among the newest",
    "The share of each table, at the end of its key, among which rows change. Changes all over a table touch "
    "far more pages than changes of its newest rows.",
    parse_share,
    default="100%",
    offered=("10%", "100%"),
    label="among the newest {}",
)


@dataclass(frozen=True)
class BackupOptions(StepOptions):
    """The keys of `[step.backup]`."""

    workload: bool = option(_WORKLOAD)
    count: int = option(STATEMENT_COUNT, 2_000)
    """The rows that change before an incremental backup, unless `chain` or `changed` is set."""
    chain: int | None = option(_CHAIN)
    changed: str | None = option(_CHANGED)
    changed_among: str = option(_NEWEST)

    @property
    def changed_share(self) -> float | None:
        """The share of rows that change between backups, or None if `count` says how many do."""
        return SHARE.parse(self.changed or USUAL_CHANGE) if self.chain or self.changed else None

    @property
    def newest_share(self) -> float:
        return SHARE.parse(self.changed_among)
