"""Takes and times the backups of a chain, and the transactions beside the last one."""

import time
from dataclasses import dataclass, field, replace

from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.base import Setup
from workbench.databases.servers.tool_process import ToolProcess
from workbench.model.errors import Failure
from workbench.model.events import Stage
from workbench.options.backups.base import join_lines
from workbench.options.backups.script import SYNC_BACKUP
from workbench.steps.backup.options import BackupOptions
from workbench.steps.backup.result import BackupResult, ChainLink, Disturbance
from workbench.steps.context import TrialContext
from workbench.steps.support.backup_target import BackupTarget
from workbench.steps.support.ledger import Ledger
from workbench.steps.support.meter import SAMPLE_SECONDS
from workbench.steps.support.readings import length_bytes
from workbench.steps.support.statements import row_reads

_WARMING_SECONDS, _BASELINE_SECONDS = 2, 3
_READS = 20_000


@dataclass
class TakenBackup:
    """What a restore needs to know of a backup. The backup step shares it through the context."""

    target: BackupTarget
    source: Contents
    source_bytes: int
    ledger: Ledger | None = None
    acknowledged: dict[str, int] = field(default_factory=dict)
    """Each writer's commits from before the backup began."""
    needed: list[int] = field(default_factory=list)
    """The numbers, from 0, of the chain's backups that a restore needs."""
    log_setup: Setup | None = None
    """The server's setup, as long as it is the one that was backed up and has kept its log since."""
    newest_share: float = 1
    """The share of each table among which rows change."""


class BackupChain:
    """The timed parts of one or more backups."""

    def __init__(self, context: TrialContext, options: BackupOptions, target: BackupTarget) -> None:
        self._name, self._options = context.step_name, options
        self._context, self._meter, self._instance = context, context.meter, context.instance
        self._target = target
        self._links: list[ChainLink] = []
        self._origin: dict[str, float] = {}
        self._ledger: Ledger | None = None
        self._first_bytes = self._earlier_log_bytes = self._removed_bytes = 0
        self._marks: dict[str, tuple[float, LoadStats]] = {}
        """The time and the writers' statistics at each named moment."""

    def add(self, changed_rows: int) -> None:
        """Take a backup that is not the last."""
        self._store(self._take(changed_rows))

    def finish(self, changed_rows: int, backup: TakenBackup) -> BackupResult:
        """Take the last backup, and return its result with the whole chain."""
        self._ledger, target = backup.ledger, self._target
        taken = self._take(changed_rows, backup)
        disturbance = self._stop_writers() if self._ledger else None
        self._ledger = None
        result = replace(self._store(taken), disturbance=disturbance)
        links, last = self._links, len(self._links) - 1
        backup.needed = target.job.needed_backups(len(links))
        if not last and not self._options.chain:
            return result
        result = replace(result, chain=tuple(links), changed_among=self._options.newest_share)
        if not target.commands.increment:
            # A repository holds most of the last backup under the names of the earlier ones.
            return replace(result, needed_bytes=self._first_bytes if target.repository.deduplicates else None)
        between = sum(links[number].added_bytes for number in backup.needed[1:-1])
        return replace(
            result,
            base_bytes=self._first_bytes if last else None,
            base_seconds=links[0].seconds if last else None,
            needed_bytes=self._first_bytes + between + (result.backup_bytes or 0) if between else None,
        )

    def _take(self, changed_rows: int, last: TakenBackup | None = None) -> BackupResult:
        context, instance, target, meter = self._context, self._instance, self._target, self._meter
        script = (self._links and target.commands.increment) or target.commands.backup
        if self._links and not target.commands.increment:
            self._removed_bytes += target.stored_bytes()
            target.begin_another_backup()
        earlier_bytes, earlier_file_bytes = target.stored_bytes(), length_bytes(target.files())
        self._earlier_log_bytes = target.own_log_bytes()
        self._origin = self._origin or instance.counters()
        if last and last.ledger:
            last.acknowledged = self._start_writers(last.ledger)
        context.progress(
            "Running" if last else f"Taking backup {len(self._links) + 1}", stage=Stage.MEASURING
        )
        before, phases = instance.counters(), {}
        if target.strategy.stops_the_server:
            self._mark("started")
            phases["shutdown"] = instance.stop()
            meter.mark("server stopped")
        meter.mark("backup began")
        limit_seconds = self._options.time_limit_seconds
        tool = target.run("The backup", join_lines(script, SYNC_BACKUP), limit_seconds, self._sample_tool)
        phases["backup"] = tool.seconds
        meter.mark("backup ended")
        if target.strategy.stops_the_server:
            phases["start"] = instance.start()
            meter.mark("server started")
        self._mark("ended")
        cpu_seconds = instance.counters()["cpu_seconds"] - before["cpu_seconds"]
        self._sample()
        target.check_free_space()
        if not (stored_bytes := target.stored_bytes()):
            raise Failure("The backup ended well, but left nothing in its folder, $BACKUP.")
        return BackupResult(
            self._name,
            seconds=sum(phases.values()),
            phases=phases,
            changed_rows=changed_rows if self._links else None,
            logical_bytes=context.dataset.logical_bytes,
            backup_bytes=stored_bytes - earlier_bytes,
            backup_file_bytes=length_bytes(target.files()) - earlier_file_bytes,
            server_cpu_seconds=max(cpu_seconds - tool.counters["cpu_seconds"], 0),
            client_cpu_seconds=tool.counters["cpu_seconds"],
            client_memory_bytes=tool.memory_bytes,
        )

    def _store(self, taken: BackupResult) -> BackupResult:
        """Put a backup into the variant's repository, if it has one, and add it to the chain."""
        if store := self._target.store:
            earlier_bytes = store.stored_bytes()
            tool = store.add(len(self._links), self._options.time_limit_seconds, self._sample_tool)
            self._meter.mark("backup stored")
            self._sample()
            self._target.check_free_space()
            taken = replace(
                taken,
                seconds=(taken.seconds or 0) + tool.seconds,
                phases=(taken.phases or {}) | {"store": tool.seconds},
                backup_bytes=store.stored_bytes() - earlier_bytes,
                unstored_bytes=taken.backup_bytes,
                client_cpu_seconds=(taken.client_cpu_seconds or 0) + tool.counters["cpu_seconds"],
            )
        log_bytes = self._target.own_log_bytes() - self._earlier_log_bytes
        self._first_bytes = self._first_bytes or taken.backup_bytes or 0
        self._links.append(
            ChainLink(
                added_bytes=(taken.backup_bytes or 0) - log_bytes,
                seconds=taken.seconds or 0,
                cpu_seconds=(taken.server_cpu_seconds or 0) + (taken.client_cpu_seconds or 0),
                changed_rows=taken.changed_rows or 0,
                store_seconds=(taken.phases or {}).get("store"),
            )
        )
        return taken

    def _start_writers(self, ledger: Ledger) -> dict[str, int]:
        """Start the writers and time them alone. Return the commits of each so far."""
        context = self._context
        context.progress("Timing the workload alone")
        reads = row_reads(context.dataset, context.dialect, _READS)
        self._meter.connect(ledger.clients(reads.statements), reads.session)
        for mark, seconds in (("warmed", _WARMING_SECONDS), ("timed alone", _BASELINE_SECONDS)):
            for _ in range(round(seconds / SAMPLE_SECONDS)):
                self._sample(wait_seconds=SAMPLE_SECONDS)
            self._mark(mark)
        return self._marks["timed alone"][1].acknowledged

    def _stop_writers(self) -> Disturbance:
        self._sample(wait_seconds=SAMPLE_SECONDS)  # a stalled transaction counts only once it has ended
        last = self._meter.run(self._name, self._options.time_limit_seconds, stop=True)
        (began, first), (baseline_ended, second) = self._marks["warmed"], self._marks["timed alone"]
        (started, third), (ended, fourth) = self._marks["started"], self._marks["ended"]
        stops = self._target.strategy.stops_the_server
        if second.interruption or (last.interruption and not stops):
            raise Failure(f"A transaction beside the backup failed: {last.interruption}")
        alone, during = second.since(first), fourth.since(third)
        if not alone.operations:
            raise Failure(f"The workload committed nothing in {_BASELINE_SECONDS} s, even before the backup.")
        return Disturbance(
            per_second_before=alone.operations / (baseline_ended - began),
            per_second_during=during.operations / (ended - started),
            p99_seconds_before=alone.percentile_seconds(99),
            # The few transactions that slip in around a shutdown say nothing about the backup.
            p99_seconds_during=during.percentile_seconds(99) if during.buckets and not stops else None,
            longest_stall_seconds=last.since(third).percentile_seconds(100),
        )

    def _mark(self, name: str) -> None:
        if self._ledger and name not in self._marks:
            stats = self._meter.load_stats(self._name, 0)
            self._marks[name] = (time.monotonic(), stats)

    def _sample_tool(self, tool: ToolProcess) -> None:
        self._mark("started")
        self._sample(
            tool.counters.get("written_bytes", 0), tool_read_bytes=tool.counters.get("read_bytes", 0)
        )

    def _sample(self, tool_bytes: float = 0, wait_seconds: float = 0, tool_read_bytes: float = 0) -> None:
        stats = self._meter.load_stats(self._name, wait_seconds) if self._ledger else LoadStats()
        now = self._meter.read_counters()
        written, store = now.process.get("written_bytes"), self._target.store
        self._meter.sample(
            self._name,
            store.stored_bytes() if store else self._removed_bytes + self._target.stored_bytes(),
            None if written is None else int(written + tool_bytes - self._origin["written_bytes"]),
            stats,
            reading=now,
            tool_read_bytes=tool_read_bytes,
        )
