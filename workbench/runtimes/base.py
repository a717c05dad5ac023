"""The interface that both runtimes offer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from workbench.cancel import Cancel
from workbench.runtimes.channel import Agent
from workbench.runtimes.scratch import SHARED_MEMORY, Scratch

LineSink = Callable[[str], None]


@dataclass(frozen=True)
class Software:
    """How a server's programs are obtained. Without conda packages it exists only as an image."""

    name: str
    recipe: str
    conda_packages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Limits:
    memory_bytes: int | None = None
    cpus: float | None = None


class Program(ABC):
    @abstractmethod
    def ending(self) -> "Ending | None":
        """None while it runs. Once it has ended, all its output has been delivered."""

    @abstractmethod
    def terminate(self) -> None:
        """Ask it to shut down."""


@dataclass(frozen=True)
class Ending:
    exit_status: int
    """As a shell gives it: above 128 for a signal."""
    out_of_memory: bool = False

    def __str__(self) -> str:
        if self.out_of_memory:
            return "ran out of memory"
        if self.exit_status > 128:
            return f"was killed by signal {self.exit_status - 128}"
        return f"exited with status {self.exit_status}"


class Site(ABC):
    """A scratch folder on a disk, the agent that watches it, and the programs that run in it.

    Paths are as the agent and the programs see them; the app may be unable to open them.
    """

    agent: Agent
    folder: PurePosixPath
    runs_as_root: bool

    def __init__(self, scratch: Scratch) -> None:
        self.private_folder = SHARED_MEMORY / scratch.name
        """In memory, for the socket and the passwords."""

    @abstractmethod
    def start(self, command: list[str], output: LineSink, limits: Limits) -> Program: ...

    @abstractmethod
    def share(self, source: Path) -> PurePosixPath:
        """Let the agent, and no server, read a file or folder of the app's."""

    @abstractmethod
    def collect(self, folder: PurePosixPath, target: Path) -> None:
        """Bring the files of one of the site's folders into a folder of the app's."""


class Runtime(ABC):
    name: str
    description: str
    remark: str | None = None
    """Why this runtime was chosen, where the user would have expected another."""

    @abstractmethod
    def why_not(self, software: Software, limits: Limits) -> str | None: ...

    @abstractmethod
    def is_installed(self, software: Software) -> bool: ...

    @abstractmethod
    def install(self, software: Software, output: LineSink, cancel: Cancel) -> None: ...

    @abstractmethod
    def session(self) -> AbstractContextManager[object]:
        """Holds what the sites of one run have in common."""

    @contextmanager
    def site(self, software: Software, disk: Path, cancel: Cancel) -> Iterator[Site]:
        with ExitStack() as stack:
            scratch = Scratch.reserve(disk)
            stack.callback(scratch.sweep)
            site = self._open_site(software, scratch, cancel, stack)
            site.agent.call("make_folder", path=str(site.folder))
            site.agent.call("make_folder", path=str(site.private_folder))
            yield site

    @abstractmethod
    def _open_site(self, software: Software, scratch: Scratch, cancel: Cancel, stack: ExitStack) -> Site: ...
