"""Carries a change through work, checks, review and rework."""

from attrs import evolve

from router_core.tasks import briefs
from router_core.tasks.briefs import Brief
from router_core.tasks.reply import Claim, Reply
from router_core.values.job import Worker
from router_core.values.result import Reason
from router_core.workflows.checks import beyond_rework, mark_criteria, output_of, run_checks, stop_on_failed_checks
from router_core.workflows.relay import WorkerFailed, finish_turn, frontier_for
from router_core.workflows.review import review_if_due, stop_on_findings
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role, TakenTurn, credit

_QUESTIONS = (Claim.BLOCKED, Claim.ESCALATE)  # an escalation that got this far had nobody left to go to


def make_change(run: Run, worker: Worker, brief: Brief) -> None:
    if run.job.request.baseline and not any(check.baseline for check in run.result.checks):  # candidates share one
        run_checks(run, baseline=True)
    verify(run, finish_turn(run, worker, Role("working"), brief), brief)


def verify(run: Run, taken: TakenTurn, brief: Brief) -> None:
    """Check and review a writer's turn, and send back what fails for as long as rework is allowed."""
    while True:
        run.keep_answer(taken.reply)
        stop_on_question(run, taken.reply)
        failed = run_checks(run)
        mark_criteria(run, taken.reply.criteria_met)
        unreviewed = None if failed else review_if_due(run, taken)
        blocking = [finding for finding in run.result.findings if finding.blocking and not unreviewed]
        if not (failed or blocking) or any(map(beyond_rework, failed)):
            break
        problems = briefs.failed_checks([(check, output_of(check)) for check in failed]) if failed else ""
        if not (
            reworked := _rework(run, taken.worker, evolve(brief, news=problems or briefs.findings_to_fix(blocking)))
        ):
            break
        taken = reworked

    # A resumed run may rightly add nothing to what its thread had changed, if checks bear that out.
    delivered = run.changes() or (run.job.carried and run.job.checks)
    if run.result.summary and (failed or not (delivered or taken.reply.claim is Claim.CONCERNS)):
        run.note(f"the worker said: {run.result.summary[:200]}")
    stop_on_failed_checks(run, failed)
    if unreviewed:
        raise Stop(Reason.CONCERNS, f"The change is made, but could not be reviewed: {unreviewed}")
    stop_on_findings(run)
    stop_on_concerns(run, taken.reply)
    if not delivered:
        raise Stop(Reason.NO_CHANGES, "The worker changed no watched file in the checkout.")


def stop_on_question(run: Run, reply: Reply) -> None:
    if reply.claim in _QUESTIONS:
        summary = run.result.summary or "The worker stopped without saying why."
        way = f"router resume {run.id} ANSWER" if run.result.thread_id else "delegate it again, with the answer"
        raise Stop(Reason.BLOCKED, summary, next=way)


def stop_on_concerns(run: Run, reply: Reply) -> None:
    if reply.claim is Claim.CONCERNS:
        raise Stop(Reason.CONCERNS, run.result.summary or "The worker has concerns.")


def _rework(run: Run, worker: Worker, brief: Brief) -> TakenTurn | None:
    """Return a turn that changed the tree or asks a question, or None when there is nothing new to verify."""
    while run.result.reworks < run.job.config.rework:
        author, before = worker, run.trail.last
        if worker.tier == "economy" and run.result.reworks and (stronger := frontier_for(run, worker)):
            run.note(f"{worker.engine} could not mend it; {stronger.engine} took over")
            changed = [change.path for change in run.changes()]
            worker, brief = stronger, brief.adding(briefs.handover("it could not mend the above.", changed))
        run.update(reworks=run.result.reworks + 1)
        try:
            taken = finish_turn(run, worker, Role("reworking"), brief)
        except WorkerFailed as failed:
            if run.trail.last != before:
                raise
            credit(run, author)  # so that `resume` continues the thread that did the work
            run.note(f"rework could not run ({failed.reason}): {failed.summary}")
            return None
        if run.trail.last != before or taken.reply.claim in _QUESTIONS:
            return taken
        worker = taken.worker
        if worker.tier != "economy" or not frontier_for(run, worker):
            news = "" if taken.reply.summary == run.result.summary else taken.reply.summary[:200]
            run.note(f"rework changed nothing, so it stopped early: {news}".removesuffix(": "))
            return None
    if run.result.reworks:
        run.note(f"still not mended after {run.result.reworks} rework cycle(s): the task needs replanning")
    return None
