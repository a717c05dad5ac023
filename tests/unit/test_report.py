import csv
import io
import json
import re
import tomllib
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from openpyxl import load_workbook
from pypdf import PdfReader

from support import made_up_run, made_up_study, made_up_trial, report_of
from workbench.model.records import Goal, Setting, Status
from workbench.results.redaction.runs import redact_run
from workbench.results.reports import FORMATS, write_report

ODD = "=1+1 <b onclick='x'>*[a](b)*|`c`</b> &amp; Ωж"


def odd_run():
    failed = replace(made_up_trial(2, "Failed", status=Status.FAILED), reason=ODD)
    run = made_up_run(made_up_trial(0, ODD), made_up_trial(1, "Other", data_bytes=50), failed, name=ODD)
    return replace(run, note=ODD, experiment=f"```\n{ODD}", dataset=replace(run.dataset, generated=True))


def test_json_has_the_promised_fields_and_null_for_the_unmeasured():
    measured = made_up_trial(0, written_bytes=100, written_source="process", written_by={"log": 30})
    document = json.loads(report_of(made_up_run(measured, made_up_trial(1)), ".json"))

    assert document["format"] == 1
    first, second = document["trials"]
    assert first.keys() >= {"label", "repeat", "status", "reason", "runtime", "variant", "tables", "steps"}
    assert first["steps"][0]["written_by"] == {"log": 30, "unattributed": 70}
    assert {second["steps"][0][name] for name in ("written_bytes", "written_source", "written_by")} == {None}
    figures = document["variants"][1]["figures"]
    assert (figures["write_amplification"], figures["load_time"]["support"]) == (None, "one run only")


def test_html_keeps_users_text_as_text_and_fetches_nothing():
    page = report_of(odd_run())

    assert "&lt;b onclick" in page
    for active in ("<b ", "<link", "src=", "url(", "http:", "https:"):
        assert active not in page
    assert "not measured" in page


def test_html_has_the_decision_first():
    page = report_of(made_up_study(4))
    assert page.index("Move from") < page.index("<svg") < page.index("By size on") < page.index("<h2>Method")


def test_markdown_keeps_users_text_as_text_and_its_images_exist(tmp_path):
    write_report(odd_run(), file := tmp_path / "my report.md")

    page = MarkdownIt("commonmark").enable("table").render(file.read_text())
    escaped = ODD.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    for place in ("<h1>{}</h1>", "<td>{}</td>", "<p>{}</p>", "```\n{}\n</code>"):
        assert place.format(escaped) in page
    images = re.findall(r'<img src="my%20report-charts/([^"]+)"', page)
    assert len(images) == 3
    for image in images:
        assert ElementTree.parse(tmp_path / "my report-charts" / image).getroot().tag.endswith("svg")


def test_spreadsheets_hold_real_numbers_and_no_formula(tmp_path):
    header, first, *_ = csv.reader(io.StringIO(report_of(odd_run(), ".csv")))
    row = dict(zip(header, first, strict=True))
    assert (row["Variant"], row["Size on disk (bytes)"], row["Write amplification (times)"]) == (
        f"'{ODD}",
        "200",
        "",
    )

    write_report(odd_run(), tmp_path / "report.xlsx")
    book = load_workbook(tmp_path / "report.xlsx")
    row = {title.value: cell.value for title, cell in zip(*book["Results"][1:2], strict=True)}
    assert (row["Variant"], row["Size on disk (bytes)"]) == (ODD, 200)
    assert row["Write amplification (times)"] == "not measured"
    assert not [cell for sheet in book for cells in sheet for cell in cells if cell.data_type == "f"]


def test_a_pdf_keeps_users_text_and_continues_over_pages_with_its_headings(tmp_path):
    write_report(odd_run(), tmp_path / "odd.pdf")
    write_report(study := made_up_study(), tmp_path / "study.pdf")

    assert ODD in PdfReader(tmp_path / "odd.pdf").pages[0].extract_text()
    pages = [page.extract_text() for page in PdfReader(tmp_path / "study.pdf").pages]
    assert "Move from InnoDB" in pages[0]
    assert sum(bool(re.search(r"Variant\s+Size on disk", page)) for page in pages) > 1
    assert "".join(pages).count(study.trials[-1].label) > 6


def test_a_selection_keeps_its_baseline_and_nothing_else(tmp_path):
    study = replace(made_up_study(6), goal=Goal(baseline=1))
    write_report(study, tmp_path / "some.json", [4])

    document = json.loads((tmp_path / "some.json").read_text())
    assert {trial["variant_index"] for trial in document["trials"]} == {1, 4}
    assert document["advice"]["baseline"] == study.trials[1].label


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize("status", [Status.PENDING, Status.SKIPPED])
def test_a_run_with_no_figures_has_a_report(tmp_path, suffix, status):
    trial = replace(made_up_trial(0), status=status)
    run = replace(
        made_up_run(trial if status is Status.SKIPPED else trial.reset(), status=Status.RUNNING), dataset=None
    )
    write_report(run, file := tmp_path / f"report{suffix}")
    assert file.stat().st_size
    assert "still going" in report_of(run)


@pytest.mark.parametrize(
    "line",
    [
        'backup_command = "xtrabackup --password=hunter2 --backup"',
        """backup_command = 'xtrabackup --password "hunter2 too" --backup'""",
        'backup_command = "mysqldump -uroot -phunter2 shop"',
        'backup_command = "PGPASSWORD=\\"hunter2\\" pg_dump"',
        "backup_command = \"AWS_SECRET_ACCESS_KEY='hunter2' aws s3 cp\"",
        'settings.report_password = ["hunter2", "hunter2b"]',
        "setup = \"CREATE USER u IDENTIFIED BY 'hunter2'\"",
        'backup_command = "MYSQL_PWD=hunter2 mysqldump -P3306 -phunter2 shop"',
        "backup_command = '''mydumper -u me \\\n  -p hunter2'''",
        'settings.report_password = "$hunter2"',
        "setup = \"CREATE ROLE r PASSWORD 'hunter2'\"",
        'url = "mysql://me:hunter2@db/shop"',
    ],
)
def test_no_password_is_shared_and_the_experiment_stays_valid(line):
    trial = replace(
        made_up_trial(0),
        script=line,
        variables={"report_password": "hunter2"},
        settings={"report_password": Setting("hunter2", "hunter2")},
    )
    run = replace(made_up_run(trial), experiment=line)

    assert "hunter2" not in report_of(run, ".json")
    assert tomllib.loads(redact_run(run).experiment).keys() == tomllib.loads(line).keys()


def test_what_is_no_password_is_shared_as_it_is():
    script = 'mysqldump --password="$PASSWORD" -p$OTHER; mkdir -p backup; default_password_lifetime = 0'
    script += '\nWHERE password = {password} AND token = 1\ntypes = {password = "varchar(9)"}'
    assert redact_run(made_up_run(replace(made_up_trial(0), script=script))).trials[0].script == script
