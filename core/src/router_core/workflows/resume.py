"""Admits a new run that continues an earlier run's thread."""

from attrs import evolve

from router_core.errors import UsageError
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
    worker = trail.worker or job.worker  # a resumed run may have ended before its turn
    if not worker.thread_id:
        raise UsageError(f"run {earlier.id} has no thread to resume: no worker started one")
    refuse_wider_rights(job.rights, configured.project)
    configured.context.plugins.require(worker.engine)  # it may have been uninstalled or disabled since
    message, verdict = clean_task(message, "message"), earlier.result().verdict
    undone = "Your earlier changes have been undone.\n\n" if verdict == "undone" else ""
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
        carried=None if verdict else _carried(job.carried, trail),
    )
    stop = None
    if not (low_risk or followup.gated) and (reading := classify(parse_task(message))).risk == "high":
        ways = f"delegate it with --risk high, or if it is harmless: router resume {earlier.id} --risk low MESSAGE"
        stop = Stop(Reason.HIGH_RISK, f"Not resumed: {reading.why}", next=ways)
    return Admission(followup, configured.context, stop, notes=configured.notes)


def _carried(before: Carried | None, trail: Trail) -> Carried | None:
    if before:
        return Carried(before.since, before.paths | trail.touched)
    return Carried(trail.first, trail.touched) if trail.first and trail.touched else None
