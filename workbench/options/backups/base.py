"""The base class of backup strategies, whose attributes and hooks are part of the Python interface.

A strategy's commands are shell text, so the script that a user gets holds exactly what was measured.
"""

import re
import shlex
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import PurePosixPath

from workbench.agent.compressors import COMPRESSORS, Compressor
from workbench.databases.dialects import DIALECTS
from workbench.databases.servers.base import Server, Setup
from workbench.databases.servers.instance import Instance
from workbench.model.dataset import Dataset
from workbench.model.errors import ImpossibleVariant
from workbench.model.variant import Option, Variant
from workbench.options.backups.axes import ENCRYPTED, INCREMENTAL, OPTIONAL
from workbench.options.storage.base import Storage
from workbench.runtimes.base import Limits, LineSink, RunningProgram, Software

ProgramNames = tuple[str, ...]
"""The names under which servers ship one program."""
NOT_REPLICATED_WARNING = (
    "# UNSAFE on a server with replicas: they may not get the data, as it skips the binary log."
)
MYSQL_CLIENT = ("mariadb", "mysql")
MYSQL_DUMP = ("mariadb-dump", "mysqldump")


@dataclass(frozen=True)
class BackupJob:
    """The server, storage and variant to back up, with helpers that build pieces of shell commands."""

    server: Server
    storage: Storage
    variant: Variant

    @property
    def threads(self) -> int:
        return int(self.variant.get("backup_threads", 1))

    @property
    def compressor(self) -> Compressor | None:
        """The program for the variant's `backup_codec`, or None for an uncompressed backup."""
        return COMPRESSORS.get(str(self.variant.get("backup_codec")))

    @property
    def level(self) -> int | None:
        """The compression level, or None for the program's own default."""
        return int(self.variant["backup_level"]) if "backup_level" in self.variant else None

    @property
    def is_differential(self) -> bool:
        return bool(self.variant.get("differential"))

    @property
    def has_increments(self) -> bool:
        """Whether the backups after the first are incremental or differential ones."""
        return self.is_differential or bool(self.variant.get("incremental"))

    def needed_backups(self, count: int) -> list[int]:
        """Return the numbers, from 0, of the backups that a restore from the end of such a chain needs."""
        if self.is_differential:
            return sorted({0, count - 1})
        return list(range(count)) if self.has_increments else [count - 1]

    def program(self, *names: str) -> str:
        """Return the server's program that has one of these names, quoted for the shell."""
        return shlex.quote(self.server.program(*names))

    def program_with_login(self, *names: str) -> str:
        """Return a program of the MySQL family, with the option that logs it in as the administrator."""
        return f'{self.program(*names)} --defaults-file="$LOGIN"'

    @property
    def query(self) -> str:
        """The command that prints the bare result of the SQL that follows it."""
        if self.server.family == "postgres":
            return f"{self.program('psql')} --no-psqlrc -qAt -c"
        return f"{self.program_with_login(*MYSQL_CLIENT)} --default-character-set=utf8mb4 -BNre"

    def compress_into(self, file: str) -> str:
        """Return the end of a pipeline that writes into this file of the backup, with the variant's codec."""
        if not self.compressor:
            return f'> "$BACKUP/{file}"'
        command = shlex.join(self.compressor.compress(self.level, self.threads))
        return f'| {command} > "$BACKUP/{file}{self.compressor.suffix}"'

    def decompress_from(self, file: str, command: str) -> str:
        """Return a pipeline that feeds the command with what `compress_into` wrote to this file."""
        if not self.compressor:
            return f'{command} < "$BACKUP/{file}"'
        return (
            f'{shlex.join(self.compressor.decompress)} < "$BACKUP/{file}{self.compressor.suffix}" | {command}'
        )


@dataclass(frozen=True)
class BackupCommands:
    """The shell scripts of a strategy. They find their folders and logins in `script.VARIABLES`."""

    backup: str
    restore: str
    increment: str = ""
    """The script that adds an incremental or differential backup. Empty if there is none."""
    preparation: str = ""
    """A script that runs once before the first backup, and is not timed."""
    checks: str = ""
    """A script that checks a user's own server before a backup.

    A trial knows those facts from its dataset.
    """
    expiry: str = ""
    """For a tool with a repository of its own, the script that removes what the last $1 days do not need."""


class Strategy(Option, ABC):
    """A way to back a server up and to restore it.

    A subclass of `LogicalStrategy` or `PhysicalStrategy` sets `name`, `title`, `help` and `axes`, and
    implements `commands`. One object serves all trials, so it must keep no state.
    """

    families: tuple[str, ...] = ("mysql",)
    """The server families that it can back up."""
    stops_the_server = False
    """Whether the server is stopped for the backup. The stop and the start count as backup time."""
    runs_as_agent = False
    """Whether it runs where the agent does, because it needs our own code or the filesystem's privileges."""
    shell: tuple[str, ...] = ("bash", "-euo", "pipefail", "-c")
    """The command that runs each script, which is appended to it."""
    accepts_database_names = False
    """Whether the backup script takes the names of databases as arguments. Without any, it takes them all."""
    marks_unfinished = True
    """Whether the user's script marks the folder of an unfinished backup, as the tool would restore from it.
    """
    recovery_done_query = ""
    """A query that is true once a restored server has replayed its log, if the server answers before that."""
    own_log_folder = ""
    """The folder below $BACKUP into which the tool archives the log, if it archives and fetches it itself."""
    trial_variables: tuple[tuple[str, str], ...] = ()
    """The environment variables that its tools need only in a trial. {work} stands for the folder $WORK."""

    def why_not(self, job: BackupJob) -> str | None:
        """Return a sentence on why this variant cannot run, or None if it can.

        This checks the family, the level and the programs. A subclass adds its own reasons in
        `why_not_supported`, and names its programs in `required_programs`.
        """
        server, compressor = job.server, job.compressor
        if server.family not in self.families:
            return f"{self.title} is for {DIALECTS[self.families[0]].title}."
        if compressor and job.level not in (None, *compressor.levels):
            levels = compressor.levels
            return f"{compressor.program} has the levels {levels[0]} to {levels[-1]}, not {job.level}."
        if job.storage.read_only_reason and not self.is_physical(job.variant):
            return f"A logical restore would not bring the tables back as {job.storage.title}."
        if job.variant.get("repository") == "borg" and "s3_link" in job.variant:
            return "borg 1.4 cannot write to S3. Use restic or a folder."
        if reason := self.why_not_supported(job):
            return reason
        if self.runs_as_agent or self.software(job.variant):
            return None
        piped = [(compressor.program,)] if compressor and self.uses_external_compressor(job) else []
        needed = (("bash",), *self.required_programs(job), *piped)
        missing = [names[-1] for names in needed if not any(map(server.has, names))]
        return f"{server.title} has no {missing[0]}." if missing else None

    def uses_external_compressor(self, job: BackupJob) -> bool:
        """Return whether the codec runs as a program of its own, and is not built into the tool."""
        return True

    def idle_axes(self, variant: Variant) -> set[str]:
        idle = {axis.name for axis in OPTIONAL if variant.get(axis.name) == axis.default}
        if variant.get("backup_codec") not in COMPRESSORS:
            idle.add("backup_level")
        if variant.get("repository") == "restic":
            idle.add(ENCRYPTED.name)
        if variant.get("differential"):
            idle.add(INCREMENTAL.name)
        return idle

    def title_in(self, variant: Variant) -> str:
        """Return the title for the variant's label, with the tool's version if the variant chooses that."""
        return self.title

    def log_position(self, job: BackupJob) -> str:
        """Return the commands that find a backup's position in the binary log, or "" if it records none.

        They run once the restored server answers, and set the shell variables log_file and log_position.
        """
        return ""

    def why_no_replay(self, job: BackupJob) -> str | None:
        """Return why no log can be replayed on a restored backup, or None if it can."""
        if self.is_physical(job.variant) if job.server.family == "postgres" else self.log_position(job):
            return None
        return f"{self.title_in(job.variant)} records no position from which to replay this server's log."

    @abstractmethod
    def is_physical(self, variant: Variant) -> bool:
        """Return whether it restores into an empty data directory, and not into an empty, running server."""

    @abstractmethod
    def commands(self, job: BackupJob, dataset: Dataset) -> BackupCommands:
        """Return the scripts that back up and restore.

        Raise Impossible if the tool would damage this dataset.
        """

    def software(self, variant: Variant) -> Software | None:
        """Return the software that holds its programs, or None if they are installed with the server."""
        return None

    def setup(self, job: BackupJob, backup: PurePosixPath) -> Setup:
        """Return the settings that it needs on the source server. `backup` is the backup's folder."""
        return Setup()

    def backup_notes(self, job: BackupJob, dataset: Dataset) -> list[str]:
        """Return the notes that a reader needs beside the backup's figures."""
        return []

    def confirmation_text(self, variant: Variant) -> str | None:
        """Return a text that the user must see before the strategy runs, such as its commands, or None."""
        return None

    def start(
        self, instance: Instance, variant: Variant, command: list[str], output: LineSink
    ) -> RunningProgram:
        """Start one of the strategy's commands beside the server.

        Each line that it prints goes to `output`.
        """
        if self.runs_as_agent:
            return instance.sandbox.start_as_agent(command, output)
        return instance.sandbox.start(command, output, limits=Limits(), software=self.software(variant))

    def destroy_source(self, instance: Instance) -> None:
        """Destroy the stopped source's data, so that the restore can rely only on the backup."""
        instance.agent.service.empty_folder(path=str(instance.layout.data))

    def why_not_supported(self, job: BackupJob) -> str | None:
        """Return this strategy's own reason why the variant cannot run, or None.

        The family is already checked.
        """
        return None

    def required_programs(self, job: BackupJob) -> tuple[ProgramNames, ...]:
        """Return the programs that must be installed with the server, each with all of its possible names."""
        return ()


class LogicalStrategy(Strategy):
    """A strategy that restores into an empty, running server."""

    def is_physical(self, variant: Variant) -> bool:
        return False


class PhysicalStrategy(Strategy):
    """A strategy that restores into an empty data directory."""

    def is_physical(self, variant: Variant) -> bool:
        return True


def reject_unsafe_names(dataset: Dataset, characters: str, tool: str) -> None:
    """Raise Impossible if a name matches the pattern `characters`, or a column's name holds a backtick.

    A tool that does not escape such a name would run it as SQL, with an administrator's rights.
    """
    names = [*dataset.databases, *(table.name for table in dataset.tables)]
    names += [program.name for program in dataset.manifest.programs]
    unsafe = [name for name in names if re.search(characters, name)]
    unsafe += [
        name for table in dataset.tables for name in re.findall(r"(?m)^  (`[^`]*``.*?`) ", table.definitions)
    ]
    if unsafe:
        raise ImpossibleVariant(f"{tool} cannot handle the name {unsafe[0]}.")


def join_lines(*commands: str) -> str:
    """Join the commands into a script, and leave out the empty ones."""
    return "\n".join(filter(None, commands))
