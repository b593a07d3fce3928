"""Failed checks go back to the worker, within limits."""

import pytest

from router_core.testing import Run, closing
from workflows.conftest import BROKEN, OUT_OF_QUOTA, SMALL, ask, brief, delegate, effort, ending, statuses, thread, work

pytestmark = pytest.mark.needs("codex", "grok")

MENDED = "--check", "test -f mended"


@pytest.mark.parametrize("engine", ["codex-exec", "grok-coder"])
def test_only_what_failed_goes_back_to_the_same_thread_in_a_bounded_excerpt(stage, engine):
    model = stage.model(engine).script(*work("touch a", "First try."), *work("touch mended", "Mended."))
    report = delegate(stage, "--check", "echo fine", "--check", "seq 100000; test -f mended", engine=engine)
    assert (ending(report), report["summary"], report["reworks"]) == (("success", None), "Mended.", 1)
    assert report["usage"]["output_tokens"] == 40
    sent = brief(model.requests[2])
    assert "First try." in model.requests[2].text
    assert "\n100000\n" in sent
    assert len(sent) < 5000
    assert "echo fine" not in sent


def test_rework_stops_at_the_cap_and_hands_back_the_evidence(stage, codex):
    codex.each_turn(*work("echo again >> a"))
    report = delegate(stage, "--check", "echo 'expected 3'; false")
    assert (ending(report), report["reworks"], len(codex.requests)) == (("failed", "check_failed"), 2, 6)
    assert "needs replanning" in report["notes"]
    assert report["checks"][0]["detail"] == "exit 1: expected 3"


def test_rework_that_changes_nothing_is_neither_checked_nor_repeated(stage, codex):
    codex.script(*work("touch a"), closing("The test is wrong."))
    report = delegate(stage, "--rework", "5", "--check", "echo >> runs; false")
    assert (ending(report), report["reworks"]) == (("failed", "check_failed"), 1)
    assert "stopped early: The test is wrong." in report["notes"]
    assert (stage.repo / "runs").read_text() == "\n"


def test_a_missing_program_or_a_question_is_not_reworked(stage, codex):
    codex.script(*work("touch a"), closing("UTC or local time?", "blocked"))
    missing = delegate(stage, "--check", "no-such-program")
    assert "program that it needs is missing" in missing["summary"]
    asked = delegate(stage, *MENDED)
    assert (ending(asked), asked["summary"]) == (("partial", "blocked"), "UTC or local time?")
    assert (statuses(asked["checks"]), len(codex.requests)) == (["skipped"], 3)


def test_an_economy_worker_that_cannot_mend_it_escalates_and_resume_follows(stage, codex):
    codex.script(*work("touch a"), closing("No idea."), *work("touch mended"), *work("touch b"))
    report = delegate(stage, *MENDED, engine="codex-fast")
    assert (ending(report), report["engine"]) == (("success", None), "codex-exec")
    assert "codex-fast could not mend it; codex-exec took over" in report["notes"]
    first, _, second, third, _ = codex.requests
    assert thread(first) == thread(second) != thread(third)
    assert effort(third) == "xhigh"
    assert all(words in brief(third) for words in (SMALL, "$ test -f mended", "go on: a"))
    assert ask(stage, "resume", report["id"], "Add b")["thread_id"] == thread(third)


def test_after_an_escalation_that_could_not_run_resume_continues_the_author(stage, codex):
    codex.script(*work("touch a"), closing(), OUT_OF_QUOTA, *work("touch mended"))
    report = delegate(stage, *MENDED, engine="codex-fast")
    assert (ending(report), report["engine"]) == (("failed", "check_failed"), "codex-fast")
    assert "rework could not run (quota)" in report["notes"]
    resumed = ask(stage, "resume", report["id"], "Go on")
    assert (ending(resumed), resumed["thread_id"]) == (("success", None), thread(codex.requests[0]))


def test_a_named_model_and_effort_do_every_cycle(stage, codex):
    codex.script(*work("touch a"), *work("touch b"), closing("Too hard.", "escalate"))
    report = delegate(stage, *MENDED, "--model", "my-model", "--effort", "low", engine="codex-fast")
    assert (ending(report), report["engine"], report["summary"]) == (("partial", "blocked"), "codex-fast", "Too hard.")
    assert {(each.json["model"], effort(each)) for each in codex.requests} == {("my-model", "low")}


@pytest.mark.parametrize(("last", "reason"), [(closing("Which?", "blocked"), "blocked"), (BROKEN, "engine_error")])
def test_results_from_before_an_unfinished_rework_are_withdrawn(stage, codex, last, reason):
    codex.script(*work("touch a"), Run("rm a"), last)
    report = delegate(stage, task=f"Task: {SMALL}\nAcceptance:\n- `test -f a` passes\n- `test -f mended` passes")
    assert report["reason"] == reason
    assert (statuses(report["checks"]), statuses(report["criteria"])) == (["skipped"] * 2, ["unverified"] * 2)


def test_a_baseline_tells_what_the_run_did_to_each_check_and_changed_tests_are_named(stage, codex):
    stage.commit({"tests/test_a.py": "", "tests/test_b.py": "assert False\n"})
    codex.script(*work("touch mended tests/test_new.py conftest.py; rm tests/test_a.py; : > tests/test_b.py"))
    checks = *MENDED, "--check", "true", "--check", "false", "--check", "test -f tests/test_a.py"
    report = delegate(stage, "--baseline", "--rework", "0", *checks)
    text = stage.router("status", report["id"]).stdout
    for line in "mended  (fixed", "true  (already passing", "false  (already failing", "a.py  (broken by this run":
        assert line in text
    assert "existing tests or their configuration: tests/test_a.py, tests/test_b.py, conftest.py\n" in text
