"""Runs the commands in docs/tutorial.md, with a smaller search whose result no timing can change."""

import re

import pypdf

from support import CHECKOUT, assert_all_done, latest
from tutorials import code_blocks, terminal_in

PAGE = (CHECKOUT / "docs" / "tutorial.md").read_text()
SMALLER = ' --rows 30000 --variant "Barracuda 4k" --limit throughput=95%'


def test_the_commands_lead_from_a_dump_to_a_confirmed_plan(docker, workspace, tmp_path):
    commands = "".join(code_blocks(PAGE, "sh")).splitlines()
    commands = [command + SMALLER if " recommend " in command else command for command in commands]

    *_, searched, advice, _ = map(terminal_in(tmp_path), commands)

    assert_all_done(run := latest(workspace))
    assert run.mixes["queries"].covered_share == 1
    quoted_advice, quoted_migration = code_blocks(PAGE, "text")
    decision = quoted_advice.partition(" by ")[0]  # without the figure
    assert advice.startswith(decision)
    assert decision in searched
    assert "Today's cost is 200 EUR." in advice
    statements = re.findall(r"ALTER TABLE .*;", quoted_migration)
    assert statements
    assert all(statement in advice for statement in statements)
    first_page = " ".join(pypdf.PdfReader(tmp_path / "shop-plan.pdf").pages[0].extract_text().split())
    assert decision in first_page
    assert "The next step" in first_page
