"""Cancel and a killed supervisor, in the middle of each workflow."""

import os
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from attrs import frozen

from router_core.testing import Run, closing
from workflows.conftest import SMALL, ask, changed, ending, refusal, review, statuses, until, work

pytestmark = [pytest.mark.needs("codex"), pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs /proc")]

HANG = "sleep 599"
PLANNED = closing("A plan.", files=["a"]), closing("It is safe.")


@frozen
class Moment:
    options: tuple
    steps: tuple
    changes: tuple = ()
    check: str = "skipped"
    hanging: int = 1


MOMENTS = {
    # The check passed, but on a tree that the rework has changed since.
    "rework": Moment(("--review",), (*work("touch a"), review((1, "Leak")), Run(f"touch b; {HANG}")), ("a", "b")),
    "check": Moment(("--check", f"echo more >> README.md; {HANG}"), work("touch a"), ("a",), check="passed"),
    "review": Moment(("--review",), (*work("touch a"), Run(HANG)), ("a",), check="passed"),
    "plan": Moment(("--risk", "high"), (Run(HANG),)),
    "executor": Moment(("--risk", "high"), (*PLANNED, Run(f"touch a; {HANG}")), ("a",)),
    "best-of": Moment(("--best-of", "2"), (Run(f"touch a; {HANG}"),) * 2, hanging=2),
}


def members(run_id):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("ROUTER_RUN", "").startswith(run_id):
                found.append((process, " ".join(process.cmdline())))
    return found


def supervisor(stage, run_id):
    """The eldest of the processes above the run's workers that hold its lifeline."""
    lifeline = stage.state / "runs" / run_id / "lifeline"
    for process in reversed(members(run_id)[0][0].parents()):
        with suppress(OSError):
            if any(os.readlink(link) == str(lifeline) for link in Path(f"/proc/{process.pid}/fd").iterdir()):
                return process
    raise AssertionError("the run has no supervisor")


@pytest.mark.parametrize("reason", ["cancelled", "lost"])
@pytest.mark.parametrize("name", MOMENTS)
def test_an_interrupted_run_ends_truthfully_leaves_no_process_and_can_be_undone(stage, codex, name, reason):
    moment, signals = MOMENTS[name], stage.folder / "signals"
    stage.configure(f"""notify = ["sh", "-c", 'echo "$0" >> {signals}']""")
    codex.script(*moment.steps)
    options = "--notify", "--check", "true", *moment.options, SMALL
    if name == "executor":
        run_id = ask(stage, "approve", "--background", stage.delegate("codex-exec", *options)["id"])["id"]
    else:
        run_id = stage.delegate("codex-exec", "--background", *options)["id"]
    until(lambda: [command for _, command in members(run_id)].count(HANG) == moment.hanging)

    if reason == "lost":
        supervisor(stage, run_id).kill()
    report = ask(stage, "wait" if reason == "lost" else "cancel", run_id)
    assert (ending(report), changed(stage, report)) == (("failed", reason), list(moment.changes))
    assert statuses(report["checks"]) == [moment.check, *["skipped"] * (name == "check")]
    assert members(run_id) == []
    assert not list(stage.state.glob("runs/*/candidates/*/tree"))
    until(lambda: signals.exists() and reason in signals.read_text())
    if "high" in options:
        assert "no plan that waits" in refusal(stage, "approve", run_id)
    assert stage.router("undo", run_id).exit_code == 0
    assert stage.git("status", "--porcelain") == ""
    assert signals.read_text().count(reason) == 1
