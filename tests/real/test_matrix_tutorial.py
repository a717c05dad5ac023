"""Runs the commands in docs/matrix-tutorial.md, on the short run that the page describes."""

import re
import tomllib
from functools import partial

import pypdf

from support import CHECKOUT, assert_all_done, latest
from tutorials import code_blocks, terminal_in
from workbench.results.bundle import import_bundle
from workbench.results.store import Store

PAGE = (CHECKOUT / "docs" / "matrix-tutorial.md").read_text()


blocks = partial(code_blocks, PAGE)


def short_experiment():
    (text,) = blocks("toml")
    for key in ("repeats", "seconds"):
        (line,) = re.findall(rf"`({key} = \d+)`", PAGE)
        text, count = re.subn(rf"(?m)^{key} = \d+$", line, text)
        assert count == 1
    return text


def short_commands():
    (fewer_orders,) = re.findall(r"`(--orders \d+)`", PAGE)
    commands = "".join(blocks("sh")).replace("\\\n", "").splitlines()
    return [one.replace("make_shop_dump.py", f"make_shop_dump.py {fewer_orders}") for one in commands]


def test_the_window_and_the_terminal_get_the_same_sql():
    assert blocks("sql") == [tomllib.loads(short_experiment())["step"]["order-page"]["sql"]]


def test_the_commands_lead_from_a_dump_to_a_report(docker, workspace, write, tmp_path):
    write(short_experiment(), "shop.toml")
    output_of = terminal_in(tmp_path)

    _, plan, tables, results, advice, by_size, _, runs, _ = map(output_of, short_commands())
    quoted_plan, quoted_results, quoted_advice, quoted_migration = blocks("text")

    assert quoted_plan in plan
    names = re.findall(r"(?m)^(\w+): [\d,]+ rows$", tables)
    assert sorted(names) == ["customers", "order_events", "order_items", "orders", "products"]

    assert_all_done(run := latest(workspace))
    assert [trial.label for trial in run.trials] == ["InnoDB", "Barracuda 8k", "Page-compressed zlib"]
    innodb, barracuda, page_compressed = (trial.step("load").used_bytes for trial in run.trials)
    assert page_compressed < barracuda < 0.6 * innodb
    headings = quoted_results.partition("─")[0].splitlines()  # of the table's first columns
    assert re.search(r".*\n *".join(" +".join(line.split()) for line in headings), results)

    # Which of these it is depends on the timings.
    beginnings = tuple(re.findall(r"(?m)^\| `([A-Z][^`]+)` \|", PAGE))
    assert len(beginnings) == 3
    assert advice.startswith(beginnings)

    decision = quoted_advice.partition(" by ")[0]  # without the figure
    assert by_size.startswith(decision)
    assert "stay as they are: products" in by_size
    statements = re.findall(r"ALTER TABLE .*;", quoted_migration)
    assert statements
    assert all(statement in by_size for statement in statements)

    first_page = " ".join(pypdf.PdfReader(tmp_path / "shop-report.pdf").pages[0].extract_text().split())
    assert "Should we compress the shop?" in first_page
    assert decision in first_page

    assert "Should we compress the shop?" in runs
    with Store(workspace) as store:
        assert len(import_bundle(store, tmp_path / "shop.workbench").trials) == 3
