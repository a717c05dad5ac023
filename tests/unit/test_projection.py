"""Production is projected table by table, and only what grows is scaled."""

import json
from dataclasses import replace

import pytest
from openpyxl import load_workbook

from support import made_up_run, made_up_trial, report_of
from sweeps import RESERVED_BYTES, advice_on, sweep
from workbench.model.errors import BadInput
from workbench.model.records import Goal
from workbench.model.units import GIB, KIB, MIB, TIB
from workbench.results.advice.caveats import caveats
from workbench.results.formatting import rough_bytes, rough_seconds
from workbench.results.projection.production import Production
from workbench.results.projection.table_sizes import SizeModel, StoredTable
from workbench.results.reports import write_report
from workbench.steps.backup import BACKUP_SIZE, BackupResult
from workbench.steps.load import SIZE, SIZE_IN_USE
from workbench.steps.restore import DOWNTIME, RESTORE_TIME, RestoreResult

RUN = sweep()


def test_the_verdict_and_the_estimate_leave_reserved_space_out_alike():
    measured, projected = advice_on(RUN), advice_on(RUN, production={"size": "2T"})

    assert measured.comparison.difference(measured.winner, SIZE).change == "−33%"
    assert "20.0 MiB, −60% against InnoDB" in measured.verdict
    assert "about 820 GiB in production, −60% against InnoDB" in projected.verdict
    assert projected.projection.scaled(SIZE, projected.winner) == pytest.approx(0.4 * 2 * TIB, rel=1e-3)
    assert projected.projection.scaled(SIZE, projected.comparison.baseline) == pytest.approx(2 * TIB)


@pytest.mark.parametrize(
    ("used_bytes", "other_storage", "warns"),
    [(890, "page-compressed", True), (910, "page-compressed", False), (890, "innodb", False)],
)
def test_reserved_space_over_a_tenth_is_a_warning_unless_the_size_in_use_decides(
    used_bytes, other_storage, warns
):
    # Without sizes by table, the size in use of page-compressed tables is not known.
    other = made_up_trial(1, "Other", data_bytes=1000, used_bytes=990)
    other = replace(other, variant=other.variant | {"storage": other_storage})
    run = made_up_run(made_up_trial(0, data_bytes=1000, used_bytes=used_bytes), other)
    assert any("reserve in advance" in text for text in caveats(advice_on(run).comparison)) == warns


def test_lookup_tables_do_not_grow():
    projection = advice_on(RUN, production={"rows": "1,002,004"}).projection
    assert projection.table_factors == pytest.approx({"events": 10, "photos": 10, "plans": 1})
    assert "These small lookup tables do not grow: plans." in projection.assumptions[1]


def test_a_table_s_own_size_changes_the_saving():
    advice = advice_on(RUN, production={"size": "1000G", "table.Photos.size": "900G"})
    before, after = map(advice.projection.table_bytes, (advice.comparison.baseline, advice.winner))

    assert (before["photos"], before["events"]) == pytest.approx((900 * GIB, 100 * GIB), rel=1e-3)
    assert (after["photos"], after["events"]) == pytest.approx((900 * GIB, 25 * GIB), rel=1e-3)
    assert sum(after.values()) == pytest.approx(advice.projection.scaled(SIZE, advice.winner))


def test_tables_without_a_size_of_their_own_stay_as_they_are_unless_a_total_is_given():
    projection = advice_on(RUN, production={"table.events.rows": "1,000,000"}).projection
    assert projection.table_factors == pytest.approx({"events": 10, "photos": 1, "plans": 1})


def test_a_sample_knows_each_table_s_size():
    full = {"events": 100_000_000, "photos": 400, "plans": 4}
    by_table = {name: replace(one, full_rows=full[name]) for name, one in RUN.dataset.by_table.items()}
    run = replace(RUN, dataset=replace(RUN.dataset, by_table=by_table, full_rows=sum(full.values())))

    assert advice_on(run).projection.table_factors == {"events": 1000, "photos": 2, "plans": 1}
    doubled = advice_on(run, production={"rows": "200,000,804"}).projection.table_factors
    assert doubled == pytest.approx({"events": 2000, "photos": 4, "plans": 1})


@pytest.mark.parametrize(
    ("production", "message"),
    [
        ({"table.event.size": "1T"}, 'no table "event". The nearest is "events"'),
        ({"table.events.size": "1T", "table.events.rows": "5"}, "not both"),
        ({"table.events.size": "2T", "size": "1T"}, "add up to more"),
        ({"table.events.size": "500"}, "The table events: .* has no unit"),
        ({"endurance": "a lot"}, "is not a rating"),
    ],
)
def test_a_fact_that_cannot_be_read_names_the_cause(production, message):
    with pytest.raises(BadInput, match=message):
        advice_on(RUN, production=production)


def test_innodb_s_files_reserve_more_as_they_grow():
    large = StoredTable(1, 12 * MIB, 4 * MIB, 0, 1, MIB, 4 * MIB)
    small = StoredTable(1, 600 * KIB, MIB / 2, 0, 1, MIB, MIB / 2)
    model = SizeModel({"large": large, "small": small})

    assert model.table_bytes("large", 1) == large.data_bytes
    assert model.table_bytes("small", 10) / MIB == pytest.approx(5 + 8, abs=0.1)
    assert model.table_bytes("large", 10) / MIB == pytest.approx(40 + 8 + 3.5, abs=0.5)
    assert model.table_bytes("large", 1e6) / MIB == pytest.approx(4.04e6, rel=1e-4)


def test_an_older_run_s_uncompressed_pages_are_not_taken_for_its_size():
    plain = made_up_trial(0, data_bytes=300, used_bytes=150)
    pages = made_up_trial(1, "Pages", data_bytes=200, used_bytes=150)
    run = made_up_run(plain, replace(pages, variant=pages.variant | {"storage": "page-compressed"}))

    advice = advice_on(run, production={"size": "3T"})

    assert advice.winner.text(SIZE_IN_USE) == "not measured"
    assert advice.projection.scaled(SIZE, advice.winner) == pytest.approx(2 * TIB)
    assert "reserved space is multiplied too" in advice.projection.assumptions[1]


def restored(backup, backup_bytes, **axes):
    """A thousand times the rows. Starting took 3 s of the restore's 5 s."""
    first = sweep({"innodb": {1: 1}}, (1,)).trials[0]
    load = first.steps[0]
    steps = (
        load,
        BackupResult("backup", seconds=1, backup_bytes=backup_bytes, logical_bytes=load.logical_bytes),
        RestoreResult(
            "restore",
            seconds=5,
            phases={"restore": 1.5, "sync": 0.5, "start": 3},
            restart_seconds=7,
            data_bytes=load.data_bytes,
            verified=True,
        ),
    )
    trial = replace(first, variant=first.variant | {"backup": backup} | axes, steps=steps)
    run = replace(RUN, trials=(trial,), steps=("load", "backup", "restore"), kinds={})
    advice = advice_on(run, production={"rows": "100,200,004"})
    return advice.projection, advice.winner


def test_a_restore_does_not_multiply_the_server_s_start():
    projection, variant = restored("mysqldump", 40 * MIB)
    assert projection.scaled(RESTORE_TIME, variant) == pytest.approx(2 * 1000 + 3, rel=1e-4)
    assert projection.scaled(DOWNTIME, variant) == pytest.approx(2 * 1000 + 3 + 7, rel=1e-4)


def test_a_copy_of_the_files_does_not_multiply_logs_and_reserved_space():
    fixed_bytes = 2 * RESERVED_BYTES + 110 * MIB
    projection, variant = restored("cold-copy", 50 * MIB + fixed_bytes)

    assert projection.scaled(BACKUP_SIZE, variant) == pytest.approx(50_000 * MIB + fixed_bytes, rel=1e-3)
    assert projection.scaled(RESTORE_TIME, variant) == pytest.approx(2 * 50_150 / 200 + 3, rel=1e-3)
    assert "upper bounds" not in " ".join(projection.assumptions)
    assert "upper bounds" in " ".join(restored("cold-copy", MIB, backup_codec="zstd")[0].assumptions)


def test_estimates_have_two_significant_digits():
    times = {0.0123: "12 ms", 7.34: "7.3 s", 1234: "21 min", 115_380: "32 h", 1e6: "12 days"}
    sizes = {123: "120 B", 687 * GIB: "690 GiB", 999 * GIB: "0.98 TiB", 2 * TIB: "2.0 TiB"}
    assert {one: rough_seconds(one) for one in times} == times
    assert {one: rough_bytes(one) for one in sizes} == sizes


@pytest.mark.parametrize("typed", ["1200T", "1200 TB", "1,200 TBW", "1200", "1.2 PB", "1200tb"])
def test_endurance_is_in_decimal_terabytes(typed):
    assert Production({"endurance": typed}).facts["endurance"] == pytest.approx(1200e12)
    assert Production({"endurance": "2 TiB"}).facts["endurance"] == 2 * TIB


def test_reports_have_each_table_s_data_and_indexes(tmp_path):
    run = replace(RUN, goal=Goal(priority="size", production={"size": "1000G"}))

    text = report_of(run, ".md")
    assert "| events | ≈ 800 GiB | ≈ 200 GiB (−75%) | ≈ 300 GiB (−62%) |" in text
    assert "| events | 8.00 MiB | 2.00 MiB (−75%) | 3.00 MiB (−62%) |" in text
    document = json.loads(report_of(run, ".json"))
    assert document["trials"][0]["tables"]["events"]["data_bytes"] == 60 * MIB
    assert document["variants"][0]["estimated_table_bytes"]["plans"] == 16 * KIB
    write_report(run, tmp_path / "report.xlsx")
    row = [cell.value for cell in load_workbook(tmp_path / "report.xlsx")["Tables"][2]]
    assert row[1:7] == ["events", 100_000, 60 * MIB, 40 * MIB, 32 * MIB, 8 * MIB]
