"""The exceptions that end work early, and helpers for writing their messages."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class BadInput(Exception):
    """The user's input is wrong. The message says where the mistake is and how to correct it."""


class BadExperiment(BadInput):
    """An experiment is invalid. The message is the name of its file, followed by the problem."""

    def __init__(self, source: Path, problem: str) -> None:
        super().__init__(source, problem)
        self.source = source
        self.problem = problem

    def __str__(self) -> str:
        return f"{self.source}: {self.problem}"


class Failure(Exception):
    """A server, tool or check failed. The message names the cause."""


class StatementRefused(Failure):
    """A MySQL or MariaDB server refused a statement with this error number."""

    def __init__(self, message: str, error_number: int) -> None:
        super().__init__(message)
        self.error_number = error_number


class ImpossibleVariant(Failure):
    """A variant turned out to be unable to hold the dataset, so its trials are skipped."""


class ImpossibleTables(ImpossibleVariant):
    """A storage cannot hold these tables. `reasons` has a sentence for each, by the table's title."""

    def __init__(self, reasons: dict[str, str]) -> None:
        super().__init__(next(iter(reasons.values())))
        self.reasons = reasons


class Interrupted(Failure):
    """Something outside the trial ended it, such as the machine's sleep. The variant is not at fault."""


class Cancelled(Exception):
    """The user asked to stop."""


def shortened(value: object, most: int = 200) -> str:
    """Return the value as text for a message, truncated if it is longer than `most` characters."""
    text = str(value)
    return text if len(text) <= most else f"{text[:50]}… ({len(text):,} characters)"


def suggest(word: object, choices: Iterable[str]) -> str:
    """Return two sentences for a message: the nearest valid choice, and the list of all choices."""
    listed = list(choices)
    nearest = get_close_matches(shortened(word).lower(), listed, n=1, cutoff=0)[0]
    return f'The nearest is "{nearest}". Choices: {", ".join(listed)}.'
