"""The lead's last word on a run: accept it, or undo it."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from router_core.errors import RouterError, UsageError
from router_core.home import make_private_folder
from router_core.reports.clean import listing
from router_core.runs.queue import checkout_lock, runs_in_the_way
from router_core.runs.records import Record
from router_core.values.result import Reason, Undone
from router_core.values.snapshots import REBUILT
from router_core.workflows.images import digest
from router_core.workflows.project_trust import trust_project_config
from router_core.workflows.recovery import settle
from router_core.workflows.run import Run
from router_core.workspace.history import Conflict


def accept(run: Run, candidate: int | None) -> None:
    result = run.result
    if result.verdict == "undone":
        raise UsageError(f"run {run.id} was undone")
    applied = next((each.number for each in result.candidates if each.applied), None)
    if candidate is not None and candidate != applied:
        if applied or candidate not in {each.number for each in result.candidates}:
            problem = f"applied candidate {applied} already" if applied else f"has no candidate {candidate}"
            raise UsageError(f"run {run.id} {problem}")
        from router_core.workflows.best_of import accept_candidate

        with _sole_writer(run):
            accept_candidate(run, candidate)
    elif result.candidates and not applied:
        raise UsageError(f"run {run.id} applied no candidate: pick one with --candidate K")
    elif result.reason is Reason.NEEDS_APPROVAL:
        raise UsageError(f"run {run.id} has only a plan so far: `router approve {run.id}` carries it out")
    trust_project_config(run.record)
    run.save(verdict="accepted", next=None)


def undo(run: Run, *, force: bool) -> Undone:
    if run.result.verdict == "undone":
        raise UsageError(f"run {run.id} is undone already")
    if run.trail.in_turn:
        raise RouterError(f"run {run.id} cannot be undone: its closing snapshot could not be taken")
    first, last, kept_in = run.trail.first, run.trail.last, run.folder / f"undone-{time.time_ns()}"
    restored: list[str] = []
    unrestorable: list[str] = []
    with _sole_writer(run):
        if not force:
            _refuse_to_remove_an_only_copy(run)
        if first and last and first != last:
            litter = [change.path for change in run.changes(by_worker=False) if change.kind == "added"]
            try:
                done = run.history.restore(last, first, keep_in=kept_in, lenient=litter, force=force)
            except Conflict as conflict:
                raise RouterError(f"{conflict}. Nothing was undone; --force overwrites, keeping copies") from conflict
            restored, unrestorable = list(done.paths), list(done.unrestorable)
        unrestorable += [path for path in run.trail.gone if not os.path.lexists(run.checkout / path)]
        for image, delivered in run.trail.delivered.items():  # those that no snapshot covers
            if image.is_file() and digest(image) == delivered:
                shutil.move(image, make_private_folder(kept_in))
                restored.append(str(image))
    run.save(verdict="undone", next=None)
    run.record.measure()
    return Undone(run.id, tuple(restored), tuple(unrestorable), kept_in)


def _refuse_to_remove_an_only_copy(run: Run) -> None:
    """What snapshots do not hold may have been moved, copied or packed into the files that undo would remove."""
    changes = run.changes()
    removed = [each.path for each in changes if each.kind == "deleted" and not each.restorable]
    removed += [path for path in run.trail.gone if REBUILT.isdisjoint(path.split("/"))]
    lost = [path for path in removed if not os.path.lexists(run.checkout / path)]
    lost += [each.path for each in changes if each.kind == "modified" and not each.restorable]
    added = [each.path for each in changes if each.kind == "added" and _has_data(run.checkout / each.path)]
    if lost and added:
        raise RouterError(
            f"{listing(lost)} cannot be restored, and its only copy may be among the files that undo removes: "
            f"{listing(added)}. Nothing was undone; move it back first, or use --force, which keeps them until a prune"
        )


def _has_data(file: Path) -> bool:
    return os.path.isfile(file) and file.stat().st_size > 0


@contextmanager
def _sole_writer(run: Run) -> Iterator[None]:
    context = run.context
    if not run.checkout.is_dir():
        raise RouterError(f"run {run.id}'s checkout is no longer at {run.checkout}: move it back first")
    for other in runs_in_the_way(context.store, run.checkout, "write"):
        settle(Record(context.home, context.store, other.id), context.env)
    busy = runs_in_the_way(context.store, run.checkout, "write")
    with checkout_lock(run.checkout, "write") as free:
        if busy or not free:
            user = f"run {busy[-1].id}" if busy else "another router"
            raise RouterError(f"{user} is using {run.checkout}: wait for it, or cancel it")
        yield
