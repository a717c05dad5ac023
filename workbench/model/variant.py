"""Variants, the axes along which they differ, and the parsers of the axes' values."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from workbench.model.errors import shortened, suggest
from workbench.model.units import canonical_size, parse_size

T = TypeVar("T")
Value = str | int | float | bool
Variant = dict[str, Value]
"""A map from each axis's name to its value, in canonical spelling.

Server variables are under `settings.NAME`, a step's keys are under `step.NAME.KEY`, and the axes of one table
are under `table.NAME.AXIS`.
"""

SETTINGS, RESTORE_SETTINGS, STEP, TABLE = "settings.", "restore_settings.", "step.", "table."


@dataclass(frozen=True)
class Axis:
    """A key of the experiment file whose value can differ between variants."""

    name: str
    title: str
    help: str
    parse: Callable[[Any], Value]
    """Returns a value from the file in its canonical spelling, or raises a ValueError with the remedy."""
    default: Value | None = None
    offered: tuple[Value, ...] = ()
    """The values that the Design page shows as chips."""
    label: str = "{}"
    """The template for a value in a variant's label, such as "{} cache"."""
    titles: dict[Value, str] = field(default_factory=dict)
    """The display names of values that are not shown as they are typed."""
    unit: str = "{}"
    """The template for a value with its unit, as a chip shows it."""

    quiet: bool = False
    """Whether labels leave out the default value."""
    closed: bool = False
    """Whether a variant is skipped if its value is not one of `offered`."""
    folder_label: str = ""
    """The template for a folder in a label.

    If it is set, a text value is a folder's path, relative to the experiment's file.
    """
    is_file: bool = False
    """Whether the values are paths of files, relative to the experiment's file."""

    def narrowed(self, *values: Value, help: str) -> "Axis":
        """Return this axis restricted to the values that one option supports. The first is the default."""
        return replace(self, default=values[0], offered=values, help=help, closed=True)

    def show(self, value: Value) -> str:
        """Return the value's display name."""
        return self.titles.get(value, str(value))


class Option:
    """A value of the axis `storage`, `filesystem` or `backup`. It may have further axes of its own."""

    name: str
    title: str
    help: str
    badge: str = ""
    axes: tuple[Axis, ...] = ()

    @property
    def defaults(self) -> Variant:
        return {axis.name: axis.default for axis in self.axes if axis.default is not None}

    def idle_axes(self, variant: Variant) -> set[str]:
        """Return the option's axes that have no effect, given the variant's other values."""
        return set()


def parse_bool(value: Any) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(f'"{shortened(value)}" is neither true nor false.')
    return word in ("true", "yes", "on")


def one_of(choices: Iterable[str]) -> Callable[[Any], str]:
    """Return a parser that accepts one of the choices, in any letter case."""
    listed = list(choices)

    def parse(value: Any) -> str:
        if (word := str(value).strip().lower()) not in listed:
            raise ValueError(f'"{shortened(value)}" is not a choice. {suggest(value, listed)}')
        return word

    return parse


def one_of_sizes(choices: Iterable[str]) -> Callable[[Any], str]:
    """Return a parser that accepts one of the given sizes, in any spelling."""
    sizes = {parse_size(choice): choice for choice in choices}

    def parse(value: Any) -> str:
        # A bare 8 means 8k, as in KEY_BLOCK_SIZE=8.
        size_bytes = value * 1024 if type(value) is int and value < 1024 else parse_size(value)
        if size_bytes not in sizes:
            nearest = sizes[min(sizes, key=lambda size: abs(size - size_bytes))]
            raise ValueError(f'"{shortened(value)}" is not a choice. {suggest(nearest, sizes.values())}')
        return sizes[size_bytes]

    return parse


def size_at_least(smallest: str) -> Callable[[Any], str]:
    """Return a parser that accepts any size from `smallest` upwards."""

    def parse(value: Any) -> str:
        if (size_bytes := parse_size(value)) < parse_size(smallest):
            raise ValueError(
                f'"{shortened(value)}" is too small. The minimum is "{smallest}"; a bare number means bytes.'
            )
        return canonical_size(size_bytes)

    return parse


def whole_number(least: int, most: int) -> Callable[[Any], int]:
    """Return a parser that accepts a whole number from `least` to `most`."""

    def parse(value: Any) -> int:
        if not re.fullmatch(r"\d{1,30}", str(value).strip()) or not least <= int(value) <= most:
            raise ValueError(f'"{shortened(value)}" is not a whole number from {least:,} to {most:,}.')
        return int(value)

    return parse


def parse_text(value: Any) -> str:
    """Parse a string that is not blank, and strip the spaces around it."""
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("this must be some text in quotes.")
    return value.strip()


def parse_image_name(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"[a-z0-9][\w.:/@-]*", value.strip(), re.ASCII):
        raise ValueError(f'"{shortened(value)}" is not the name of an image. Write it like "mariadb:11.4".')
    return value.strip()


def settings_of(variant: Variant, kind: str = SETTINGS) -> dict[str, Value]:
    """Return the variant's values whose keys begin with the prefix `kind`, without that prefix."""
    return {key.removeprefix(kind): value for key, value in variant.items() if key.startswith(kind)}


def table_axes(variant: Mapping[str, T]) -> dict[str, dict[str, T]]:
    """Return the axes of each table that has its own, by the table's name. A name may hold dots."""
    tables: dict[str, dict[str, T]] = {}
    for key, value in variant.items():
        if key.startswith(TABLE):
            name, _, axis = key.removeprefix(TABLE).rpartition(".")
            tables.setdefault(name, {})[axis] = value
    return tables


def without_tables(variant: Variant) -> Variant:
    """Return the variant without the axes of single tables."""
    return {key: value for key, value in variant.items() if not key.startswith(TABLE)}


def nested_variant(variant: Variant) -> dict[str, Any]:
    """Return the variant as JSON shows it: with its dotted keys nested, as in an experiment file."""
    axes = {key: value for key, value in variant.items() if "." not in key}
    restore_settings = (
        {"restore_settings": settings_of(variant, RESTORE_SETTINGS)} if "backup" in variant else {}
    )
    names = dict.fromkeys(key.partition(".")[0] for key in settings_of(variant, STEP))
    steps = {"step": {name: settings_of(variant, f"{STEP}{name}.") for name in names}} if names else {}
    tables = {"table": of_tables} if (of_tables := table_axes(variant)) else {}
    return {**axes, "settings": settings_of(variant), **restore_settings, **steps, **tables}


def key_path(key: str) -> list[str]:
    """Return the parts of an axis's dotted key. The name of a setting or a table may hold further dots."""
    if key.startswith(TABLE):
        return ["table", *key.removeprefix(TABLE).rsplit(".", 1)]
    return key.split(".", 2 if key.startswith(STEP) else 1)
