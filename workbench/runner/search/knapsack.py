"""Finds the combinations of one option for each table that no other combination beats in every figure."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from operator import add
from typing import Generic, NamedTuple, TypeVar

Option = TypeVar("Option", bound=Hashable)
Effects = tuple[float, ...]
"""The shares by which figures get worse: first the figure to minimise, and then those that have limits."""

_RESOLUTION = 0.01
"""Combinations whose limited figures differ by less than this share count as equal in those."""
_MOST_COMBINATIONS = 300


class Combination(NamedTuple, Generic[Option]):
    """One option for each of some tables, with the sum of their effects."""

    effects: Effects
    options: tuple[Option, ...]
    exclusive: frozenset[Option]
    """Those of its options that rule out others."""


def best_combinations(
    tables: Iterable[Mapping[Option, Effects]], conflicts: Mapping[Option, Collection[Option]], figures: int
) -> list[Combination[Option]]:
    """Solve this multiple-choice knapsack for all limits at once. The best by the first figure comes first.

    `tables` has the effects of each table's options, and `conflicts` the options that each one rules out.
    """
    front: list[Combination[Option]] = [Combination((0.0,) * figures, (), frozenset())]
    for choices in tables:
        extended = [
            Combination(
                tuple(map(add, known.effects, effects)),
                (*known.options, option),
                known.exclusive | {option} if conflicts.get(option) else known.exclusive,
            )
            for known in front
            for option, effects in choices.items()
            if known.exclusive.isdisjoint(conflicts.get(option, ()))
        ]
        extended.sort(key=lambda combination: combination.effects)
        resolution = _RESOLUTION
        while len(front := _undominated(extended, resolution)) > _MOST_COMBINATIONS:
            resolution *= 2
    return front


def _undominated(ordered: list[Combination[Option]], resolution: float) -> list[Combination[Option]]:
    """Leave out each combination that an earlier one matches in all limited figures, and in its freedom."""
    kept: list[tuple[list[int], Combination[Option]]] = []
    for combination in ordered:
        steps = [round(math.asinh(share) / resolution) for share in combination.effects[1:]]
        if not any(
            other.exclusive <= combination.exclusive and all(map(int.__le__, other_steps, steps))
            for other_steps, other in reversed(kept)
        ):
            kept.append((steps, combination))
    return [combination for _, combination in kept]
