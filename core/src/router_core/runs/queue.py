"""One writer per checkout: runs take their turn in the order in which they were started."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from router_core.runs.index import RunSummary, list_runs
from router_core.runs.store import Store

_ON_THREAD = """SELECT id FROM runs
WHERE status = 'running' AND CASE WHEN json_valid(result) THEN json_extract(result, '$.thread_id') END = ?"""


def runs_in_the_way(
    store: Store, checkout: Path, access: str, run_id: str | None = None, thread_id: str | None = None
) -> list[RunSummary]:
    """The live runs ahead of this one, nearest first. Without an id, all that conflict.

    Even readers cannot share a thread.
    """
    live = list_runs(store, running=True)
    ids = [run.id for run in live]
    on_thread = store.query(_ON_THREAD, [thread_id]) if thread_id else []
    return [
        run
        for run in live[ids.index(run_id) + 1 if run_id in ids else 0 :]
        if (run.id,) in on_thread or _clashes(run, checkout, access)
    ]


def _clashes(run: RunSummary, checkout: Path, access: str) -> bool:
    nested = checkout.is_relative_to(run.checkout) or run.checkout.is_relative_to(checkout)
    return nested and "write" in (access, run.access) and "none" not in (access, run.access)


@contextmanager
def checkout_lock(checkout: Path, access: str) -> Iterator[bool]:
    """Try to lock the folder itself, which also keeps out an undo, and the runs of another state folder."""
    descriptor = os.open(checkout, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_EX if access == "write" else fcntl.LOCK_SH) | fcntl.LOCK_NB)
            free = True
        except OSError as error:
            free = not isinstance(error, BlockingIOError)  # NFS cannot lock a folder; the queue still holds there
        yield free
    finally:
        os.close(descriptor)
