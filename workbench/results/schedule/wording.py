"""The sentences on a schedule: what it is, what keeps it from the objectives, and what it assumes."""

import math
from collections.abc import Iterator

from workbench.model.figure import SHARE
from workbench.model.link import Link
from workbench.model.units import DAY, HOUR, format_bytes, format_duration
from workbench.results.formatting import join_with_and, rough_bytes, rough_number, rough_seconds
from workbench.results.projection.scaling import FILLED_HOLES_RATIO
from workbench.results.schedule.planner import MODEL_ERROR, Planner
from workbench.results.schedule.schedule import Schedule

_SHORT_SECONDS, _LARGE_FACTOR = 1, 100


def period(seconds: float) -> str:
    """Return a time that the user gave or a timer has, without rounding it to two digits."""
    return f"{seconds / DAY:g} days" if seconds > DAY and seconds % DAY == 0 else format_duration(seconds)


def every(seconds: int) -> str:
    return {HOUR: "every hour", DAY: "every day", 7 * DAY: "every week"}.get(
        seconds, f"every {period(seconds)}"
    )


def describe(schedule: Schedule) -> str:
    """Return the schedule as a phrase, such as "a full backup every day, and the log every 4 min"."""
    kind = "a differential" if schedule.model.is_differential else "an incremental"
    parts = [f"a full backup {every(schedule.cycle_seconds)}"]
    if schedule.increments:
        parts.append(f"{kind} one {every(schedule.interval_seconds)}")
    if schedule.log_interval_seconds:
        parts.append(f"the log {every(schedule.log_interval_seconds)}")
    return join_with_and(parts)


def objectives(planner: Planner) -> str:
    recovery = [f"recover within {period(planner.rto_seconds)}"] if "rto" in planner.facts else []
    parts = [
        f"lose at most {period(planner.rpo_seconds)}",
        *recovery,
        f"keep {period(planner.retention_seconds)}",
    ]
    return join_with_and(parts)


def monthly_cost(planner: Planner, schedule: Schedule) -> str | None:
    cost = planner.monthly_cost(schedule)
    return None if cost is None else planner.production.with_currency(rough_number(cost))


def verdict(planner: Planner) -> str:
    """Return the decision in a sentence or two."""
    if winner := planner.winner:
        cost = monthly_cost(planner, winner)
        return (
            f"To {objectives(planner)}, use {winner.model.label}, with {describe(winner)}. "
            "The worst recovery "
            f"takes about {rough_seconds(winner.recovery.total)}, and the backups take about "
            f"{rough_bytes(winner.mean_bytes)}{f' and cost about {cost} a month' if cost else ''}."
        )
    if nearest := planner.shown:
        return f"No measured schedule can {objectives(planner)}. {_obstacle(planner, nearest)}"
    if planner.models:
        return (
            "No schedule is possible, "
            "because no measured backup would end within a week at production's size."
        )
    if planner.left_out:
        return "There is no schedule, because no measured backup can be used for one."
    if planner.comparison.run.search:
        return "There is no schedule, because the search has measured no backups. Search with --rpo or --rto."
    return "There is no schedule, because this run took no backups. The preset backup-schedule measures them."


def shortfall(planner: Planner, schedule: Schedule) -> str:
    """Return a few words on the objective that a schedule misses, or nothing if it meets them."""
    misses = {
        "loses too much": schedule.loss_seconds > planner.rpo_seconds,
        "recovers too slowly": schedule.recovery.total > planner.rto_seconds,
    }
    return join_with_and([words for words, is_missed in misses.items() if is_missed])


def _obstacle(planner: Planner, nearest: Schedule) -> str:
    if nearest.loss_seconds > planner.rpo_seconds:
        return (
            "The recovery point is the obstacle: "
            f"the least loss is about {rough_seconds(nearest.loss_seconds)}."
        )
    parts = nearest.recovery._asdict()
    longest = max(parts, key=parts.__getitem__)
    return (
        "The recovery time is the obstacle: "
        f"the fastest takes about {rough_seconds(nearest.recovery.total)}, of which "
        f"the {longest} takes {rough_seconds(parts[longest])}."
    )


def remedies(planner: Planner) -> Iterator[str]:
    """Yield what would meet objectives that no schedule meets, or what makes a narrow winner safe."""
    if not (nearest := planner.shown):
        return
    recovery, rto_seconds = nearest.recovery, planner.rto_seconds
    if planner.winner:
        if (safe := planner.safe_winner) is not planner.winner:
            way = (
                f"use {safe.model.label}, with {describe(safe)}"
                if safe
                else "rehearse a recovery at full size"
            )
            yield (
                f"The estimate may be off by {MODEL_ERROR:.0%}, which would miss the recovery time. To be "
                f"safe, {way}{f', for about {rough_bytes(safe.mean_bytes)}' if safe else ''}."
            )
        return
    if nearest.loss_seconds > planner.rpo_seconds:
        yield (
            "A smaller loss needs a replica or a server that streams the log, and not a timer."
            if nearest.log_interval_seconds
            else 'Archiving the log would lose less. Add "point-in-time" to steps, to measure that.'
        )
    if recovery.total <= rto_seconds:
        return
    yield (
        f"A recovery time of {period(_round_up(recovery.total))} would do, "
        f"with {nearest.model.label} and {describe(nearest)}."
    )
    link = planner.scale.link or nearest.model.repository.link
    transfer_seconds = nearest.model.upload_seconds(nearest.fetched_bytes)
    if link and (spare_seconds := rto_seconds - recovery.total + transfer_seconds) > 0:
        needed = Link(_round_up(link.bytes_per_second * 8 * transfer_seconds / spare_seconds, 1) / 8)
        yield f"A link of {needed} would do too."
    if recovery.replay > recovery.total - rto_seconds:
        yield (
            "A faster replay would do too. Measure restore_settings that switch off the flush at each commit."
        )
    if recovery.restore > rto_seconds:
        yield (
            f"The restore alone takes about {rough_seconds(recovery.restore)}. Only a faster strategy or "
            "machine shortens it. A standby replica, delayed to survive mistakes, would need no restore."
        )


def _round_up(value: float, unit: float | None = None) -> float:
    """Round up to two significant digits, in whole minutes or hours for a long time."""
    unit = unit or (HOUR if value > 10 * HOUR else 60 if value > 60 else 1)
    step = unit * 10 ** max(math.floor(math.log10(max(value / unit, 1))) - 1, 0)
    return float(math.ceil(value / step) * step)


def doubts(planner: Planner, schedule: Schedule) -> Iterator[str]:
    """Yield a warning if the recovery time rests on too small a measurement."""
    seconds, factor = schedule.model.least_growing_seconds, planner.scale.factor
    if factor > (1 if seconds < _SHORT_SECONDS else _LARGE_FACTOR):
        yield (
            "The recovery time is rough. "
            f"It is scaled to {rough_number(factor)} times the data from measured "
            f"times as short as {rough_seconds(seconds)}. Measure more rows before you promise it."
        )


def unused_increments(planner: Planner, schedule: Schedule) -> Iterator[str]:
    """Yield why a strategy that has increments is to take only full backups."""
    if schedule.model.has_increments and not schedule.increments and planner.meets(schedule):
        own = (one for one in planner.schedules if one.model is schedule.model and one.increments)
        is_cheaper = any(
            one.mean_bytes < schedule.mean_bytes and one.loss_seconds <= planner.rpo_seconds for one in own
        )
        yield (
            "It takes no increments, "
            f"because they would {'recover too slowly' if is_cheaper else 'save no storage'}."
        )


def load(schedule: Schedule) -> str:
    """Return the sentences on what the schedule costs production."""
    backup = schedule.model.first.backup
    sentences = [
        f"A full backup takes about {rough_seconds(schedule.full_seconds)}. Backups run for about "
        f"{rough_seconds(schedule.busy_share * 7 * DAY)} a week, and use about "
        f"{rough_seconds(schedule.daily_cpu_seconds * 7)} of processor time in it."
    ]
    if beside := backup and backup.disturbance:
        loss = beside.throughput_loss
        sentences.append(f"The measured workload lost {max(loss, 0):.0%} of its throughput during a backup.")
    else:
        sentences.append(
            "Their effect on other queries was not measured. Set workload = true under [step.backup]."
        )
    return " ".join(sentences)


def assumptions(planner: Planner, schedule: Schedule) -> Iterator[str]:
    """Yield what the schedule's estimates rest on, and what they leave out."""
    model, facts, daily = schedule.model, planner.facts, schedule.daily
    if planner.projection.factor:
        yield (
            f"Production has {rough_number(planner.scale.factor)} times the measured data, "
            "and does not grow. "
            "Its machine is as fast as the measured one. "
            "Data that outgrows the memory can be slower to restore "
            "and to replay, so rehearse a recovery at full size."
        )
    else:
        yield "These figures are for the measured data. Give production's size to scale them."
    if schedule.increments or model.deduplicates_fulls:
        among = (model.first.backup and model.first.backup.changed_among) or 1
        where = f"among the newest {among * 100:g}% of each table" if among < 1 else "all over each table"
        source = "" if "change" in facts else " That is the measured change, as you gave none."
        yield f"Updates change {SHARE.format(daily.change)} of the rows a day, at random {where}.{source}"
    if schedule.log_interval_seconds:
        source = "" if facts.keys() & {"log", "transactions"} else " That assumes one for each changed row."
        yield (
            f"Transactions write about {rough_bytes(daily.log_bytes)} of log a day, evenly, "
            "which the archive "
            f"holds in {rough_bytes(daily.archived_bytes)}. "
            f"They replay like the measured updates of one row.{source}"
        )
    elif not model.first.replay:
        yield "No replay of the log was measured, so a recovery can only go back to a backup."
    if model.restored_bytes > FILLED_HOLES_RATIO * model.source_bytes > 0:
        yield (
            f"The restored tables take about {rough_bytes(model.restored_bytes)}, against "
            f"{rough_bytes(model.source_bytes)} before, "
            "as when a backup loses the holes of compressed pages. "
            "The disk that you recover to must hold that."
        )
    if speed := facts.get("disk_speed"):
        yield f"No restore is faster than the disk's {format_bytes(speed)} a second."
    yield from _repository_assumptions(schedule)
    if not model.has_empty_backup and planner.scale.factor > 1:
        yield (
            "Start-up times and system files were multiplied too. "
            'Add "empty-backup" to steps for closer figures.'
        )
    yield "The recovery time leaves out noticing the failure, finding a machine, and warming the cache."
    if planner.price is not None:
        price = planner.production.with_currency(f"{planner.price:g}")
        yield f"A GiB of backups costs {price} a month. Requests and downloads are not included."


def _repository_assumptions(schedule: Schedule) -> Iterator[str]:
    repository = schedule.model.repository
    if not repository.is_plain:
        yield (
            "A cycle's backups also need room on the server until the next cycle begins, as does a recovery."
        )
    if not repository.link:
        yield (
            "The repository is a folder. "
            "It must be on another machine's disk to survive the loss of this one."
        )
    if schedule.model.deduplicates_fulls:
        yield (
            "A repository stores whole pieces of 1 to 2 MB, so a small sample overstates what a backup adds."
        )
    elif repository.deduplicates:
        yield "What two full backups share in the repository was not measured, so each is counted whole."
