"""Builds a replica of a trial's server from a new backup, and times each phase."""

import secrets
import time
from collections.abc import Callable
from dataclasses import replace

from workbench.databases.servers.base import Setup
from workbench.databases.servers.replication import LogReplication
from workbench.databases.servers.tool_process import ToolProcess
from workbench.model.units import canonical_size
from workbench.model.variant import RESTORE_SETTINGS, Variant, settings_of
from workbench.options.backups.base import join_lines
from workbench.options.backups.replica_commands import replica_commands
from workbench.options.backups.script import SYNC_BACKUP
from workbench.options.storage.by_table import storage_named_in
from workbench.steps.context import TrialContext
from workbench.steps.support.backup_target import BackupTarget, backup_target
from workbench.steps.support.replicated_writes import ReplicatedWrites


class ReplicaBuild:
    """The source's and the replica's way from `prepare` to `clean_up`.

    `converted` holds the axes of the storage to which the replica's tables change, if they do.
    """

    def __init__(
        self,
        context: TrialContext,
        replication: LogReplication,
        converted: Variant | None,
        limit_seconds: float,
    ) -> None:
        self._context, self._source, self._replication = context, context.instance, replication
        self._converted, self._limit_seconds = converted, limit_seconds
        self._earlier_setup = self._source.setup
        self.backup = backup_target(context)
        statements = (
            storage_named_in(converted).conversion_statements(self._source, converted, context.dataset)
            if converted
            else []
        )
        self.commands = replica_commands(self.backup.strategy, self.backup.job, statements)
        self._is_physical = self.backup.strategy.is_physical(context.planned.variant)
        self._restore_settings = Setup(
            {} if self._is_physical else settings_of(context.planned.variant, RESTORE_SETTINGS)
        )
        context.progress("Starting the replica's empty server")
        self.replica = context.on_other_server()
        self.phases: dict[str, float] = {}
        self.backup_bytes = 0

    def prepare(self, apply_threads: int | None) -> None:
        """Let the source accept a replica, and leave the replica empty. None of this is timed."""
        context, backup, source, replica = self._context, self.backup, self._source, self.replica.instance
        port, password = source.sandbox.listen(self._replication.usual_port), secrets.token_hex(16)
        replica.sandbox.join_peers_network()
        own = backup.strategy.setup(backup.job, backup.folder) | self._replication.source_setup()
        if source.server.family == "mysql":
            own |= backup.log_setup
        self.source_setup = context.setup | own
        source.listen(replace(self.source_setup, port=port))
        context.restart_cold()
        backup.begin_another_chain()
        backup.prepare_folder(self._limit_seconds)
        self._copy = BackupTarget(self.replica, of_peer=True)
        for target, instance in ((backup, source), (self._copy, replica)):
            instance.agent.service.write_file(str(file := instance.layout.private / "replicator"), password)
            target.variables |= {"REPLICATOR_PASSWORD_FILE": file}
        self._copy.variables |= {
            "SOURCE_HOST": "127.0.0.1",
            "SOURCE_PORT": port,
            "SOURCE_TLS": 0,
            "ARCHIVE_MODE": "off",
        }
        backup.run_beside("Preparing the source", self.commands.preparation, self._limit_seconds)
        context.dialect.analyse(source, context.dataset)  # tools cut tables into chunks by their statistics

        for_replica = self._storage_setup() | self._replication.replica_setup(apply_threads)
        self.commands = replace(self.commands, setup=for_replica)
        of_strategy = backup.strategy.setup(backup.job, self._copy.folder) | Setup(defaults=own.defaults)
        self._setup = replica.setup | of_strategy | for_replica | self._cache_setup()
        replica.extend_timeout(self._limit_seconds)
        replica.stop()
        replica.is_replica = True
        replica.configure(self._setup | self._restore_settings)
        if self._is_physical:
            backup.strategy.destroy_source(replica)
        else:
            self._run("Preparing the replica's files", self.commands.before_start)  # they are a copy too
            replica.start()
            context.dialect.grant_client_access(replica, context.dataset)

    def build(self, writes: ReplicatedWrites) -> None:
        """Back up, restore, and return once the replica receives the source's log."""
        self._back_up(writes)
        context, replica, copy, limit_seconds = (
            self._context,
            self.replica.instance,
            self._copy,
            self._limit_seconds,
        )
        context.progress("Restoring the replica")
        began = time.monotonic()
        copy.run("The restore", copy.commands.restore, limit_seconds, writes.poll, fills_disk=False)
        if self._is_physical:
            self._run("Preparing the replica's files", self.commands.before_start, writes.poll)
            replica.start(meanwhile=writes.poll)
        elif self._restore_settings.settings:
            replica.stop()
            replica.configure(self._setup)
            replica.start(meanwhile=writes.poll)
        if self._converted:
            self.phases["restore"], began = time.monotonic() - began, time.monotonic()
            context.progress("Converting the replica's tables")
            context.meter.mark("conversion began")
            self._run("The conversion", self.commands.conversion, writes.poll)
        self._run("Starting the replication", self.commands.after_start, writes.poll)
        self.phases["conversion" if self._converted else "restore"] = time.monotonic() - began
        context.meter.mark("replication began")
        writes.is_followed = True

    def clean_up(self) -> None:
        """End the replica, and take the source off the network."""
        self.replica.instance.kill()
        self._source.stop()
        self._source.configure(self._earlier_setup)
        self._source.start()
        self._replication.remove_account(self._source.query)

    def _back_up(self, writes: ReplicatedWrites) -> None:
        backup, source, meter = self.backup, self._source, self._context.meter
        self._context.progress("Backing up the source")
        meter.mark("backup began")
        began = time.monotonic()
        if backup.strategy.stops_the_server:
            writes.is_source_up = False
            source.stop()
        backup.run(
            "The backup", join_lines(backup.commands.backup, SYNC_BACKUP), self._limit_seconds, writes.poll
        )
        if backup.strategy.stops_the_server:
            source.start(meanwhile=writes.poll)
            writes.is_source_up = True
        self.phases["backup"], self.backup_bytes = time.monotonic() - began, backup.stored_bytes()
        meter.mark("backup ended")
        backup.check_free_space()

    def _storage_setup(self) -> Setup:
        if not self._converted:
            return Setup()
        replica = self.replica.instance
        return storage_named_in(self._converted).setup(replica.server, self._converted, replica.layout)

    def _cache_setup(self) -> Setup:
        """Return the setting that gives the replica's own engine as much cache as the source's has."""
        cache = canonical_size(self._context.trial.cache_bytes or 0)
        return Setup({storage_named_in(self._converted).cache_variable: cache} if self._converted else {})

    def _run(
        self, what: str, script: str, meanwhile: Callable[[ToolProcess], None] = lambda tool: None
    ) -> None:
        self._copy.run_beside(what, join_lines(self.commands.checks, script), self._limit_seconds, meanwhile)
