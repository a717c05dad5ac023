"""The warnings that a reader should see before trusting a run's figures, and the trials that did not finish.

Each warning comes with its remedy.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from workbench.model.records import DatasetFacts, Run, SearchStage, Status, Trial
from workbench.model.step_result import StepResult
from workbench.model.units import MIB, format_count
from workbench.results.advice.disk_warnings import disk_warnings, probe_location
from workbench.results.advice.mix_warnings import coverage_warnings, mix_warnings
from workbench.results.combining import differences_between_parts
from workbench.results.statistics.comparison import Comparison
from workbench.results.statistics.variant_results import VariantResult
from workbench.steps import STEPS
from workbench.steps.backup import BackupResult, restore_of
from workbench.steps.load import SIZE, SIZE_IN_USE, load_of
from workbench.steps.range import RangeResult
from workbench.steps.workload import WorkloadResult, traffic_of

RAN_ONCE = "Each variant ran once, so any difference in time may be chance. Add repeats to find out."
_MOST_LABELS = 3
_SATURATED_CPU_SHARE = 0.85
_LEAST_SHARE_OF_RATE = 0.95
_SMALL_DATA_BYTES = 16 * MIB
_LARGE_RESERVED_SHARE = 0.1
_SHORT_QUERY_SECONDS, _SHORT_STEP_SECONDS = 0.05, 1
_LATE_SHARE = 0.1
_BUSY_CORES, _BUSY_SHARE = 0.5, 0.1
_INFORMATIONAL_VARIABLES = (
    "innodb_version",
    "innodb_buffer_pool_size_auto_min",
    "innodb_buffer_pool_size_max",
)


def caveats(comparison: Comparison) -> list[str]:
    """Return every warning about the variants that are shown."""
    warnings = further_caveats(comparison)
    trials = comparison.shown_run.trials
    is_unrepeated = all(trial.repeat == 1 and not trial.stage for trial in trials)
    if any(trial.status is Status.DONE for trial in trials) and is_unrepeated:
        warnings.append(RAN_ONCE)
    return warnings


def further_caveats(comparison: Comparison) -> list[str]:
    """Return the warnings to show after a briefing, which already says if each variant ran only once."""
    run = comparison.shown_run
    measured = [variant for variant in comparison.charted if any(trial.steps for trial in variant.trials)]
    if run.search:  # an option's warnings say nothing about the plans
        measured = [one for one in measured if one is comparison.baseline or run.is_plan(one.index)]
    labels_by_warning: dict[str, dict[int, str]] = defaultdict(dict)
    for variant in measured:
        for text in _variant_caveats(variant, comparison):
            labels_by_warning[text][variant.index] = variant.label
    warnings = [
        f"The runs differ in the {name}, so the variants may not be the cause of every difference. Run them "
        "as one experiment to be sure."
        + "".join(f" In {part}: {value.rstrip('.')}." for part, value in values.items())
        for name, values in differences_between_parts(run)
    ]
    warnings += [
        text
        if len(labels) == len(measured)
        else f"{text} ({_join_labels(comparison.choices.labels_for(labels))})"
        for text, labels in labels_by_warning.items()
    ]
    if len({step.written_source for trial in run.trials for step in trial.steps} - {None}) > 1:
        warnings.append(
            "Some writes were counted at the device and some at the server's process, which misses the "
            "filesystem's journal. Compare them with care, or give every variant a filesystem such as ext4."
        )
    if len({variant.axes.get("host") for variant in measured}) > 1:
        warnings.append(
            "The variants ran on different machines. To judge an option, compare those of one host."
        )
    if any(load.measured_in and not load.measured_in_repeat for load in map(load_of, run.trials) if load):
        warnings.append(
            "Variants that differ only after the load step share that step's figures. In each repeat one "
            "of them loaded the data, and the others started from a copy of its files."
        )
    for origin in run.origins.values():
        warnings += [
            f"{probe_location(probe)}: {warning}"
            for probe in origin.disk_probes
            for warning in disk_warnings(probe)
        ]
        warnings += [*origin.notes, *coverage_warnings(origin)]
        if origin.dataset:
            warnings += _dataset_warnings(origin.dataset)
        if measured and origin.dataset and origin.dataset.logical_bytes < _SMALL_DATA_BYTES:
            warnings.append(
                "The tables are small, so half-empty pages make up much of each size. Use more rows before "
                "you decide."
            )
    return list(dict.fromkeys(warnings))


def _dataset_warnings(dataset: DatasetFacts) -> list[str]:
    if dataset.warnings is not None:
        return list(dataset.warnings)
    # Older runs and cached datasets hold their only warning, about a truncated dump, among the notes.
    return [note for note in dataset.notes if note.endswith("may be cut short.")]


def differing_variables(run: Run) -> dict[str, dict[str, str]]:
    """Return the InnoDB settings that differ between variants although no axis sets them.

    The result maps each setting's name to its value by variant label.
    """
    trials = [trial for trial in run.trials if "innodb_page_size" in trial.settings]
    names = [name for name in trials[0].variables if name.startswith("innodb_")] if trials else []
    return {
        name: {trial.label: trial.variables[name] for trial in trials}
        for name in names
        if name not in _INFORMATIONAL_VARIABLES
        and all(name in trial.variables and name not in trial.settings for trial in trials)
        and len({trial.variables[name].lower() for trial in trials}) > 1
    }


def _join_labels(labels: list[str]) -> str:
    if len(labels) <= _MOST_LABELS + 1:
        return "; ".join(labels)
    return f"{'; '.join(labels[:_MOST_LABELS])}; and {len(labels) - _MOST_LABELS} more"


def _variant_caveats(variant: VariantResult, comparison: Comparison) -> Iterator[str]:
    for trial in variant.trials:
        if trial.steps and trial.stage not in (SearchStage.SCREEN, SearchStage.MIGRATION):
            yield from _trial_caveats(trial)
        cores = int(comparison.run.machine_of(trial).get("cores", 0))
        if any((step.foreign_cores or 0) > max(_BUSY_CORES, _BUSY_SHARE * cores) for step in trial.steps):
            yield (
                "The machine was busy with other work, which slows the steps. Stop that work, and add "
                "repeats."
            )
    if len({trial.server_version for trial in variant.trials} - {None}) > 1:
        yield "The server's version changed between the repeats. Run the experiment again."
    size, size_in_use = variant.median(SIZE), variant.median(SIZE_IN_USE)
    has_reserve = size and size_in_use and size - size_in_use > _LARGE_RESERVED_SHARE * size
    if has_reserve and comparison.size is not SIZE_IN_USE:  # the size in use leaves that space out
        yield (
            "Over a tenth of the size on disk is space that the files reserve in advance. Use more rows "
            "before you decide."
        )
    if not comparison.baseline_of(variant):
        yield (
            "The baseline did not run under the same conditions, so there is nothing to compare with. Run "
            "the baseline under those conditions too. If you are free to choose them in production, list "
            "them under choose instead."
        )
    # A run with a precision adds the repeats by itself, and its intervals show what an outlier costs.
    for figure in () if comparison.run.budget_seconds else comparison.figures:
        if figure.charted and (spread := variant.spread(figure)) and spread.outliers:
            yield (
                f"In one repeat, the {figure.phrase} lies far from the others. That outlier was kept. Add "
                "repeats."
            )


def _trial_caveats(trial: Trial) -> Iterator[str]:
    yield from trial.notes
    for name, setting in trial.settings.items():
        if setting.rounded:
            yield f"The server rounded {name} from {setting.requested} to {setting.effective}."
    load = trial.step("load")
    has_other_purpose = "backup" in trial.variant or any(map(traffic_of, trial.steps))
    compares_storage = any(step.kind in ("range", "update") for step in trial.steps) or not has_other_purpose
    if (
        compares_storage
        and load
        and trial.cache_bytes
        and max(load.file_bytes or 0, load.logical_bytes or 0) <= trial.cache_bytes
    ):
        yield "The data fits in the cache, which hides what compression costs. Lower cache, or add rows."
    if load and load.written_bytes is None and load.seconds is not None:
        yield (
            "Bytes written are not measured, because the server's own count is missing or misleading on this "
            'kernel or disk. Set filesystem = "ext4" to count at a device.'
        )
    if trial.uses_system_cache and "memory" not in trial.variant:
        yield (
            "The engine also reads through the operating system's page cache, so it has more memory than "
            "the cache setting gives it, which favours its times. Set memory to limit both."
        )
    if trial.uses_system_cache and any(step.written_source == "process" for step in trial.steps):
        yield (
            "Buffered writes were counted at the process, which for updates can differ widely from what "
            'reached the disk. Set filesystem = "ext4" to count at a device.'
        )
    if load and trial.variant.get("fs_codec", "none") != "none" and load.written_by:
        yield "The engine's own write counters give the bytes before the filesystem compressed them."
    backups = trial.results(BackupResult)
    if trial.status is Status.DONE and not all(restore_of(trial, backup.name) for backup in backups):
        yield 'The backup was never restored, so it is not proven. Add "restore" to steps.'
    if backups and "emulated" in trial.disk:
        yield "The backup was kept on a real disk, and only the server's own disk was emulated."
    elif backups and "backup_disk" not in trial.variant:
        yield "The backup shared the server's disk. Set backup_disk to measure it as you would run it."
    for step in trial.steps:
        if step.not_applicable:
            yield f"The step {step.name} does not apply. {step.not_applicable}"
        yield from _workload_caveats(step)
        if isinstance(step, WorkloadResult) and step.queries:
            yield from mix_warnings(step)
        least_seconds = _SHORT_QUERY_SECONDS if step.operations == 1 else _SHORT_STEP_SECONDS
        seconds = sum(step.sample_seconds or ()) if isinstance(step, RangeResult) else 0
        if step.latency_seconds and (seconds or step.seconds or 0) < least_seconds and trial.round is None:
            has_count = isinstance(step, WorkloadResult) or (
                step.kind in STEPS and "count" in STEPS[step.kind].options
            )
            remedy = "Raise its count, or its seconds." if has_count else "Use more rows."
            yield f"The step {step.name} was too short to time well. {remedy}"
        if (step.late_request_share or 0) > _LATE_SHARE:
            yield (
                f"The emulated disk answered many requests late in the step {step.name}, so it was slower "
                "than its profile. Stop other work, or use a faster disk or more cores."
            )
        if step.cold is False:
            on_pool = step.written_source == "pool"
            remedy = (
                "ZFS kept the data in its ARC; use more rows than that holds."
                if on_pool
                else "Use more rows."
            )
            yield f"The step {step.name} was not cold: it read nothing from storage. {remedy}"
        if step.settled is False:
            yield (
                f"Writes had not settled after the step {step.name}, so some are missing from its figures. "
                "Stop other work on that disk, or use fewer rows."
            )


def _workload_caveats(step: StepResult) -> Iterator[str]:
    if not (traffic := traffic_of(step)) or not step.seconds:
        return
    is_behind_rate = (
        traffic.rate and (step.operations or 0) / step.seconds < _LEAST_SHARE_OF_RATE * traffic.rate
    )
    if is_behind_rate:
        yield (
            f"The step {step.name} fell behind its rate, so its latencies are mostly time spent waiting to "
            "be sent. Lower the rate."
        )
    # A worker that saturates its core delays the replies. On shared cores, so does a client that uses more
    # CPU time than the server.
    is_saturated = traffic.busiest_worker_cpu_seconds > _SATURATED_CPU_SHARE * step.seconds
    uses_more_cpu_than_server = (step.client_cpu_seconds or 0) > max(
        step.server_cpu_seconds or 0, step.seconds / 2
    )
    if (is_behind_rate or not traffic.rate) and (is_saturated or uses_more_cpu_than_server):
        yield (
            f"The client was the bottleneck in the step {step.name}, so the server can do more than is "
            "shown. Use more cores, or statements that send and return less."
        )


class UnfinishedTrials(NamedTuple):
    """The trials that ended with the same status for the same cause."""

    status: Status
    cause: str
    trials: list[Trial]
    labels: list[str]
    """The labels of the trials' variants, or a choice's label if all its variants are affected."""

    @property
    def subject(self) -> str:
        return "; ".join(self.labels)

    @property
    def extent(self) -> str:
        """A phrase such as "3 trials failed", or the word for a skipped trial."""
        if self.status is Status.SKIPPED:
            return str(self.status)
        return f"{format_count(len(self.trials), 'trial')} {self.status}"


def unfinished_trials(comparison: Comparison, *statuses: Status) -> list[UnfinishedTrials]:
    """Group the shown trials that have one of these statuses by the first line of their reason."""
    groups: dict[tuple[Status, str], list[Trial]] = defaultdict(list)
    for trial in comparison.shown_run.trials:
        if trial.status in statuses:
            groups[trial.status, (trial.reason or "").partition("\n")[0]].append(trial)
    return [
        UnfinishedTrials(
            *key,
            trials,
            comparison.choices.labels_for({trial.variant_index: trial.label for trial in trials}),
        )
        for key, trials in groups.items()
    ]
