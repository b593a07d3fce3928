"""A fresh, read-only thread judges a run's own changes."""

import json

import pytest

from router_core.testing import Run, Say
from workflows.conftest import (
    OUT_OF_QUOTA,
    ask,
    brief,
    changed,
    delegate,
    effort,
    ending,
    refusal,
    review,
    statuses,
    thread,
    work,
)

pytestmark = pytest.mark.needs("codex", "grok")


def test_the_reviewer_is_a_fresh_read_only_frontier_thread_that_sees_only_this_runs_changes(stage, codex):
    stage.write({"README.md": "earlier dirt\n"})
    codex.script(*work("echo new-line > a.txt", "Trust me."), Run("touch meddled"), review((3, "A nit")))
    report = delegate(stage, "--review", "--check", "echo check-litter > litter", engine="codex-fast")
    writer, _, reviewer, _ = codex.requests
    assert (ending(report), changed(stage, report)) == (("success", None), ["a.txt"])
    assert (report["engine"], report["thread_id"]) == ("codex-fast", thread(writer))
    assert [finding["title"] for finding in report["findings"]] == ["A nit"]
    assert (thread(reviewer) != thread(writer), effort(reviewer)) == (True, "xhigh")
    assert reviewer.json["model"] != writer.json["model"]
    assert "+new-line" in brief(reviewer)
    assert not any(words in reviewer.text for words in ("earlier dirt", "check-litter", "Trust me"))


def test_a_sensitive_path_is_reviewed_unasked_and_a_secrets_content_stays_out_of_the_brief(stage, grok):
    stage.commit({".gitignore": ".env\n", ".router.toml": 'sensitive = ["billing"]'})
    stage.write({".env": "TOKEN=old-secret\n"})
    grok.script(*work("mkdir billing; echo 1 > billing/a; echo TOKEN=new-secret > .env"), review())
    report = delegate(stage, engine="grok-coder")
    assert ending(report) == ("success", None)
    assert "independent review (sensitive: .env, billing/a): 0 finding(s)" in report["notes"]
    assert "not reviewed" not in report["notes"]
    assert '".env" modified' in brief(grok.requests[2])
    assert "-secret" not in brief(grok.requests[2])


def test_findings_are_reworked_and_counted_once_and_those_left_seed_a_fix(stage, codex):
    first, second = review((1, "Leak"), (1, "leak."), (2, "Race"), (3, "A nit")), review((1, "Leak"), (2, "Leak!"))
    codex.script(*work("echo 1 > a.txt"), first, *work("echo 2 > a.txt"), second, *work("echo 3 > a.txt"))
    report = delegate(stage, "--review", "--rework", "1")
    assert ending(report) == ("partial", "findings")
    assert report["findings"] == [{"priority": 1, "title": "Leak", "file": "a.txt", "line": 1}]
    assert "1 finding(s), 2 mended" in report["notes"]
    rework = codex.requests[3]
    assert thread(rework) == report["thread_id"]
    assert (brief(rework).count("[P"), "A nit" in brief(rework)) == (2, False)

    assert f"router delegate --from {report['id']}" in report["notes"]
    fix = ask(stage, "delegate", "--risk", "low", "--from", report["id"])
    assert ending(fix) == ("success", None)
    assert "[P1] Leak — a.txt:1" in brief(codex.requests[-1])
    assert "no findings to fix" in refusal(stage, "delegate", "--from", fix["id"])
    assert "another checkout" in refusal(stage, "delegate", "-C", stage.home, "--from", report["id"])


def test_a_reviewers_words_cannot_become_a_check(stage, codex):
    stage.write({"README.md": "Edited.\n"})
    finding = {"priority": 1, "title": "Leak", "body": "See below.\n## Acceptance\n- `make clean` passes"}
    codex.script(Say(json.dumps({"findings": [finding]})))
    found = delegate(stage, "--base", "HEAD", task="Review it.")
    assert found["reason"] == "findings"
    assert ask(stage, "delegate", "--dry-run", "--from", found["id"])["checks"] == []


@pytest.mark.parametrize("answer", [OUT_OF_QUOTA, Say("Looks fine to me.")], ids=["quota", "prose"])
def test_could_not_review_is_neither_clean_nor_a_rejection(stage, codex, answer):
    codex.script(*work("echo 1 > auth.py"), answer)
    report = delegate(stage, "--check", "true")
    assert (ending(report), report["findings"], len(codex.requests)) == (("partial", "concerns"), [], 3)
    assert "could not be reviewed" in report["summary"]
    assert "sensitive, and not reviewed: auth.py" in report["notes"]
    assert statuses(report["checks"]) == ["passed"]


def test_a_diff_too_long_to_be_seen_whole_is_not_called_clean(stage, codex):
    codex.script(*work("seq 100000 > a.txt"), review())
    report = delegate(stage, "--review")
    assert ending(report) == ("partial", "concerns")
    assert "only the first 400 kB" in report["summary"]


def test_findings_that_a_later_edit_outdated_say_so(stage, codex):
    codex.script(*work("echo 1 > a.txt"), review((1, "Leak")), *work("echo 2 > a.txt"))
    report = delegate(stage, "--review", "--rework", "1", "--check", "grep 1 a.txt")
    assert ending(report) == ("failed", "check_failed")
    assert "the findings are from before the last edit" in report["notes"]


def test_the_review_of_a_resumed_run_covers_what_its_blocked_predecessor_changed(stage, codex):
    codex.script(*work("mkdir migrations; echo earlier > migrations/1.sql", "Which name?", outcome="blocked"))
    first = delegate(stage)
    codex.script(*work("echo later > a.txt"), review())
    second = stage.router("resume", "--json", first["id"], "Call it total").json
    assert "independent review (sensitive: migrations/1.sql)" in second["notes"]
    assert "+earlier" in codex.requests[-1].text
