"""What a run would start, for `--dry-run`."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from attrs import frozen

from router_core.tasks import briefs
from router_core.tasks.contract import parse_task
from router_core.values.rights import Rights
from router_core.values.task import Route
from router_core.workflows.admit import Admission
from router_core.workflows.invoke import command_for
from router_core.workflows.turn import Role, build_turn


@frozen
class Preview:
    engine: str
    route: Route
    rights: Rights
    checks: tuple[str, ...]
    stop: str | None = None  # why no worker would start
    model: str | None = None
    argv: tuple[str, ...] = ()
    env: Mapping[str, str] = {}  # only what the engine adds
    brief: str = ""


def preview(admission: Admission) -> Preview:
    job, context = admission.job, admission.context
    if stop := admission.stop:
        return Preview(job.worker.engine, job.route, job.rights, job.checks, f"{stop.reason}: {stop.summary}")
    brief = (briefs.for_plan if job.gated else briefs.for_job)(job, parse_task(job.request.task))
    with tempfile.TemporaryDirectory() as folder:
        turn = build_turn(context, job, job.worker, Role("", read_only=job.gated), brief, Path(folder))
        invocation = context.plugins[job.worker.engine].spawn(turn)
        argv = tuple(command_for(context, turn, invocation))
    return Preview(
        job.worker.engine, job.route, turn.rights, job.checks, None, invocation.model, argv, invocation.env, turn.brief
    )
