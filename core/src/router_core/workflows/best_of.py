"""Several attempts side by side, each in a private copy, of which only a passing winner is applied."""

import os
import shutil
import signal
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from router_core import codec
from router_core.errors import UsageError
from router_core.home import make_private_folder, open_private, remove_tree, write_private
from router_core.reports.clean import listing
from router_core.runs import layout
from router_core.runs.detach import fork
from router_core.runs.kinship import adopt_orphans, parting_signal
from router_core.tasks import briefs
from router_core.values.job import Trail, Worker
from router_core.values.result import Candidate, Reason, Result, Status, Usage
from router_core.workflows.change import make_change
from router_core.workflows.checks import mark_criteria, run_checks, stop_on_failed_checks
from router_core.workflows.conclude import catch_stop, conclude
from router_core.workflows.relay import able_engines
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workspace.history import Conflict


@frozen
class Attempt:
    result: Result
    trail: Trail


class _CandidateRun(Run):
    def __init__(self, whole: Run, number: int) -> None:
        super().__init__(whole.context, whole.record, whole.held)
        self.folder = make_private_folder(layout.candidate_folder(whole.folder, number))
        self.checkout = self.folder / "tree"
        self.cwd = self.checkout / whole.cwd.relative_to(whole.checkout)
        self.marker = f"{whole.id}/{number}"
        self.result, self.trail, self.deadline = evolve(whole.result, usage=Usage()), Trail(), whole.deadline

    def save(self, **fields: Any) -> None:
        """The record belongs to the run as a whole."""
        self.update(**fields)


def race(run: Run) -> None:
    if run.job.checks and run.context.sandboxer.overlays:  # they need it even under full access
        run.context.sandboxer.probe()
    if run.job.request.baseline:
        run_checks(run, baseline=True)
    run.save(phase="working", step=f"{run.job.request.best_of} candidates")
    workers = _workers(run)
    run.context.store.close()
    for child in [fork(partial(_attempt, run, number, worker)) for number, worker in enumerate(workers, 1)]:
        os.waitpid(child, 0)
    attempts = {number: _collect(run, number, worker) for number, worker in enumerate(workers, 1)}
    ranked = sorted((_candidate(number, attempt.result) for number, attempt in attempts.items()), key=_rank)
    run.update(candidates=tuple(ranked), usage=sum((each.result.usage for each in attempts.values()), run.result.usage))
    run.heed_interruptions()
    best = attempts[ranked[0].number].result
    pick = f"router show {run.id} --diff --candidate K; router accept {run.id} --candidate K"
    if best.status is not Status.SUCCESS:
        run.update(checks=best.checks, findings=best.findings, details=best.details)
        summary = f"No candidate passed, so none was applied. The closest, {ranked[0].number}: {best.summary}"
        raise Stop(
            best.reason or Reason.ENGINE_ERROR, summary, next=pick if any(each.lines for each in ranked) else None
        )
    if not run.job.checks:
        raise Stop(Reason.NEEDS_APPROVAL, "There is no check to judge by, so no candidate was applied.", next=pick)
    try:
        _apply(run, ranked[0].number)
    except Conflict as conflict:
        raise Stop(Reason.NEEDS_APPROVAL, f"Candidate {ranked[0].number} won, but {conflict}", next=pick) from None
    # The copy may have passed thanks to ignored files, which are not applied, or without someone's later edits.
    claimed = [number for number, each in enumerate(run.result.criteria, 1) if each.status == "claimed"]
    failed = run_checks(run)
    mark_criteria(run, claimed)
    stop_on_failed_checks(run, failed)


def accept_candidate(run: Run, number: int) -> None:
    """Apply the lead's pick. The run's status becomes that candidate's own."""
    picked = _apply(run, number)
    if run.job.checks:
        run.note("the checks ran in the candidate's copy, not here")
    run.update(reason=None)
    conclude(run, Stop(picked.reason, picked.summary) if picked.reason else None)


def _apply(run: Run, number: int) -> Result:
    folder = layout.candidate_folder(run.folder, number)
    attempt = _read_attempt(folder)
    if not (attempt and attempt.trail.first and attempt.trail.last and attempt.result.changes):
        raise UsageError(f"candidate {number} has no changes to apply")
    if obstacle := _obstacle(run, attempt.trail):
        raise UsageError(f"candidate {number} cannot be applied: {obstacle}")
    # Edits that someone made while the candidates worked are not this run's, so it starts afresh from here.
    run.update_trail(first=None, last=None)
    run.observe()
    run.update_trail(in_turn=True)
    run.save()
    try:
        kept = run.folder / "replaced"
        run.history.restore(attempt.trail.first, attempt.trail.last, keep_in=kept, only=attempt.trail.touched)
    finally:
        run.observe()
        run.save()
    if attempt.trail.reviewed == attempt.trail.last:
        run.update_trail(reviewed=run.trail.last)
    taken_over = ("engine", "model", "thread_id", "summary", "details", "checks", "criteria", "findings", "reworks")
    run.update(
        candidates=tuple(evolve(each, applied=each.number == number) for each in run.result.candidates),
        **{name: getattr(attempt.result, name) for name in taken_over},
    )
    for note in attempt.result.notes:
        run.note(note)
    if (folder / layout.ANSWER).exists():
        shutil.copy(folder / layout.ANSWER, run.folder)
    return attempt.result


def _obstacle(run: Run, trail: Trail) -> str | None:
    """A candidate is applied whole or not at all, since half of a move is a deletion."""
    way_back = run.history.changes(trail.last, trail.first) if trail.first and trail.last else []
    unstored = [change.path for change in way_back if not change.restorable and change.path in trail.touched]
    return f"snapshots hold no copy of {listing(unstored)} (snapshot.max_file_mb)" if unstored else None


def _workers(run: Run) -> list[Worker]:
    """Under auto, the chosen engine and the best coder of each other vendor take turns."""
    first, request = run.job.worker, run.job.request
    vendor = run.context.plugins[first.engine].info.vendor
    others = able_engines(run, {vendor}, first) if request.engine == "auto" and not request.model else []
    return list(islice(cycle([first, *map(Worker, others)]), request.best_of))


def _attempt(whole: Run, number: int, worker: Worker) -> None:
    parting_signal(signal.SIGKILL)()
    adopt_orphans()
    run = _CandidateRun(whole, number)

    def work() -> None:
        run.history = whole.history.clone(run.checkout, run.folder)
        run.observe()
        make_change(run, worker, briefs.for_job(run.job, run.task))
        if obstacle := _obstacle(run, run.trail):
            raise Stop(Reason.CONCERNS, f"It cannot be applied: {obstacle}.")

    conclude(run, catch_stop(work))
    write_private(run.folder / "attempt.json", codec.dumps(Attempt(run.result, run.trail)))
    remove_tree(run.checkout)  # here, the copies go side by side


def _collect(run: Run, number: int, worker: Worker) -> Attempt:
    folder = layout.candidate_folder(run.folder, number)
    for name in layout.TRANSCRIPT, layout.STDERR:
        if (folder / name).exists():
            with (folder / name).open("rb") as part, open_private(run.folder / name, "ab") as whole:
                shutil.copyfileobj(part, whole)
            (folder / name).unlink()
    lost = Stop(Reason.LOST, "The candidate's process died.").end(
        evolve(run.result, engine=worker.engine, usage=Usage())
    )
    return _read_attempt(folder) or Attempt(lost, Trail())


def _read_attempt(folder: Path) -> Attempt | None:
    file = folder / "attempt.json"
    return codec.loads(file.read_text(), Attempt) if file.exists() else None


def _candidate(number: int, result: Result) -> Candidate:
    return Candidate(
        number,
        result.engine,
        result.reason,
        checks_passed=sum(check.status == "passed" for check in result.checks),
        findings=len(result.findings),
        lines=sum((change.added or 0) + (change.removed or 0) or 1 for change in result.changes),
    )


def _rank(candidate: Candidate) -> tuple[object, ...]:
    finished = candidate.reason is None
    return not finished, -candidate.checks_passed, not candidate.lines, candidate.findings, candidate.lines
