"""The records that make up a migration plan. A figure that was not measured is None."""

from dataclasses import dataclass
from typing import Literal

Language = Literal["sql", "shell", "configuration"]


@dataclass(frozen=True)
class MigrationStep:
    """One step of a migration plan, with the commands that carry it out."""

    title: str
    explanation: str
    commands: str = ""
    language: Language | None = None
    data_loss: str | None = None
    """How this step can lose data, if it can."""


@dataclass(frozen=True)
class TableChange:
    """The conversion of one table: its sizes, its statement, its cost and the statement that undoes it."""

    table: str
    baseline_bytes: float | None
    winner_bytes: float | None
    saved_bytes: float | None
    statement: str
    blocks_writes: bool | None
    spare_bytes: float | None
    seconds: float | None
    way_back: str
    online_command: str | None
    """The command of an online schema change tool. None unless the statement blocks writes, or may do so."""


@dataclass(frozen=True)
class MigrationPlan:
    """The steps that move a production server from the baseline to the winner, and back."""

    baseline: str
    winner: str
    family: str
    summary: tuple[str, ...]
    """The sentences to read first. A change of server or engine comes before everything else."""
    losses: tuple[str, ...] = ()
    """What the schema and the application lose."""
    steps: tuple[MigrationStep, ...] = ()
    """The steps in the order in which they are done. Empty if nothing differs."""
    tables: tuple[TableChange, ...] = ()
    """The tables that the steps convert, with the largest saving first."""
    left_out: tuple[str, ...] = ()
    """The tables that gain nothing, and stay as they are."""
    way_back: tuple[MigrationStep, ...] = ()
    """The steps that roll the migration back."""
    saved_bytes: float | None = None
    """The disk space that this plan saves. Negative if the winner is larger."""
    saved_bytes_of_all_tables: float | None = None
    """The disk space saved if no table is left out, which is what the estimates assume."""
    is_at_production_size: bool = False
    """Whether the sizes and times are estimates for production, rather than those of the measured data."""
    notes: tuple[str, ...] = ()
    online_note: str = ""
    """What to know before using a table's `online_command`."""
    is_by_table: bool = False
    """Whether the winner names each table's storage, so that `left_out` may hold tables that would shrink."""


def sql_script(statements: list[str]) -> str:
    return "\n".join(f"{statement};" for statement in statements)


def shell_script(commands: list[str]) -> str:
    """Join commands into a script that stops at the first error.

    The script runs in a subshell, so that an error does not close the terminal into which it was pasted.
    """
    return "\n".join(["(", "set -euo pipefail", *commands, ")"])


def require_variable(name: str, meaning: str) -> str:
    """Return the shell command that fails unless the user has set this variable."""
    return f': "${{{name}:?set it to {meaning}}}"'
