"""Plan an experiment: which variants would run, where, and with which warnings. This starts nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from workbench.databases.dialects import DIALECTS
from workbench.databases.servers import PRODUCTS, SERVERS
from workbench.databases.servers.base import Server
from workbench.datasets.generated_source import GeneratedSource
from workbench.experiment.axes import is_condition
from workbench.experiment.experiment import Experiment
from workbench.experiment.labels import label_all
from workbench.experiment.matrix import expand
from workbench.experiment.placement import Placement
from workbench.experiment.planned_variant import PlannedVariant
from workbench.experiment.resource_needs import find_shortages
from workbench.experiment.step_plans import StepPlans, check_table_names, naming_step
from workbench.model.errors import BadExperiment, BadInput
from workbench.model.paths import Workspace
from workbench.model.units import format_count
from workbench.model.variant import STEP, TABLE, Variant, table_axes
from workbench.options.backups import STRATEGIES
from workbench.options.backups.axes import OPTIONAL
from workbench.options.filesystems import FILESYSTEMS
from workbench.options.filesystems.disks import filesystem_warning
from workbench.options.storage import STORAGES
from workbench.runtimes.base import DOCKER_DISK, Limits, Runtime
from workbench.steps import STEPS

MAX_TRIALS = 100_000


@dataclass(frozen=True)
class Plan:
    """An experiment's variants as they would run here, each runnable or skipped with its reason."""

    experiment: Experiment
    workspace: Workspace
    variants: tuple[PlannedVariant, ...]
    warnings: tuple[str, ...]
    runtime: Runtime | None = None
    """The runtime that the plan was made for. A variant that names a host has that host's instead."""
    added_variants: int = 0
    """How many of the variants, at the end, were added while their run was going on."""

    @property
    def initial(self) -> "Plan":
        """The plan without the variants that were added while its run was going on."""
        return replace(
            self, variants=self.variants[: len(self.variants) - self.added_variants], added_variants=0
        )

    @cached_property
    def runnable(self) -> list[PlannedVariant]:
        return [planned for planned in self.variants if not planned.skipped]

    @property
    def trial_count(self) -> int:
        return len(self.runnable) * self.experiment.repeats

    @property
    def runtimes(self) -> list[Runtime]:
        """The runtimes of the runnable variants or, if none is runnable, of all variants."""
        return list(
            dict.fromkeys(planned.runtime for planned in self.runnable or self.variants if planned.runtime)
        )

    @property
    def dump_reader(self) -> Server:
        """The server that reads the dataset, if that is a dump."""
        return self.dump_reader_among(self.runnable or self.variants)

    def dump_reader_among(self, planned_variants: Sequence[PlannedVariant]) -> Server:
        """Return the server that reads the dump: one of these variants' servers, or another that can run."""
        runtime = planned_variants[0].runtime
        others = [
            server
            for server in SERVERS.values()
            if not (runtime and runtime.why_not(server.software, Limits()))
        ]
        planned = [planned.server for planned in planned_variants]
        return self.experiment.dataset.choose_reader(planned, others or list(SERVERS.values()))

    def runtime_for(self, server: Server) -> Runtime | None:
        """Return the runtime of the first variant on this server, or else of the plan's first variant."""
        planned_variants = self.runnable or self.variants
        return next(
            (planned for planned in planned_variants if planned.server == server), planned_variants[0]
        ).runtime

    @property
    def server_titles(self) -> str:
        """The servers' titles, separated by commas."""
        return ", ".join(dict.fromkeys(planned.server.title for planned in self.runnable or self.variants))

    @property
    def runtime_descriptions(self) -> list[str]:
        """A description of each runtime, for display."""
        on_own_disk = {planned.runtime for planned in self.variants if planned.disk.folder == DOCKER_DISK}
        descriptions = []
        for runtime in self.runtimes:
            sentences = [f"{runtime.description}.", runtime.fallback_reason]
            if runtime in on_own_disk:
                sentences.append("It does not share the workspace, so trials use its own disk.")
            descriptions.append(" ".join(filter(None, sentences)))
        return descriptions

    @property
    def privilege_notices(self) -> list[str]:
        """A notice for each privilege that variants need beyond the user's own rights, with its purpose."""
        needs = [
            planned.runtime.explain_privileges(privileges)
            for planned in self.runnable
            if planned.runtime and (privileges := planned.mounting.volume.privileges)
        ]
        return [
            f"Extra privileges for {format_count(needs.count(need), 'variant')}. {need}"
            for need in dict.fromkeys(needs)
        ]

    @property
    def custom_commands(self) -> list[str]:
        """The user's own commands, which are shown before anything runs."""
        shown = (
            planned.strategy.confirmation_text(planned.variant)
            for planned in self.runnable
            if planned.strategy
        )
        return list(dict.fromkeys(filter(None, shown)))

    def sql_of(self, planned: PlannedVariant, step_plans: StepPlans | None) -> dict[str, str]:
        """Return the SQL of each step of one variant. Most SQL is known only once there are `step_plans`."""
        if step_plans:
            return step_plans.sql(planned)
        family = planned.server.family
        known = self.experiment.dataset.sql(family)
        found = {
            name: options.text_for("sql", family)
            or (None if options.get("table") else known.get(options.kind))
            for name, options in planned.steps.items()
        }
        return {name: sql for name, sql in found.items() if sql}

    def sql(self, step_plans: StepPlans | None) -> dict[str, str]:
        """Return each step's SQL: the first variant's, followed by any other variant's that differs."""
        shown: dict[str, dict[str, PlannedVariant]] = defaultdict(dict)
        for planned in self.runnable or self.variants[:1]:
            for name, sql in self.sql_of(planned, step_plans).items():
                shown[name].setdefault(sql, planned)
        return {name: _join_alternatives(name, alternatives) for name, alternatives in shown.items()}


def _join_alternatives(step: str, alternatives: dict[str, PlannedVariant]) -> str:
    """Join the versions of a step's SQL, with a comment that names the variant or family of each."""

    def heading(planned: PlannedVariant) -> str:
        is_own = any(key.startswith(f"{STEP}{step}.") for key in planned.variant)
        return " ".join(planned.label.split()) if is_own else DIALECTS[planned.server.family].title

    (first, _), *others = alternatives.items()
    return "\n".join([first, *(f"-- on {heading(planned)}:\n{sql}" for sql, planned in others)])


def make_plan(experiment: Experiment, runtime: Runtime | None, workspace: Workspace) -> Plan:
    """Expand the matrix and plan its variants. Without a runtime, only rules that hold everywhere apply."""
    variants = expand(experiment)
    if (trials := len(variants) * experiment.repeats) > MAX_TRIALS:
        raise BadExperiment(experiment.source, f"that is {trials:,} trials; the limit is {MAX_TRIALS:,}.")
    if experiment.search:
        _check_search(experiment, variants)
    labelled = list(zip(label_all(variants), variants, strict=True))
    listed = (experiment.matrix, *experiment.groups)
    given = {name for choices in listed for name in choices}
    # Some axes are left out of a variant when they have their default, which is no mistake.
    given -= {
        axis.name
        for axis in OPTIONAL
        if all(one.get(axis.name, ()) in ((), (axis.default,)) for one in listed)
    }
    unused = [name for name in sorted(given.difference(*variants)) if not name.startswith(TABLE)]
    return plan_variants(experiment, labelled, runtime, workspace, unused)


def plan_variants(
    experiment: Experiment,
    labelled: Sequence[tuple[str, Variant]],
    runtime: Runtime | None,
    workspace: Workspace,
    unused_axes: Sequence[str] = (),
) -> Plan:
    """Plan exactly these variants, under these labels, whatever the experiment's matrix holds.

    `unused_axes` are those that the experiment sets and no variant has. Each gets a warning.
    """
    for label, variant in labelled:
        _check_options_exist(label, variant)
    placement = Placement(experiment, runtime, workspace)
    planned_variants = tuple(
        PlannedVariant(label, variant, placement.disk_of(variant), experiment, placement.runtime_of(variant))
        for label, variant in labelled
    )
    _check_steps(experiment, planned_variants)
    warnings = [
        warning
        for planned in planned_variants
        if not planned.skipped
        for warning in _resource_warnings(planned, placement)
    ]
    warnings += [
        f"{name} means nothing with the other options chosen, so it was left out." for name in unused_axes
    ]
    warnings += _shared_machine_warnings(planned_variants)
    return Plan(experiment, workspace, planned_variants, tuple(dict.fromkeys(warnings)), runtime)


def _check_search(experiment: Experiment, variants: Sequence[Variant]) -> None:
    """Refuse variants that a search cannot use as its options."""
    for name in dict.fromkeys(name for variant in variants for name in variant):
        if name.startswith(TABLE):
            raise BadExperiment(
                experiment.source, f"{name}: a search chooses each table's storage by itself."
            )
        if is_condition(name) and len({repr(variant.get(name)) for variant in variants}) > 1:
            raise BadExperiment(
                experiment.source, f"{name}: a search runs under one set of conditions. Give one value."
            )


def _check_options_exist(label: str, variant: Variant) -> None:
    """Refuse a stored variant whose server or option came from another release, or from a plug-in."""
    known = {
        "server": [*SERVERS, *PRODUCTS],
        "storage": STORAGES,
        "filesystem": FILESYSTEMS,
        "backup": STRATEGIES,
    }
    for axis, names in known.items():
        if axis in variant and variant[axis] not in names:
            raise BadInput(f'{label} can no longer run here. There is no {axis} "{variant[axis]}".')


def _shared_machine_warnings(planned_variants: Sequence[PlannedVariant]) -> list[str]:
    """Warn of hosts that are one machine, because their trials cannot run side by side."""
    hosts: dict[str, dict[str, None]] = defaultdict(dict)
    for planned in planned_variants:
        if planned.runtime and planned.host:
            hosts[planned.runtime.hardware][planned.host] = None
    return [
        f"{' and '.join(names)} are one machine, {machine}, so they take turns."
        for machine, names in hosts.items()
        if len(names) > 1
    ]


def _check_steps(experiment: Experiment, planned_variants: Sequence[PlannedVariant]) -> None:
    """Check the steps and table names against a generated dataset. Other tables are known only once read."""
    if isinstance(source := experiment.dataset, GeneratedSource):
        for planned in planned_variants:
            if table_axes(planned.variant):
                check_table_names(experiment, planned, source.schema_only())
        distinct_steps = dict.fromkeys(
            (planned.server.family, *step) for planned in planned_variants for step in planned.steps.items()
        )
        for family, name, options in distinct_steps:
            with naming_step(experiment, name):
                STEPS[options.kind].check(source.schema_only(), options, DIALECTS[family])


def _resource_warnings(planned: PlannedVariant, placement: Placement) -> list[str]:
    """Return warnings about the variant's disk and memory. Raises BadInput for an unusable disk."""
    disk = planned.disk
    folders = {
        "disk": disk.folder,
        "slog": planned.mounting.volume.log_disk,
        "backup_disk": planned.backup_disk,
    }
    for key, folder in folders.items():
        if folder and (refusal := placement.disk(key, folder, planned.variant).why_not_usable):
            raise BadExperiment(planned.experiment.source, f"{key}: {folder} {refusal}")
    warnings = []
    # A child ZFS dataset sets its own compression, whatever its parent does.
    if planned.mounting.counted_at != "pool" and (
        warning := filesystem_warning(disk.filesystem, disk.options)
    ):
        warnings.append(f"{disk.folder}: {warning}")
    found = find_shortages(planned, disk.free_bytes, placement.memory_bytes(planned.runtime))
    return warnings + [shortage.text for shortage in found]
