"""How a storage describes its tables, and the base class of conversions between two storages."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from workbench.model.records import TableSchema


@dataclass(frozen=True)
class TableFormat:
    """How a variant stores a table."""

    engine: str
    options: tuple[str, ...] = ()
    """The table options other than the engine, each as NAME=VALUE."""
    codec: str | None = None
    resets: tuple[str, ...] = ()
    """The clauses that clear the compression options which another storage may have left on a table."""
    encryption_reset: str | None = None
    """The clause that takes away a table's encryption, if the engine accepts one."""
    is_packed: bool = False
    """Whether myisampack runs on the table's files, which makes the table read-only."""
    scans_in_key_order: bool = True
    """Whether a full scan returns the rows in primary key order."""
    sorted_load_variable: str | None = None
    """The session variable that bounds the memory of an ALTER whose rows come in primary key order."""
    unsorted_load_variable: str | None = None
    """The session variable that bounds that memory for rows in any order, and that checks unique keys."""
    recompress_statement: str | None = None
    """The statement that rewrites all tables with the configured codec, where no ALTER is needed."""
    has_own_codec: bool = False
    """Whether the table's codec differs from the one that the server gives to tables by default."""


@dataclass(frozen=True)
class Conversion(ABC):
    """The change of one table from the format `source` and schema `before` to `target` and `after`."""

    source: TableFormat
    target: TableFormat
    before: TableSchema
    after: TableSchema

    @property
    @abstractmethod
    def is_needed(self) -> bool:
        """Whether any statement has to run."""

    @property
    @abstractmethod
    def always_blocks(self) -> bool:
        """Whether the conversion must block writes, whatever the server would accept."""

    @abstractmethod
    def statements(self, online: bool | None) -> list[str]:
        """Return the statements, without semicolons. `online` is None where the server was not asked."""

    @abstractmethod
    def online_command(self) -> str | None:
        """Return the shell command of a tool that converts the table without blocking writes, if one can."""

    def required_free_bytes(self, before_bytes: float, after_bytes: float) -> float:
        """Return the free space that the conversion needs. Packing starts from an unpacked copy."""
        return before_bytes + after_bytes if self.target.is_packed else after_bytes
