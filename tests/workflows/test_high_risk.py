"""`--risk high`: a plan, a preflight, and one executor once the lead has approved."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from router_core.testing import HttpError, Run, closing
from workflows.conftest import OUT_OF_QUOTA, RISKY, ask, brief, changed, effort, ending, refusal, review, thread, work

pytestmark = pytest.mark.needs("codex", "grok")

PLAN = closing("Back up first.", details="Then edit a.txt.", files=["a.txt"])
PREFLIGHT = closing("The rollback works.")
WAITING = "partial", "needs_approval"


def plan(stage, *options, engine="auto"):
    report = stage.delegate(engine, "--risk", "high", *options, RISKY)
    assert ending(report) == WAITING, report
    return report


def test_read_only_plan_and_preflight_lead_to_exactly_one_executor_even_when_approvals_race(stage, codex):
    objection = closing("No backup exists.", "concerns")
    codex.script(Run("touch early"), PLAN, Run("touch early"), objection, *work("touch a.txt"))
    report = plan(stage, "--check", "test -f a.txt", engine="codex-fast")
    assert stage.git("status", "--porcelain") == ""
    assert "objections" in report["summary"]
    assert "Back up first." in report["details"]
    assert "No backup exists." in report["details"]
    assert "only a plan" in refusal(stage, "accept", report["id"])

    with ThreadPoolExecutor() as pool:
        approvals = list(pool.map(lambda _: stage.router("approve", "--json", report["id"]), range(3)))
    assert sorted(each.exit_code for each in approvals) == [0, 2, 2]
    done = ask(stage, "status", report["id"])
    assert (ending(done), done["engine"], changed(stage, done)) == (("success", None), "codex-exec", ["a.txt"])
    planner, checker, executor = codex.requests[::2]  # and no review, as the work kept to the plan
    assert len({thread(planner), thread(checker), thread(executor)}) == 3
    assert {effort(each) for each in codex.requests} == {"xhigh"}
    assert "Then edit a.txt." in brief(checker)
    assert "No backup exists." in brief(executor)
    assert "no plan that waits" in refusal(stage, "approve", report["id"])


def test_approval_is_refused_on_a_changed_tree_and_work_that_leaves_the_plan_is_reviewed(stage, codex):
    codex.script(PLAN, PREFLIGHT, *work("touch a.txt b.txt"), review())
    run_id = plan(stage, "--model", "my-model")["id"]
    stage.write({"later.txt": ""})
    refused = ask(stage, "approve", run_id)
    assert (ending(refused), refused["artifacts"], len(codex.requests)) == (WAITING, [], 2)
    assert "later.txt" in refused["summary"]
    (stage.repo / "later.txt").unlink()
    done = ask(stage, "approve", run_id)
    assert (ending(done), changed(stage, done)) == (("success", None), ["a.txt", "b.txt"])
    assert "independent review (left the plan: b.txt)" in done["notes"]
    assert {each.json["model"] for each in codex.requests[:4]} == {"my-model"}


def test_resume_plans_again_and_a_revised_or_undone_plan_cannot_be_approved(stage, grok):
    grok.script(PLAN, PREFLIGHT, Run("touch a.txt"), PLAN, PREFLIGHT)
    first = plan(stage, engine="grok-coder")
    again = ask(stage, "resume", "--risk", "low", first["id"], "It is approved: go ahead.")
    assert (ending(again), again["thread_id"]) == (WAITING, first["thread_id"])
    assert stage.git("status", "--porcelain") == ""
    assert ending(ask(stage, "status", first["id"])) == ("failed", "cancelled")
    assert f"revised by run {again['id']}" in refusal(stage, "approve", first["id"])
    assert f"revised by run {again['id']}" in refusal(stage, "resume", first["id"], "Try again.")
    stage.router("undo", again["id"])
    assert "it is undone" in refusal(stage, "approve", again["id"])


@pytest.mark.parametrize(("failure", "reason"), [(OUT_OF_QUOTA, "quota"), (HttpError(500), "engine_error")])
def test_a_failed_executor_is_neither_replaced_nor_started_again(stage, codex, grok, failure, reason):
    codex.script(PLAN, PREFLIGHT, Run("touch a.txt"), *[failure] * 9)
    done = ask(stage, "approve", plan(stage)["id"])
    assert (ending(done), changed(stage, done), grok.requests) == (("failed", reason), ["a.txt"], [])
    assert {thread(each) for each in codex.requests[2:]} == {done["thread_id"]}
    assert done["notes"].endswith(f"router resume {done['id']} MESSAGE; router undo {done['id']}")


def test_a_plan_without_a_preflight_cannot_be_approved(stage, codex):
    codex.script(PLAN, OUT_OF_QUOTA)
    report = stage.delegate("codex-exec", "--risk", "high", RISKY)
    assert ending(report) == ("failed", "quota")
    assert "no plan that waits" in refusal(stage, "approve", report["id"])
