"""Carries a change through work, checks, review and rework."""

from collections.abc import Sequence

from attrs import evolve

from router_core.reports.clean import listing
from router_core.tasks import briefs
from router_core.tasks.briefs import Brief
from router_core.tasks.reply import Claim, Reply
from router_core.values.job import Worker
from router_core.values.result import Check, CriterionResult, Reason
from router_core.workflows.checks import lacks_program, output_of, run_checks
from router_core.workflows.relay import WorkerFailed, finish_turn, frontier_for
from router_core.workflows.review import review_if_due, stop_on_findings
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role, Taken


def make_change(run: Run, worker: Worker, brief: Brief) -> None:
    if run.job.request.baseline and not any(check.baseline for check in run.result.checks):
        run_checks(run, baseline=True)
    taken = finish_turn(run, worker, Role("working"), brief)
    while True:
        run.keep_answer(taken.reply)
        stop_on_question(run, taken.reply)
        failed = run_checks(run)
        _mark_criteria(run, taken.reply)
        unreviewed = None if failed else review_if_due(run, taken)
        blocking = [finding for finding in run.result.findings if finding.blocking and not unreviewed]
        if not (failed or blocking) or any(map(lacks_program, failed)):
            break
        problems = briefs.failed_checks([(check, output_of(check)) for check in failed]) if failed else ""
        if not (reworked := _rework(run, taken, evolve(brief, news=problems or briefs.findings_to_fix(blocking)))):
            break
        taken = reworked
    _judge(run, taken.reply, failed, unreviewed)


def stop_on_question(run: Run, reply: Reply) -> None:
    if reply.claim in (Claim.BLOCKED, Claim.ESCALATE):
        summary = run.result.summary or "The worker stopped without saying why."
        raise Stop(Reason.BLOCKED, summary, next=f"router resume {run.id} ANSWER")


def stop_on_concerns(run: Run, reply: Reply) -> None:
    if reply.claim is Claim.CONCERNS:
        raise Stop(Reason.CONCERNS, run.result.summary or "The worker has concerns.")


def _rework(run: Run, taken: Taken, brief: Brief) -> Taken | None:
    """Return a turn that changed the tree, or None when there is nothing new to verify."""
    worker = taken.worker
    while run.result.reworks < run.job.config.rework:
        if worker.tier == "economy" and run.result.reworks and (stronger := frontier_for(run, worker)):
            run.note(f"{worker.engine} could not mend it; {stronger.engine} took over")
            changed = [change.path for change in run.changes()]
            worker, brief = stronger, brief.adding(briefs.handover("it could not mend the above.", changed))
        run.update(reworks=run.result.reworks + 1)
        before = run.trail.last
        try:
            taken = finish_turn(run, worker, Role("reworking"), brief)
        except WorkerFailed as failed:
            if run.trail.last != before:
                run.update(checks=tuple(Check(check.command, baseline=check.baseline) for check in run.result.checks))
                raise
            run.note(f"rework could not run ({failed.reason}): {failed.summary}")
            return None
        if run.trail.last != before or taken.reply.claim is Claim.BLOCKED:
            return taken
        worker = taken.worker
        if worker.tier != "economy" or not frontier_for(run, worker):
            run.note("rework changed nothing, so it stopped early")
            return None
    if run.result.reworks:
        run.note(f"still not mended after {run.result.reworks} rework cycle(s): the task needs replanning")
    return None


def _judge(run: Run, reply: Reply, failed: Sequence[Check], unreviewed: str | None) -> None:
    if failed:
        if run.result.summary:
            run.note(f"the worker said: {run.result.summary[:200]}")
        missing = " A program that it needs is missing." if any(map(lacks_program, failed)) else ""
        summary = f"Check failed: {listing([check.command for check in failed])}.{missing}"
        raise Stop(Reason.CHECK_FAILED, summary, next=f"router logs {run.id} --checks; then resume or undo")
    if unreviewed:
        raise Stop(Reason.CONCERNS, f"The change is made, but could not be reviewed: {unreviewed}")
    stop_on_findings(run)
    stop_on_concerns(run, reply)
    if not run.changes():
        if run.result.summary:
            run.note(f"the worker said: {run.result.summary[:200]}")
        raise Stop(Reason.NO_CHANGES, "The worker changed no file in the checkout.")


def _mark_criteria(run: Run, reply: Reply) -> None:
    statuses = {check.command: check.status for check in run.result.checks}
    results = []
    for number, (criterion, result) in enumerate(zip(run.task.criteria, run.result.criteria, strict=True), 1):
        if any(statuses[command] == "failed" for command in criterion.commands):
            results.append(CriterionResult(result.text, "failed"))
        elif not criterion.prose:
            results.append(CriterionResult(result.text, "verified"))
        else:
            results.append(CriterionResult(result.text, "claimed" if number in reply.criteria_met else "unverified"))
    run.update(criteria=tuple(results))
