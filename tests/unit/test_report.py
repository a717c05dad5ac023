import json
from dataclasses import replace

from support import made_up_run, made_up_trial
from workbench.records import Status
from workbench.report.as_html import render_html
from workbench.report.as_json import render_json


def test_json_has_the_promised_fields_and_null_for_the_unmeasured():
    measured = made_up_trial(0, written_bytes=100, written_source="process", written_by={"log": 30})
    document = json.loads(render_json(made_up_run(measured, made_up_trial(1))))

    assert document["format"] == 1
    first, second = document["trials"]
    assert first.keys() >= {"label", "repeat", "status", "reason", "runtime", "variant", "tables", "steps"}
    assert first["steps"][0]["written_by"] == {"log": 30, "unattributed": 70}
    assert [second["steps"][0][name] for name in ("written_bytes", "written_source", "written_by")] == [
        None
    ] * 3


def test_users_text_stays_text_and_nothing_is_fetched():
    markup = "<script>alert(1)</script>"
    failed = replace(made_up_trial(1, markup, status=Status.FAILED), reason=f"{markup}\n{markup}")
    page = render_html(replace(made_up_run(made_up_trial(0, markup), failed, name=markup), experiment=markup))

    assert "&lt;script&gt;" in page
    for active in ("<script", "<link", "src=", "url("):
        assert active not in page
    assert "not measured" in page


def test_a_variant_with_a_failed_repeat_does_not_lead():
    page = render_html(
        made_up_run(
            made_up_trial(0, "Plain", data_bytes=300),
            made_up_trial(1, "Sound", data_bytes=200),
            made_up_trial(2, "Shaky", data_bytes=100),
            made_up_trial(3, "Shaky", variant_index=2, repeat=2, status=Status.FAILED),
        )
    )
    leader = page.partition("Smallest")[2].partition("</div>")[0]
    assert "Sound" in leader


def test_a_run_with_no_figures_yet_has_a_report():
    run = made_up_run(made_up_trial(0, status=Status.PENDING), status=Status.RUNNING)
    assert "still going" in render_html(replace(run, dataset=None))
