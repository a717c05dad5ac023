"""Collects a run's figures from its steps, and chooses those that lead the views."""

from workbench.model.figure import Figure, normalise_key
from workbench.model.records import Run
from workbench.steps import STEPS, workloads_of
from workbench.steps.backup import ADDED_SIZE, CHAIN_SIZE, BackupResult
from workbench.steps.base import STORAGE_SECTION
from workbench.steps.galera_join import GaleraJoin
from workbench.steps.load import LOAD_TIME, SIZE, SIZE_IN_USE, WRITE_AMPLIFICATION, load_of
from workbench.steps.point_in_time import PointInTime
from workbench.steps.range import RANGE_TIME
from workbench.steps.replica import SUSTAINED_RATE, Replica, ReplicaResult
from workbench.steps.update import UPDATE_TIME
from workbench.steps.workload import p99, throughput

_LEADING_STORAGE_FIGURES = {figure.name for figure in (SIZE, SIZE_IN_USE, WRITE_AMPLIFICATION, RANGE_TIME)}


def sections_of(run: Run) -> dict[str, list[Figure]]:
    """Return the figures that the run has or will have, by their heading."""
    loads = filter(None, map(load_of, run.trials))
    has_reserve = any(load.used_bytes and load.used_bytes != load.data_bytes for load in loads)
    limited = set(map(normalise_key, run.goal.limits))

    def is_shown(figure: Figure) -> bool:
        if limited & {figure.key.replace("-", "_"), figure.name}:  # a limit may come before its figure
            return True
        if figure is SIZE_IN_USE:
            return has_reserve
        return not figure.optional or any(figure.of(trial) is not None for trial in run.trials)

    sections: dict[str, list[Figure]] = {}
    for name in _known_steps(run):
        for title, figures in STEPS[run.kind_of(name)].sections(name).items():
            sections.setdefault(title, []).extend(filter(is_shown, figures))
    storage = sections.pop(STORAGE_SECTION, [])
    storage.sort(key=lambda figure: figure.name not in _LEADING_STORAGE_FIGURES)
    if is_about_storage(run):
        sections = {STORAGE_SECTION: storage} | sections
    else:
        sections[STORAGE_SECTION] = storage
    return {title: figures for title, figures in sections.items() if figures}


def figures_of(run: Run) -> list[Figure]:
    return [figure for figures in sections_of(run).values() for figure in figures]


def headlines_of(run: Run) -> list[Figure]:
    """Return the three figures that lead every view: size, write amplification and query time.

    A run that only backs up, restores or recovers has no query, and is led by the figures of those steps.
    """
    workloads = workloads_of(run)
    ranked = [
        *_for_each_step(run, SIZE, WRITE_AMPLIFICATION, RANGE_TIME),
        *(p99(name) for name in workloads if name in run.steps),
        *_for_each_step(run, UPDATE_TIME, LOAD_TIME),
    ]
    if not (is_about_storage(run) or workloads):
        ranked = [*_other_headlines(run), *ranked]
    return ranked[:3]


def default_priority(run: Run) -> Figure:
    """Return the figure that decides until the user names one."""
    if is_about_storage(run):
        return SIZE
    throughputs = (throughput(name) for name in workloads_of(run) if name in run.steps)
    return [*_other_headlines(run), *throughputs, SIZE][0]


def for_first_step(run: Run, figure: Figure) -> Figure:
    """Return the figure for the run's first step of its kind, whatever that step is called."""
    return next(iter(_for_each_step(run, figure)), figure)


def _known_steps(run: Run) -> list[str]:
    """Return the run's steps whose kinds this installation has, in the order of STEPS and workloads last."""
    kinds = [kind for kind, step in STEPS.items() if not step.is_workload]
    workloads = [name for name in workloads_of(run) if name in run.steps]
    return [*(name for kind in kinds for name in run.steps_of(kind)), *workloads]


def _for_each_step(run: Run, *figures: Figure) -> list[Figure]:
    """Return each figure once for every step of its kind."""
    return [figure.for_step(name) for figure in figures for name in run.steps_of(figure.step)]


def _other_headlines(run: Run) -> list[Figure]:
    """Return the headline figures of the steps that are neither about storage nor workloads."""
    steps = [step for step in STEPS.values() if step.section != STORAGE_SECTION and not step.is_workload]
    figures = [
        figure
        for step in steps
        for figure in step.figures
        if figure.headline and figure not in (CHAIN_SIZE, SUSTAINED_RATE)
    ]
    # A run that builds a replica, replays a log or takes a chain is about that, more than about one backup.
    figures.sort(key=lambda figure: figure.step not in (PointInTime.name, Replica.name, GaleraJoin.name))
    has_chain = any(len(one.chain) > 2 for trial in run.trials for one in trial.results(BackupResult))
    if has_chain and not run.steps_of(PointInTime.name):
        figures[:1] = [CHAIN_SIZE, ADDED_SIZE]
    # Where all replicas come from the same kind of backup, the question is whether they keep up.
    has_rate = any(one.sustained_rate for trial in run.trials for one in trial.results(ReplicaResult))
    if has_rate and len({trial.variant.get("backup") for trial in run.trials}) == 1:
        figures.insert(0, SUSTAINED_RATE)
    return _for_each_step(run, *figures)


def is_about_storage(run: Run) -> bool:
    """Return whether the run has a storage step other than the load, which every run has."""
    steps = filter(None, (STEPS.get(run.kind_of(name)) for name in run.steps))
    return any(step.section == STORAGE_SECTION and not step.comes_first for step in steps)
