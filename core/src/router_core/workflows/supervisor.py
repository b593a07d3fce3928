"""The process that owns a run, from its place in the queue to its result."""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

from router_core.errors import RouterError
from router_core.home import Home
from router_core.runs import layout, lifeline
from router_core.runs.detach import detach
from router_core.runs.kinship import adopt_orphans, end_strays
from router_core.runs.queue import checkout_lock, runs_in_the_way
from router_core.runs.records import Record
from router_core.runs.store import Store
from router_core.tasks import briefs
from router_core.workflows.change import make_change
from router_core.workflows.conclude import catch_stop
from router_core.workflows.context import Context
from router_core.workflows.finish import finish, reopen, wind_up
from router_core.workflows.recovery import settle
from router_core.workflows.run import Run
from router_core.workspace.checkout import find_repository

_LOCK_POLL_SECONDS = 0.1


def fork_supervisor(context: Context, record: Record, held: int) -> None:
    for needed in "sh", "ctypes":  # before the fork, so that a program which starts many runs pays for them once
        import_module(needed)
    context.store.close()
    detach(
        lambda: _supervise(Run(context, record, held), held),
        lambda: _after_crash(context, record),
        held=held,
        log=record.folder / layout.SUPERVISOR_LOG,
        env=context.env,
    )


def _after_crash(context: Context, record: Record) -> None:
    end_strays(record.id)
    settle(record, context.env)


def _supervise(run: Run, held: int) -> None:
    adopt_orphans()
    for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
        signal.signal(number, lambda *_: lifeline.ask_to_stop(run.record.folder))
    with ExitStack() as lock:
        wind_up(run, catch_stop(lambda: _work(run, lock)))
    finish(run)
    os.close(held)
    from router_core.workflows.retention import apply_retention

    with suppress(RouterError, OSError):
        run.record.measure()
        apply_retention(run.context.home, run.context.store, run.job.config.retention)
    run.context.store.close()


def _work(run: Run, lock: ExitStack) -> None:
    lock.enter_context(_turn_in_queue(run))
    started = time.monotonic()
    run.deadline = started + run.job.config.timeout
    try:
        run.observe()
        _carry_out(run)
    finally:
        run.update_trail(seconds=run.trail.seconds + time.monotonic() - started)


def _carry_out(run: Run) -> None:
    """Each workflow is imported only when it is needed."""
    job = run.job
    if job.gated:
        from router_core.workflows.approval import plan_or_execute

        plan_or_execute(run)
    elif job.request.best_of > 1:
        from router_core.workflows.best_of import race

        race(run)
    elif job.review_target:
        from router_core.workflows.review import review_existing

        review_existing(run, job.review_target)
    elif job.purpose == "image":
        from router_core.workflows.images import make_images

        make_images(run)
    elif job.purpose == "change":
        make_change(run, job.worker, briefs.for_job(job, run.task))
    else:
        from router_core.workflows.answer import answer

        answer(run, job.worker, briefs.for_job(job, run.task))


@contextmanager
def _turn_in_queue(run: Run) -> Iterator[None]:
    context, access = run.context, run.record.access()
    while ahead := runs_in_the_way(context.store, run.checkout, access, run.id, run.job.worker.thread_id):
        run.save(phase="queued", step=f"behind {ahead[0].id}")
        nearest = Record(context.home, context.store, ahead[0].id)
        lifeline.sleep_while_alive(nearest.folder, 1, held=run.held)
        run.heed_interruptions()
        settle(nearest, context.env)
    added = filter(None, map(find_repository, run.job.rights.add_dirs))
    checkouts = set() if access == "none" else {run.checkout, *added}
    while True:
        with ExitStack() as locks:
            if all(locks.enter_context(checkout_lock(checkout, access)) for checkout in checkouts):
                yield
                return
        run.save(phase="queued", step="the checkout is locked by another run")
        time.sleep(_LOCK_POLL_SECONDS)
        run.heed_interruptions()


if __name__ == "__main__":
    home = Home(os.environ)
    own = Record(home, Store(home.state), sys.argv[1])
    fork_supervisor(reopen(own, dict(os.environ)).context, own, int(sys.argv[2]))
