"""Check and plan a variant that is added to a run while the run is going on."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import tomlkit

from workbench.experiment.experiment import Experiment
from workbench.experiment.labels import label_all
from workbench.experiment.matrix import MAX_VARIANTS, expand, foreign_axes
from workbench.experiment.plan import Plan, plan_variants
from workbench.experiment.reading import parse_experiment
from workbench.model.errors import BadInput, shortened
from workbench.model.variant import Value, Variant, key_path

_REFUSAL = "The variant cannot be added."


def complete_variant(experiment: Experiment, axes: Mapping[str, Value]) -> Variant:
    """Return the one variant that these axes would give as a `[[variants]]` group of the experiment.

    The keys are dotted, as in a trial's `variant`. The experiment's `[matrix]` and the defaults supply the
    other axes. The axes pass through the experiment's reader, so that they get the same checks as a file.
    """
    document = tomlkit.parse(experiment.text).unwrap()
    document |= {"steps": list(experiment.steps), "variants": [as_group(axes)]}
    try:
        candidates = expand(parse_experiment(tomlkit.dumps(document), experiment.source, has_run=True))
    except BadInput as error:
        raise BadInput(f"{_REFUSAL} {error}") from None
    for variant in candidates:
        # The matrix may hold an axis, such as a codec, that is meant for the storage of another group.
        for name in set(foreign_axes(variant)) - axes.keys():
            del variant[name]
    first, *others = candidates
    if differing := {name for other in others for name, _ in other.items() ^ first.items()}:
        undecided = [name for name in differing if len(experiment.matrix.get(name, ())) > 1]
        raise BadInput(
            f"{_REFUSAL} The matrix has several values for {', '.join(sorted(undecided))}. Give one of each."
        )
    return first


def with_added_variant(plan: Plan, variant: Variant) -> Plan:
    """Return the plan with this variant at its end. Raises BadInput if the variant cannot run.

    The other variants keep their labels, because their stored trials carry them.
    """
    if len(plan.variants) >= MAX_VARIANTS:
        raise BadInput(f"{_REFUSAL} The run already has {MAX_VARIANTS:,} variants, which is the limit.")
    if variant.get("host") not in {planned.host for planned in plan.runnable}:
        raise BadInput(f"{_REFUSAL} Its host must be one that the run already uses.")
    labelled = [(_unused_label(plan, variant), variant)]
    [added] = plan_variants(plan.experiment, labelled, plan.runtime, plan.workspace).variants
    if added.skipped:
        raise BadInput(f"{_REFUSAL} {added.skipped}")
    return replace(plan, variants=(*plan.variants, added), added_variants=plan.added_variants + 1)


def as_group(axes: Mapping[str, Value]) -> dict[str, Any]:
    """Nest the dotted keys as TOML does."""
    group: dict[str, Any] = {}
    for key, value in axes.items():
        if not isinstance(value, Value):
            raise BadInput(
                f"{_REFUSAL} {key}: {shortened(repr(value))} is not a single text, number or boolean."
            )
        *table_names, name = key_path(key)
        table = group
        for table_name in table_names:
            if not isinstance(table := table.setdefault(table_name, {}), dict):
                raise BadInput(f"{_REFUSAL} {table_name} is given both as a value and as a table.")
        table[name] = value
    return group


def _unused_label(plan: Plan, variant: Variant) -> str:
    label = label_all([*(planned.variant for planned in plan.variants), variant])[-1]
    used = {planned.label for planned in plan.variants}
    if label not in used:
        return label
    return next(numbered for number in count(2) if (numbered := f"{label} ({number})") not in used)
