"""Runs one trial: it starts a fresh server, proves the variant, runs each step, and cleans up."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from functools import partial

from workbench.databases.servers.base import Setup
from workbench.databases.servers.instance import Instance
from workbench.experiment.axes import is_backup_axis
from workbench.model.cancel import CancelToken
from workbench.model.errors import Cancelled, Failure, ImpossibleTables, ImpossibleVariant, Interrupted
from workbench.model.events import Logged, Stage
from workbench.model.records import SearchStage, Status, Trial
from workbench.model.units import parse_size
from workbench.model.variant import settings_of
from workbench.options.filesystems.base import MountPlan
from workbench.options.filesystems.disk_profiles import describe_figures
from workbench.options.filesystems.disks import filesystem_warning, is_sharing_layer
from workbench.runner.adoption import adoption_guide
from workbench.runner.emulation_check import probe_of
from workbench.runner.migration_facts import needs_restart, with_alter_times
from workbench.runner.run_context import RunContext
from workbench.runner.search.recoveries import for_recovery
from workbench.runner.search.refused_tables import may_leave_tables_plain, with_refused_tables_plain
from workbench.runner.shared_loads import KeptLoad, with_copied_load
from workbench.runner.trial_defaults import clock_for, describe_cache_share, earlier_defaults
from workbench.runner.user_config import apply_config_file
from workbench.runtimes.base import Sandbox
from workbench.steps import STEPS
from workbench.steps.base import Disproven, NotApplicable
from workbench.steps.context import TrialContext, TrialReporter
from workbench.steps.load import LoadResult
from workbench.steps.support.statements import check_row_counts
from workbench.steps.support.turns import Turns

_SPARE_CONNECTIONS = 20


class TrialRunner:
    """Runs one trial, and reports it to the run's recorder."""

    def __init__(
        self,
        run_context: RunContext,
        trial: Trial,
        cancel: CancelToken,
        turns: Turns | None = None,
        locks_disk: bool = True,
    ) -> None:
        """In a round, the trial takes `turns`, and only the first trial on each disk locks that disk."""
        self._run_context, self._cancel, self._locks_disk = run_context, cancel, locks_disk
        self._reporter = TrialReporter(trial, run_context.recorder, turns)
        self._turns = self._reporter.turns
        self._runtime = run_context.provisioner.runtime
        self._read_variant()
        self._server = run_context.provisioner.installed_server(self._planned.server)
        self._cache = self._planned.cache(run_context.recorder.run.baseline_data_bytes)
        self._instance: Instance | None = None
        self._preparing_seconds = 0.0

    @property
    def _trial(self) -> Trial:
        return self._reporter.trial

    def _read_variant(self) -> None:
        """Take the trial's variant from the plan, in the form that its stage of a search needs."""
        index, stage, run_context = self._trial.variant_index, self._trial.stage, self._run_context
        planned = with_refused_tables_plain(run_context.plan.variants[index], run_context.recorder.run, index)
        if stage is SearchStage.SCREEN:
            planned = planned.for_sizes()
        elif stage is SearchStage.MIGRATION:
            planned = planned.only_loading()
        elif stage is SearchStage.RECOVERY:
            axes = planned.variant | {
                name: value for name, value in self._trial.variant.items() if is_backup_axis(name)
            }
            planned = for_recovery(planned, axes, run_context.recorder.run.goal.production)
        self._planned, self._variant, self._storage = planned, planned.variant, planned.storage

    def run(self) -> None:
        """Run the trial. Its outcome is recorded as its status and reason, and is never raised."""
        try:
            self._run()
        finally:
            self._turns.leave()

    def _run(self) -> None:
        self._reporter.save(replace(self._trial, status=Status.RUNNING))
        self._reporter.progress("Starting the server", stage=Stage.STARTING_TRIAL)
        status, reason = Status.DONE, None
        try:
            self._provision_recovery()
            self._run_with_possible_tables()
        except Cancelled:
            status, reason = Status.CANCELLED, "Stopped by the user."
        except ImpossibleVariant as impossible:
            status, reason = Status.SKIPPED, str(impossible)
        except (Failure, OSError) as failure:  # Docker's errors are OSErrors
            gone = self._runtime.why_unreachable()
            status = Status.INTERRUPTED if gone or isinstance(failure, Interrupted) else Status.FAILED
            reason = gone or str(failure)
        except Exception as error:  # a bug in the workbench must not end the other trials
            status, reason = Status.FAILED, f"Unexpected: {error!r}\n{traceback.format_exc()}"
        instance = self._instance
        ended = replace(
            self._trial,
            status=status,
            reason=reason,
            seconds=self._turns.monotonic() - self._reporter.began,
            preparing_seconds=self._preparing_seconds + (instance.initialising_seconds if instance else 0),
            log="\n".join([*instance.log, *instance.agent.tracebacks]) if instance else "",
        )
        self._reporter.save(ended)

    def _provision_recovery(self) -> None:
        """Install the backup tools of a search's recovery, which the run could not know of when it began."""
        if self._trial.stage is not SearchStage.RECOVERY:
            return
        if reason := self._planned.skipped:
            raise ImpossibleVariant(reason)
        if refusal := self._run_context.provisioner.provision(self._planned):
            raise (ImpossibleVariant if refusal[0] is Status.SKIPPED else Failure)(refusal[1])

    def _run_with_possible_tables(self) -> None:
        try:
            self._run_in_sandbox()
        except ImpossibleTables as impossible:
            if not may_leave_tables_plain(self._run_context.recorder.run, self._trial):
                raise
            # A second engine needs other settings, so the trial begins again on a new server.
            self._reporter.save(
                replace(self._trial.reset(), status=Status.RUNNING, refused_tables=impossible.reasons)
            )
            self._reporter.add(
                notes=[f"{one} It kept the plain storage." for one in impossible.reasons.values()]
            )
            self._read_variant()
            self._run_in_sandbox()

    def _run_in_sandbox(self) -> None:
        waiting = partial(
            self._reporter.progress, "Waiting for another run on this disk", stage=Stage.WAITING_FOR_DISK
        )
        if not self._locks_disk:
            self._turns.begin_phase(is_timed=False)  # by then, the round has the disk to itself
        with self._sandbox(waiting if self._locks_disk else None) as sandbox:
            instance = Instance(
                self._server, sandbox, self._cancel, self._log, self._run_context.datadir_cache
            )
            self._instance = instance
            with sandbox.agent.detect_sleep(), instance.reporting_crashes(), ExitStack() as extra_servers:
                context = self._run_steps(
                    instance, partial(self._start_extra_server, instance, extra_servers)
                )
            self._turns.begin_phase()
            if self._trial.stage not in (SearchStage.RACE, SearchStage.CONFIRM, SearchStage.RECOVERY):
                self._prepare_migration(context)
            self._turns.begin_phase(is_timed=False)
            run_context = self._run_context
            run_context.shared_loads.offer_at_end(
                self._trial, run_context.recorder.run, context, run_context.datadir_cache
            )
            self._reporter.progress("Cleaning up")

    def _sandbox(
        self, waiting: Callable[[], None] | None = None, peer: Sandbox | None = None
    ) -> AbstractContextManager[Sandbox]:
        """Return a sandbox for the variant. With `waiting` it locks the disk, and may have to wait for it."""
        planned = self._planned
        software = self._server.software
        if any(STEPS[options.kind].refuses_root for options in planned.steps.values()):
            software = replace(software, refuses_root=True)
        return self._runtime.sandbox(
            software,
            planned.disk.folder,
            self._cancel,
            planned.mounting.volume,
            planned.backup_disk,
            waiting,
            peer,
        )

    def _run_steps(self, instance: Instance, start_server: Callable[[], Instance]) -> TrialContext:
        run_context, planned = self._run_context, self._planned
        dataset = run_context.step_plans.translation(self._server.family).dataset
        facts = instance.agent.service.machine_facts() | {"runtime": self._runtime.description}
        run_context.recorder.record_machine(planned.host, facts)
        with self._preparing():
            folder = instance.sandbox.share(dataset.folder)
        if self._locks_disk:
            self._turns.begin_phase(is_timed=False)
        mounting = self._prove_filesystem(instance)
        self._set_clock(instance)
        setup, loaded = self._start(instance)
        self._reporter.add(*describe_cache_share(planned, run_context.recorder.run.baseline_data_bytes))
        self._emulate_disk(instance)
        context = TrialContext(
            instance, planned, dataset, folder, setup, mounting, self._reporter, start_server
        )
        if loaded:
            self._take_over(context, loaded)
        else:
            self._create_tables(context)
        load, *later_steps = planned.steps
        self._turns.begin_phase()
        if not loaded:
            self._run_step(context, load)
        self._turns.begin_phase(is_timed=False)
        if not loaded:
            with self._preparing():
                run_context.shared_loads.offer(
                    self._trial, run_context.recorder.run, context, run_context.datadir_cache
                )
        run_context.shared_loads.equalise_caches(run_context.recorder.run, context)
        for name in later_steps:
            self._turns.begin_phase()
            self._run_step(context, name)
        return context

    def _run_step(self, context: TrialContext, name: str) -> None:
        options = self._planned.steps[name]
        step = STEPS[options.kind]
        try:
            with context.running(name):
                result = step.run(context, options)
        except NotApplicable as reason:
            result = step.result_type(name, not_applicable=str(reason))
        except Disproven as disproven:
            context.instance.agent.check()  # a full disk or a sleeping machine says nothing about the variant
            self._reporter.save(replace(self._trial, steps=(*self._trial.steps, disproven.result)))
            raise
        trial = self._trial
        if trial.stage is SearchStage.SCREEN and isinstance(result, LoadResult):
            result = result.only_sizes()
        notes = self._run_context.answers.compare(self._planned, trial, result)
        self._reporter.save(replace(trial, steps=(*trial.steps, result), notes=(*trial.notes, *notes)))

    def _start_extra_server(self, first: Instance, cleanup: ExitStack) -> Instance:
        """Start an empty server of the variant that lasts until `cleanup` closes.

        Its sandbox does not lock the disk, because the first server's sandbox holds that lock.
        """
        sandbox = cleanup.enter_context(self._sandbox(peer=first.sandbox))
        instance = Instance(
            self._server,
            sandbox,
            self._cancel,
            lambda line: first.log_line(f"[extra server] {line}"),
            self._run_context.datadir_cache,
        )
        cleanup.enter_context(sandbox.agent.detect_sleep())
        cleanup.enter_context(instance.reporting_crashes())
        instance.clock = first.clock
        setup = self._configure(instance)
        instance.start_with_new_datadir()
        if config_file := self._planned.config_file:
            apply_config_file(instance, setup, config_file, self._planned.mounting.buffered)
        self._emulate_disk(instance)
        return instance

    def _prepare_migration(self, context: TrialContext) -> None:
        """Ask the server what a migration plan needs. An error here must not cost the measured figures."""
        instance, run_context = context.instance, self._run_context
        try:
            with instance.agent.detect_sleep():
                with self._turns.untimed():
                    schemas = self._storage.describe_tables(instance, self._variant, context.dataset)
                    restarts = needs_restart(instance, self._trial.settings)
                self._reporter.save(replace(self._trial, table_schemas=schemas, needs_restart=restarts))
                if self._trial.stage is SearchStage.SCREEN:
                    return
                with self._preparing():
                    self._reporter.save(
                        with_alter_times(context, run_context.plan.runnable, run_context.recorder.run.trials)
                    )
        except Cancelled:
            raise
        except Exception as error:  # it goes to the log, because the cause can quote a row
            instance.log_line(f"The facts for a migration plan are incomplete: {error!r}")

    def _prove_filesystem(self, instance: Instance) -> MountPlan:
        """Record the filesystem's proof. Return the variant's mounting, with what only the agent can know."""
        planned, mounting = self._planned, self._planned.mounting
        facts = instance.agent.volume.describe()
        beneath = instance.agent.service.describe_mount(folder=str(instance.sandbox.folder))
        if is_sharing_layer(layer := beneath["filesystem"]):
            mounting = replace(mounting, timed_through=layer, hides_process_writes=True)
        if processor := self._runtime.emulated_processor(self._server.software):
            note = f"The server is built for {processor} and ran under emulation, so only its sizes are true."
            mounting = replace(mounting, timed_through="emulation", notes=(*mounting.notes, note))
        if layer == "zfs":  # a process's count is from before its compression
            mounting = replace(mounting, hides_process_writes=True)
        disk = {"folder": planned.disk.folder.as_posix(), **facts}
        if profile := planned.disk_profile:
            disk["emulated"] = profile.description
            probe = probe_of(planned, self._run_context.recorder.run)
            measured = describe_figures(probe.iops, probe.bytes_per_second, probe.latency_seconds)
            self._reporter.add(
                proof=[f"On the emulated disk {profile.description}. Its probe found {measured}."]
            )
        self._reporter.save(replace(self._trial, disk=disk, timed_through=mounting.timed_through))
        notes = list(mounting.notes)
        if mounting.counted_at != "pool" and (warning := filesystem_warning(layer, beneath["options"])):
            notes.append(warning)
        self._reporter.add(proof=planned.filesystem.prove(self._variant, facts), notes=notes)
        return mounting

    def _emulate_disk(self, instance: Instance) -> None:
        """Give a started server's disk its profile. The server's set-up took no emulated time."""
        if profile := self._planned.disk_profile:
            probe = probe_of(self._planned, self._run_context.recorder.run)
            instance.agent.volume.emulate(profile.figures, probe.overhead_seconds)

    def _set_clock(self, instance: Instance) -> None:
        run_context = self._run_context
        clock = clock_for(
            self._planned, run_context.plan, run_context.recorder.run, run_context.step_plans.dataset
        )
        instance.clock = clock.time
        self._reporter.save(replace(self._trial, clock=clock.time.isoformat() if clock.time else None))
        self._reporter.add(proof=[clock.proof])

    def _configure(self, instance: Instance) -> Setup:
        """Give a server that has not started the variant's configuration, and return that."""
        planned, storage, variant = self._planned, self._storage, self._variant
        defaults = self._server.defaults(planned.connections + _SPARE_CONNECTIONS, planned.mounting.buffered)
        defaults |= earlier_defaults(planned, self._run_context.plan, self._run_context.recorder.run)
        chosen = planned.cache_settings(self._cache) | settings_of(variant)
        setup = (
            Setup(defaults=defaults) | storage.setup(self._server, variant, instance.layout) | Setup(chosen)
        )
        instance.prepare(setup, planned.limits)
        return setup

    def _start(self, instance: Instance) -> tuple[Setup, KeptLoad | None]:
        """Start the trial's server, on a copy of another variant's load if there is one."""
        run_context, planned, storage = self._run_context, self._planned, self._storage
        setup = self._configure(instance)
        if loaded := run_context.shared_loads.fetch(
            self._trial, run_context.recorder.run, instance, run_context.datadir_cache
        ):
            instance.start()
        else:
            instance.start_with_new_datadir()
        if config_file := planned.config_file:
            setup, notes = apply_config_file(instance, setup, config_file, planned.mounting.buffered)
            self._reporter.add(notes=notes)
        variables = instance.variables()
        self._reporter.save(replace(self._trial, server_version=variables["version"], variables=variables))
        known = {name: value for name, value in setup.defaults.items() if name in variables}
        proven = replace(
            self._trial,
            settings=self._server.prove(known | setup.settings, variables),
            cache_bytes=sum(parse_size(variables[name]) for name in storage.cache_variables),
            uses_system_cache=storage.uses_system_cache(variables),
        )
        self._reporter.save(proven)
        return setup, loaded

    def _create_tables(self, context: TrialContext) -> None:
        tables = context.instance, self._variant, context.dataset
        translation = self._run_context.step_plans.translation(self._server.family)
        context.progress("Creating the tables")
        context.add_notes(*translation.notes, *self._storage.create_tables(*tables))
        context.add_proof(*self._storage.prove_tables(*tables), *translation.proof)
        context.save(replace(self._trial, type_changes=tuple(translation.proof)))
        self._describe(context)

    def _take_over(self, context: TrialContext, loaded: KeptLoad) -> None:
        """Check the copy of another variant's load, and take over that load's figures."""
        context.progress("Checking the copy")
        instance, dataset = context.instance, context.dataset
        if loaded.trial.variant_index == self._trial.variant_index:
            context.has_cold_start = True  # an earlier repeat has proven these very files
        else:
            self._storage.prove_tables(instance, self._variant, dataset)
            # With known contents the copy stays cold, and its restore is compared with the original.
            if not loaded.contents:
                rows = {context.dialect.name(table): table.rows for table in dataset.tables}
                check_row_counts(instance, rows)
        context.meter.system_folders = loaded.system_folders
        context.copied_contents = loaded.contents
        self._describe(context)
        context.save(with_copied_load(self._trial, loaded))

    def _describe(self, context: TrialContext) -> None:
        """Record how the user can get this variant on their own server."""
        plan = self._run_context.plan
        compares_caches = len({planned.variant["cache"] for planned in plan.variants}) > 1
        own = plan.variants[self._trial.variant_index]
        others = [planned for planned in plan.runnable if planned is not own]
        described = replace(
            self._trial,
            table_options=self._storage.table_options(self._server, self._variant),
            adoption=adoption_guide(
                replace(self._planned, variant=self._variant | {"cache": self._cache}),
                context.instance,
                context.dataset,
                compares_caches,
                others,
            ),
        )
        context.save(described)

    @contextmanager
    def _preparing(self) -> Iterator[None]:
        """Count the time of the block as work that later trials reuse."""
        began = self._turns.monotonic()
        yield
        self._preparing_seconds += self._turns.monotonic() - began

    def _log(self, line: str) -> None:
        self._run_context.recorder(Logged(line, self._trial.position))
