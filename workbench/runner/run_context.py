"""What the trials of a run share, and the provisioner that installs their software and dataset."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from workbench.databases.servers.base import Server
from workbench.databases.servers.datadir_cache import DatadirCache
from workbench.databases.servers.image_inspection import inspect_image
from workbench.datasets.newest_time import cache_newest_time
from workbench.datasets.query_logs.summary import prepare_log
from workbench.datasets.source import PreparationContext
from workbench.experiment.plan import Plan
from workbench.experiment.planned_variant import PlannedVariant
from workbench.experiment.step_plans import StepPlans
from workbench.model.cancel import CancelToken
from workbench.model.dataset import Dataset
from workbench.model.errors import Failure, ImpossibleVariant
from workbench.model.events import Listener, Logged, Progress, Stage
from workbench.model.records import Status
from workbench.runner.answer_check import AnswerCheck
from workbench.runner.recorder import Recorder
from workbench.runner.shared_loads import SharedLoads
from workbench.runtimes.base import Runtime, Software


@dataclass
class RunContext:
    """What a trial needs from its run. Each runtime has its own provisioner and data directory cache."""

    plan: Plan
    """Replaced by a longer plan before a variant that was added has its first trial."""
    step_plans: StepPlans
    answers: AnswerCheck
    shared_loads: SharedLoads
    recorder: Recorder
    provisioner: "Provisioner"
    datadir_cache: DatadirCache = field(default_factory=DatadirCache)


class Provisioner:
    """Installs and probes each piece of software once on one runtime, and remembers what failed."""

    def __init__(self, plan: Plan, runtime: Runtime, emit: Listener, cancel: CancelToken) -> None:
        self.runtime = runtime
        self._plan, self._emit, self._cancel = plan, emit, cancel
        self._failures: dict[Software, Failure] = {}
        self._startable: set[Software] = set()
        self._servers: dict[Server, Server] = {}

    def provision(self, planned: PlannedVariant) -> tuple[Status, str] | None:
        """Install what the variant needs. If it cannot run, return the status and reason for its trials."""
        try:
            if privileges := planned.mounting.volume.privileges:
                self._install(privileges.agent, "the filesystems' tools")
            reason = planned.why_not_on(self.installed_server(planned.server))
            for tools in planned.backup_tools:
                reason = reason or self._install_backup_tools(tools)
        except ImpossibleVariant as impossible:
            return Status.SKIPPED, str(impossible)
        except (Failure, OSError) as failure:  # Docker's errors are OSErrors
            gone = self.runtime.why_unreachable()
            return (Status.INTERRUPTED, gone) if gone else (Status.FAILED, str(failure))
        return (Status.SKIPPED, reason) if reason else None

    def installed_server(self, server: Server) -> Server:
        """Install the server and return it with its capabilities, which are probed if they are unknown."""
        if server not in self._servers:
            self._install(server.software, server.title)
            if server.capabilities is None:
                self._emit(Progress(f"Probing {server.software.name}"))
                with self._remembering_failure(server.software):
                    disk = self.runtime.default_disk(self._plan.workspace)
                    self._servers[server] = inspect_image(server, self.runtime, disk, self._cancel)
        return self._servers.setdefault(server, server)

    def prepare_dataset(self, reader: Server) -> Dataset:
        """Return the prepared dataset. `reader` is the server that reads it, if it is a dump."""
        plan = self._plan
        self._emit(Progress("Preparing the dataset", stage=Stage.PREPARING_DATASET))
        preparation = PreparationContext(
            self.runtime,
            reader,
            lambda: self.installed_server(reader),
            plan.workspace,
            lambda text, fraction=None: self._emit(Progress(text, fraction=fraction)),
            self._cancel,
        )
        dataset = plan.experiment.dataset.prepare(preparation)
        cache_newest_time(dataset, preparation.progress, self._cancel)
        for log in plan.experiment.logs:
            prepare_log(log, dataset, plan.experiment.dataset, preparation.progress, self._cancel)
        return dataset

    def _install_backup_tools(self, tools: Software) -> str | None:
        """Install a strategy's tools. If they are unavailable, return the reason to skip its variant."""
        try:
            self._install(tools, tools.name)
        except ImpossibleVariant:
            raise
        except Failure as failure:
            if self.runtime.why_unreachable():
                raise
            return f"{tools.name} could not be installed. {str(failure).splitlines()[-1]}"
        return None

    def _install(self, software: Software, title: str) -> None:
        if software in self._failures:
            raise self._failures[software]
        if not self.runtime.is_installed(software):
            self._emit(Progress(f"Installing {title} (needed only on first use)", stage=Stage.INSTALLING))
            with self._remembering_failure(software):
                self.runtime.install(software, lambda line: self._emit(Logged(line)), self._cancel)
        if software not in self._startable:
            with self._remembering_failure(software):
                if reason := self.runtime.why_not_start(software):
                    raise ImpossibleVariant(reason)
            self._startable.add(software)

    @contextmanager
    def _remembering_failure(self, software: Software) -> Iterator[None]:
        try:
            yield
        except Failure as failure:
            self._failures[software] = failure
            raise
