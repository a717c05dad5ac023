"""The backups that a search measures on its chosen plan, if the user has asked for a schedule."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from workbench.experiment.labels import strategy_label
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.link import Link
from workbench.model.variant import Variant
from workbench.options.backups import STRATEGIES
from workbench.results.projection.production import Production
from workbench.steps.backup import BackupOptions
from workbench.steps.backup.options import USUAL_CHANGE, parse_share
from workbench.steps.empty_backup import EmptyBackup
from workbench.steps.options import StepOptions
from workbench.steps.point_in_time import PointInTime, PointInTimeOptions

_CHAIN, _MOST_CHANGE, _MOST_STRATEGIES = 3, 0.2, 3
_CANDIDATES: tuple[Variant, ...] = (
    {"backup": "mariabackup", "incremental": True, "backup_codec": "zstd"},
    {"backup": "pg-basebackup", "incremental": True, "backup_codec": "zstd"},
    {"backup": "pgbackrest", "incremental": True, "backup_codec": "zstd"},
    {"backup": "clone", "backup_codec": "zstd"},
    {"backup": "chunked", "backup_codec": "zstd"},
    {"backup": "chunked", "repository": "restic"},
    {"backup": "pg-basebackup", "repository": "restic"},
)


def recovery_variants(plan: PlannedVariant, production: Mapping[str, str]) -> Iterator[tuple[str, Variant]]:
    """Yield the label and axes of the strategies to measure on this plan. Without any, yield one to skip."""
    link: Variant = {"s3_link": str(Link.parse(production["link"]))} if "link" in production else {}
    candidates = []
    for axes in _CANDIDATES:
        strategy = STRATEGIES[str(axes["backup"])]
        own = strategy.defaults | axes | link
        candidates.append({name: value for name, value in own.items() if name not in strategy.idle_axes(own)})
    of_family = [own for own in candidates if plan.server.family in STRATEGIES[str(own["backup"])].families]
    possible = [own for own in of_family if not for_recovery(plan, plan.variant | own, production).skipped]
    for own in possible[:_MOST_STRATEGIES] or of_family[-1:]:
        yield strategy_label(plan.variant | own), plan.variant | own


def for_recovery(plan: PlannedVariant, variant: Variant, production: Mapping[str, str]) -> PlannedVariant:
    """Return the plan with a backup strategy's axes, and with the steps that a schedule needs."""
    change = Production(production).facts.get("change")
    backup = BackupOptions(
        "backup",
        chain=_CHAIN,
        changed=parse_share(f"{100 * min(change, _MOST_CHANGE):f}%") if change else USUAL_CHANGE,
        changed_among=parse_share(production.get("changed_among", "100%")),
    )
    steps = {
        "load": plan.steps["load"],
        "backup": backup,
        PointInTime.name: PointInTimeOptions(PointInTime.name, threads=int(variant["threads"])),
        EmptyBackup.name: StepOptions(EmptyBackup.name),
    }
    axes = variant | {"threads": plan.threads_of("load")}  # more connections would fill the pages differently
    return replace(plan, variant=axes, experiment=replace(plan.experiment, steps=steps))
