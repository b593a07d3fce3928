"""What the lead should know about a run's changes before trusting them."""

from router_core.reports.clean import listing
from router_core.tasks.scope import matches, outside_scope
from router_core.workflows.run import Run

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


def note_cautions(run: Run) -> None:
    changes, others = run.changes(), run.changes(by_worker=False)
    paths = [change.path for change in changes]
    existing = [change.path for change in changes if change.kind != "added"]
    named_by_checks = {word.removeprefix("./") for command in run.job.checks for word in command.split()[:2]}
    cautions = {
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
        "gone, and not restorable": list(run.trail.gone),
        "too large to undo": [change.path for change in changes if not change.restorable],
        "changed outside the worker's turns, by a check or a person": [
            change.path for change in others if change.kind != "added"
        ],
    }
    for caution, affected in cautions.items():
        if affected:
            run.note(f"{caution}: {listing(affected)}")
    if run.job.rights.add_dirs and run.job.rights.writes and run.trail.worker:
        run.note("changes under --add-dir are neither listed nor undoable")
