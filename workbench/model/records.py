"""The records of a run, which hold raw measurements only. A value that was not measured is None."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Annotated, NamedTuple

from pydantic import StringConstraints

from workbench.model import histogram
from workbench.model.step_result import Result, StepResult
from workbench.model.variant import Variant


class Status(StrEnum):
    """The state of a trial or a run."""

    PENDING = "pending"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"
    SKIPPED = "skipped"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"

    @property
    def is_open(self) -> bool:
        return self in (Status.PENDING, Status.RUNNING)


class SearchStage(StrEnum):
    """What a trial of a search is for."""

    SCREEN = "screen"
    """It loads the tables for their sizes, and times nothing."""
    RACE = "race"
    """It runs the steps on one option, to choose each table's storage."""
    CONFIRM = "confirm"
    """It runs the steps on a plan that was chosen earlier, or on the baseline beside that plan."""
    MIGRATION = "migration"
    """It times the conversion of the tables to the winning plan."""
    RECOVERY = "recovery"
    """It backs up and recovers the chosen plan with one strategy, whose axes and label it has."""


class Sample(NamedTuple):
    """One reading during a step. Counts run from the start of that step."""

    step: str
    at_seconds: float
    """The time since the trial began."""
    settling: bool
    data_bytes: int
    written_bytes: int | None
    operations: int
    statements: int
    busy_seconds: float
    """The latencies of all statements so far, added up."""
    running_threads: int | None = None
    history: int | None = None
    """InnoDB's undo logs that await purging, or PostgreSQL's dead rows."""
    read_bytes: int | None = None
    io_operations: int | None = None
    """Reads and writes of the block device, by any program."""
    cpu_seconds: float | None = None
    """The server's processor time."""
    p99_seconds: float | None = None
    """The p99 latency of the statements that ended since the previous sample."""
    latencies: Annotated[str, StringConstraints(pattern=histogram.PATTERN)] | None = None
    """The latency histogram of the same statements."""
    mark: str | None = None
    """What happened since the previous sample, such as a checkpoint."""
    lag_seconds: float | None = None
    """The longest lag of a replica since the previous sample."""


@dataclass(frozen=True)
class Setting:
    """A server variable as it was requested, and as the server reported it."""

    requested: str
    effective: str
    rounded: bool = False


@dataclass(frozen=True)
class LongColumn:
    """A PostgreSQL column whose values TOAST may compress."""

    type: str
    storage: str
    """The default of its type, as SET STORAGE names it."""
    has_compressed_values: bool = False


@dataclass(frozen=True)
class TableSchema:
    """What a migration plan needs to know about one table as a trial stored it."""

    names: tuple[str, ...]
    """The table's database, if the dataset names one, and the table's own name."""
    changed: dict[str, str] = field(default_factory=dict)
    """The lines of the dataset's definition that the storage changed, each with its replacement.
    The replacement of a line that was left out is empty."""
    key_collations: dict[str, str] = field(default_factory=dict)
    """The replacement of each collation that the storage changed within a key."""
    refers_to: dict[str, str] = field(default_factory=dict)
    """The table that each of the dataset's foreign keys refers to, by the key's name."""
    is_referenced: bool = False
    """Whether a foreign key that the storage kept refers to the table."""
    has_key: bool = True
    has_triggers: bool = False
    is_partitioned: bool = False
    long_columns: dict[str, LongColumn] = field(default_factory=dict)


@dataclass(frozen=True)
class AlterTime:
    """One measured conversion of a copy of a table's first rows."""

    seconds: float
    empty_seconds: float
    """The time of the same statements on an empty table, which is the part that does not grow."""
    logical_bytes: int
    online: bool
    """Whether the server allowed writes during the conversion."""


@dataclass(frozen=True)
class Trial:
    """One variant run once, on a fresh server."""

    position: int
    variant_index: int
    repeat: int
    label: str
    variant: Variant
    status: Status = Status.PENDING
    reason: str | None = None
    seconds: float | None = None
    preparing_seconds: float = 0
    """The part of `seconds` that went into work which later trials reuse."""
    server_version: str | None = None
    settings: dict[str, Setting] = field(default_factory=dict)
    """The settings that we or the experiment chose."""
    restore_settings: dict[str, Setting] = field(default_factory=dict)
    variables: dict[str, str] = field(default_factory=dict)
    """Every server variable, as read back."""
    disk: dict[str, str] = field(default_factory=dict)
    cache_bytes: int | None = None
    uses_system_cache: bool | None = None
    timed_through: str | None = None
    """A layer whose cost is in every time, such as FUSE."""
    table_options: str | None = None
    proof: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    tables: dict[str, dict[str, int]] = field(default_factory=dict)
    """Each table's `rows` and sizes after the load, as docs/commands.md lists them."""
    steps: tuple[StepResult, ...] = ()
    script: str | None = None
    """A script of the trial's backup and restore, for use on another server."""
    adoption: dict[str, str] = field(default_factory=dict)
    """The SQL, configuration and filesystem commands that give the user's server this variant, by title."""
    log: str = ""
    clock: str | None = None
    """The fixed time that `NOW()` gave the clients. It is None where the clock was the real one."""
    table_schemas: dict[str, TableSchema] = field(default_factory=dict)
    alter_into: dict[str, AlterTime] = field(default_factory=dict)
    """Each table's conversion from the family's plain storage to this variant's."""
    alter_back: dict[str, AlterTime] = field(default_factory=dict)
    needs_restart: dict[str, bool] = field(default_factory=dict)
    """Whether the server takes a new value of each of `settings` only when it starts."""
    type_changes: tuple[str, ...] = ()
    """The part of `proof` that says how the dataset's column types were mapped to this server's family."""
    round: int | None = None
    """The number that the trial shares with those that ran side by side with it, and took turns."""
    stage: SearchStage | None = None
    """None unless the run is a search."""
    refused_tables: dict[str, str] = field(default_factory=dict)
    """The tables that an option of a search cannot hold, with the reasons. They had the plain storage."""

    def step(self, name: str) -> StepResult | None:
        for step in self.steps:  # three times as fast as next(), and every figure asks
            if step.name == name:
                return step
        return None

    def results(self, result_type: type[Result]) -> list[Result]:
        """Return the results of this type, whatever their steps are called."""
        return [step for step in self.steps if isinstance(step, result_type)]

    @property
    def lost_data(self) -> bool:
        return any(step.verified is False for step in self.steps)

    def reset(self) -> "Trial":
        """Return the trial as it was before it ran."""
        trial = Trial(self.position, self.variant_index, self.repeat, self.label, self.variant)
        # A search forms its rounds when it adds their trials.
        return replace(trial, stage=self.stage, round=self.round) if self.stage else trial


@dataclass(frozen=True)
class TableFacts:
    """The size of one table of the dataset."""

    rows: int
    logical_bytes: int
    full_rows: int | None = None
    """The rows of the whole table, if this is a sample. For a live table, it is the server's estimate."""
    full_bytes: int | None = None
    full_logical_bytes: int | None = None
    """The size of all of the table's rows as text, if this is a sample of files."""


@dataclass(frozen=True)
class DatasetFacts:
    """The size and origin of a run's dataset."""

    title: str
    tables: int
    rows: int
    logical_bytes: int
    notes: tuple[str, ...] = ()
    full_rows: int | None = None
    """The rows of the live tables that were sampled, by their server's estimate."""
    full_bytes: int | None = None
    generated: bool = False
    """Whether the rows are synthetic, so that reports need no redaction."""
    by_table: dict[str, TableFacts] = field(default_factory=dict)
    warnings: tuple[str, ...] | None = None
    """The notes that cast doubt on the run's figures. None if the dataset did not record them separately."""


@dataclass(frozen=True)
class MixFacts:
    """The queries of a step's mix, and how well they stand for the log that they came from."""

    queries: tuple[str, ...]
    covered_share: float | None = None
    """The share of the logged time, or of the statements in a log without times. None without a log."""
    description: tuple[str, ...] = ()
    tables: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The titles of the tables that each query names."""
    is_guess: bool = False
    """Whether the mix was derived from the schema, for want of a log."""


@dataclass(frozen=True)
class DiskProbe:
    """A disk's speed, measured without a server."""

    folder: str
    device: str
    filesystem: str
    model: str | None
    kind: str
    taken: datetime
    fsync_per_second: float
    fdatasync_per_second: float
    reads_per_second: dict[int, float]
    """Random direct reads of 16 KiB, by the number of threads."""
    writes_per_second: dict[int, float]
    punches_holes: bool
    host: str | None = None


@dataclass(frozen=True)
class EmulationProbe:
    """What an emulated disk delivered on one machine, measured before the trials."""

    profile: str
    """The value of the axis `disk_profile`."""
    folder: str
    iops: float
    bytes_per_second: float
    latency_seconds: float
    overhead_seconds: float
    """The time that a request spends on its way through the kernel, for which the emulator allows."""
    host: str | None = None


@dataclass(frozen=True)
class Goal:
    """What the user wants of a run. Figures go by their keys, and amounts are as they were typed."""

    baseline: int | None = None
    """A variant's index."""
    priority: str | None = None
    limits: dict[str, str] = field(default_factory=dict)
    production: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SearchFacts:
    """What a run that searches for a plan records about the search."""

    options: int
    """How many variants, from the first, are options. The others are plans, which the search has added."""
    may_change: tuple[str, ...] = ()
    seconds: float = 0
    """The time that the search has taken, without installations and pauses."""
    is_out_of_time: bool = False
    """Whether the search ended with its budget, while it still had plans to try or to confirm."""
    goal: Goal | None = None
    """The goal that the search last had. The run's own goal can be edited afterwards."""


PART = "run"
"""The axis that tells which of a combined run's parts a variant is from."""


@dataclass(frozen=True)
class Run:
    """One execution of an experiment, with its trials."""

    id: int
    name: str
    experiment: str
    """The TOML text that was run."""
    source: str
    """The experiment's file, against whose folder its relative paths resolve."""
    runtime: str
    steps: tuple[str, ...]
    started: datetime
    workbench_version: str
    finished: datetime | None = None
    status: Status = Status.RUNNING
    reason: str | None = None
    machine: dict[str, str | int] = field(default_factory=dict)
    hosts: dict[str, dict[str, str | int]] = field(default_factory=dict)
    """The machine of each `host`. `machine` is that of the variants that name none."""
    dataset: DatasetFacts | None = None
    kinds: dict[str, str] = field(default_factory=dict)
    """The kind of each workload, and of each other step whose name is not its kind."""
    sql: dict[str, str] = field(default_factory=dict)
    disk_probes: tuple[DiskProbe, ...] = ()
    notes: tuple[str, ...] = ()
    trials: tuple[Trial, ...] = ()
    question: str = ""
    note: str = ""
    """The user's note on the run."""
    goal: Goal = field(default_factory=Goal)
    imported: bool = False
    parts: dict[str, "Run"] = field(default_factory=dict)
    """The runs that this run was combined from, without their trials."""
    choose: tuple[str, ...] = ()
    """The conditions that the experiment made choices."""
    fingerprints: dict[str, str] = field(default_factory=dict)
    """A digest of each input, by its name. A run can be resumed only while they are unchanged."""
    added_variants: int = 0
    """How many variants, those with the highest indexes, were added while the run was going on."""
    precision: float | None = None
    """The share within which the run was to find each timing's ratio to the baseline."""
    budget_seconds: float | None = None
    """The time that a run with a precision may measure, each time that it is started or resumed."""
    mixes: dict[str, MixFacts] = field(default_factory=dict)
    """The mix of each step that has one."""
    emulation_probes: tuple[EmulationProbe, ...] = ()
    baseline_data_bytes: int | None = None
    """The size of the baseline's data, if a variant's cache is a share of it."""
    search: SearchFacts | None = None

    @property
    def has_figures(self) -> bool:
        return any(trial.steps and trial.status is not Status.SKIPPED for trial in self.trials)

    @property
    def compared_trials(self) -> list[Trial]:
        """The trials that count for their variants. A search's backups count only for its schedule."""
        return [trial for trial in self.trials if trial.stage is not SearchStage.RECOVERY]

    @property
    def has_variants(self) -> bool:
        """Whether any variant was not skipped."""
        return any(trial.status is not Status.SKIPPED for trial in self.trials)

    @property
    def has_other_goal_than_search(self) -> bool:
        """Whether the priority or the limits have changed since the search chose its plans."""
        searched = self.search and self.search.goal
        return bool(
            searched and (searched.priority, searched.limits) != (self.goal.priority, self.goal.limits)
        )

    def is_plan(self, variant_index: int) -> bool:
        """Return whether the variant is one that a search has put together."""
        return bool(self.search and variant_index >= self.search.options)

    def kind_of(self, step: str) -> str:
        return self.kinds.get(step, step)

    def steps_of(self, kind: str) -> list[str]:
        """Return the names of the steps of this kind."""
        return [step for step in self.steps if self.kind_of(step) == kind]

    def origin_of(self, trial: Trial) -> "Run":
        """Return the part of a combined run that the trial came from, or else this run."""
        return self.parts.get(str(trial.variant.get(PART)), self)

    def machine_of(self, trial: Trial) -> dict[str, str | int]:
        origin = self.origin_of(trial)
        return origin.hosts.get(str(trial.variant["host"]), {}) if "host" in trial.variant else origin.machine

    @property
    def origins(self) -> dict[str, "Run"]:
        return self.parts or {"": self}

    def with_trial(self, trial: Trial) -> "Run":
        before, after = self.trials[: trial.position], self.trials[trial.position + 1 :]
        return replace(self, trials=(*before, trial, *after))

    def ended(self, status: Status, reason: str | None, finished: datetime | None) -> "Run":
        """Return the run with its final status, and with its unfinished trials closed."""
        unfinished = Status.INTERRUPTED if status is Status.INTERRUPTED else Status.CANCELLED

        def closed(trial: Trial) -> Trial:
            # A pending trial with a reason has failed, and was not tried again after all.
            if trial.status is Status.PENDING and trial.reason:
                return replace(trial, status=Status.FAILED)
            return replace(trial, status=unfinished, reason=reason) if trial.status.is_open else trial

        trials = tuple(map(closed, self.trials))
        return replace(self, status=status, reason=reason, finished=finished, trials=trials)
