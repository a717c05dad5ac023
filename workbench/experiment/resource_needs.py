"""Estimates the disk space and memory that a trial needs, and compares them with what is available."""

from typing import NamedTuple

from workbench.databases.servers.settings import parse_number
from workbench.experiment.experiment import Experiment
from workbench.experiment.planned_variant import PlannedVariant
from workbench.model.units import MIB, format_bytes
from workbench.runtimes.base import disk_title
from workbench.steps import STEPS, backs_up

_EMPTY_SERVER_DISK_BYTES = 300 * MIB
_IDLE_SERVER_MEMORY_BYTES = 400 * MIB
_CONNECTION_MEMORY_BYTES = MIB
_BEST_CASE_SHARE = 1 / 8
"""With less free space than this share of the estimate, the data cannot fit under any codec."""


class Shortage(NamedTuple):
    """A lack of disk space or memory."""

    text: str
    is_certain: bool
    """Whether the trial cannot fit even in the best case."""


def estimated_disk_bytes(experiment: Experiment, data_bytes: int | None = None) -> int:
    """Estimate a trial's disk space: its rows with their indexes and slack, and the server's own files."""
    copies = _servers(experiment) + backs_up(experiment.kinds)
    return copies * (3 * (data_bytes or experiment.dataset.estimated_bytes()) + _EMPTY_SERVER_DISK_BYTES)


def find_shortages(
    planned: PlannedVariant, free_bytes: int | None, memory_bytes: int | None, data_bytes: int | None = None
) -> list[Shortage]:
    """Return what the variant's trials would lack.

    A `free_bytes` or `memory_bytes` of None is unknown, and is not checked. `data_bytes` replaces the
    estimate of the dataset's size once the dataset is prepared.
    """
    space_bytes = estimated_disk_bytes(planned.experiment, data_bytes)
    found = []
    if free_bytes is not None and free_bytes < space_bytes:
        text = (
            f"{disk_title(planned.disk.folder)} has only {format_bytes(max(free_bytes, 0))} to spare, "
            f"and a trial needs about {format_bytes(space_bytes)}. Free some space, or use fewer rows."
        )
        found.append(Shortage(text, free_bytes < _BEST_CASE_SHARE * space_bytes))
    if memory_bytes is not None and memory_bytes < (
        needed_bytes := _estimated_memory_bytes(planned, space_bytes)
    ):
        text = (
            f"A trial needs about {format_bytes(needed_bytes)} of memory, and only "
            f"{format_bytes(memory_bytes)} is available. Lower cache, or end other programs."
        )
        found.append(Shortage(text, is_certain=True))
    return found


def count_that_fit(planned: PlannedVariant, free_bytes: int, memory_bytes: int, data_bytes: int) -> int:
    """Return how many of the variant's trials could run side by side."""
    space_bytes = estimated_disk_bytes(planned.experiment, data_bytes)
    # Half of the memory is left to the page cache, from which some engines read.
    return min(free_bytes // space_bytes, memory_bytes // 2 // _estimated_memory_bytes(planned, space_bytes))


def _estimated_memory_bytes(planned: PlannedVariant, space_bytes: int) -> int:
    """Estimate the server's memory. A cache takes memory only as it fills, so the data's size limits it."""
    variant = planned.variant
    cache = planned.cache(2 * planned.experiment.dataset.estimated_bytes())
    cache_bytes = parse_number(str(variant.get(f"settings.{planned.storage.cache_variable}", cache))) or 0
    needed_bytes = (
        int(min(cache_bytes, space_bytes))
        + _IDLE_SERVER_MEMORY_BYTES
        + planned.connections * _CONNECTION_MEMORY_BYTES
    )
    return _servers(planned.experiment) * min(needed_bytes, planned.limits.memory_bytes or needed_bytes)


def _servers(experiment: Experiment) -> int:
    return max(STEPS[kind].servers for kind in experiment.kinds)
