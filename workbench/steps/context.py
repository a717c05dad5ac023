"""What a step can see and do during a trial. With `Step`, this is the interface for writing a step."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Protocol, TypeVar

from workbench.databases.dialects import DIALECTS
from workbench.databases.dialects.base import Dialect
from workbench.databases.dialects.contents import Contents
from workbench.databases.servers.base import Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset
from workbench.model.events import Event, Listener, Progress, Sampled, Stage, TrialChanged
from workbench.model.records import Sample, Trial
from workbench.model.variant import Variant
from workbench.options.backups.base import Strategy
from workbench.options.filesystems.base import Filesystem, MountPlan
from workbench.options.filesystems.disks import Disk
from workbench.options.storage.base import Storage
from workbench.steps.options import StepOptions
from workbench.steps.support.meter import Meter
from workbench.steps.support.turns import Turns

T = TypeVar("T")


class VariantParts(Protocol):
    """The part of a PlannedVariant that steps may use."""

    @property
    def variant(self) -> Variant: ...
    @property
    def storage(self) -> Storage: ...
    @property
    def filesystem(self) -> Filesystem: ...
    @property
    def strategy(self) -> Strategy | None: ...
    @property
    def disk(self) -> Disk: ...
    @property
    def backup_disk(self) -> Path | None: ...
    @property
    def steps(self) -> Mapping[str, StepOptions]: ...
    def threads_of(self, step: str) -> int: ...


class TrialReporter:
    """Holds the record of a running trial, and tells a listener of each change, sample and activity."""

    def __init__(self, trial: Trial, listener: Listener, turns: Turns | None = None) -> None:
        self.trial, self._listener = trial, listener
        self.turns = turns or Turns()
        self.began = self.turns.monotonic()

    def save(self, trial: Trial) -> None:
        self.trial = trial
        self._listener(TrialChanged(trial))

    def add(self, proof: Iterable[str] = (), notes: Iterable[str] = ()) -> None:
        trial = self.trial
        self.save(replace(trial, proof=(*trial.proof, *proof), notes=(*trial.notes, *notes)))

    def progress(
        self, text: str, step: str | None = None, fraction: float | None = None, stage: Stage | None = None
    ) -> None:
        self._listener(Progress(text, self.trial.position, step, fraction, stage))

    def sample(self, sample: Sample, fraction: float | None) -> None:
        self._listener(Sampled(self.trial.position, sample))
        text, stage = ("Settling", Stage.SETTLING) if sample.settling else ("Running", Stage.MEASURING)
        self.progress(text, sample.step, fraction, stage)


@dataclass
class TrialContext:
    """A trial's running server with its dataset, which the steps use one after another."""

    instance: Instance
    planned: VariantParts
    dataset: Dataset
    dataset_folder: PurePosixPath
    """The folder of the dataset's files, as the agent sees it."""
    setup: Setup
    """The server's configuration for this variant, without what a backup or a restore adds."""
    mounting: MountPlan
    _reporter: TrialReporter
    _start_server: Callable[[], Instance]
    meter: Meter = field(init=False)
    """Measures the server `instance`."""
    step_name: str = ""
    """The name of the running step, which may differ from its kind."""
    copied_contents: Contents | None = None
    """The contents of the loaded tables, if the server has just started cold on a copy of their files."""
    has_cold_start: bool = False
    """Whether the server has just started with empty caches, and has not read its tables since."""
    _shared: list[object] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.meter = self.meter_for(self.instance)

    @property
    def dialect(self) -> Dialect:
        return DIALECTS[self.instance.server.family]

    @property
    def threads(self) -> int:
        """The running step's number of connections."""
        return self.planned.threads_of(self.step_name)

    @property
    def later_steps(self) -> list[StepOptions]:
        """The options of the steps that follow the running step."""
        steps = self.planned.steps
        return list(steps.values())[list(steps).index(self.step_name) + 1 :]

    @property
    def trial(self) -> Trial:
        """The trial's record so far, with the results of the earlier steps."""
        return self._reporter.trial

    @property
    def turns(self) -> Turns:
        """The trial's turns in its round. A step begins with the machine to itself, and may ignore them."""
        return self._reporter.turns

    @contextmanager
    def running(self, step_name: str) -> Iterator[None]:
        """Make this the running step for the block. The runner calls it around `Step.run`."""
        self.step_name = step_name
        try:
            yield
        finally:
            self.step_name, self.has_cold_start = "", False

    def save(self, trial: Trial) -> None:
        """Replace the trial's record, as in `context.save(replace(context.trial, script=text))`."""
        self._reporter.save(trial)

    def add_proof(self, *sentences: str) -> None:
        """Record what was checked and found true."""
        self._reporter.add(proof=sentences)

    def add_notes(self, *sentences: str) -> None:
        """Record what a reader of the trial's figures should know."""
        self._reporter.add(notes=sentences)

    def progress(self, text: str, fraction: float | None = None, stage: Stage | None = None) -> None:
        """Tell the user what is being done, and which fraction of the running step is over."""
        self._reporter.progress(text, self.step_name or None, fraction, stage)

    def share(self, value: object) -> None:
        """Leave a value for later steps, which find it by its type."""
        self._shared.append(value)

    def shared(self, value_type: type[T]) -> T | None:
        """Return the latest value of this type that a step has shared."""
        return next((value for value in reversed(self._shared) if isinstance(value, value_type)), None)

    def start_server(self) -> Instance:
        """Start another, empty server of the same variant, in its own sandbox and with its own agent.

        It uses the trial's disk. It is removed after the last step, also if the trial fails or is stopped.
        """
        return self._start_server()

    def on_other_server(self) -> "TrialContext":
        """Return a context for a new server from `start_server`, of which only the progress is reported."""
        reporter, step_name = self._reporter, self.step_name

        def forward(event: Event) -> None:
            if isinstance(event, Progress):
                reporter.progress(event.text, step_name)

        quiet = TrialReporter(self.trial, forward, self.turns)
        return replace(self, instance=self.start_server(), _reporter=quiet, copied_contents=None, _shared=[])

    def meter_for(self, instance: Instance, storage: Storage | None = None) -> Meter:
        """Return a meter for a server from `start_server`. Make it before creating tables there.

        `storage` is that server's, if it is not the variant's.
        """
        planned, reporter = self.planned, self._reporter
        return Meter(
            instance,
            storage or planned.storage,
            planned.variant,
            self.mounting,
            reporter.began,
            reporter.sample,
            self.turns,
        )

    def restart_cold(self) -> None:
        """Restart the server with empty caches, the operating system's page cache included."""
        with self.turns.untimed():
            self.progress("Restarting cold")
            self.instance.restart_cold()

    def read_contents(self) -> Contents:
        """Return the checksums and definitions of the dataset's tables, to compare a copy with."""
        self.progress("Reading the source")
        self.dialect.analyse(self.instance, self.dataset)  # tools cut tables into chunks by their statistics
        return self.dialect.contents(self.instance, self.dataset)
