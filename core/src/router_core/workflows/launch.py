"""Records a run and hands it to a supervisor."""

import os
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress

from router_core.errors import UsageError
from router_core.home import write_private
from router_core.reports.clean import title_of
from router_core.runs import layout, lifeline
from router_core.runs.records import Record
from router_core.tasks.contract import parse_task
from router_core.values.job import Trail
from router_core.values.result import Check, CriterionResult, Reason, Result, Status
from router_core.workflows.admit import Admission
from router_core.workflows.context import Context
from router_core.workflows.finish import reopen
from router_core.workflows.supervisor import fork_supervisor


def launch(admission: Admission) -> Result:
    job, context = admission.job, admission.context
    task = parse_task(job.request.task)
    record = Record.reserve(context.home, context.store, job)
    result = Result(
        record.id,
        job.request.cwd,
        job.checkout,
        job.worker.engine,
        thread_id=job.worker.thread_id,
        notes=admission.notes,
        next=f"router wait {record.id}",
        raw_output_path=record.folder / layout.TRANSCRIPT,
        checks=tuple(map(Check, job.checks)),
        criteria=tuple(CriterionResult(criterion.text[:300], "unverified") for criterion in task.criteria),
        usage=admission.usage,
    )
    title = title_of(job.followup or task.request)
    if admission.stop:
        result = admission.stop.end(result)
        record.insert(result, Trail(), title=title, access="none")
        return result
    writes = (job.rights.writes or job.request.out) and not job.gated
    held = lifeline.hold(record.folder)  # before the record exists, so that it never reads as lost
    try:
        record.insert(
            result, Trail(), title=title, access="write" if writes else "read" if job.reads_checkout else "none"
        )
        _start_supervisor(context, record, held)
    finally:
        os.close(held)
    return result


def launch_approved(record: Record, env: Mapping[str, str]) -> Result:
    held = lifeline.hold(record.folder)
    try:
        with record.store.transaction():  # of two approvals, only one finds the run waiting
            run = reopen(record, env)
            if run.result.reason is not Reason.NEEDS_APPROVAL or not run.trail.plan or run.result.verdict:
                if run.result.candidates:
                    raise UsageError(f"run {run.id} has no plan: pick with `router accept {run.id} --candidate K`")
                if run.trail.plan and (successor := run.trail.plan.revised_by):
                    raise UsageError(f"run {run.id}'s plan was revised by run {successor}: approve that one")
                state = run.result.verdict or run.result.reason or run.result.status
                raise UsageError(f"run {record.id} has no plan that waits for approval: it is {state}")
            record.requeue_as_writer()
            run.save(status=Status.RUNNING, reason=None, phase="queued", summary="", next=f"router wait {run.id}")
        _start_supervisor(run.context, record, held)
    finally:
        os.close(held)
    return run.result


def _start_supervisor(context: Context, record: Record, held: int) -> None:
    if threading.active_count() == 1:
        fork_supervisor(context, record, held)
        return
    # A fork of a threaded process can inherit a lock that is never released, so a fresh interpreter does the forking.
    passed = held + 1
    argv = [sys.executable, "-P", "-m", "router_core.workflows.supervisor", record.id, str(passed)]
    log = record.folder / layout.SUPERVISOR_LOG
    stderr = (os.POSIX_SPAWN_OPEN, 2, str(log), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    streams = [(os.POSIX_SPAWN_DUP2, held, passed), stderr]
    env = {**context.env, "ROUTER_HOME": str(context.home.state)}
    try:
        with suppress(ChildProcessError):  # the caller may be ignoring SIGCHLD
            os.waitpid(os.posix_spawn(sys.executable, argv, env, file_actions=streams), 0)
    except OSError as error:  # the run is recorded, so this is its result
        write_private(log, str(error))
