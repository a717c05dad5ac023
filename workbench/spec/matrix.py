"""From lists of values to variants."""

import math
from collections.abc import Iterator
from itertools import product

from workbench.errors import BadInput
from workbench.spec.axes import AXES, SHARED_AXES, STORAGE, STORAGE_AXES
from workbench.spec.experiment import Choices, Experiment
from workbench.storage import STORAGES
from workbench.variant import SETTINGS, Variant

MAX_VARIANTS = 10_000


def expand(experiment: Experiment) -> list[Variant]:
    """Every distinct cell, in the file's order, with defaults filled in.

    An axis such as `codec` is left out for a storage that lacks it, if it was meant for another storage
    listed beside it. If it fits none it stays, and the cell is later skipped for it.
    """
    merged = [experiment.matrix | group for group in experiment.groups]
    count = sum(math.prod(map(len, choices.values())) for choices in merged)
    if count > MAX_VARIANTS:
        raise BadInput(
            f"{experiment.source}: the matrix has {count:,} variants; the limit is {MAX_VARIANTS:,}."
        )
    used_anywhere = set[str]().union(*map(_storage_axes, merged))
    variants: dict[str, Variant] = {}
    for group, choices in zip(experiment.groups, merged, strict=True):
        meant_for_others = _storage_axes(choices) | (used_anywhere - group.keys())
        for variant in _cells(choices, meant_for_others):
            variants.setdefault(repr(sorted(variant.items())), variant)
    return list(variants.values())


def foreign_axes(variant: Variant) -> list[str]:
    """The axes of other storages that this variant was given."""
    own = {axis.name for axis in STORAGES[str(variant["storage"])].axes}
    return [name for name in variant if name in STORAGE_AXES and name not in own]


def _storage_axes(choices: Choices) -> set[str]:
    return {
        axis.name for name in choices.get("storage", [STORAGE.default]) for axis in STORAGES[str(name)].axes
    }


def _cells(choices: Choices, droppable: set[str]) -> Iterator[Variant]:
    names = [name for name in AXES if name in choices] + [
        name for name in choices if name.startswith(SETTINGS)
    ]
    for values in product(*(choices[name] for name in names)):
        given = dict(zip(names, values, strict=True))
        storage = STORAGES[str(given.get("storage", STORAGE.default))]
        axes = (AXES["server"], STORAGE, *storage.axes, *SHARED_AXES.values())
        variant = {axis.name: axis.default for axis in axes if axis.default is not None} | given
        for name in droppable.intersection(foreign_axes(variant)):
            del variant[name]
        yield variant
