"""Turns a request into a job, or refuses it. Nothing here changes the checkout."""

from attrs import evolve, frozen

from router_core.config import PROJECT_FILE
from router_core.errors import UsageError, refuse_first
from router_core.routing.classifier import UNSURE
from router_core.runs.index import resolve_id
from router_core.runs.records import Record
from router_core.tasks import briefs
from router_core.tasks.contract import parse_task
from router_core.tasks.text import clean_task
from router_core.values.config import ProjectConfig
from router_core.values.job import Job, Purpose, Worker
from router_core.values.request import Request
from router_core.values.result import Reason, Usage
from router_core.values.rights import Rights, Sandbox
from router_core.values.task import CONTROLLER, Kind, Route
from router_core.values.turn import EngineInfo
from router_core.workflows.choose import choose_route
from router_core.workflows.configure import Configured
from router_core.workflows.context import Context
from router_core.workflows.stop import Stop

_SPECIALTIES: dict[Kind | None, Purpose] = {Kind.REVIEW: "review", Kind.IMAGE: "image", Kind.RESEARCH: "research"}
_READ_ONLY = ("review", "research")


@frozen
class Admission:
    job: Job
    context: Context
    stop: Stop | None = None  # the run ends here, with no worker
    usage: Usage = Usage()
    notes: tuple[str, ...] = ()


def admit(configured: Configured) -> Admission:
    context, request = configured.context, configured.request
    request = evolve(request, task=clean_task(_with_findings(context, request)))
    task = parse_task(request.task)
    route, usage = choose_route(context, request, task)
    info = EngineInfo() if route.engine == CONTROLLER else context.plugins[route.engine].info
    accepted = tuple(command for criterion in task.criteria for command in criterion.commands)
    purpose = _purpose(request, route, info, checked=bool(request.checks or accepted))
    rights = _rights(request, purpose)
    refuse_wider_rights(rights, configured.project)
    codes = purpose in ("change", "answer")
    checks = request.checks + accepted or (context.config.checks if codes and rights.writes else ())
    job = Job(
        request=request,
        checkout=context.checkout,
        lead=context.lead,
        config=context.config,
        project_config=configured.project_text,
        route=route,
        purpose=purpose,
        worker=Worker(route.engine, model=request.model, effort=request.effort),
        rights=rights,
        checks=tuple(dict.fromkeys(checks)),
        reads_checkout=purpose != "research" or request.read_repo or bool(request.add_dirs),
        gated=request.risk == "high" and codes,
    )
    if route.risk == "high" and request.risk == "auto":
        ways = "rerun with --risk high for a plan to approve, or with --risk low if this is harmless"
        return Admission(job, context, Stop(Reason.HIGH_RISK, f"Not started: {route.why}", next=ways), usage)
    if route.engine == CONTROLLER:
        way = "do it yourself, or state the change that you want, or name an --engine"
        return Admission(job, context, Stop(Reason.CONTROLLER, f"Handed back: {route.why}", next=way), usage)
    _refuse_misfit_options(job, info)
    outbid = [offer for offer in route.runners_up if offer.unavailable and offer.score > route.score]
    notes = [*configured.notes, *(f"passed over {offer.engine}: {offer.unavailable}" for offer in outbid[:1])]
    if purpose in _READ_ONLY and request.sandbox not in (None, Sandbox.READ_ONLY):
        notes.append(f"ran read-only, as {purpose} always does: --sandbox had no effect")
    return Admission(_prepared(context, job, info), context, None, usage, tuple(notes))


def refuse_wider_rights(rights: Rights, project: ProjectConfig) -> None:
    modes = list(Sandbox)
    if modes.index(rights.sandbox) > modes.index(project.sandbox):
        raise UsageError(
            f"{PROJECT_FILE} allows at most --sandbox {project.sandbox}, and this run needs {rights.sandbox}"
        )
    if (rights.network or not rights.confined) and not project.network:
        raise UsageError(f"{PROJECT_FILE} sets network = false")


def _with_findings(context: Context, request: Request) -> str:
    if not request.from_run:
        return request.task
    review = Record(
        context.home, context.store, resolve_id(context.store, request.from_run, lambda: context.checkout)
    ).result()
    if not review.findings:
        raise UsageError(f"--from: run {review.id} has no findings to fix")
    if review.checkout != context.checkout:
        raise UsageError(f"--from: run {review.id} reviewed another checkout, {review.checkout}")
    return f"{briefs.findings_to_fix(review.findings)}\n\n{request.task}"


def _purpose(request: Request, route: Route, info: EngineInfo, *, checked: bool) -> Purpose:
    if info.specialty in _SPECIALTIES:
        return _SPECIALTIES[info.specialty]
    if route.kind in _SPECIALTIES and (request.engine == "auto" or request.base or request.commit):
        return _SPECIALTIES[route.kind]
    if request.sandbox is Sandbox.READ_ONLY:
        return "answer"
    # A named coder is taken to be wanted for changes unless the text plainly asks only for an answer.
    unclear = route.kind is Kind.DECISION or (request.engine != "auto" and route.confidence < UNSURE)
    return "change" if route.writes or unclear or checked or request.review else "answer"


def _rights(request: Request, purpose: Purpose) -> Rights:
    if purpose in _READ_ONLY:
        return Rights(Sandbox.READ_ONLY, request.network)
    default = Sandbox.READ_ONLY if purpose == "answer" else Sandbox.WORKSPACE_WRITE
    return Rights(request.sandbox or default, request.network, request.add_dirs)


def _refuse_misfit_options(job: Job, info: EngineInfo) -> None:
    request, engine = job.request, job.route.engine
    problems = {
        f"--base and --commit are for reviews, and {engine} does not review": (request.base or request.commit)
        and job.purpose != "review",
        f"--out is for images, and {engine} makes none": request.out and job.purpose != "image",
        "--best-of and --from need a coder that may write": (request.best_of > 1 or request.from_run)
        and job.purpose != "change",
        "--read-repo is for research": request.read_repo and job.purpose != "research",
        "--baseline needs a check to run": request.baseline and not job.checks,
        f"--risk high needs a plan, and {engine} makes none": request.risk == "high" and job.purpose == "image",
        f"{engine} cannot make a visible thread": request.visible and not info.visible_threads,
    }
    refuse_first(problems)


def _prepared(context: Context, job: Job, info: EngineInfo) -> Job:
    """Settle the worker's tier, and fail now on what would otherwise fail after the model was paid."""
    if job.request.notify:
        from router_core.workflows.notify import notification

        notification(context, "")
    if job.request.out:
        from router_core.workflows.images import refuse_unusable

        refuse_unusable(job.request.out)
    if job.purpose == "review":
        from router_core.workflows.review_target import find_review_target

        job = evolve(job, review_target=find_review_target(context, job.request))
    if job.gated:
        return evolve(
            job, worker=evolve(job.worker, engine=context.plugins[job.route.engine].strongest, tier="frontier")
        )
    if info.escalates_to:
        return evolve(job, worker=evolve(job.worker, tier="economy"))
    if context.memory.mode() == "hybrid" and not info.specialty:
        return evolve(job, worker=evolve(job.worker, tier="frontier"))
    return job
