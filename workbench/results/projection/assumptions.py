"""The sentences that state the assumptions behind the estimates for production."""

from collections.abc import Iterator

from workbench.model.figure import Figure
from workbench.model.units import MIB, format_bytes, format_count
from workbench.options.filesystems.disk_profiles import profile_of
from workbench.results.formatting import join_with_and, rough_bytes, rough_number, truncate_list
from workbench.results.projection.growth import Growth
from workbench.results.projection.production import TERABYTE, Production
from workbench.results.projection.scaling import fixed_seconds, is_physical, is_plain_copy
from workbench.results.statistics.comparison import Comparison
from workbench.steps.load import SIZE, SIZE_IN_USE
from workbench.steps.restore import RESTORE_TIME, RestoreResult

_SMALL_DATA_BYTES = 16 * MIB
_SHORT_RESTORE_SECONDS = 5


def assumptions(
    comparison: Comparison,
    production: Production,
    growth: Growth,
    estimate_keys: set[str],
    write_figure: Figure,
) -> Iterator[str]:
    """Yield the assumptions behind the estimates that are shown.

    `estimate_keys` names those estimates. `write_figure` is the measured figure by which production's writes
    are scaled.
    """
    facts = production.facts
    if growth.overall:
        yield from _size_assumptions(comparison, facts, growth)
    if "backup_bytes" in estimate_keys:
        yield f"You keep {format_count(round(facts.get('backups', 1)), 'full backup')}."
    if estimate_keys & {"backup_bytes", "restore_seconds"}:
        yield from _backup_assumptions(comparison, "restore_seconds" in estimate_keys)
    if "monthly_cost" in estimate_keys:
        prices = facts["price"], facts.get("backup_price", facts["price"])
        disk_price, backup_price = (production.with_currency(f"{price:g}") for price in prices)
        for_backups = f", and {backup_price} for backups" if "backup_bytes" in estimate_keys else ""
        yield f"A GiB costs {disk_price} a month{for_backups}. Replicas and free space are not included."
    if "daily_written_bytes" in estimate_keys:
        yield (
            f"{comparison.baseline_choice.label} writes {format_bytes(facts['writes'])} a day. The other "
            f"choices' writes are scaled from that by the figure “{write_figure.heading}”."
        )
    if "ssd_years" in estimate_keys:
        yield f"The SSD is rated for {facts['endurance'] / TERABYTE:,g} TB written, and holds nothing else."


def _size_assumptions(comparison: Comparison, facts: dict[str, float], growth: Growth) -> Iterator[str]:
    baseline, dataset = comparison.baseline_choice.label, growth.dataset
    if "size" in facts:
        amount = f"{format_bytes(facts['size'])} as {baseline} stores it"
    elif "rows" in facts or not growth.given:
        amount = format_count(round(facts.get("rows") or (dataset and dataset.full_rows) or 0), "row")
    else:
        amount = f"about {rough_bytes(growth.total('size', growth.factors))} as {baseline} stores it"
    yield (
        f"Production holds {amount}, {rough_number(growth.overall or 0)} times the measured data. Its rows "
        "compress like the measured ones, and its tables are as compact as freshly loaded ones."
    )
    if growth.factors:
        yield _table_assumptions(growth, has_total=bool(facts.keys() & {"size", "rows"}))
    elif comparison.size is SIZE and SIZE_IN_USE in comparison.figures:
        yield (
            "This run did not record the size in use for every variant, so reserved space is multiplied "
            "too. Run the experiment again for a closer estimate."
        )
    if dataset and dataset.full_bytes:
        yield f"The live database reported {format_bytes(dataset.full_bytes)} for these tables."
    if (comparison.baseline.median(comparison.size) or 0) < _SMALL_DATA_BYTES:
        yield (
            "The measured tables are under 16 MiB, so their half-empty pages and blocks are "
            "multiplied too. Use more rows for a closer estimate."
        )


def _table_assumptions(growth: Growth, has_total: bool) -> str:
    sentences = [
        "Each table is projected from the bytes that its rows use, and its reserved space counts once."
    ]
    if growth.given:
        sentences.append(f"You gave the size of {join_with_and(truncate_list(list(growth.given)))}.")
    if growth.lookup_tables:
        sentences.append(
            f"These small lookup tables do not grow: {join_with_and(truncate_list(growth.lookup_tables))}."
        )
    if len(growth.factors) > max(len(growth.given) + len(growth.lookup_tables), 1):
        subject = "The other tables" if growth.given or growth.lookup_tables else "The tables"
        if growth.is_sampled:
            sentences.append(f"{subject} have the proportions of the database that was sampled.")
        elif has_total:
            sentences.append(f"{subject} keep the proportions that they have in the dataset.")
        else:
            sentences.append(f"{subject} stay as large as they were measured.")
    return " ".join(sentences)


def _backup_assumptions(comparison: Comparison, has_restore: bool) -> Iterator[str]:
    trials = [trial for variant in comparison.charted for trial in variant.trials]
    if has_restore:
        yield (
            "A restore takes time in proportion to its backup, on a machine like the measured one, and the "
            "server starts as quickly as it did. It will be slower once the indexes outgrow the memory."
        )
    if has_restore and any(profile_of(trial.variant) for trial in trials):
        yield "No restore is faster than its emulated disk can write production's tables."
    restores = [step for trial in trials for step in trial.results(RestoreResult) if step.seconds]
    scaled_seconds = [(step.seconds or 0) - fixed_seconds(RESTORE_TIME, step) for step in restores]
    if any(seconds < _SHORT_RESTORE_SECONDS for seconds in scaled_seconds):
        yield (
            f"A restore that took under {_SHORT_RESTORE_SECONDS} s gets too long an estimate, because the "
            "start-up time of its tools is multiplied too. Use more rows for a closer estimate."
        )
    if any(is_physical(trial) and not is_plain_copy(trial) for trial in trials):
        yield (
            "If a physical backup is compressed, or fills the holes in sparse files, its logs and system "
            "files are multiplied along with the tables. Its estimates are therefore upper bounds."
        )
