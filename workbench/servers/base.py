"""What differs between the servers of the MySQL family."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import ClassVar

from workbench.runtimes.base import Software
from workbench.variant import Value

Query = Callable[[str], list[list[str]]]


class Server(ABC):
    product: str
    program: str
    software: Software
    default_settings: ClassVar[dict[str, Value]] = {}
    flushing_settings: ClassVar[dict[str, Value]] = {
        "innodb_max_dirty_pages_pct_lwm": 0,
        "innodb_max_dirty_pages_pct": 0,
    }
    """While they hold, InnoDB writes out all that is pending."""

    def __init__(self, version: str) -> None:
        self.version = version
        self.name = f"{self.product.lower()}-{version}"
        self.title = f"{self.product} {version}"

    @abstractmethod
    def initialise_command(self, options: list[str]) -> list[str]:
        """Makes a data directory whose root has no password yet."""

    @abstractmethod
    def confinement(self, empty_folder: PurePosixPath) -> list[str]:
        """Options that keep this server off the network and out of other files."""

    @abstractmethod
    def counters(self, query: Query) -> dict[str, int]:
        """The server's running totals, as it names them."""

    @abstractmethod
    def written_by(self, moved: dict[str, int], page_bytes: int, grown_bytes: int) -> dict[str, int]:
        """The engine's own account of a step's writes, from how far the counters moved."""

    @abstractmethod
    def has_purged(self, query: Query) -> bool:
        """Whether old row versions are cleared away; that work writes too."""


def status(query: Query, *prefixes: str) -> dict[str, int]:
    return {
        name: int(value)
        for name, value in query("SHOW GLOBAL STATUS")
        if name.startswith(prefixes) and value.isdecimal()
    }
