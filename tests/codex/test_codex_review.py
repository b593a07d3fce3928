"""codex-review, through `router` and the real program."""

import json

import pytest

from router_core.testing import HttpError, Run, Say
from router_engine_codex.testing import configure

FOCUS = "Look at the constant."


@pytest.fixture(autouse=True)
def change(stage):
    stage.write({"a.py": "x = 2\n"})


def verdict(stage, *titles, correctness="patch is correct"):
    place = {"absolute_file_path": str(stage.repo / "a.py"), "line_range": {"start": 1, "end": 1}}
    findings = [
        {"title": title, "body": "Why.", "confidence_score": 0.9, "priority": 1, "code_location": place}
        for title in titles
    ]
    overall = {"overall_correctness": correctness, "overall_explanation": "Seen.", "overall_confidence_score": 1}
    return Say(json.dumps({"findings": findings, **overall}))


def test_findings_are_ranked_and_distinct_with_the_real_model_and_usage(stage, model, release):
    configure(stage.home, 'review_model = "configured"\nsandbox_mode = "danger-full-access"')
    model.script(Run("echo 'x = 1' > a.py"), verdict(stage, "Wrong constant", "Wrong constant."))
    report = stage.delegate("codex-review", "--model", "gpt-5.6-terra", FOCUS)
    assert (report["status"], report["reason"]) == ("partial", "findings")
    assert report["findings"] == [{"priority": 1, "title": "Wrong constant", "file": "a.py", "line": 1}]
    assert report["model"] == model.requests[0].json["model"] == "gpt-5.6-terra"
    assert report["usage"]["input_tokens"] == 200
    assert FOCUS in model.requests[0].text
    assert (stage.repo / "a.py").read_text() == "x = 2\n"


def test_a_clean_review_succeeds_and_can_be_asked_about(stage, model, release):
    model.script(verdict(stage), Say('{"summary": "Still fine.", "findings": []}'))
    first = stage.delegate("codex-review", FOCUS)
    assert (first["status"], first["findings"], first["model"]) == ("success", [], model.requests[0].json["model"])
    again = stage.router("resume", "--json", first["id"], "Are you sure?").json
    assert (again["status"], again["usage"]["input_tokens"]) == ("success", 100)


def test_a_review_stays_read_only_when_asked_for_more_and_says_so(stage, model):
    model.script(Run("echo 'x = 1' > a.py"), verdict(stage))
    report = stage.delegate("codex-review", "--sandbox", "danger-full-access", FOCUS)
    assert "--sandbox had no effect" in report["notes"]
    assert (stage.repo / "a.py").read_text() == "x = 2\n"


def test_a_patch_called_incorrect_without_findings_is_no_clean_review(stage, model, release):
    model.script(verdict(stage, correctness="patch is incorrect"))
    report = stage.delegate("codex-review", FOCUS)
    assert (report["status"], report["reason"]) == ("partial", "findings")
    assert [finding["title"] for finding in report["findings"]] == ["The patch is incorrect. Seen."]


def test_prose_is_kept_and_is_never_a_clean_review(stage, model, release):
    model.script(Say("The constant looks wrong to me."))
    report = stage.delegate("codex-review", FOCUS)
    assert report["status"] == "partial"
    assert "The constant looks wrong to me." in stage.router("show", report["id"], "--answer").stdout


def test_a_review_that_could_not_run_is_a_failure(stage, model, release):
    model.script(HttpError(429, {"error": {"type": "usage_limit_reached"}}))
    report = stage.delegate("codex-review", FOCUS)
    assert (report["status"], report["reason"]) == ("failed", "quota")
