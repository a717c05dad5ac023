"""Combining several runs into one, so that their variants can be compared.

Identical variants of different runs stay separate, because the machine or the data may have differed.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from workbench.model.errors import BadInput
from workbench.model.records import PART, Run, Status, Trial
from workbench.model.units import format_bytes, format_count
from workbench.steps import step_rank


def combine_runs(runs: Sequence[Run]) -> Run:
    """Return one run with the trials of all the given runs, in their order."""
    if len({run.id for run in runs}) < max(len(runs), 2):
        raise BadInput("Combining takes two or more different runs.")
    if open_runs := [run for run in runs if run.status.is_open]:
        raise BadInput(f"Run {open_runs[0].id} is still going on.")
    label_counts = Counter(label for run in runs for label in {trial.label for trial in run.trials})
    trials: list[Trial] = []
    parts = {}
    for run in runs:
        first_index = max((trial.variant_index + 1 for trial in trials), default=0)
        for trial in run.trials:
            part = f"run {run.id}" + (f", its {trial.variant[PART]}" if run.parts else "")
            parts[part] = replace(run.origin_of(trial), trials=())
            label = f"{trial.label} · run {run.id}" if label_counts[trial.label] > 1 else trial.label
            renumbered = replace(trial, position=len(trials), variant_index=first_index + trial.variant_index)
            trials.append(replace(renumbered, label=label, variant=trial.variant | {PART: part}))
    steps = dict.fromkeys(step for run in runs for step in run.steps)
    kinds = {name: kind for run in runs for name, kind in run.kinds.items()}
    return Run(
        id=0,
        name=" + ".join(dict.fromkeys(run.name for run in runs)),
        experiment="",
        source="",
        runtime=", ".join(dict.fromkeys(run.runtime for run in runs)),
        steps=tuple(sorted(steps, key=lambda step: step_rank(kinds.get(step) or step))),
        started=min(run.started for run in runs),
        workbench_version=runs[0].workbench_version,
        status=next((run.status for run in runs if run.status is not Status.DONE), Status.DONE),
        dataset=runs[0].dataset if len(set(map(_describe_dataset, parts.values()))) == 1 else None,
        kinds=kinds,
        mixes={step: mix for run in reversed(runs) for step, mix in run.mixes.items()},
        trials=tuple(trials),
        parts=parts,
        choose=tuple(dict.fromkeys(name for run in runs for name in run.choose)),
    )


def differences_between_parts(run: Run) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each fact in which the parts of a combined run differ, with its value in each part."""
    facts: dict[str, Callable[[Run], str]] = {
        "machine": describe_machines,
        "runtime": lambda part: str(part.machine.get("runtime", part.runtime)),
        "dataset": _describe_dataset,
        "version of Storage Workbench": lambda part: part.workbench_version,
    }
    values_by_fact = {
        name: {key: fact(part) for key, part in run.parts.items()} for name, fact in facts.items()
    }
    for step in run.steps:
        values_by_fact[f"SQL of {step}"] = {
            key: part.sql[step] for key, part in run.parts.items() if step in part.sql
        }
    for key, part in run.parts.items():
        for name, digest in part.fingerprints.items():
            values_by_fact.setdefault(f"content of the {name}", {})[key] = f"fingerprint {digest[-8:]}"
    for trial in run.trials if run.parts else ():
        if trial.server_version:
            name = f"version of {trial.variant.get('server')}"
            values_by_fact.setdefault(name, {})[str(trial.variant.get(PART))] = trial.server_version
    return ((name, values) for name, values in values_by_fact.items() if len(set(values.values())) > 1)


def describe_machines(run: Run) -> str:
    """Describe the machine of a run and each of its Docker hosts."""
    hosts = [f"{host}: {describe_machine(facts)}" for host, facts in run.hosts.items()]
    return "; ".join([describe_machine(run.machine), *hosts] if run.machine else hosts) or "not recorded"


def describe_machine(machine: dict[str, str | int]) -> str:
    """Describe a machine by its processor, cores, memory and kernel."""
    memory, cores = format_bytes(int(machine["memory_bytes"])), format_count(int(machine["cores"]), "core")
    return f"{machine['processor']}, {cores}, {memory}, {machine['kernel']}"


def _describe_dataset(run: Run) -> str:
    if not (dataset := run.dataset):
        return "not prepared"
    return f"{format_count(dataset.rows, 'row')} of {dataset.title}, {dataset.logical_bytes:,} bytes as text"
