"""A report's first page follows from the raw figures, and every format tells the same story."""

import json
import re
from dataclasses import replace
from html import unescape

import pytest
from pypdf import PdfReader

from support import CHECKOUT, made_up_run, made_up_study, made_up_trial, report_of, stored, workbench
from sweeps import P99_MS, advice_on, failing, sweep
from workbench.model.records import Goal, Status
from workbench.results.advice.advice import Advice, briefing
from workbench.results.bundle import import_bundle
from workbench.results.charts.canvas import TextShape
from workbench.results.charts.ranking import ranking_chart
from workbench.results.charts.slides import slides
from workbench.results.reports import write_report
from workbench.results.reports.fonts import text_width
from workbench.results.statistics.comparison import Comparison
from workbench.results.store import Store

PRODUCTION = {"size": "2T", "price": "0.10EUR"}
GOAL = {"priority": "size", "limits": {"size": "-40%", "p99": "20%"}, "production": PRODUCTION}
# Page compression takes 25 of InnoDB's 50 MiB, so it saves 1 TiB of 2, which is 102.40 EUR a month.
STORY = (
    "Move from InnoDB to Page-compressed zlib, which lowers the size on disk in production by 50% and keeps "
    "every limit.",
    "≈ 1.0 TiB",
    "≈ 100 EUR",
    "≈ 1,200 EUR",
    "5% worse",
    "at most 20% worse: kept",
    "Size on disk in production",
    "How sure we are",
    "Each variant ran 3 times.",
    "The next step",
)


def aiming(run, **changes):
    return replace(run, goal=Goal(**GOAL | changes))


def brief_on(run, **changes):
    return briefing(advice_on(run, **GOAL | changes))


def texts(brief):
    return [[text for text, _ in row] for row in brief.rows]


def words(chart):
    marks = chart.lay_out(800, 400, text_width).shapes
    return " ".join(mark.text for mark in marks if isinstance(mark, TextShape))


def pdf_pages(run, folder):
    write_report(run, folder / "report.pdf")
    return PdfReader(folder / "report.pdf").pages


def text_of(page):
    return " ".join(page.extract_text().split())


def fonts_by_text(pages):
    """Return the name of the font of each piece of text."""
    found = {}

    def note(text, matrix, text_matrix, font, size):
        if text.strip():
            found[" ".join(text.split())] = font["/BaseFont"]

    for page in pages:
        page.extract_text(visitor_text=note)
    return found


@pytest.mark.parametrize("medium", ["pdf", "html", "md", "slides"])
def test_every_medium_tells_the_story_in_the_same_order(tmp_path, medium):
    run = aiming(sweep())
    if medium == "pdf":
        story = text_of(pdf_pages(run, tmp_path)[0])
    elif medium == "slides":
        story = " ".join(map(words, slides(advice_on(run, **GOAL))))
    else:
        story = unescape(report_of(run, f".{medium}")).partition("How the choices were judged")[0]

    assert re.search(".*".join(map(re.escape, STORY)), story, re.DOTALL), story


def test_the_terminal_and_json_have_the_same_decision(workspace):
    stored(workspace, run := aiming(sweep()))
    summary = json.loads(report_of(run, ".json"))["advice"]["summary"]

    assert workbench("advise", "latest").stdout.splitlines()[0] == summary["decision"] == STORY[0]
    assert (summary["action"], summary["subject"]) == ("change", "Page-compressed zlib")
    size, p99 = summary["gains_and_costs"]
    assert (size["baseline"], size["value"]) == pytest.approx((2 << 40, 1 << 40), rel=0.001)
    assert (p99["baseline"], p99["value"], p99["limit"]) == (0.04, 0.042, "kept")


def test_a_limit_s_row_has_the_worst_conditions_and_the_baseline_under_them():
    brief = brief_on(sweep(P99_MS | {"pages": {1: 9, 8: 40, 32: 112}}))
    assert texts(brief)[1] == [
        "Latency p99 of reads with 32 threads",
        "100 ms",
        "112 ms",
        "12% worse",
        "at most 20% worse: kept",
    ]


def test_a_choice_that_breaks_a_limit_under_one_condition_saves_nothing_yet():
    brief = brief_on(sweep(P99_MS | {"pages": {1: 10, 8: 40, 32: 150}}))

    assert brief.decision == (
        "No choice qualifies: the nearest, Page-compressed zlib, breaks the limit on latency p99 of reads."
    )
    assert texts(brief)[1][3:] == ["50% worse", "at most 20% worse: broken"]
    assert brief.savings[0] == ("Disk space it would save", "≈ 1.0 TiB", "From 2.0 TiB to 1.0 TiB", "text")
    assert brief.next_step.startswith("Relax the limit on latency p99 of reads")


def test_a_close_call_is_not_recommended_and_says_what_would_settle_it():
    brief = brief_on(sweep(scatter=(1,)))

    assert brief.decision.startswith("Do not decide yet: Page-compressed zlib may qualify")
    assert texts(brief)[1][-1] == "at most 20% worse: too close to call"
    assert "Page-compressed zlib would give, if it turns out to qualify" in brief.saving_note
    assert "Add 3 repeats" in brief.next_step


def test_the_baseline_stays_where_the_smaller_choices_break_a_limit():
    advice = advice_on(sweep(P99_MS | {"pages": {1: 15, 8: 60, 32: 150}}), limits={"p99": "20%"})

    assert advice.recommendation.sentence == (
        "Stay with InnoDB: Page-compressed zlib is better in size in use, but breaks the limit on latency "
        "p99 of reads."
    )
    assert re.search(r"Barracuda 8k 20.0 MiB breaks a limit .* baseline, stays", words(ranking_chart(advice)))


def test_a_cost_that_may_be_chance_is_still_given():
    def scattered(trial):
        load, reads = trial.steps
        factor = 1 if trial.variant["storage"] == "innodb" else (0.97, 1, 1.03)[trial.repeat - 1]
        latencies = {"p99": reads.latency_seconds["p99"] * factor}
        return replace(trial, steps=(load, replace(reads, latency_seconds=latencies)))

    run = sweep()
    brief = brief_on(replace(run, trials=tuple(map(scattered, run.trials))))
    assert texts(brief)[1][3] == "not known, 7% better to 18% worse"
    # Scatter that the variants of a repeat have in common does not touch their ratio.
    assert texts(brief_on(sweep(scatter=(0.7, 1, 1.3))))[1][3] == "5% worse"


def test_a_cost_without_a_limit_is_not_hidden():
    brief = brief_on(sweep(), limits={})

    assert brief.decision.endswith("to Barracuda 8k, which lowers the size on disk in production by 60%.")
    assert brief.rows[1][3] == ("2.0× worse", "bad")


def test_a_winner_that_takes_more_space_adds_to_the_bill():
    run = sweep(P99_MS | {"innodb": {1: 5, 8: 20, 32: 50}})
    brief = brief_on(run, priority="p99", limits={}, baseline=3)

    assert brief.decision.startswith("Move from Barracuda 8k to InnoDB, which lowers the latency p99")
    assert brief.savings[0] == ("Disk space added", "≈ 3.0 TiB", "From 2.0 TiB to 5.0 TiB", "bad")


@pytest.mark.parametrize(
    ("production", "amounts", "request_"),
    [({}, ["50%"], "Production's size is not known."), ({"size": "2T"}, ["≈ 1.0 TiB"], "Give the disk's")],
)
def test_missing_facts_are_asked_for_and_not_made_up(production, amounts, request_):
    brief = brief_on(sweep(), production=production)
    assert [one.amount for one in brief.savings] == amounts
    assert brief.saving_note.startswith(request_)


def test_choices_that_failed_are_not_weighed():
    brief = brief_on(failing(failing(sweep(), "barracuda"), "page-compressed"), limits={})

    assert brief.decision == "Stay with InnoDB, because no other choice could be judged."
    assert not brief.savings
    assert "18 trials failed" in " ".join(brief.confidence)


def test_a_single_choice_and_an_open_run_decide_nothing():
    alone = briefing(advice_on(made_up_run(made_up_trial(0))))
    assert alone.decision == "Only InnoDB was run, so there is nothing to choose between."
    assert brief_on(replace(sweep(), status=Status.RUNNING)).next_step.startswith("Wait until the run")


@pytest.mark.parametrize("suffix", [".html", ".md", ".pdf"])
def test_one_run_only_is_said_once(tmp_path, suffix):
    run = made_up_study(6, repeats=1)
    report = " ".join(map(text_of, pdf_pages(run, tmp_path))) if suffix == ".pdf" else report_of(run, suffix)
    assert (report.count("one run only"), report.count("ran once")) == (1, 0)


def test_a_remedy_that_choices_share_is_given_once_among_them():
    run = aiming(sweep(P99_MS | {"barracuda": P99_MS["pages"]}, scatter=(1,)))
    table = report_of(run, ".md").partition("## Ruled out")[2].partition("##")[0]
    assert (table.count("too close to call"), table.count("Add 3 repeats")) == (2, 1)


def test_a_time_that_grows_with_the_data_is_weighed_at_production_s_size():
    run = made_up_run(made_up_trial(0, seconds=2), made_up_trial(1, "Small", seconds=6, data_bytes=50))
    brief = briefing(advice_on(run, production={"rows": "18,000"}))
    assert texts(brief)[1] == ["Load time", "≈ 1.0 h", "≈ 3.0 h", "3.0× worse"]


def test_a_variant_that_lacks_the_others_repeats_is_marked():
    run = made_up_study(3)
    run = replace(run, trials=tuple(one for one in run.trials if one.variant_index < 2 or one.repeat == 1))
    marked = [line for line in report_of(run, ".md").splitlines() if "one run only" in line]

    assert len(marked) == 1
    assert marked[0].startswith(f"| {run.trials[2].label}")


def test_the_results_begin_with_the_priority_and_its_best_variant():
    report = report_of(aiming(sweep(), priority="throughput", limits={}), ".md").partition("## Results")[2]
    assert re.findall(r"^#+ (.*)", report, re.MULTILINE)[0] == "reads"

    report = report_of(aiming(sweep(), limits={}), ".md")
    results = report.partition("## Results")[2]
    assert report.index("## Sizes by table") < report.index("## Results")
    assert re.search(r"\| Variant \| Size in use.*\n.*\n\| Barracuda 8k", results).start() < 200


def test_page_one_is_one_page_however_long_its_texts_are(tmp_path):
    run = aiming(replace(sweep(), question="Is it worth it? " * 150))
    first, second, *_ = map(text_of, pdf_pages(run, tmp_path))

    assert "The next step" in first
    assert "How the choices were judged" in second


def test_a_question_without_spaces_is_whole_on_its_slide():
    question = "注文データベースを圧縮すると応答時間はどう変わるか" * 5
    cover = slides(advice_on(replace(sweep(), question=question)))[0]
    assert question in words(cover).replace(" ", "")


def test_four_cards_fit_on_a_slide(workspace):
    with Store(workspace) as store:
        run = import_bundle(store, CHECKOUT / "tests" / "formats" / "store-3-bundle-1" / "demo.workbench")
    advice = Advice(Comparison.of(run))
    cards, text_of_slide = briefing(advice).savings, words(slides(advice)[1])

    assert len(cards) == 4
    assert [text for card in cards for text in card[:3] if text not in text_of_slide] == []


def test_the_pdf_has_glyphs_for_cjk_names_and_sets_sql_in_a_fixed_width(tmp_path):
    name, sql = "注文の圧縮 订单 주문", "SELECT total FROM orders"
    trials = made_up_trial(0, "顧客"), made_up_trial(1, "Other", data_bytes=50)
    pages = pdf_pages(replace(made_up_run(*trials, name=name), experiment=sql), tmp_path)
    fonts = fonts_by_text(pages)

    assert name in text_of(pages[0])
    assert "Mono" in fonts["注文の圧縮"]
    assert "Mono" in fonts["顧客"]
    assert "Mono" in fonts[sql]
    assert "Roboto" in fonts["The next step"]


def test_page_one_says_when_only_the_winner_had_the_file_cache():
    def story(cached, **axes):
        run = sweep()
        trials = (
            replace(one, uses_system_cache=one.variant["storage"] in cached, variant=one.variant | axes)
            for one in run.trials
        )
        page = briefing(advice_on(replace(run, trials=tuple(trials))))
        return " ".join((*page.confidence, page.next_step))

    assert "The times favour Barracuda 8k" in story({"barracuda"})
    assert "with a limit on the server's memory" in story({"barracuda"})
    assert "favour" not in story({"barracuda", "innodb"}) + story({"barracuda"}, memory="1G")
