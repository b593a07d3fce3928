"""Several candidates work in private copies, and only a passing winner reaches the checkout."""

import sys
import threading

import pytest

from router_core.testing import Run, closing
from workflows.conftest import COMPLEX, ask, changed, delegate, ending, meanwhile, refusal, review, statuses, work

pytestmark = pytest.mark.needs("codex", "grok")

# A candidate's copy is `candidates/K/tree`.
OWN_NUMBER = "basename $(dirname $PWD)"


def race(stage, *options, candidates=2):
    return delegate(stage, "--best-of", str(candidates), *options, engine="auto", task=COMPLEX)


def ranking(report):
    return [(each["number"], each["engine"], each["reason"], each["applied"]) for each in report["candidates"]]


def git_state(stage):
    return stage.git("for-each-ref"), stage.git("worktree", "list"), (stage.repo / ".git/index").read_bytes()


def test_the_smallest_passing_candidate_of_any_vendor_is_applied_and_can_be_undone(stage, codex, grok):
    stage.commit({".gitignore": ".venv\n__pycache__\n", "src/lib.py": "value = 0\n"})
    stage.write({"src/lib.py": "value = 0\ndirty = True\n"})
    stage.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    stage.write({"editable.pth": f"{stage.repo}/src\n"}, next(stage.repo.glob(".venv/lib/*/site-packages")))
    before, together = git_state(stage), threading.Barrier(3, timeout=30)
    wrong_then_long = f"n=$({OWN_NUMBER}); [ $n = 1 ] || echo 'value = 1' >> src/lib.py; seq $n > extra.txt"
    codex.each_turn(meanwhile(together.wait, Run(wrong_then_long)), closing())
    grok.each_turn(meanwhile(together.wait, Run("echo 'value = 1' >> src/lib.py")), closing("By Grok."))

    check = f"{stage.repo}/.venv/bin/python -c 'import lib; assert lib.value and lib.dirty'"
    report = race(stage, "--baseline", "--check", check, candidates=3)
    assert (ending(report), report["engine"], report["summary"]) == (("success", None), "grok-coder", "By Grok.")
    assert ranking(report) == [
        (2, "grok-coder", None, True),
        (3, "codex-exec", None, False),
        (1, "codex-exec", "check_failed", False),
    ]
    assert (report["checks"][0]["baseline"], report["usage"]["output_tokens"]) == ("failed", 60)
    assert (changed(stage, report), git_state(stage)) == (["src/lib.py"], before)
    assert "later edits" not in report["notes"]
    assert "extra.txt" in stage.router("show", report["id"], "--diff", "--candidate", "3").stdout
    assert not list(stage.state.glob("runs/*/candidates/*/tree"))
    assert "applied candidate 2 already" in refusal(stage, "accept", report["id"], "--candidate", "3")
    stage.router("undo", report["id"])
    assert (stage.repo / "src/lib.py").read_text() == "value = 0\ndirty = True\n"


def test_fewer_findings_outrank_a_smaller_diff(stage, codex, grok):
    codex.script(*work("echo 1 > auth.py"), review((3, "A nit")))
    grok.script(*work("seq 9 > auth.py"), review())
    report = race(stage, "--check", "true")
    assert ranking(report) == [(2, "grok-coder", None, True), (1, "codex-exec", None, False)]
    assert "not reviewed" not in report["notes"]


def test_without_a_passing_candidate_nothing_is_applied(stage, codex, grok):
    codex.each_turn(*work("touch a"))
    report = delegate(stage, "--best-of", "2", "--check", "false")
    assert (ending(report), report["artifacts"]) == (("failed", "check_failed"), [])
    assert (len(codex.requests), grok.requests, stage.git("status", "--porcelain")) == (4, [], "")
    picked = ask(stage, "accept", report["id"], "--candidate", "1")
    assert (ending(picked), changed(stage, picked)) == (("failed", "check_failed"), ["a"])


def test_without_a_check_the_lead_picks(stage, codex):
    codex.each_turn(*work(f"{OWN_NUMBER} > a"))
    report = delegate(stage, "--best-of", "2")
    assert (ending(report), stage.git("status", "--porcelain")) == (("partial", "needs_approval"), "")
    assert "pick one with --candidate" in refusal(stage, "accept", report["id"])
    assert "no candidate 3" in refusal(stage, "accept", report["id"], "--candidate", "3")
    picked = ask(stage, "accept", report["id"], "--candidate", "2")
    assert (ending(picked), picked["verdict"]) == (("success", None), "accepted")
    assert (stage.repo / "a").read_text() == "2\n"
    stage.router("undo", report["id"])
    assert stage.git("status", "--porcelain") == ""


def test_a_persons_edits_meanwhile_are_kept_and_the_checks_are_not_said_to_cover_them(stage, codex):
    original, together = (stage.repo / "README.md").read_text(), threading.Barrier(2, timeout=30)

    def edit():
        together.wait()  # both copies exist by now
        stage.write({"README.md": "Mine.\n", "notes.txt": "Mine.\n"})

    codex.each_turn(Run("echo more >> README.md"), meanwhile(edit, closing()))
    report = delegate(stage, "--best-of", "2", "--check", "true")
    assert (ending(report), report["artifacts"]) == (("partial", "needs_approval"), [])
    assert "README.md" in report["summary"]
    assert stage.router("accept", report["id"], "--candidate", "1").exit_code
    assert (stage.repo / "README.md").read_text() == "Mine.\n"

    stage.write({"README.md": original})
    picked = ask(stage, "accept", report["id"], "--candidate", "1")
    assert (changed(stage, picked), statuses(picked["checks"])) == (["README.md"], ["passed"])
    assert "the checks ran in the candidate's copy, not here" in picked["notes"]
    stage.router("undo", report["id"])
    assert stage.git("status", "--porcelain") == "?? notes.txt\n"


def test_a_refused_pick_leaves_the_run_fit_to_undo(stage, codex):
    codex.each_turn(*work("echo more >> README.md"))
    run_id = delegate(stage, "--best-of", "2")["id"]
    stage.write({"README.md": "Mine.\n"})
    assert stage.router("accept", run_id, "--candidate", "1").exit_code == 1
    assert (ask(stage, "undo", run_id)["restored"], (stage.repo / "README.md").read_text()) == ([], "Mine.\n")


def test_half_of_a_move_is_never_applied(stage, codex):
    stage.configure("snapshot.max_file_mb = 1")
    stage.write({"large": bytes(2 << 20)})
    codex.each_turn(*work("mv large moved"))
    report = delegate(stage, "--best-of", "2", "--check", "true")
    assert (ending(report), report["artifacts"]) == (("partial", "concerns"), [])
    assert "no copy of moved" in refusal(stage, "accept", report["id"], "--candidate", "1")
    assert (stage.repo / "large").exists()


def test_what_is_gone_only_from_a_candidates_copy_is_not_called_gone(stage, codex):
    stage.commit({".gitignore": "data/\n"})
    stage.write({"data/raw": "1"})
    codex.each_turn(*work("rm -r data; touch a"))
    report = delegate(stage, "--best-of", "2", "--check", "true")
    assert (ending(report), (stage.repo / "data/raw").exists()) == (("success", None), True)
    assert not any("gone" in note for note in report["notes"])
