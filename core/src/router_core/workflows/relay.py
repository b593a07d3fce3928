"""Gets one turn finished, passing it to another model, tier or vendor when its worker cannot."""

import time

from router_core.runs.memory import OUTAGE_SECONDS
from router_core.tasks import briefs
from router_core.tasks.briefs import Brief
from router_core.tasks.reply import Claim
from router_core.values.job import Worker
from router_core.values.result import Reason
from router_core.values.task import Kind, Reading
from router_core.values.turn import Failure
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role, TakenTurn, take_turn

_MAX_TURNS = 8  # whatever third-party engines do


class WorkerFailed(Stop):
    """No worker could finish the turn."""


def finish_turn(run: Run, worker: Worker, role: Role, brief: Brief) -> TakenTurn:
    # A second executor of high-risk work could repeat a step that cannot be taken back.
    irreplaceable = run.job.request.risk == "high" and role.main and not role.read_only and run.job.rights.writes
    retried = False
    spent: set[str] = set()  # vendors and models
    for _ in range(_MAX_TURNS):
        taken = take_turn(run, worker, role, brief)
        failure, vendor = taken.outcome.failure, run.context.plugins[worker.engine].info.vendor
        if not failure:
            if taken.reply.claim is not Claim.ESCALATE or not (successor := frontier_for(run, worker)):
                return taken
            hop = f"escalated: {taken.reply.summary}"
        elif irreplaceable:
            raise _failed(worker, failure)
        elif failure.transient and not retried:
            retried, successor, hop = True, worker, "had a passing failure"
        elif failure.reason is Reason.MODEL_UNAVAILABLE and (successor := _after_refusal(run, taken, vendor, spent)):
            hop = f"could not use {taken.outcome.model or 'any economy model'}"
        elif failure.reason in OUTAGE_SECONDS and (successor := _stand_in(run, worker, role, vendor, spent)):
            reset = failure.resets_at and time.strftime(" until %Y-%m-%d %H:%M", time.localtime(failure.resets_at))
            hop = f"failed ({failure.reason}){reset or ''}"
        else:
            raise _failed(worker, failure)
        stronger = "its frontier model" if successor.tier != worker.tier else None
        heir = successor.engine if successor.engine != worker.engine else stronger
        run.note(f"{worker.engine} {hop[:160]}; " + (f"{heir} took over" if heir else "tried again"))
        changed = [change.path for change in run.changes()] if role.main else []
        if changed or not failure:
            why = failure.message if failure else f"{taken.reply.summary}\n{taken.reply.details}"
            brief = brief.adding(briefs.handover(why, changed))
        worker = successor
    raise WorkerFailed(Reason.ENGINE_ERROR, f"No worker finished the turn in {_MAX_TURNS} tries.")


def frontier_for(run: Run, worker: Worker) -> Worker | None:
    """A fresh thread with the same vendor's strongest model. A model that the lead named is never replaced."""
    engine = run.context.plugins[worker.engine].strongest
    able = worker.tier != "frontier" and not run.job.request.model and engine in run.context.plugins
    return Worker(engine, "frontier", effort=run.job.request.effort) if able else None


def able_engines(run: Run, spent: set[str], worker: Worker) -> list[str]:
    """The engines that could take this worker's place now, best first and one for each vendor."""
    job, by_vendor = run.job, dict[str, str]()
    kinds = [Kind.COMPLEX] if job.purpose in ("change", "answer") else []  # such a coder will do for any coding
    kinds += [] if kinds and worker.tier == "frontier" else [job.route.kind]
    for kind in kinds:
        for offer in run.context.offers(run.task, Reading(kind, job.route.risk, job.rights.writes)):
            info = run.context.plugins[offer.engine].info
            if not offer.unavailable and info.vendor not in spent and not (info.specialty and Kind.COMPLEX in kinds):
                by_vendor.setdefault(info.vendor, offer.engine)
    return list(by_vendor.values())


def _after_refusal(run: Run, taken: TakenTurn, vendor: str, spent: set[str]) -> Worker | None:
    worker, model = taken.worker, taken.outcome.model
    if run.job.request.model or worker.tier != "economy":
        return None
    if not model or model in spent:
        return frontier_for(run, worker)
    spent.add(model)
    run.context.memory.refuse(vendor, model)
    return Worker(worker.engine, "economy", effort=run.job.request.effort)


def _stand_in(run: Run, worker: Worker, role: Role, vendor: str, spent: set[str]) -> Worker | None:
    """Another vendor's worker, unless the lead chose the vendor by naming an engine, a model or a thread."""
    job = run.job
    if job.request.engine != "auto" or job.request.model or job.parent or not job.config.fallback:
        return None
    spent.add(vendor)
    for engine in able_engines(run, spent, worker):
        if run.context.plugins[engine].info.visible_threads or not (job.request.visible and role.main):
            return Worker(engine, "frontier" if worker.tier == "frontier" else "default")
    return None


def _failed(worker: Worker, failure: Failure) -> WorkerFailed:
    return WorkerFailed(failure.reason, f"{worker.engine}: {failure.message[:2000]}")
