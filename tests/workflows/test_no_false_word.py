"""Runs that could pass for more, or for less, than they are."""

import json

import pytest

from router_core.testing import Say, closing
from router_engine_codex.testing import PNG
from workflows.conftest import RISKY, ask, brief, delegate, ending, refusal, statuses, until, work

pytestmark = pytest.mark.needs("codex")

QUESTION = "Explain what the scheduler does when the queue is full"


def test_a_check_cannot_pass_or_fail_for_the_sake_of_a_viewer(stage, codex):
    codex.script(*work("touch a"))
    checks = "false | head -2", "false 2>&1 | tail -1;", "seq 200000 | head -1"
    checks += "set -e\nfalse | tail -5\nls | grep a", "false | tail && echo 'a|b'"
    report = delegate(stage, "--rework=0", *(f"--check={check}" for check in checks), "--check=seq 2000000")
    assert statuses(report["checks"]) == ["failed", "failed", "passed", "failed", "failed", "passed"]
    log = stage.router("logs", report["id"], "--checks").stdout
    assert (len(log) < 2_100_000, "bytes left out" in log, log.endswith("2000000\n")) == (True, True, True)


def test_a_check_that_the_sandbox_stops_is_not_blamed_on_the_worker(stage, codex):
    codex.script(*work("touch a"))
    report = delegate(stage, "--check", "touch ~/cache")
    assert (report["reason"], "--add-dir" in report["summary"], len(codex.requests)) == ("check_failed", True, 2)


def test_an_inferred_read_only_run_says_so_and_acceptance_commands_prevent_it(stage, codex):
    codex.each_turn(closing("Fixed it."))
    assert "ran read-only" in delegate(stage, task=QUESTION)["notes"]
    contract = f"## Task\n{QUESTION}\n## Acceptance\n$ test -f nope"
    assert delegate(stage, "--rework=0", task=contract)["reason"] == "check_failed"


def test_a_reviewer_that_is_blocked_has_not_found_nothing(stage, codex):
    codex.script(*work("touch a"), Say(json.dumps({"outcome": "blocked", "summary": "I could not.", "findings": []})))
    assert ending(delegate(stage, "--review")) == ("partial", "concerns")


def test_a_last_message_too_long_to_read_is_no_success(stage, codex):
    codex.script(*work("touch a", "Which?", outcome="blocked", details="x" * 6_100_000))
    assert ending(delegate(stage)) == ("partial", "concerns")


def test_a_resume_is_gated_and_judged_with_its_threads_earlier_work(stage, codex):
    codex.script(*work("touch a", "Is that all?", outcome="blocked"), closing(), closing())
    first = delegate(stage, "--check", "test -f a")
    assert ask(stage, "resume", first["id"], RISKY)["reason"] == "high_risk"
    assert ending(ask(stage, "resume", "--risk=low", first["id"], "Yes")) == ("success", None)
    stage.router("undo", first["id"])
    assert f"partial/blocked/undone  {first['id']}" in stage.router("status").stdout
    ask(stage, "resume", "--risk=low", first["id"], "Again")
    assert "have been undone" in brief(codex.requests[3])


def test_last_never_changes_another_checkout(stage, codex):
    stage.write({"other/keep": "", "third/keep": ""}, stage.folder)
    codex.each_turn(*work("touch a"))
    here = delegate(stage)
    there = delegate(stage, "-C", stage.folder / "other")
    elsewhere = stage.router("undo", "last", cwd=stage.folder / "third")
    assert (elsewhere.exit_code, there["id"] in elsewhere.stderr) == (2, True)
    assert ask(stage, "undo", "last")["id"] == here["id"]
    assert (stage.folder / "other/a").exists()


def test_a_winner_that_passed_thanks_to_ignored_files_fails_in_the_checkout(stage, codex):
    stage.commit({".gitignore": "gen/\n"})
    codex.each_turn(*work("mkdir gen; touch a gen/x"))
    assert delegate(stage, "--best-of=2", "--check", "test -f gen/x")["reason"] == "check_failed"


def test_a_candidate_without_changes_cannot_be_picked(stage, codex):
    codex.each_turn(closing())
    report = delegate(stage, "--best-of=2")
    assert "candidate 1 has no changes" in refusal(stage, "accept", report["id"], "--candidate=1")


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("cp logo.png new.png", "missing_artifact"),
        ("mv logo.png new.png", "missing_artifact"),
        ("echo >> logo.png", "concerns"),
    ],
)
def test_an_old_image_is_not_a_new_one(stage, codex, command, reason):
    stage.commit({"logo.png": PNG})
    codex.script(*work(command))
    assert delegate(stage, engine="codex-image", task="Draw a mascot")["reason"] == reason


def test_a_deleted_ignored_folder_is_named_and_a_disabled_vendors_key_stays_withheld(stage, codex):
    stage.commit({".gitignore": "build/\n", ".router.toml": 'disabled = ["grok-coder", "grok-research"]'})
    stage.write({"build/results.csv": "1"})
    stage.env["XAI_API_KEY"] = "made-up"
    codex.script(*work("rm -r build; env > seen"))
    assert "gone, and not restorable: build" in delegate(stage)["notes"]
    assert "XAI_API_KEY" not in (stage.repo / "seen").read_text()


def test_a_repository_under_add_dir_has_one_writer_too(stage, codex):
    stage.write({"other/keep": ""}, stage.folder)
    codex.each_turn(*work("touch started; sleep 60"))
    delegate(stage, "--background")
    until((stage.repo / "started").exists)
    second = delegate(stage, "-C", stage.folder / "other", "--add-dir", stage.repo, "--wait=1")
    assert (second["phase"], len(codex.requests)) == ("queued", 1)
