"""High-risk work: a plan, an independent preflight, and one executor once the lead has approved."""

from attrs import evolve

from router_core.home import write_private
from router_core.reports.clean import listing
from router_core.tasks import briefs
from router_core.tasks.reply import Reply
from router_core.values.job import Plan
from router_core.values.result import Reason
from router_core.workflows.answer import answer
from router_core.workflows.change import make_change, stop_on_question
from router_core.workflows.relay import finish_turn
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role

_SHOWN_OF_EACH = 600  # so that a bounded report has room for both


def plan_or_execute(run: Run) -> None:
    if run.trail.plan:
        _execute(run, run.trail.plan)
    else:
        _plan(run)


def _plan(run: Run) -> None:
    planner = finish_turn(run, run.job.worker, Role("planning", read_only=True), briefs.for_plan(run.job, run.task))
    run.keep_answer(planner.reply)
    stop_on_question(run, planner.reply)
    plan = _whole(planner.reply, "The planner")
    checker = evolve(planner.worker, thread_id=None)
    role = Role("preflight", read_only=True, main=False)
    preflight = finish_turn(run, checker, role, briefs.for_preflight(run.task, plan)).reply
    verdict = f"Preflight ({preflight.claim}): {_whole(preflight, 'The preflight')}"
    both = f"Plan: {plan}\n\n{verdict}"
    write_private(run.folder / "plan.md", both)
    run.keep_answer(Reply(details=both))
    run.update(details=f"Plan: {' '.join(plan.split())[:_SHOWN_OF_EACH]}\n{' '.join(verdict.split())[:_SHOWN_OF_EACH]}")
    run.update_trail(plan=Plan(run.trail.last or "", planner.reply.files))
    objection = "" if preflight.claim == "ready" else " The preflight has objections."
    raise _awaiting(run, f"Planned; nothing is changed yet.{objection}")


def _execute(run: Run, plan: Plan) -> None:
    if run.trail.last != plan.snapshot:
        changed = listing([change.path for change in run.history.changes(plan.snapshot, run.trail.last or "")])
        run.update_trail(last=plan.snapshot)
        raise _awaiting(
            run, f"Approval refused: the tree differs from the one planned on: {changed}. Restore or replan."
        )
    run.update_trail(plan=evolve(plan, approved=True))
    run.update(details="")
    executor = evolve(run.trail.worker or run.job.worker, thread_id=None)
    brief = briefs.for_job(run.job, run.task)
    approved = briefs.approved_plan((run.folder / "plan.md").read_text(encoding="utf-8"))
    carry_out = make_change if run.job.purpose == "change" else answer
    carry_out(run, executor, evolve(brief, opening=f"{brief.opening}\n\n{approved}"))


def _whole(reply: Reply, author: str) -> str:
    if not (text := f"{reply.summary}\n{reply.details}".strip()):
        raise Stop(Reason.ENGINE_ERROR, f"{author} ended its turn without an answer.")
    return text


def _awaiting(run: Run, summary: str) -> Stop:
    way = f"router show {run.id} --answer; with the user's consent: router approve {run.id}"
    return Stop(Reason.NEEDS_APPROVAL, summary, next=way)
