"""What a storage option declares."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager

from workbench.datasets.prepared import Dataset
from workbench.servers.base import Server
from workbench.servers.instance import Instance
from workbench.variant import Axis, Value, Variant

FileSizes = dict[str, tuple[int, int]]
"""Allocated bytes and length, by path below the data directory."""


class Storage(ABC):
    name: str
    title: str
    help: str
    axes: tuple[Axis, ...]

    def why_not(self, server: Server, variant: Variant) -> str | None:
        """Why this cell of the matrix cannot exist."""
        return None

    @abstractmethod
    def settings(self, server: Server, variant: Variant) -> dict[str, Value]:
        """Server variables, the `cache` among them. Each is read back."""

    def server_options(self, server: Server, variant: Variant) -> list[str]:
        """Start-up options that are not variables."""
        return []

    @abstractmethod
    def table_options(self, server: Server, variant: Variant) -> str:
        """What follows the closing bracket of CREATE TABLE."""

    @abstractmethod
    def prove_tables(self, instance: Instance, variant: Variant, dataset: Dataset) -> list[str]:
        """Read back that every table is as asked. Returns the evidence, or raises Failure."""

    @abstractmethod
    def prove_files(self, instance: Instance, variant: Variant, files: FileSizes) -> list[str]:
        """The same from the dataset's files, once the load has settled."""

    @abstractmethod
    def flushing(self, instance: Instance) -> AbstractContextManager[None]:
        """Within it, the engine writes out what a step left pending."""

    @abstractmethod
    def is_flushed(self, instance: Instance) -> bool: ...

    @abstractmethod
    def is_log(self, path: str) -> bool: ...

    @abstractmethod
    def written_by(
        self, server: Server, variant: Variant, moved: dict[str, int], grown_bytes: int
    ) -> dict[str, int]:
        """The engine's account of a step's writes, from its counters and the growth of its files."""
