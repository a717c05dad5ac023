"""Turns SQL templates into the agent's statements, which draw their parameters from files of values."""

import re
from dataclasses import dataclass

from workbench.agent.load_generator.statements import MIN_KEYS, Draw, ParameterSource, StatementTemplate
from workbench.model.dataset import Column
from workbench.steps.context import TrialContext
from workbench.steps.support.template import Template, ValueSlot

_NEW_VALUES_PER_BINDING = 1 << 24
_UUID_LENGTH, _MOST_DIGITS = 36, 32


@dataclass(frozen=True)
class _Bindings:
    """How often a trial has bound new texts, so that each binding gets other ones."""

    count: int = 0


def bind_parameters(
    context: TrialContext, templates: list[Template], skewed: bool, least_keys: int = MIN_KEYS
) -> list[StatementTemplate]:
    """Return a statement for each template. New keys begin above the highest that the tables hold now.

    Each file of parameters holds at least `least_keys` of a large table's rows.
    """
    context.share(_Bindings((context.shared(_Bindings) or _Bindings()).count + 1))
    return [_statement(context, template, skewed, least_keys) for template in templates]


def _statement(context: TrialContext, template: Template, skewed: bool, least_keys: int) -> StatementTemplate:
    slots = [part for part in template if isinstance(part, ValueSlot)]
    by_row: dict[tuple[str, ...], list[ValueSlot]] = {}
    for slot in slots:
        counted = slot.column.name if slot.is_new else ""
        if slot not in (own := by_row.setdefault((slot.table.file, slot.row, counted), [])):
            own.append(slot)
    in_order = [slot for own in by_row.values() for slot in own]
    return StatementTemplate(
        parts=[part for part in template if isinstance(part, str)],
        draws=[
            _new_value(context, own[0]) if own[0].is_new else _row(context, own, skewed, least_keys)
            for own in by_row.values()
        ],
        slots=list(map(in_order.index, slots)),
    )


def _new_value(context: TrialContext, slot: ValueSlot) -> Draw:
    dialect, column = context.dialect, slot.column
    if not column.is_integer:
        bindings = context.shared(_Bindings) or _Bindings()
        return Draw(above=bindings.count * _NEW_VALUES_PER_BINDING, pattern=_pattern(column, dialect.family))
    [[highest]] = context.instance.query(
        f"SELECT MAX({dialect.identifier(column.name)}) FROM {dialect.name(slot.table)}"
    )
    return Draw(above=int(highest or 0))


def _pattern(column: Column, family: str) -> str:
    """Return a literal that fits the column, with a `#` for each hexadecimal digit."""
    length = int(found[1]) if (found := re.search(r"\((\d+)\)", column.type)) else _MOST_DIGITS
    if column.kind == "uuid" or length == _UUID_LENGTH:
        return "'########-####-4###-8###-############'"
    digits = "#" * min(length * (2 if column.binary else 1), _MOST_DIGITS)
    if column.binary:
        return f"X'{digits}'" if family == "mysql" else f"decode('{digits}','hex')"
    return f"'{digits}'"


def _row(context: TrialContext, slots: list[ValueSlot], skewed: bool, least_keys: int) -> Draw:
    instance, dialect, first, table = context.instance, context.dialect, slots[0], slots[0].table
    source = ParameterSource(
        file=str(context.dataset_folder / table.file),
        rows=table.rows,
        columns=[{"position": table.columns.index(slot.column), "form": slot.column.form} for slot in slots],
        least_keys=least_keys,
    )
    folder = str(instance.layout.private)
    file = instance.agent.service.prepare_parameters(source=source, family=dialect.family, folder=folder)
    # If further rows were skewed too, most of them would be the statement's own row.
    return Draw(file=file, skewed=skewed and not first.row)
