"""Ends a run: states what it changed, and what the lead should know about that."""

import os
import traceback
from collections.abc import Callable

from router_core.errors import RouterError
from router_core.reports.clean import listing
from router_core.tasks.scope import matches, outside_scope
from router_core.values.result import ChangedFile, Reason, Status
from router_core.values.turn import EngineFailure
from router_core.workflows.checks import forget_checks
from router_core.workflows.configure import distrust_project_config
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop

_TESTS = (
    *("test", "tests", "testing", "spec", "specs", "__tests__", "__snapshots__", "testdata", "e2e"),
    *("test_*", "test.*", "tests.*", "*_test.*", "*_tests.*", "*.test.*", "*.spec.*", "*_spec.*", "*Tests.*"),
)
# Adding one of these can switch existing tests off.
_TEST_CONFIG = (
    *("conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "noxfile.py", ".coveragerc", ".rspec"),
    *("jest.config.*", "vitest.config.*", "playwright.config.*", "karma.conf.*", ".mocharc*", "phpunit.xml*"),
)
_MAY_CONFIGURE_TESTS = ("pyproject.toml", "setup.cfg", "package.json", "Makefile", "justfile", "Cargo.toml", "pom.xml")


def outcome_of(work: Callable[[], object]) -> Stop | None:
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
    stop = outcome_of(lambda: describe_changes(run)) or stop
    transcript = run.folder / "transcript.jsonl"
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
    if run.checkout == run.job.checkout and run.trail.first and run.job.rights.writes and not unapproved:
        distrust_project_config(run.record)  # first, as a worker can make a snapshot fail
    if run.trail.in_turn:
        run.observe()
    if run.trail.checked not in (None, run.trail.last):
        forget_checks(run)
    if run.result.findings and run.trail.reviewed not in (None, run.trail.last):
        run.note("the findings are from before the last edit")
    changes, others = run.changes(), run.changes(by_worker=False)
    lines = run.write_diff()
    run.update(
        changes=tuple(ChangedFile(each.path, each.kind, *lines.get(each.path, ())) for each in changes),
        artifacts=tuple(dict.fromkeys([*(run.checkout / each.path for each in changes), *run.result.artifacts])),
    )
    paths = [change.path for change in changes]
    existing = [change.path for change in changes if change.kind != "added"]
    named_by_checks = {word.removeprefix("./") for command in run.job.checks for word in command.split()[:2]}
    warnings = {
        "changed or deleted existing tests or their configuration": [
            *(path for path in existing if matches(path, _TESTS) and not matches(path, _TEST_CONFIG)),
            *(path for path in paths if matches(path, _TEST_CONFIG)),
        ],
        "changed what the checks may depend on": [
            path
            for path in existing
            if run.job.checks and (path in named_by_checks or matches(path, _MAY_CONFIGURE_TESTS))
        ],
        "sensitive, and not reviewed": [
            path for path in paths if run.trail.reviewed != run.trail.last and matches(path, run.job.config.sensitive)
        ],
        "outside the scope": outside_scope(paths, run.task.scope) if paths else [],
        "gone, and not restorable": run.history.vanished() if run.trail.first else [],
        "too large to undo": [change.path for change in changes if not change.restorable],
        "changed outside the worker's turns, by a check or a person": [
            change.path for change in others if change.kind != "added"
        ],
    }
    for warning, affected in warnings.items():
        if affected:
            run.note(f"{warning}: {listing(affected)}")
    if run.job.rights.add_dirs and run.job.rights.writes and run.trail.worker:
        run.note("changes under --add-dir are neither listed nor undoable")
