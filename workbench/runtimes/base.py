"""The interface that both runtimes offer."""

import hashlib
import json
import math
import os
import platform
import socket
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from workbench.agent.volumes.folder import VolumeOptions
from workbench.model.cancel import CancelToken
from workbench.model.paths import RESOURCES, Workspace
from workbench.runtimes.channel import Agent
from workbench.runtimes.scratch import SHARED_MEMORY, Scratch

LineSink = Callable[[str], None]
IMAGE_PREFIX = os.environ.get("WORKBENCH_IMAGE_PREFIX", "storage-workbench-")
"""The start of our images' names. Another prefix keeps a second set of images on the same engine."""
DOCKER_DISK = Path("Docker's own disk")
"""Stands in for a disk's folder when the Docker engine cannot see the workspace."""


def with_environment(variables: Mapping[str, object], command: list[str]) -> list[str]:
    """Return a command that runs `command` with these environment variables."""
    return ["env", *(f"{name}={value}" for name, value in variables.items()), *command]


@dataclass(frozen=True)
class Software:
    """A server or tool, and how to install it. Without conda packages it runs only in Docker."""

    name: str
    recipe: str | None
    """The folder in resources/images that builds the image.

    None means that `name` is the user's own image.
    """
    conda_packages: tuple[str, ...] = ()
    conda_files: tuple[tuple[str, str], ...] = ()
    """The path and text of each file that is added to the installed conda packages."""
    debian_packages: tuple[str, ...] = ()
    suite: str = "trixie"
    refuses_root: bool = False
    quit_signal: int | None = None
    """The signal for a quick exit, for a server that would leave shared memory behind after SIGKILL."""
    uses_loopback: bool = False
    """Whether its programs share 127.0.0.1 with the sandbox's agent, and have a /tmp for their sockets."""
    processors: tuple[str, ...] = ()
    """The only processors for which it is built, such as "x86_64". Empty means all."""

    @property
    def fingerprint(self) -> str:
        """A hash of the recipe and the packages, which changes whenever the installation would."""
        recipe = self.recipe_file.read_bytes() if self.recipe else b""
        contents = json.dumps([self.conda_packages, self.conda_files, self.debian_packages, self.suite])
        return hashlib.sha256(recipe + contents.encode()).hexdigest()[:12]

    @property
    def image(self) -> str:
        """The Docker image's name. Its tag is the fingerprint, so a changed recipe gives a new image."""
        return f"{IMAGE_PREFIX}{self.name}:{self.fingerprint}" if self.recipe else self.name

    @property
    def recipe_file(self) -> Path:
        return RESOURCES / "images" / str(self.recipe) / "Dockerfile"


AGENT = Software("agent", recipe="agent")
ROOT, NOBODY = (0, 0), (65534, 65534)
SERVER_OOM_SCORE_ADJ = 1000
"""A server's oom_score_adj. When memory runs out, the kernel ends the server rather than the user's work."""


@dataclass(frozen=True)
class Privileges:
    """What the agent needs in order to make a filesystem. The server never gets any of it."""

    purpose: str
    """What the privileges are for, as words that follow "to", such as "mount a private volume"."""
    agent: Software
    devices: tuple[str, ...]
    programs: tuple[str, ...] | None
    """The programs that the local runtime needs for this purpose, or None if it needs Docker."""


@dataclass(frozen=True)
class Volume:
    """Where a sandbox's server keeps its files: a key of `agent.volumes.kinds.VOLUMES`, and its options."""

    kind: str = "Folder"
    options: VolumeOptions = field(default_factory=lambda: VolumeOptions())
    privileges: Privileges | None = None
    log_disk: Path | None = None
    """A disk on which the volume needs a second scratch folder, for its log device."""
    parent_dataset: str | None = None
    denies_fallocate: bool = False


@dataclass(frozen=True)
class Limits:
    """The memory and CPU limits of a server's container. None means no limit."""

    memory_bytes: int | None = None
    cpus: float | None = None


class RunningProgram(ABC):
    """A program that was started in a sandbox."""

    @abstractmethod
    def poll(self) -> "ProgramExit | None":
        """Return None while the program runs, and how it ended once all its output has been delivered."""


@dataclass(frozen=True)
class ProgramExit:
    """How a program ended. As a string, it continues a sentence that begins with the program's name."""

    exit_status: int
    """The status as a shell gives it: 128 plus the signal's number for a program that was killed."""
    out_of_memory: bool = False

    def __str__(self) -> str:
        if self.out_of_memory:
            return "ran out of memory"
        if self.exit_status > 128:
            return f"was killed by signal {self.exit_status - 128}"
        return f"exited with status {self.exit_status}"


class Sandbox(ABC):
    """A scratch folder on a disk, the agent that watches it, and the programs that run in it.

    Paths are as the agent and the programs see them; the app may be unable to open them.
    """

    agent: Agent
    folder: PurePosixPath
    log_folder: PurePosixPath | None = None
    backup_folder: PurePosixPath | None = None
    """A scratch folder on the backup disk, if one was asked for."""
    peer_folder: PurePosixPath | None = None
    """The folder in which the trial's first sandbox keeps its backups, if this is a further one."""
    lock_folder: PurePosixPath | None = None
    """The folder that all users of this disk lock, if that is not the disk's own folder."""
    home: PurePosixPath
    """The folder for the server's files, on the volume."""
    user: tuple[int, int]
    """The user id and group id with which the programs run."""
    datadir_cache_folder: PurePosixPath
    """The folder for cached data directories. Only the agent sees it, and it lasts for the session."""
    python: str
    """The Python interpreter that can import the agent's code."""

    def __init__(self, spec: "SandboxSpec") -> None:
        self.private_folder = SHARED_MEMORY / spec.scratch.name
        """A folder in memory, for the server's socket and the passwords."""
        self.volume = spec.volume

    def listen(self, usual_port: int) -> int:
        """Let later programs be reached by their peers on 127.0.0.1, and return a free port there."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            return int(probe.getsockname()[1])

    def join_peers_network(self) -> None:  # noqa: B027
        """Let later programs share 127.0.0.1 with those of the trial's first sandbox."""

    @abstractmethod
    def start(
        self, command: list[str], output: LineSink, limits: Limits, software: Software | None = None
    ) -> RunningProgram:
        """Start one of the server's programs, or a program of other `software` with the same files and
        socket.
        """

    @abstractmethod
    def start_as_agent(self, command: list[str], output: LineSink) -> RunningProgram:
        """Start a program with the agent's code, tools and privileges."""

    @abstractmethod
    def share(self, source: Path) -> PurePosixPath:
        """Let the agent, but no server, read one of the app's files or folders.

        Return its path in the sandbox.
        """

    @abstractmethod
    def collect(self, folder: PurePosixPath, target: Path) -> None:
        """Bring the files of one of the sandbox's folders into one of the app's folders."""


@dataclass(frozen=True)
class SandboxSpec:
    """What a runtime needs in order to open a sandbox. The sandbox registers its clean-up on `stack`."""

    software: Software
    volume: Volume
    scratch: Scratch
    log_scratch: Scratch | None
    backup_scratch: Scratch | None
    cancel: CancelToken
    stack: ExitStack
    peer: Sandbox | None = None
    """The first sandbox of the same trial, if this is a further one."""


class Runtime(ABC):
    """A place where programs execute: one Docker engine, or this machine."""

    name: str
    description: str
    processor: str
    machine = platform.node()
    """The name of the machine on which the programs run, which may be a virtual one."""
    hardware = platform.node()
    """The name of the physical machine. Runtimes on the same hardware run one trial at a time."""
    fallback_reason: str | None = None
    """Why this runtime was chosen instead of the one that the user would expect, if it was."""
    is_automatic = False
    """Whether `auto` chose it, so that the local runtime may take its place if it fails its self-test."""

    def __init__(self) -> None:
        self.hosts: dict[str, Runtime] = {}
        """The runtimes of the other hosts that variants have named, by their Docker context."""

    @abstractmethod
    def why_not(self, software: Software, limits: Limits, privileges: Privileges | None = None) -> str | None:
        """Return why this runtime cannot run the software with these limits and privileges, or None if it
        can.
        """

    @abstractmethod
    def explain_privileges(self, privileges: Privileges) -> str:
        """Return a sentence that tells the user what these privileges mean in this runtime."""

    @abstractmethod
    def memory_bytes(self) -> int:
        """Return how much memory a server could have, as far as is known without starting anything."""

    def shares_folder(self, folder: Path) -> bool:
        """Return whether this path is the same folder for the app and for the servers."""
        return True

    def has_folder(self, folder: Path) -> bool:
        return folder.is_dir()

    def default_disk(self, workspace: Workspace) -> Path:
        return workspace.default_disk if self.shares_folder(workspace.default_disk) else DOCKER_DISK

    def why_unreachable(self) -> str | None:
        """Return why the runtime cannot be reached, or None while it can."""
        return None

    @abstractmethod
    def is_installed(self, software: Software) -> bool: ...

    def pin_image(self, software: Software) -> str | None:
        """Keep using the image that the user's tag names at present until the session ends, and return its
        id.
        """
        return None

    def why_not_start(self, software: Software) -> str | None:
        """Return why the installed software cannot start on this runtime's processor, or None if it can."""
        return None

    def emulated_processor(self, software: Software) -> str | None:
        """Return the processor for which the installed software is built, if that is not the machine's."""
        return None

    def self_test(self, output: LineSink, cancel: CancelToken) -> Iterator[str]:
        """Yield a sentence for each check that passes. One that fails raises Failure, with its remedy."""
        yield from ()

    def needs_self_test(self) -> bool:
        """Return whether nothing has been installed here yet, so that a fault could still be unknown."""
        return False

    @abstractmethod
    def install(self, software: Software, output: LineSink, cancel: CancelToken) -> None: ...

    @abstractmethod
    def session(self, cancel: CancelToken | None = None) -> AbstractContextManager[object]:
        """Return a context that holds what the sandboxes of one run share, such as datasets and caches."""

    @contextmanager
    def sandbox(
        self,
        software: Software,
        disk: Path,
        cancel: CancelToken,
        volume: Volume | None = None,
        backup_disk: Path | None = None,
        waiting: Callable[[], None] | None = None,
        peer: Sandbox | None = None,
    ) -> Iterator[Sandbox]:
        """Open a sandbox on a disk, and remove it afterwards.

        If `waiting` is given, the sandbox waits until it has the disk to itself, and calls `waiting` once if
        another run is using the disk. `peer` is the first sandbox of the same trial.
        """
        volume = volume or Volume()
        with ExitStack() as stack:
            scratch = stack.enter_context(self._reserve(disk, volume.parent_dataset))
            log_scratch, backup_scratch = (
                stack.enter_context(self._reserve(other)) if other else None
                for other in (volume.log_disk, backup_disk)
            )
            sandbox = self._open_sandbox(
                SandboxSpec(software, volume, scratch, log_scratch, backup_scratch, cancel, stack, peer)
            )
            service = sandbox.agent.service
            service.set_server_user(*sandbox.user, software.quit_signal)
            for attempt, _ in enumerate(cancel.polling("Waiting for the disk", math.inf, pause_seconds=0.2)):
                if not waiting or service.try_lock_folder(str(sandbox.lock_folder or sandbox.folder.parent)):
                    break
                if not attempt:
                    waiting()
            titles = {
                sandbox.folder: disk_title(disk),
                sandbox.log_folder: f"The log disk {volume.log_disk}",
                sandbox.backup_folder: f"The backup disk {backup_disk}",
            }
            for folder in filter(None, (*titles, sandbox.private_folder)):
                service.make_folder(str(folder))
            sandbox.agent.watch_free_space({str(folder): title for folder, title in titles.items() if folder})
            options = volume.options.copy()
            if sandbox.log_folder:
                options["log_folder"] = str(sandbox.log_folder)
            sandbox.home = PurePosixPath(service.make_volume(volume.kind, str(sandbox.folder), options))
            yield sandbox

    def _reserve(self, disk: Path, parent_dataset: str | None = None) -> Scratch:
        return Scratch.reserve(disk, parent_dataset)

    @abstractmethod
    def _open_sandbox(self, spec: SandboxSpec) -> Sandbox: ...


def own_user() -> tuple[int, int]:
    """Return the app's user id and group id. Windows has none, and its Docker engine's files are root's."""
    if sys.platform == "win32":
        return ROOT
    return os.getuid(), os.getgid()


def disk_title(disk: Path) -> str:
    """Return the words that name a disk at the start of a message."""
    return str(disk) if disk == DOCKER_DISK else f"The disk {disk}"
