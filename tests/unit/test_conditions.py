"""A variant is compared with the baseline under the same conditions, wherever it is shown."""

import csv
import html
import io
import json
import re
import shutil
import subprocess
from dataclasses import asdict, replace

import pytest

from support import CHECKOUT, report_of
from sweeps import P99_MS, advice_on, failing, sweep
from workbench.model.errors import BadInput
from workbench.model.records import Goal, Status
from workbench.results.advice.caveats import caveats
from workbench.results.charts.bars import figure_bars
from workbench.results.charts.canvas import TextShape
from workbench.results.charts.heat_map import variants_by_cell
from workbench.results.charts.selection import detail_charts, overview_charts
from workbench.results.charts.slides import slides
from workbench.results.combining import combine_runs
from workbench.results.reports import write_report
from workbench.results.reports.fonts import text_width
from workbench.results.statistics.comparison import Comparison
from workbench.runner.execution import new_run
from workbench.steps.workload import p99

P99, AT_32 = p99("reads"), 2
GOAL = {"baseline": AT_32, "limits": {"size": "-40%", "p99": "20%"}}


def words(chart):
    return [mark.text for mark in chart.lay_out(1000, 400, text_width).shapes if isinstance(mark, TextShape)]


def test_few_threads_do_not_make_a_choice_win():
    advice = advice_on(sweep(), **GOAL)

    assert advice.chosen.label == "Page-compressed zlib"
    assert advice.verdict == (
        "By size in use within the limits, only Page-compressed zlib can be chosen: 25.0 MiB, "
        "−50% against InnoDB."
    )
    reasons = {reason for variant, reason in advice.rejected.items() if "Barracuda" in variant.label}
    assert reasons == {"With 8 threads, its latency p99 of reads is 80.0 ms; the limit is 48.0 ms."}


def test_a_limit_broken_under_one_condition_rules_a_choice_out_until_that_is_hidden():
    run = sweep(P99_MS | {"pages": {1: 5, 8: 20, 32: 150}})
    advice = advice_on(run, **GOAL)
    assert advice.winner is None
    assert "The nearest miss is Page-compressed zlib. With 32 threads, its latency" in advice.verdict

    few = advice.comparison.with_variants(
        one for one in advice.comparison.all_variants if one.axes["threads"] < 32
    )
    assert type(advice)(few).chosen.label == "Page-compressed zlib"


def test_every_report_compares_at_equal_threads():
    run = replace(sweep(), goal=Goal(priority="size", **GOAL))

    document = json.loads(report_of(run, ".json"))
    ratios = {one["label"]: one["figures"]["reads.p99"]["ratio"] for one in document["variants"]}
    assert ratios["Barracuda 8k · threads 1"] == pytest.approx(1.9)
    assert ratios["InnoDB · threads 1"] is None
    assert document["variants"][3]["baseline"] == "InnoDB · threads 1"
    assert document["advice"]["winner"] == {
        "server": "mysql-8.4",
        "storage": "page-compressed",
        "codec": "zlib",
        "settings": {},
    }
    rows = csv.DictReader(io.StringIO(report_of(run, ".csv")))
    changes = [row["Latency p99: reads, against the baseline"] for row in rows]
    assert changes[:6] == ["baseline"] * 3 + ["'+90%", "×2.0", "×2.0"]
    assert all("−81%" not in report_of(run, suffix) for suffix in (".html", ".md"))


def test_bars_are_grouped_by_conditions():
    shown = words(figure_bars(advice_on(sweep(), **GOAL).comparison, P99))
    group = shown[shown.index("With 1 thread") : shown.index("With 8 threads")]
    assert {"baseline", "+90%", "Barracuda 8k · threads 1"} <= set(group)


def test_a_heat_map_holds_the_conditions_that_are_not_on_it():
    comparison = advice_on(sweep(), **GOAL).comparison
    storage = next(one for one in comparison.facets if one.name == "storage")
    cells = variants_by_cell(comparison, storage, storage)
    assert {one.axes["threads"] for variants in cells.values() for one in variants} == {32}


@pytest.mark.skipif(not shutil.which("node"), reason="This needs Node.js.")
def test_the_page_s_script_keeps_to_the_conditions_when_the_baseline_changes(tmp_path):
    table = re.search(r"<table(?:(?!<table).)*>Latency p99<.*?</table>", report_of(sweep()), re.DOTALL)[0]
    rows = [
        [
            {name: html.unescape(text) for name, text in re.findall(r'data-(\w+)="([^"]*)"', cell)}
            for cell in re.findall(r"<t[dh] [^>]*>", row)
        ]
        for row in table.split("<tr>")[1:]
    ]
    scripts = [
        (CHECKOUT / "resources" / "report" / one).read_text() for one in ("difference.js", "tables.js")
    ]
    (script := tmp_path / "page.js").write_text(
        f"const LEAST_CHANGE = 0.02, DATA = {json.dumps(rows)};\n"
        + (CHECKOUT / "tests" / "data" / "table_document.js").read_text()
        + "".join(scripts)
        + "compareWith('3');"
        + "console.log(JSON.stringify(table.rows.slice(1).map(r => r.cells[4].note.textContent)));"
    )
    notes = json.loads(subprocess.check_output(["node", script], text=True))
    assert notes[:5] == ["−47%", "baseline", "−47%", "−50%", "baseline"]


def test_a_report_of_one_variant_gets_the_baseline_under_its_conditions(tmp_path):
    write_report(replace(sweep(), goal=Goal(baseline=AT_32)), tmp_path / "one.json", [3])
    labels = [one["label"] for one in json.loads((tmp_path / "one.json").read_text())["variants"]]
    assert labels == ["InnoDB · threads 1", "Barracuda 8k · threads 1"]


def test_a_choice_that_did_not_run_under_every_condition_cannot_win():
    advice = advice_on(sweep(P99_MS | {"barracuda": {1: 5}}))
    assert advice.chosen.label == "Page-compressed zlib"
    assert "It did not run with 8 and 32 threads." in advice.rejected.values()


def test_a_variant_without_a_baseline_under_its_conditions_gets_no_difference():
    run = sweep({"innodb": {32: 100}, "barracuda": {1: 19}})
    advice = advice_on(run)
    barracuda = advice.comparison.variants[1]

    assert advice.comparison.annotation(barracuda, P99)[0] == "no baseline"
    assert advice.rejected[barracuda].startswith("It ran only with 1 thread, and the baseline did not.")
    assert any("did not run under the same conditions" in text for text in caveats(advice.comparison))
    assert advice_on(replace(run, choose=("threads",))).winner.label == barracuda.label


def test_where_only_conditions_vary_they_are_the_choices():
    advice = advice_on(sweep({"innodb": P99_MS["innodb"]}), priority="throughput")
    assert advice.chosen.choice.axes["threads"] == 32


def test_threads_stay_a_condition_where_the_other_choices_were_skipped():
    run = sweep()
    trials = (one if one.variant_index < 3 else replace(one, status=Status.SKIPPED) for one in run.trials)
    advice = advice_on(replace(run, trials=tuple(trials)), priority="p99")
    assert [one.label for one in advice.candidates] == ["InnoDB"]


def test_a_gain_under_one_condition_and_a_loss_under_another_is_no_reason_to_change():
    advice = advice_on(sweep({"innodb": {1: 10, 32: 100}, "pages": {1: 2, 32: 150}}), priority="p99")
    assert advice.chosen.label == "InnoDB"
    assert "Page-compressed zlib is better with 1 thread, and worse with 32 threads." in advice.verdict


def test_combined_runs_compare_under_like_conditions():
    parts = [replace(sweep({name: P99_MS[name]}), id=n) for n, name in enumerate(("innodb", "pages"), 1)]
    advice = advice_on(combine_runs(parts), **GOAL)
    assert advice.chosen.choice.axes["storage"] == "page-compressed"
    assert len(advice.chosen.variants) == 3


def test_choose_makes_a_condition_a_choice(plan):
    matrix = 'matrix = {storage = ["innodb", "barracuda"], cache = ["16M", "1G"], threads = [1, 8]}'
    plain, chosen = (Comparison.of(new_run(plan(f"{key}\n{matrix}"))) for key in ("", 'choose = ["Cache"]'))

    assert (plain.choices.conditions, len(plain.choices.all)) == (["cache", "threads"], 2)
    assert (chosen.choices.conditions, len(chosen.choices.all)) == (["threads"], 4)
    with pytest.raises(BadInput, match='choose: "storage" is not a condition'):
        plan('choose = ["storage"]')


def test_failed_trials_are_listed_once_with_their_cause_and_fill_no_chart():
    run = failing(sweep(), "barracuda")
    advice = advice_on(run, **GOAL)

    for chart in (*overview_charts(advice), *detail_charts(advice.comparison), *slides(advice)):
        if chart.title == "What was compared":
            continue
        assert "Barracuda" not in " ".join(words(chart)), chart.title
    report = report_of(replace(run, goal=advice.comparison.run.goal), ".md")
    assert report.count("Barracuda") == 1
    assert "| Barracuda 8k | 9 trials failed | The engine refused the table. |" in report


def test_a_failed_repeat_adds_nothing_to_the_figures_of_the_others():
    run = sweep()
    load = replace(run.trials[0].steps[0], seconds=500)
    run = run.with_trial(replace(run.trials[0], status=Status.FAILED, steps=(load,)))
    comparison = Comparison.of(run)
    assert comparison.baseline.spread(comparison.figure("load_time")).values == (5, 5)


def test_the_plan_and_the_warnings_name_choices_and_not_their_threads():
    advice = advice_on(sweep(), **GOAL)
    assert (advice.migration.baseline, advice.migration.winner) == ("InnoDB", "Page-compressed zlib")
    assert "threads" not in json.dumps(asdict(advice.migration)) + " ".join(caveats(advice.comparison))
    assert advice_on(sweep(), priority="p99", limits={"p99": "0%"}).migration is None
