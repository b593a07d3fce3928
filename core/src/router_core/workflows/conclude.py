"""Ends a run: states its result, and what it changed."""

import os
import traceback
from collections.abc import Callable

from router_core.errors import RouterError
from router_core.runs import layout
from router_core.values.result import ChangedFile, Reason, Status
from router_core.values.turn import EngineFailure
from router_core.workflows.cautions import note_cautions
from router_core.workflows.checks import forget_checks
from router_core.workflows.project_trust import distrust_project_config
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop


def catch_stop(work: Callable[[], object]) -> Stop | None:
    """Every way out of a workflow becomes a result."""
    try:
        work()
    except Stop as stop:
        return stop
    except EngineFailure as error:
        return Stop(error.failure.reason, str(error))
    except (RouterError, OSError) as error:
        return Stop(Reason.ENGINE_ERROR, str(error))
    except Exception as error:
        os.write(2, traceback.format_exc().encode(errors="replace"))
        return Stop(Reason.ENGINE_ERROR, f"The router failed, with a trace in the run's supervisor.log: {error!r}")
    return None


def conclude(run: Run, stop: Stop | None) -> None:
    stop = catch_stop(lambda: describe_changes(run)) or stop
    transcript = run.folder / layout.TRANSCRIPT
    run.update(step="", live_tokens=None, transcript_bytes=transcript.stat().st_size if transcript.exists() else 0)
    if stop:
        run.result = stop.end(run.result)
    else:
        run.update(
            status=Status.SUCCESS, phase=None, next=None, summary=run.result.summary or "The worker left no message."
        )
    run.update(next=run.result.next or _next_step(run))


def _next_step(run: Run) -> str | None:
    result = run.result
    steps = {
        f"router show {run.id} --diff": result.changes,
        f"router resume {run.id} MESSAGE": result.reason and result.thread_id and not result.candidates,
        f"router undo {run.id}": result.changes and result.status is Status.FAILED,
    }
    return "; ".join(step for step, fits in steps.items() if fits) or None


def describe_changes(run: Run) -> None:
    unapproved = run.job.gated and not (run.trail.plan and run.trail.plan.approved)
    if not run.in_a_copy and run.trail.first and run.job.rights.writes and not unapproved:
        distrust_project_config(run.record)  # first, as a worker can make a snapshot fail
    if run.trail.in_turn:
        run.observe()
    if run.trail.checked not in (None, run.trail.last):
        forget_checks(run)
    if run.result.findings and run.trail.reviewed not in (None, run.trail.last):
        run.note("the findings are from before the last edit")
    changes, lines = run.changes(), run.write_diff()
    run.update(
        changes=tuple(ChangedFile(each.path, each.kind, *lines.get(each.path, ())) for each in changes),
        artifacts=tuple(dict.fromkeys([*(run.checkout / each.path for each in changes), *run.result.artifacts])),
    )
    if not run.in_a_copy:  # what is true of a candidate's copy need not be of the checkout
        run.update_trail(gone=tuple(run.history.vanished()) if run.trail.first else ())
        note_cautions(run)
