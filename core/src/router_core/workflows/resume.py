"""Admits a new run that continues an earlier run's thread."""

from contextlib import suppress

from attrs import evolve

from router_core.errors import RouterError, UsageError
from router_core.routing.classifier import classify
from router_core.runs.records import Record
from router_core.tasks.contract import parse_task
from router_core.tasks.text import clean_task
from router_core.values.job import Carried, Trail
from router_core.values.result import Reason
from router_core.workflows.admit import Admission, refuse_wider_rights
from router_core.workflows.configure import Configured
from router_core.workflows.stop import Stop


def admit_followup(configured: Configured, earlier: Record, message: str, *, low_risk: bool) -> Admission:
    """The rights, model and checks stay as they were. Unapproved high-risk work is planned again, not carried out."""
    job, trail = earlier.job, earlier.trail()
    if job.request.best_of > 1:
        raise UsageError(f"run {earlier.id}'s threads worked in private copies that are gone: delegate a new task")
    if trail.plan and trail.plan.revised_by:
        raise UsageError(f"run {earlier.id}'s plan was revised by run {trail.plan.revised_by}: resume that one")
    worker = trail.worker or job.worker  # a resumed run may have ended before its turn
    if not worker.thread_id:
        raise UsageError(f"run {earlier.id} has no thread to resume: no worker started one")
    refuse_wider_rights(job.rights, configured.project)
    configured.context.plugins.require(worker.engine)  # it may have been uninstalled or disabled since
    message = clean_task(message, "message")
    undone = "Earlier changes of yours have been undone.\n\n" if _was_undone(earlier) else ""
    followup = evolve(
        job,
        request=evolve(job.request, baseline=False, out=None if trail.delivered else job.request.out),
        lead=configured.context.lead,
        config=configured.context.config,
        project_config=configured.project_text,
        worker=worker,
        gated=job.gated and not (trail.plan and trail.plan.approved),
        followup=undone + message,
        parent=earlier.id,
        carried=None if undone or earlier.result().verdict else _carried(job.carried, trail),
    )
    stop = None
    if not (low_risk or followup.gated) and (reading := classify(parse_task(message))).risk == "high":
        ways = f"delegate it with --risk high, or if it is harmless: router resume {earlier.id} --risk low MESSAGE"
        stop = Stop(Reason.HIGH_RISK, f"Not resumed: {reading.why}", next=ways)
    return Admission(followup, configured.context, stop, notes=configured.notes)


def withdraw_plan(earlier: Record, successor: str) -> None:
    """Only the latest plan for a task can be approved."""
    with earlier.store.transaction():
        result, trail = earlier.result(), earlier.trail()
        if trail.plan and result.reason is Reason.NEEDS_APPROVAL:
            stop = Stop(Reason.CANCELLED, f"Withdrawn, as run {successor} revises it.", next=f"router wait {successor}")
            earlier.save(stop.end(result), evolve(trail, plan=evolve(trail.plan, revised_by=successor)))


def _was_undone(record: Record) -> bool:
    """This run, or one whose changes it carries."""
    with suppress(RouterError):  # an earlier one may have been pruned
        while record.result().verdict != "undone":
            if not (record.job.carried and record.job.parent):
                return False
            record = Record(record.home, record.store, record.job.parent)
        return True
    return False


def _carried(before: Carried | None, trail: Trail) -> Carried | None:
    if before:
        return Carried(before.since, before.paths | trail.touched)
    return Carried(trail.first, trail.touched) if trail.first and trail.touched else None
