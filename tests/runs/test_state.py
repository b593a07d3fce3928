"""The state folder: private, bounded, and honest when it is full or damaged."""

import os
import shlex
import sys

import pytest

from router_core import Request
from runs.crew import ROUTER, until

pytestmark = pytest.mark.needs("codex")
needs_mounts = pytest.mark.skipif(sys.platform != "linux", reason="mounts a folder with bubblewrap")


def size_of(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*"))


def without_worker(stage, crew, count):
    """Record runs that end at once."""
    return [crew.router.start(Request("Drop the production database", cwd=stage.repo)).id for _ in range(count)]


@pytest.mark.parametrize(
    "crew", ["codex-exec", pytest.param("grok-coder", marks=pytest.mark.needs("grok"))], indirect=True
)
def test_state_is_private_even_in_a_folder_that_others_can_read(stage, crew):
    stage.state.mkdir(mode=0o755)
    crew.run("touch a")
    assert {path.name for path in stage.state.iterdir() if path.stat().st_mode & 0o077} == set()
    assert (stage.repo / "a").stat().st_mode == (stage.repo / "README.md").stat().st_mode


def test_prune_spares_a_live_run_and_its_snapshots_and_then_leaves_nothing(stage, crew):
    old = crew.run("echo old >> README.md")["id"]
    live = crew.start(f"echo live >> README.md; touch started; {crew.hold()}")
    crew.await_file("started")
    crew.sql("UPDATE runs SET created = 1")
    assert stage.router("prune", "--json").json["runs"] == 1
    assert stage.router("status", old).exit_code == 2
    crew.sql("UPDATE runs SET created = strftime('%s')")
    crew.release()
    assert crew.router.wait(live).status == "success"
    crew.router.undo(live)
    assert (stage.repo / "README.md").read_text().endswith("old\n")
    until(lambda: not crew.processes())
    for name in "rabandon", "rstarted":  # as a caller leaves them that is killed before its run is recorded
        stage.write({"job.json": "{}"}, stage.state / "runs" / name)
    os.utime(stage.state / "runs/rabandon", (1, 1))
    stage.router("prune", "--all")
    assert [path.name for path in stage.state.glob("[rvs]*/*")] == ["rstarted"]


def test_retention_counts_snapshots_and_spares_the_newest_runs(stage, crew):
    stage.configure("retention.max_mb = 1")
    crew.run("head -c 3000000 /dev/urandom > large")
    (stage.repo / "large").unlink()
    assert size_of(stage.state / "vaults") > 3e6
    recent = without_worker(stage, crew, 9)
    last = crew.run("touch a")["id"]
    until(lambda: not crew.processes())
    assert [run.id for run in crew.router.runs()] == [last, *reversed(recent)]
    assert size_of(stage.state / "vaults") < 1e6
    assert crew.router.undo(last).restored == ("a",)


@pytest.mark.parametrize("damage", ["job.json", "result = '{'", "trail = '[]'", "result = '{}'", "folder"])
def test_a_damaged_record_harms_no_other(stage, crew, damage):
    stage.env["CODEX_BIN"] = str(stage.folder / "absent")  # enough to go through the queue
    damaged = crew.run()["id"]
    until(lambda: not crew.processes())
    running = "status = 'running', result = json_set(result, '$.status', 'running', '$.reason', NULL)"
    crew.sql(f"UPDATE runs SET {running}, engine = 'another'")
    folder = stage.state / "runs" / damaged
    if damage == "folder":
        folder.rename(stage.folder / "moved")
    elif damage == "job.json":
        (folder / damage).write_bytes(b"\xff")
    else:
        crew.sql(f"UPDATE runs SET {damage}")
    assert crew.run()["reason"] == "engine_missing"
    assert [run.reason for run in crew.router.runs()] == ["engine_missing", "lost"]
    assert stage.router("stats").exit_code == 0
    waited = stage.router("wait", damaged)
    assert waited.exit_code == 1
    assert "is damaged" in waited.stdout + waited.stderr
    until(lambda: not crew.processes())
    assert crew.router.prune(days=0).runs == 2


@needs_mounts
def test_an_unwritable_state_folder_is_named_and_nothing_starts(stage, crew):
    without_worker(stage, crew, 1)
    for locked in stage.state, stage.state / "runs":
        mounts = "bwrap", "--dev-bind", "/", "/", "--ro-bind", locked, locked
        refused = stage.run(*mounts, *ROUTER, *crew.arguments(crew.task()))
        assert (refused.exit_code, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
        assert f"cannot use the state folder {stage.state}" in refused.stderr
    assert len(crew.router.runs()) == 1


@needs_mounts
def test_a_full_disk_is_named_and_leaves_no_run_stuck(stage, crew):
    def router(*arguments):
        return f"{shlex.join([*ROUTER, *arguments])} 2>&1; echo ==="

    work = crew.task(f"touch started; {crew.hold()}", "seq 5000", "sleep 600")
    script = [
        router(*crew.arguments(work, "--background")),
        "until [ -e started ]; do sleep 0.05; done; cat /dev/zero > $ROUTER_HOME/filler; touch ../go",
        router("wait", "last"),
        router(*crew.arguments(crew.task())),
        "rm $ROUTER_HOME/filler",
        router("wait", "last"),
        router("undo", "last"),
    ]
    mounts = "bwrap", "--dev-bind", "/", "/", "--size", "4000000", "--tmpfs", stage.state
    stage.state.mkdir()
    _, waited, refused, later, undone, _ = stage.run(*mounts, "sh", "-c", "\n".join(script)).stdout.split("===\n")
    assert "free some space" in waited
    assert "free some space" in refused
    assert later.startswith("failed/")
    assert "disk was full" in later or "No space left" in later
    assert "started" in undone
    assert sorted(path.name for path in stage.repo.iterdir()) == [".git", "README.md"]
    until(lambda: not crew.processes())
