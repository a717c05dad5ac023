"""The step `galera-join`, in which a node joins a Galera cluster under writes."""

import time
from dataclasses import dataclass, replace
from functools import partial

from workbench.databases.servers.base import ADMIN, CLIENT
from workbench.databases.servers.galera import PROVIDER, Galera
from workbench.databases.servers.instance import Instance
from workbench.model.errors import Failure
from workbench.model.figure import BYTES, SECONDS, Figure
from workbench.model.step_result import StepResult
from workbench.model.units import format_bytes
from workbench.model.variant import Axis, one_of, whole_number
from workbench.options.backups.base import BackupJob, Strategy
from workbench.options.storage.base import Storage
from workbench.options.storage.innodb import InnoDB
from workbench.steps.base import Step
from workbench.steps.context import TrialContext
from workbench.steps.options import option
from workbench.steps.support.replicated_writes import (
    ALONE_SECONDS,
    SHARED_MACHINE,
    ReplicatedWrites,
    WriteOptions,
    longest_stall_seconds,
    prove_equal,
)

_INCREMENTAL = "incremental"
_PROGRAMS = {
    "rsync": ("rsync",),
    "mariabackup": ("mbstream", "socat"),
    "mysqldump": (),
    _INCREMENTAL: ("rsync",),
}
_CODECS = ("none", "zstd", "lz4", "gzip")
_AFTER_JOIN_SECONDS = 2
_TRANSFER = Axis(
    "transfer",
    "State transfer",
    "How the joiner gets the data: all of it by one of three tools, or only what it missed while away.",
    one_of(_PROGRAMS),
    default="mariabackup",
    offered=tuple(_PROGRAMS),
    label="{} transfer",
)
_COMPRESSION = Axis(
    "compression",
    "Stream compression",
    "The codec of mariabackup's stream. Galera's other transfers have none.",
    one_of(_CODECS),
    default="none",
    offered=_CODECS,
    label="{} stream",
    quiet=True,
)
_ABSENCE = Axis(
    "absence_seconds",
    "Absence",
    "How long the node is away before an incremental transfer.",
    whole_number(1, 86_400),
    default=10,
    label="away for {} s",
)


@dataclass(frozen=True)
class GaleraOptions(WriteOptions):
    """The keys of `[step.galera-join]`."""

    transfer: str = option(_TRANSFER)
    compression: str = option(_COMPRESSION)
    absence_seconds: int = option(_ABSENCE)


@dataclass(frozen=True)
class GaleraResult(StepResult):
    """The measurements of a join. `data_bytes` is the size of the joiner's tables."""

    kind = "galera-join"

    sent_bytes: int | None = None
    longest_stall_seconds: float | None = None
    flow_control_seconds: float | None = None
    write_rate: float | None = None
    """The cluster's transactions in a second before the join."""


_figure = partial(Figure, step=GaleraResult.kind)
_FIGURES = (
    _figure(
        name="join_time",
        title="Time to join",
        help="From the start of the joiner's server until it is synced with the cluster.",
        derive=lambda result: result.seconds,
        unit=SECONDS,
        headline="Fastest join",
    ),
    _figure(
        name="donor_blocked",
        title="Donor blocked",
        help="The longest that a write on the donor waited during the join.",
        derive=GaleraResult.reader(lambda result: result.longest_stall_seconds),
        unit=SECONDS,
        headline="Least blocked donor",
    ),
    _figure(
        name="join_bytes",
        title="Sent to the joiner",
        help="All traffic between the nodes during the join, including the writes of that time.",
        derive=GaleraResult.reader(lambda result: result.sent_bytes),
        unit=BYTES,
        scatter=0.05,
        headline="Smallest transfer",
    ),
    _figure(
        name="flow_control",
        title="Flow control",
        help="How long the joiner made the cluster pause its commits, until two seconds after the join.",
        derive=GaleraResult.reader(lambda result: result.flow_control_seconds),
        unit=SECONDS,
    ),
    _figure(
        name="joiner_size",
        title="Joiner's size",
        help="Allocated blocks of the joiner's tables and indexes. Lost holes show here.",
        derive=lambda result: result.data_bytes,
        unit=BYTES,
        scatter=0.05,
    ),
)


class GaleraJoin(Step[GaleraOptions]):
    """Makes the server a cluster of one node, lets a second node join it under writes, and compares them."""

    name = GaleraResult.kind
    help = (
        "The server becomes a Galera cluster. Under writes, a second node joins it and is compared with it."
    )
    options_type = GaleraOptions
    result_type = GaleraResult
    figures = _FIGURES
    section = "Galera"
    choice_keys = ("transfer", "compression")
    comes_last = True
    servers = 2
    refuses_root = True  # as root, rsync's daemon needs capabilities that no server of ours has

    def why_not(self, options: GaleraOptions, storage: Storage) -> str | None:
        if other := next((member for member in storage.members if not isinstance(member, InnoDB)), None):
            return f"Galera replicates only InnoDB's tables, and not those of {other.title}."
        if options.compression != "none" and options.transfer != "mariabackup":
            return f"Galera compresses only mariabackup's stream, and not the {options.transfer} transfer."
        return None

    def why_not_on(self, options: GaleraOptions, job: BackupJob, strategy: Strategy | None) -> str | None:
        if not (job.server.supports_mariabackup and job.server.has(PROVIDER)):
            return f"{job.server.title} has no Galera. MariaDB has."
        if job.variant.get("encrypted"):
            return "Encrypted nodes need the same key, and each server of a trial has its own."
        needed = (*_PROGRAMS[options.transfer], *{options.compression} - {"none"})
        missing = [name for name in needed if not job.server.has(name)]
        return f"{job.server.title} has no {missing[0]}." if missing else None

    def run(self, context: TrialContext, options: GaleraOptions) -> GaleraResult:
        ReplicatedWrites.require_changeable_rows(context)
        context.progress("Starting the cluster")
        donor, other, galera = context.instance, context.on_other_server(), Galera(context.instance.server)
        joiner, earlier_setup, limit_seconds = other.instance, donor.setup, options.time_limit_seconds
        method = "rsync" if options.transfer == _INCREMENTAL else options.transfer
        donor.sandbox.listen(0)
        joiner.sandbox.join_peers_network()
        for number, (node, setup) in enumerate(((donor, context.setup), (joiner, joiner.setup))):
            node.listen(galera.node_setup(setup, number, node.layout, method, options.compression))
            node.extend_timeout(limit_seconds)
        joiner.stop()
        context.restart_cold()
        writes = ReplicatedWrites(context, other, galera, context.planned.storage)
        if options.transfer == _INCREMENTAL:
            context.progress("Letting the node join for the first time")
            _join(joiner, galera, writes, limit_seconds)
            joiner.stop()
        write_rate = writes.start_and_time_alone(options.rate)
        if options.transfer == _INCREMENTAL:
            context.progress("Writing while the node is away")
            writes.wait(options.absence_seconds - ALONE_SECONDS)
        result = replace(_measure_join(context, joiner, galera, writes, options), write_rate=write_rate)
        writes.stop()
        if not writes.drain(limit_seconds):
            raise Failure("The joiner did not apply the cluster's last writes within the step's time limit.")
        other.meter.settle(briefly=True)
        result = replace(
            result, operations=writes.mark().stats.operations, data_bytes=writes.follower_bytes()
        )
        prove_equal(context, joiner, result, "joiner", has_same_definitions=True)
        context.add_notes(SHARED_MACHINE, *_holes_note(context, result))
        for node in (joiner, donor):
            node.stop()
        donor.configure(earlier_setup)
        donor.start()
        return replace(result, verified=True)


def _measure_join(
    context: TrialContext, joiner: Instance, galera: Galera, writes: ReplicatedWrites, options: GaleraOptions
) -> GaleraResult:
    donor = context.instance
    context.progress("Joining")
    context.meter.mark("join began")
    writes.fraction = 0.3
    sent_before, paused_before = donor.agent.service.loopback_bytes(), galera.paused_seconds(donor.query)
    with donor.collecting_log() as donor_log:
        began = writes.mark()
        seconds = _join(joiner, galera, writes, options.time_limit_seconds)
    sent_bytes = donor.agent.service.loopback_bytes() - sent_before
    context.meter.mark("synced")
    context.add_proof(_prove_transfer(donor_log, options))
    writes.is_followed, writes.fraction = True, 0.8
    ended = writes.wait(_AFTER_JOIN_SECONDS)
    return GaleraResult(
        context.step_name,
        seconds=seconds,
        sent_bytes=sent_bytes,
        longest_stall_seconds=longest_stall_seconds(began, ended),
        flow_control_seconds=galera.paused_seconds(donor.query) - paused_before,
    )


def _join(joiner: Instance, galera: Galera, writes: ReplicatedWrites, limit_seconds: float) -> float:
    """Start the joiner, and return the seconds until it is synced."""
    seconds, began = joiner.start(meanwhile=writes.poll), time.monotonic()
    with joiner.reporting_crashes():
        for _ in joiner.cancel.polling("The join", limit_seconds, pause_seconds=0.05):
            writes.poll()
            # A transfer by mysqldump ends the joiner's connections.
            joiner.require_running()
            if joiner.agent.service.connect(login=joiner.login(ADMIN)) and galera.is_synced(joiner.query):
                break
    seconds += time.monotonic() - began
    joiner.agent.service.connect(login=joiner.login(CLIENT))
    return seconds


def _prove_transfer(donor_log: list[str], options: GaleraOptions) -> str:
    """Return the evidence from the donor's log that the transfer was the one asked for, or raise Failure."""
    ran = [line for line in donor_log if " SST started on donor" in line]
    if options.transfer == _INCREMENTAL:
        if ran or not any("IST sender" in line for line in donor_log):
            raise Failure(
                "The donor sent its whole state, because its gcache no longer held the missed writes. "
                "Lower absence_seconds or rate."
            )
        return "The donor's log shows an incremental state transfer, and no full one."
    if not any(f"{options.transfer} SST" in line for line in ran):
        raise Failure(f"The donor's log shows no full state transfer by {options.transfer}.")
    if options.compression == "none":
        return f"The donor's log shows a full state transfer by {options.transfer}."
    if not any(f"| {options.compression} " in line for line in donor_log):
        raise Failure(f"The donor's log does not show {options.compression} in the transfer's pipeline.")
    return (
        f"The donor's log shows a full state transfer by {options.transfer}, through {options.compression}."
    )


def _holes_note(context: TrialContext, result: GaleraResult) -> list[str]:
    donor_bytes, joiner_bytes = context.meter.data_bytes(context.meter.read()), result.data_bytes or 0
    if not context.planned.storage.punches_holes or joiner_bytes < 1.1 * donor_bytes:
        return []
    sizes = (
        f"the joiner's tables take {format_bytes(joiner_bytes)}, and the donor's {format_bytes(donor_bytes)}"
    )
    return [f"The transfer filled the holes: {sizes}."]
