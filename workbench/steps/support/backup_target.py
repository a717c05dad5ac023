"""The folder that holds a trial's backup, and the running of the backup strategy's commands."""

import time
from collections.abc import Callable
from functools import cached_property, partial

from workbench.agent.files import Sizes
from workbench.databases.servers.base import Setup
from workbench.databases.servers.tool_process import ToolProcess
from workbench.model.errors import Failure
from workbench.options.backups.base import BackupJob
from workbench.options.backups.log_archive import LogCommands, log_commands
from workbench.options.backups.repositories import Repository
from workbench.runtimes.base import Limits, LineSink, RunningProgram, Software, with_environment
from workbench.steps.context import TrialContext
from workbench.steps.support.backup_store import BackupStore
from workbench.steps.support.meter import SAMPLE_SECONDS
from workbench.steps.support.readings import allocated_bytes, length_bytes

_FULL_WORDS = ("no space left", "disk is full", "disk full", "errno 28", "errcode: 28")


class BackupTarget:
    """The backup folder of a trial, with the commands that write and read it."""

    def __init__(self, context: TrialContext, of_peer: bool = False) -> None:
        """With `of_peer`, this is the folder of the trial's first server, as a further server sees it."""
        instance, planned = context.instance, context.planned
        assert planned.strategy
        self._context, self._agent = context, instance.agent
        self.strategy = planned.strategy
        self.job = BackupJob(instance.server, planned.storage, planned.variant)
        self._earlier_files: set[str] = set()
        self.commands = self.strategy.commands(self.job, context.dataset)
        self._zfs_dataset = instance.agent.volume.describe().get("dataset", "")
        sandbox = instance.sandbox
        self._root = (sandbox.peer_folder if of_peer else sandbox.backup_folder) or sandbox.folder
        self.variables: dict[str, object] = {}
        """Further environment variables for the scripts."""
        self.disk: dict[str, str] = self._agent.service.describe_mount(folder=str(self._root))
        self._disk_full_message = (
            f"The backup disk {planned.backup_disk or planned.disk.folder} ran out of space."
        )
        # Tools reach the folders through links, which hide the spaces, quotes or colons of a disk's name.
        self.folder = instance.layout.private / "backup"
        for name in ("backup", "archive", "work"):
            if not of_peer:
                self._agent.service.make_folder(path=str(self._root / name))
            self._agent.service.make_symlink(
                path=str(instance.layout.private / name), target=str(self._root / name)
            )
        self.repository = Repository.of(planned.variant)
        self.store: BackupStore | None = None
        """The repository to which the backups go from their folder, if they do not stay there."""
        if not (self.repository.is_plain or of_peer):
            self.store = BackupStore(instance, self.repository, self._root, self.run_beside)
        self._prepared: set[str] = set()

    @cached_property
    def log(self) -> LogCommands:
        return log_commands(self.strategy, self.job)

    @property
    def log_setup(self) -> Setup:
        """The settings with which the server keeps its log."""
        has_functions = any(one.kind == "function" for one in self._context.dataset.manifest.programs)
        # With a binary log, the server refuses a function that does not say whether it is deterministic.
        is_needed = has_functions and self.job.server.family == "mysql"
        return self.log.setup | Setup(defaults={"log_bin_trust_function_creators": True} if is_needed else {})

    def prepare(self, keeps_log: bool, limit_seconds: float) -> None:
        """Run the scripts that must precede a chain's first backup."""
        self.prepare_folder(limit_seconds)
        if keeps_log and (script := self.log.preparation) and script not in self._prepared:
            self.run_beside("Preparing the log's archive", script, limit_seconds)
            self._prepared.add(script)
        if self.store:
            self.store.create(limit_seconds)

    def prepare_folder(self, limit_seconds: float) -> None:
        """Run the strategy's own preparation, unless it has run."""
        if (script := self.commands.preparation) and script not in self._prepared:
            self.run("Preparing the backup", script, limit_seconds)
            self._prepared.add(script)

    def run(
        self,
        what: str,
        script: str,
        limit_seconds: float,
        sample: Callable[[ToolProcess], None] = lambda tool: None,
        fills_disk: bool = True,
        on_line: LineSink = lambda line: None,
    ) -> ToolProcess:
        """Run a script of the strategy. `sample` is called as it starts, and then at each sampling interval.

        With `fills_disk`, an error about a full disk is put down to the backup's disk. `on_line` gets each
        line that the script prints.
        """

        def start(command: list[str], output: LineSink) -> RunningProgram:
            def forward(line: str) -> None:
                on_line(line)
                output(line)

            return self.strategy.start(self._context.instance, self.job.variant, command, forward)

        command = [*self.strategy.shell, script, *self._arguments()]
        return self._run(what, command, start, limit_seconds, sample, fills_disk)

    def run_beside(
        self,
        what: str,
        script: str,
        limit_seconds: float,
        sample: Callable[[ToolProcess], None] = lambda tool: None,
        software: Software | None = None,
        *arguments: str,
    ) -> ToolProcess:
        """Run a script for the log or the repository, with the server's programs or those of `software`."""
        start = partial(self._context.instance.sandbox.start, limits=Limits(), software=software)
        command = ["bash", "-euo", "pipefail", "-c", script, "backup", *arguments]
        return self._run(what, command, start, limit_seconds, sample, fills_disk=True)

    def archive_log(self, limit_seconds: float) -> int:
        """Archive the server's log up to now, and return the bytes of the whole archive."""
        self.run_beside("Archiving the log", self.log.archive, limit_seconds)
        if self.store:
            self.store.add_log(limit_seconds)
            return self.store.stored_bytes("log")
        return self.own_log_bytes() + length_bytes(
            self._agent.service.sizes(folder=str(self._root / "archive"))
        )

    def own_log_bytes(self) -> int:
        """Return the bytes of the logs that the strategy's tool has archived among its backups."""
        folder = self.strategy.own_log_folder
        return (
            allocated_bytes({path: size for path, size in self.files().items() if path.startswith(folder)})
            if folder
            else 0
        )

    def _run(
        self,
        what: str,
        command: list[str],
        start: Callable[[list[str], LineSink], RunningProgram],
        limit_seconds: float,
        sample: Callable[[ToolProcess], None],
        fills_disk: bool,
    ) -> ToolProcess:
        due = 0.0

        def poll(tool: ToolProcess) -> None:
            nonlocal due
            if time.monotonic() >= due:
                due = time.monotonic() + SAMPLE_SECONDS
                tool.refresh_counters()
                sample(tool)

        self._agent.service.empty_folder(path=str(self._root / "work"))
        tool = ToolProcess(self._context.instance, what, with_environment(self._variables(), command), start)
        try:
            return tool.wait(limit_seconds, poll)
        except Failure as failure:
            # The tool may have filled a small disk, and freed it again, between two checks by the agent.
            if fills_disk and any(words in str(failure).lower() for words in _FULL_WORDS):
                raise Failure(f"{self._disk_full_message}\n{failure}") from None
            raise

    def begin_another_chain(self) -> None:
        """Forget the earlier backups and their archived log."""
        self.begin_another_backup()
        self._agent.service.empty_folder(path=str(self._root / "archive"))

    def begin_another_backup(self) -> None:
        """Remove the earlier backup, or stop counting its files if the folder is a prepared repository."""
        if self.commands.preparation:  # the server may go on archiving its log into the repository
            self._earlier_files |= self.files().keys()
        else:
            self._agent.service.empty_folder(path=str(self._root / "backup"))

    def check_free_space(self) -> None:
        """Raise Failure if the backup's disk is full. Some tools succeed even then."""
        if self._agent.service.spare_bytes(path=str(self._root)) < 0:
            raise Failure(self._disk_full_message)

    def files(self) -> Sizes:
        sizes = self._agent.service.sizes(folder=str(self.folder))
        return {path: size for path, size in sizes.items() if path not in self._earlier_files}

    def stored_bytes(self) -> int:
        # ZFS counts a file's blocks only some seconds after they were written.
        return (length_bytes if self.disk["filesystem"] == "zfs" else allocated_bytes)(self.files())

    def drop_page_cache(self) -> None:
        for name in ("backup", "archive"):
            self._agent.service.evict_from_page_cache(folder=str(self._root / name))

    def keep_only_stored(self) -> None:
        """Leave what a new machine would have: nothing in memory, and nothing outside a repository."""
        if self.store:
            self.begin_another_chain()
        self.drop_page_cache()

    def _arguments(self) -> list[str]:
        return ["backup", *self._context.dataset.databases] if self.strategy.accepts_database_names else []

    def _variables(self) -> dict[str, object]:
        instance = self._context.instance
        work = instance.layout.private / "work"
        return {
            **instance.launch.tool_variables,
            **{name: value.format(work=work) for name, value in self.strategy.trial_variables},
            **(self.store.variables if self.store else {}),
            "BACKUP": self.folder,
            "ARCHIVE": instance.layout.private / "archive",
            "WORK": work,
            "TMPDIR": work,
            "HOME": work,
            "DATADIR": instance.layout.data,
            "SOCKET": instance.launch.socket,
            "PYTHON": instance.sandbox.python,
            "MOUNTPOINT": instance.sandbox.home,
            "DATASET": self._zfs_dataset,
            **self.variables,
        }


def backup_target(context: TrialContext) -> BackupTarget:
    """Return the backup folder that all of a trial's steps use."""
    if not (target := context.shared(BackupTarget)):
        context.share(target := BackupTarget(context))
    return target
