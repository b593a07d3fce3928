"""However a run ends, it reads as ended and nothing of it stays."""

import os
import signal
import sys

import pytest

from router_core import Request, Router
from runs.crew import FULL_ACCESS, files_in, until

pytestmark = pytest.mark.needs("codex")

ESCAPE = "sh -c 'nohup sleep 600 & setsid sleep 601 &' >/dev/null 2>&1"
both_vendors = pytest.mark.parametrize(
    "crew", ["codex-exec", pytest.param("grok-coder", marks=pytest.mark.needs("grok"))], indirect=True
)


def sleepers(crew):
    return crew.processes(arguments=["601"])


@both_vendors
@pytest.mark.parametrize("ending", ["success", "cancelled"])
def test_no_process_survives_a_run_even_in_a_session_of_its_own(crew, ending):
    run_id = crew.start(f"{ESCAPE}; touch a; {crew.hold()}", options=FULL_ACCESS)
    until(lambda: sleepers(crew))
    crew.release() if ending == "success" else crew.router.cancel(run_id)
    result = crew.router.wait(run_id)
    assert (result.reason or result.status, sleepers(crew)) == (ending, [])
    until(lambda: not crew.processes())


def test_a_check_is_stopped_at_its_time_limit_with_all_its_processes(stage, crew):
    stage.configure("check_timeout = 1")
    check = f"{ESCAPE}; touch started; {crew.hold()}"
    report = crew.run("touch a", options=(*FULL_ACCESS, "--check", check, "--rework", "0"))
    assert (report["reason"], sleepers(crew)) == ("check_failed", [])
    assert "timed out after 1 s" in report["checks"][0]["detail"]
    assert (stage.repo / "started").exists()


def test_a_quiet_command_is_not_idle_but_ends_with_all_its_processes_at_the_time_limit(stage, crew):
    limits = "--idle-timeout", "2.5", "--timeout", "4.5"
    report = crew.run(f"{ESCAPE}; touch started; {crew.hold()}", options=(*FULL_ACCESS, *limits))
    assert (report["reason"], report["artifacts"], sleepers(crew)) == ("timeout", [str(stage.repo / "started")], [])
    assert "--timeout" in report["summary"]


@both_vendors
def test_a_killed_supervisor_takes_its_processes_with_it_unasked(stage, crew):
    run_id = crew.start(f"touch a; {ESCAPE}; {crew.hold()}", options=FULL_ACCESS)
    until(lambda: sleepers(crew))
    crew.keepers(run_id)[1].kill()
    until(lambda: not crew.processes())
    assert crew.sql("SELECT status, reason FROM runs") == [("failed", "lost")]
    assert crew.router.status(run_id).artifacts == (stage.repo / "a",)


@both_vendors
def test_a_run_killed_with_its_guard_stops_and_can_be_shown_and_undone(stage, crew):
    before = files_in(stage.repo)
    run_id = crew.start(f"echo half >> README.md; touch started; {crew.hold()}")
    crew.await_file("started")
    crew.crash(run_id)
    until(lambda: not crew.processes())
    waited = stage.router("wait", run_id)
    assert (waited.exit_code, waited.stdout.split()[0]) == (1, "failed/lost")
    assert "+half" in crew.router.diff(run_id).read_text()
    crew.router.undo(run_id)
    assert files_in(stage.repo) == before


def test_the_next_writer_clears_away_a_lost_run_and_starts(stage, crew):
    lost = crew.start(f"touch a; {ESCAPE}; {crew.hold()}", options=FULL_ACCESS)
    until(lambda: sleepers(crew))
    following = crew.start("touch b")
    crew.await_queued(following, lost)
    crew.crash(lost)
    assert crew.router.wait(following).artifacts == (stage.repo / "b",)
    assert not sleepers(crew)
    assert crew.router.status(lost).artifacts == (stage.repo / "a",)


def test_a_lost_run_is_timed_to_its_last_sign_of_life(stage, crew):
    run_id = crew.start(f"touch started; {crew.hold()}")
    crew.await_file("started")
    crew.crash(run_id)
    until(lambda: not crew.processes())
    crew.sql("UPDATE runs SET created = created - 86400")
    for path in (stage.state / "runs" / run_id).iterdir():
        os.utime(path, (0, path.stat().st_mtime - 86400))
    assert 0 < crew.router.status(run_id).seconds < 3600


@pytest.mark.parametrize(("victim", "reason"), [("worker", "engine_error"), ("supervisor", "cancelled")])
def test_a_killed_worker_or_terminated_supervisor_ends_the_run_and_leaves_no_mount_point(stage, crew, victim, reason):
    (stage.repo / ".aws").mkdir()  # the user's own, unlike the empty folders that Codex mounts over
    run_id = crew.start(f"touch started; {crew.hold()}")
    crew.await_file("started")
    supervisor = crew.keepers(run_id)[1]
    crew.worker(supervisor).kill() if victim == "worker" else supervisor.send_signal(signal.SIGTERM)
    assert crew.router.wait(run_id).reason == reason
    assert sorted(files_in(stage.repo)) == [".aws", "README.md", "started"]
    until(lambda: not crew.processes())


def test_a_supervisor_that_cannot_start_fails_the_run_with_its_last_words(stage, crew, monkeypatch):
    stage.write({"broken/attrs.py": "raise ImportError('half installed')"}, stage.folder)
    router = Router({**stage.env, "PYTHONPATH": str(stage.folder / "broken")})
    request = Request(crew.task(), engine=crew.engine, cwd=stage.repo, risk="low")
    result = router.delegate(request)
    assert result.reason == "lost"
    assert "half installed" in result.summary
    monkeypatch.setattr(sys, "executable", str(stage.folder / "removed-python"))
    result = router.delegate(request)
    assert result.reason == "lost"
    assert "removed-python" in result.summary
