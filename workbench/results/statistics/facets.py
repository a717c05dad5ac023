"""The axes in which a run's variants differ, for filtering and grouping the variants."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from workbench.databases.servers.settings import format_setting, parse_number
from workbench.experiment.axes import AXES, OPTION_AXES
from workbench.model.records import PART
from workbench.model.variant import RESTORE_SETTINGS, SETTINGS, STEP, TABLE, Value, key_path
from workbench.results.statistics.variant_results import VariantResult

UNSET = "not set"
_SHARED_TITLES = {
    title for title, count in Counter(axis.title for axis in AXES.values()).items() if count > 1
}


@dataclass(frozen=True)
class Facet:
    """An axis that varies in a run, with its distinct values as they are displayed."""

    name: str
    title: str
    values: tuple[str, ...]

    def of(self, variant: VariantResult) -> str:
        """Return the displayed value of this axis for a variant."""
        return _format_value(self.name, variant.axes[self.name]) if self.name in variant.axes else UNSET


def facets_of(variants: Sequence[VariantResult]) -> list[Facet]:
    """Return a facet for each axis in which the variants differ."""
    facets = []
    for name in dict.fromkeys(name for variant in variants for name in variant.axes if name != "label"):
        given = [variant.axes[name] for variant in variants if name in variant.axes]
        values = list(dict.fromkeys(_format_value(name, value) for value in given))
        if all(parse_number(value) is not None for value in values):
            values.sort(key=lambda value: parse_number(value) or 0)
        is_partial = len(given) < len(variants)
        # An axis that only some options have, such as InnoDB's page size, does not vary for that reason.
        if len(values) > 1 or (is_partial and name not in OPTION_AXES):
            if is_partial:
                values.append(UNSET)
            facets.append(Facet(name, _axis_title(name), tuple(values)))
    return facets


@lru_cache(maxsize=4096, typed=True)
def _format_value(name: str, value: Value) -> str:
    name = name.rpartition(".")[2] if name.startswith(TABLE) else name
    return " ".join((AXES[name].show(value) if name in AXES else format_setting(value)).split())


def _axis_title(name: str) -> str:
    if name in AXES and AXES[name].title not in _SHARED_TITLES:
        return AXES[name].title
    if name in (*AXES, PART):
        return name.replace("fs_", "filesystem_").replace("_", " ").capitalize()
    if name.startswith(TABLE):
        _, table, axis = key_path(name)
        return f"{AXES[axis].title} of {table}"
    if name.startswith(RESTORE_SETTINGS):
        return f"{name.removeprefix(RESTORE_SETTINGS)}, restoring"
    return name.removeprefix(SETTINGS).removeprefix(STEP).replace(".", " ")
