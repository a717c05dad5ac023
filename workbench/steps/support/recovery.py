"""Destroys a trial's server, brings it back from its backup and perhaps its log, and times each phase."""

import time
from dataclasses import replace
from itertools import pairwise

from workbench.agent.load_generator.stats import LoadStats
from workbench.databases.servers.base import Setup
from workbench.databases.servers.tool_process import ToolProcess
from workbench.model.step_result import Result
from workbench.model.variant import RESTORE_SETTINGS, settings_of
from workbench.options.backups import chain
from workbench.options.backups.base import join_lines
from workbench.steps.backup import TakenBackup
from workbench.steps.context import TrialContext
from workbench.steps.support.meter import SAMPLE_SECONDS
from workbench.steps.support.readings import Reading


class Recovery:
    """One recovery. With `target`, the log is replayed up to that transaction, as the script names it."""

    def __init__(
        self,
        context: TrialContext,
        backup: TakenBackup,
        limit_seconds: float,
        target: str | None = None,
        earlier: tuple[LoadStats, int] | None = None,
    ) -> None:
        """`earlier` holds the statistics and the written bytes that the step's samples have reached."""
        self._context, self._instance, self._meter = context, context.instance, context.meter
        self._backup, self._files, self._target = backup, backup.target, target
        self._limit_seconds = limit_seconds
        self._stats, self._earlier_bytes = earlier or (LoadStats(), 0)
        self._is_physical = self._files.strategy.is_physical(context.planned.variant)
        self._setup = backup.log_setup if target and backup.log_setup else context.setup
        self._phases: dict[str, float] = {}
        self._marked_at: list[float] = []
        self.restart_seconds: float | None = None
        """The time of the restart that undid `restore_settings`."""

    @property
    def increment_seconds(self) -> tuple[float, ...]:
        """The part of the restore's time that went to each increment, if its script tells them apart."""
        return tuple(ended - began for began, ended in pairwise(self._marked_at))

    def measure(self, result: Result) -> Result:
        """Recover the server, and return the result with the measurements that any step has."""
        context, instance, meter = self._context, self._instance, self._meter
        restore_settings = settings_of(context.planned.variant, RESTORE_SETTINGS)
        instance.extend_timeout(self._limit_seconds)
        self._before = self._destroy_source(self._setup | Setup(restore_settings))
        tool_cpu_seconds = instance.tool_cpu_seconds
        self._fetch()
        tool = self._restore()
        if self._is_physical:
            self._start()
        if self._target:
            self._replay(self._target)
        self._sample(meter.read())
        tool_cpu_seconds = instance.tool_cpu_seconds - tool_cpu_seconds
        if restore_settings:
            proven = instance.server.prove(restore_settings, instance.variables())
            context.save(replace(context.trial, restore_settings=proven))
            self.restart_seconds = self._undo_settings()
        began = time.monotonic()
        settled = meter.settle(lambda now: self._sample(now, settling=True))
        measured = meter.with_resource_use(result, self._before, meter.read())
        return replace(
            measured,
            seconds=sum(self._phases.values()),
            phases=self._phases,
            logical_bytes=context.dataset.logical_bytes,
            settled=settled,
            settle_seconds=time.monotonic() - began,
            server_cpu_seconds=max((measured.server_cpu_seconds or 0) - tool_cpu_seconds, 0),
            client_cpu_seconds=tool_cpu_seconds,
            client_memory_bytes=tool.memory_bytes,
        )

    def _destroy_source(self, setup: Setup) -> Reading:
        """Leave only the uncached backup and an empty folder or server. Return the reading to count from."""
        context, instance = self._context, self._instance
        context.progress("Destroying the source")
        self._backup.log_setup = None
        instance.kill()
        instance.agent.volume.sync()
        self._files.strategy.destroy_source(instance)
        instance.configure(setup)
        if not self._is_physical:
            context.progress("Starting a fresh server")
            instance.start_with_new_datadir()
            context.dialect.grant_client_access(instance, context.dataset)
            self._meter.settle(briefly=True)
        self._files.keep_only_stored()
        return self._meter.begin()

    def _fetch(self) -> None:
        if store := self._files.store:
            self._meter.mark("fetch began")
            self._phases["fetch"] = store.fetch(self._backup.needed, self._limit_seconds, self._sample_tool)
            if self._target:
                self._phases["fetch log"] = store.fetch_log(self._limit_seconds, self._sample_tool)

    def _restore(self) -> ToolProcess:
        files, meter = self._files, self._meter

        def note_increments(line: str) -> None:
            if line.startswith((chain.APPLYING, chain.FINISHING)):
                self._marked_at.append(time.monotonic())

        meter.mark("restore began")
        tool = files.run(
            "The restore",
            files.commands.restore,
            self._limit_seconds,
            self._sample_tool,
            fills_disk=False,
            on_line=note_increments,
        )
        meter.mark("restore ended")
        self._phases["restore"] = tool.seconds
        self._sync(has_server=not self._is_physical)
        return tool

    def _start(self) -> None:
        files = self._files
        if self._target and files.log.before_start:
            self._run_log_script("Preparing the replay", files.log.before_start, self._target)
        self._context.progress("Starting the server", 0.99)
        self._sample(self._meter.read())
        self._phases["start"] = self._instance.start()
        if not self._target:
            self._phases["start"] += self._await(files.strategy.recovery_done_query)
        self._meter.mark("server started")

    def _replay(self, target: str) -> None:
        log = self._files.log
        self._meter.mark("replay began")
        waited_seconds = self._await(log.recovery_done_query)
        tool = self._run_log_script("The replay", log.after_start, target)
        if log.recovery_done_query:
            # The server replays by itself, and has done much of that by the time it first answers.
            whole_seconds = self._phases["start"] + waited_seconds
            own_seconds = self._instance.server.replay_seconds(list(self._instance.log)) or whole_seconds
            replay_seconds = min(own_seconds, whole_seconds)
            self._phases |= {"start": whole_seconds - replay_seconds, "replay": replay_seconds}
        else:
            self._phases["replay"] = tool.seconds
        self._meter.mark("replay ended")
        self._sync(has_server=True)

    def _run_log_script(self, what: str, script: str, target: str) -> ToolProcess:
        whole = join_lines(self._files.log.read_target, script)
        return self._files.run_beside(what, whole, self._limit_seconds, self._sample_tool, None, target)

    def _sync(self, has_server: bool) -> None:
        began = time.monotonic()
        for statement in self._context.planned.storage.durability_statements if has_server else ():
            self._instance.query(statement)
        self._instance.agent.volume.sync()
        self._phases["sync"] = self._phases.get("sync", 0) + time.monotonic() - began

    def _await(self, recovered: str) -> float:
        """Return the seconds until this SQL is true. A server may answer while it still replays its log."""
        if not recovered:
            return 0
        instance, began = self._instance, time.monotonic()
        sampled = began
        for _ in instance.cancel.polling("Replaying the log", instance.timeout_seconds, pause_seconds=0.02):
            if instance.query(recovered) == [["t"]]:
                break
            if time.monotonic() > sampled + SAMPLE_SECONDS:
                sampled = time.monotonic()
                self._sample(self._meter.read())
        return time.monotonic() - began

    def _undo_settings(self) -> float:
        """Restart the server without the restore's settings, and return the seconds that this took."""
        self._context.progress("Undoing the restore's settings", 0.99)
        instance = self._instance
        seconds, began = instance.stop(), time.monotonic()
        instance.agent.volume.sync()  # a server that ran without fsync has not synced its files
        seconds += time.monotonic() - began
        instance.configure(self._setup)
        seconds += instance.start()
        instance.server.prove(self._setup.settings, instance.variables())
        return seconds

    def _sample_tool(self, tool: ToolProcess) -> None:
        self._sample(self._meter.read(), tool.counters)

    def _sample(self, now: Reading, tool: dict[str, float] | None = None, settling: bool = False) -> None:
        tool_bytes, tool_read_bytes = ((tool or {}).get(name, 0) for name in ("written_bytes", "read_bytes"))
        written_bytes, source = now.since(self._before, "written_bytes")
        if written_bytes is not None:
            written_bytes += self._earlier_bytes + (int(tool_bytes) if source == "process" else 0)
        data_bytes = self._meter.data_bytes(now)
        fraction = 1 if settling else min(data_bytes / (self._backup.source_bytes or 1), 0.99)
        self._meter.sample(
            self._context.step_name,
            data_bytes,
            written_bytes,
            self._stats,
            settling,
            fraction,
            now,
            tool_read_bytes,
        )
