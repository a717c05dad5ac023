"""The course of the step `backup`: its preparation, and the changes between the backups of a chain."""

from collections.abc import Callable
from dataclasses import replace
from itertools import takewhile

from workbench.databases.servers.base import Setup
from workbench.model.units import format_count
from workbench.options.backups.replica_commands import ReplicaCommands
from workbench.options.backups.script import standalone_script
from workbench.options.filesystems.disks import filesystem_warning
from workbench.options.storage.base import Storage
from workbench.steps.backup.measurement import BackupChain, TakenBackup
from workbench.steps.backup.options import BackupOptions
from workbench.steps.backup.result import OF_BACKUP, POINT_IN_TIME, BackupResult
from workbench.steps.base import Step
from workbench.steps.context import TrialContext
from workbench.steps.support.backup_target import BackupTarget, backup_target
from workbench.steps.support.ledger import create_ledger
from workbench.steps.support.row_changes import in_transactions, row_changes
from workbench.steps.support.statements import round_robin, row_updates
from workbench.steps.warm_up import WarmUpOptions, save_pool


class Backup(Step[BackupOptions]):
    """Takes a backup, or a chain of them. It replaces the trial's earlier backups, if there are any."""

    name = "backup"
    help = "The variant's strategy backs up a cold server, with transactions beside it if asked."
    options_type = BackupOptions
    result_type = BackupResult
    figures = OF_BACKUP
    section = "Backup"
    comes_last = True
    reads_contents = True
    uses_strategy = True

    def why_not(self, options: BackupOptions, storage: Storage) -> str | None:
        if options.workload and not storage.has_transactions:
            return f"{storage.title} has no transactions, so a backup under writes cannot be proven."
        return None

    def run(self, context: TrialContext, options: BackupOptions) -> BackupResult:
        followers = list(takewhile(lambda later: later.kind != self.name, context.later_steps))
        kinds = [later.kind for later in followers]
        keeps_log = kinds[:1] == [POINT_IN_TIME]
        warm_up = next((later for later in followers if isinstance(later, WarmUpOptions)), None)
        backup, result = take_backups(context, options, keeps_log, warm_up)
        # A restore destroys the source anyway, and might replay the drop from archived WAL.
        if backup.ledger and not (keeps_log or "restore" in kinds):
            backup.ledger.drop()
        return result


def take_backups(
    context: TrialContext,
    options: BackupOptions,
    keeps_log: bool,
    warm_up: WarmUpOptions | None = None,
    change_rows: Callable[[TrialContext, BackupOptions, int], int] | None = None,
) -> tuple[TakenBackup, BackupResult]:
    """Take the backups that the options ask for, and share the last one with later steps.

    With `keeps_log`, the server keeps its log from the first backup on. `change_rows` replaces the changes
    before a backup. It gets that backup's number, and returns how many rows it changed.
    """
    earlier = context.shared(TakenBackup)
    target = backup_target(context)
    commands, limit_seconds = target.commands, options.time_limit_seconds
    # These settings apply only from here on, so that the load is the same under every strategy.
    setup = context.setup | target.strategy.setup(target.job, target.folder)
    if earlier:
        target.begin_another_chain()
    else:
        _describe(context, target, setup)
    if keeps_log:
        setup |= target.log_setup
    context.instance.configure(setup)
    further = (options.chain or (2 if commands.increment else 1)) - 1
    if commands.preparation or further or (keeps_log and target.log.preparation):
        context.restart_cold()
    target.prepare(keeps_log, limit_seconds)
    chain, changed_rows = BackupChain(context, options, target), 0
    for number in range(1, further + 1):
        chain.add(changed_rows)
        changed_rows = (change_rows or _change_rows)(context, options, number)
    if further:
        _describe_chain(context, target, further, changed_rows)
    copied = None if earlier or further else context.copied_contents
    contents = copied or context.read_contents()
    backup = TakenBackup(target, contents, context.meter.data_bytes(context.meter.read()))
    backup.log_setup, backup.newest_share = setup if keeps_log else None, options.newest_share
    if options.workload:
        backup.ledger = create_ledger(context)
    if warm_up:
        save_pool(context, warm_up)
    if setup != context.setup or commands.preparation or backup.ledger or warm_up or not copied:
        context.restart_cold()
    result = chain.finish(changed_rows, backup)
    context.share(backup)
    return backup, result


def record_script(
    context: TrialContext, target: BackupTarget, setup: Setup, replica: ReplicaCommands | None = None
) -> None:
    """Record the script for the user's own servers, with the actions of all the trial's steps."""
    steps = context.planned.steps.values()
    log = target.log if any(step.kind == POINT_IN_TIME for step in steps) else None
    has_chain = any(isinstance(step, BackupOptions) and step.chain for step in steps)
    keeps_series = bool(log or has_chain or target.commands.increment)
    script = standalone_script(
        target.strategy, target.job, target.commands, setup, log, keeps_series, replica
    )
    context.save(
        replace(context.trial, script=script.replace(str(context.instance.layout.private), "/path/to"))
    )


def _describe(context: TrialContext, target: BackupTarget, setup: Setup) -> None:
    """Record the script for the user's own server, and the notes on the strategy and its disk."""
    record_script(context, target, setup)
    context.add_notes(*target.strategy.backup_notes(target.job, context.dataset))
    if warning := filesystem_warning(target.disk["filesystem"], target.disk["options"]):
        context.add_notes(f"For the backup: {warning}")
    if target.repository.deduplicates and target.job.compressor:
        context.add_notes(
            "The backup is compressed before the repository sees it, so everything after the first changed "
            'row of a file can look new. With backup_codec = "none", the repository compresses after it has '
            "deduplicated."
        )


def _change_rows(context: TrialContext, options: BackupOptions, number: int) -> int:
    """Change rows as production would between two backups, and return how many."""
    context.progress("Changing rows")
    dataset, dialect, meter = context.dataset, context.dialect, context.meter
    if context.planned.storage.read_only_reason:
        return 0
    if (share := options.changed_share) is None:
        updates = row_updates(dataset, dialect, options.count)
        statements, clients = updates.statements, round_robin(updates.statements, context.threads)
        session = updates.session
    else:
        statements = row_changes(dataset, dialect, share, options.newest_share, seed=number)
        clients, session = round_robin(in_transactions(statements), 1), ()
    if statements:
        meter.connect(clients, session)
        meter.run(context.step_name, options.time_limit_seconds)
        meter.settle(briefly=True)
    return len(statements)


def _describe_chain(context: TrialContext, target: BackupTarget, further: int, changed_rows: int) -> None:
    kind = (
        "differential"
        if target.job.is_differential
        else "incremental"
        if target.job.has_increments
        else "full"
    )
    if further == 1 and kind != "full":
        context.add_notes(
            f"The increment follows a full backup and {changed_rows:,} changed rows. A restore needs both."
        )
    else:
        backups = format_count(further, f"{kind} backup")
        context.add_proof(
            f"The first backup was followed by {backups}, each after about {changed_rows:,} updates."
        )
