"""An experiment, checked and in canonical spelling."""

from dataclasses import dataclass
from pathlib import Path

from workbench.datasets.source import Source
from workbench.variant import Value
from workbench.workloads.base import StepOptions

Choices = dict[str, tuple[Value, ...]]
"""The values listed for each axis."""


@dataclass(frozen=True)
class Experiment:
    name: str
    question: str
    repeats: int
    steps: dict[str, StepOptions]
    dataset: Source
    matrix: Choices
    groups: tuple[Choices, ...]
    text: str
    source: Path
