"""The sections of a report that describe how the figures were measured, and on which machine."""

from collections.abc import Iterator

from workbench.model.figure import CORES, NOT_MEASURED, per
from workbench.model.records import EmulationProbe, Run, Trial
from workbench.options.filesystems.disk_profiles import DISK_PROFILE, describe_figures, profile_of
from workbench.results.advice.caveats import differing_variables
from workbench.results.advice.disk_warnings import disk_readings, probe_location
from workbench.results.combining import describe_machine
from workbench.results.reports.blocks import (
    Block,
    Bullets,
    Code,
    Collapsible,
    Heading,
    Paragraph,
    TableBlock,
    section,
)
from workbench.steps import STEPS

_METHOD = (
    "Every trial had a fresh server, and had the machine to itself while it was timed. Its storage option "
    "and settings were read back from the server to confirm them. Before a cold step, the server was "
    "restarted and its files were dropped from the operating system's page cache. After each step, the "
    "engine flushed its pending writes. Those writes count towards the step, but the time spent waiting for "
    "them does not. On MySQL, writes of page-compressed data pages are listed as unattributed, because MySQL "
    "counts them before compression.",
    "Figures are medians over the repeats, outliers included. Each trial is paired with one of the "
    "baseline's, and each ratio has a 95% interval from those pairs, which stays valid however often repeats "
    "are added. The 5% risk is divided among the variants. A difference is called clear only if it is over "
    "2% and its interval leaves out zero. Sizes need no repeats. A time from one run is given as it was "
    "measured.",
)
_ROUNDS = (
    "The trials ran in rounds. The servers of a round were started together, and took turns at each step in "
    "random order. Workloads that only read alternated in slices of about 50 ms. Each ratio is the median of "
    "the ratios within the rounds, so it can differ slightly from the ratio of the two medians."
)
_SEARCH = (
    "This run was a search. It loaded every option once for the tables' sizes, and ran the queries on the "
    "options that could help. The time that each query gained or lost gave an estimate for each table, from "
    "which the plans were put together. Each plan then ran beside the baseline on fresh servers, which began "
    "from copies of the loaded files. Only those later rounds decide whether a plan keeps the limits. On a "
    "plain folder of a real disk, queries that write also alternated in slices, and each server was "
    "suspended between its own. In a search the intervals are 90% intervals, and the risk is not divided, "
    "so each end is a 95% bound."
)


def method_blocks(run: Run) -> Iterator[Block]:
    """Yield the sections on the method, the steps, the dataset, the machine and the experiment file."""
    has_rounds = any(trial.round is not None for trial in run.trials)
    yield from section(
        "Method",
        *map(Paragraph, (*_METHOD, *([_ROUNDS] if has_rounds else ()), *([_SEARCH] if run.search else ()))),
    )
    descriptions = [
        (name, STEPS[kind].help) for name in run.steps if (kind := run.kinds.get(name, name)) in STEPS
    ]
    yield TableBlock.of(("Step", "Work"), descriptions)
    for name, origin in run.origins.items():
        suffix = f" of {name}" if name else ""
        for step, sql in origin.sql.items():
            title = f"The SQL of {step} in {name}" if name else f"The SQL of {step}"
            yield from section(title, Code(sql), level=3)
        dataset_notes = list(origin.dataset.notes) if origin.dataset else []
        yield from section(f"The dataset{suffix}", Bullets(dataset_notes), level=3)
        yield from _machine_blocks(run, origin, f"Machine{suffix}")
        yield from section(f"The experiment file{suffix}, for repeating the run", Code(origin.experiment))


def differing_defaults(run: Run) -> list[Block]:
    """Return a table of the InnoDB variables that differ between variants although the experiment did not set
    them.
    """
    differing = differing_variables(run)
    rows = ([name, *values.values()] for name, values in differing.items())
    table = TableBlock.of(("Variable", *next(iter(differing.values()), ())), rows)
    return [Collapsible("InnoDB defaults that differ between the variants", [table])] if differing else []


def _machine_blocks(run: Run, origin: Run, title: str) -> Iterator[Block]:
    """Yield the description of the machine and disks of `origin`, one of the runs that `run` was combined
    from.
    """
    trials = [trial for trial in run.trials if run.origin_of(trial) is origin]
    facts = {
        "Machine": describe_machine(origin.machine) if origin.machine else "",
        "Runtime": origin.machine.get("runtime", "" if origin.hosts else origin.runtime),
        **{
            f"Host {host}": f"{describe_machine(machine)}; {machine.get('runtime')}"
            for host, machine in origin.hosts.items()
        },
        "Servers": ", ".join(
            sorted(
                {f"{one.server_version} ({one.variant['server']})" for one in trials if one.server_version}
            )
        ),
        "Disks": ", ".join(sorted({trial.disk["folder"] for trial in trials if "folder" in trial.disk})),
        "Storage Workbench": origin.workbench_version,
    }
    yield from section(title, TableBlock.of((), ((name, text) for name, text in facts.items() if text)))
    for emulation in origin.emulation_probes:
        yield from _emulation_blocks(emulation, trials)
    for probe in origin.disk_probes:
        yield Heading(f"Disk probe: {probe_location(probe)}", 3)
        disk = f"{probe.model or probe.device}, {probe.kind}, {probe.filesystem}"
        yield Paragraph(f"{disk}. Probed on {probe.taken:%Y-%m-%d}; higher is better.", "muted")
        yield TableBlock.of((), disk_readings(probe).items(), has_numbers=True)


def _emulation_blocks(probe: EmulationProbe, trials: list[Trial]) -> Iterator[Block]:
    """Yield an emulated disk's figures beside its probe's, and the emulator's use of the processor."""
    profile = profile_of({DISK_PROFILE.name: probe.profile})
    assert profile
    yield Heading(f"Emulated disk: {profile.title or profile.description}", 3)
    steps = [
        step
        for trial in trials
        for step in trial.steps
        if trial.variant.get(DISK_PROFILE.name) == probe.profile and step.emulator_cpu_seconds is not None
    ]
    seconds = sum((step.seconds or 0) + (step.settle_seconds or 0) for step in steps)
    cores = per(sum(step.emulator_cpu_seconds or 0 for step in steps), seconds)
    rows = {
        "The profile": describe_figures(profile.iops, profile.bytes_per_second, profile.latency_seconds),
        "The probe": describe_figures(probe.iops, probe.bytes_per_second, probe.latency_seconds),
        "The emulator's CPU during the steps": NOT_MEASURED if cores is None else CORES.format(cores),
    }
    yield TableBlock.of((), rows.items())
