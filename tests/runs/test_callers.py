"""A run belongs to its supervisor, whatever becomes of the program that asked for it."""

import json
import os
import pty
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from router_core import Request
from runs.crew import ROUTER, id_from, until

pytestmark = pytest.mark.needs("codex")


def test_a_run_outlives_its_callers_group_and_can_be_followed_and_collected(stage, crew):
    with crew.call(crew.task(f"touch started; {crew.hold()}", "touch finished")) as caller:
        run_id = id_from(caller)
        crew.await_file("started")
        os.killpg(caller.pid, signal.SIGKILL)
        assert caller.communicate() == (b"", b"")  # no progress in a pipe, and nobody else holds it open
    waited = stage.router("wait", run_id[:6], "--wait", "0.1")
    assert (waited.exit_code, waited.stdout.split()[:2]) == (4, ["running/working", run_id])
    assert [(run["id"], run["status"]) for run in stage.router("status", "--json").json] == [(run_id, "running")]
    with subprocess.Popen([*ROUTER, "logs", "-f", run_id], env=stage.env, stdout=subprocess.PIPE) as logs:
        first = logs.stdout.readline()
        crew.release()
        followed = first + logs.stdout.read()
    waited = stage.router("wait", "--json", "last")
    assert (waited.exit_code, len(waited.json["artifacts"])) == (0, 2)
    assert followed == crew.router.status(run_id).raw_output_path.read_bytes()
    assert stage.router("cancel", "--json", run_id).json["status"] == "success"


def test_neither_a_bounded_wait_nor_an_interrupt_without_a_terminal_stops_a_run(stage, crew):
    printed = stage.router(*crew.arguments(crew.task(f"{crew.hold()}; touch a"), "--wait", "0"))
    first = printed.stderr.split()[1]
    assert printed.exit_code == 4
    assert f"router wait {first}" in printed.stdout
    with crew.call(crew.task("touch b")) as caller:
        second = id_from(caller)
        crew.await_queued(second, first)
        caller.send_signal(signal.SIGINT)
        assert caller.wait() == 130
    crew.release()
    assert [crew.router.wait(run_id).status for run_id in (first, second)] == ["success", "success"]


def test_a_terminal_shows_one_live_line_and_ctrl_c_cancels(stage, crew):
    ours, theirs = pty.openpty()
    take_terminal = (
        "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execv(sys.argv[1], sys.argv[1:])"
    )
    argv = [sys.executable, "-c", take_terminal, *ROUTER, *crew.arguments(crew.task(crew.hold()))]
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with subprocess.Popen(argv, env=stage.env, cwd=stage.repo, start_new_session=True, **streams) as caller:
        os.close(theirs)
        shown = b""
        while b"until [" not in shown:
            shown += os.read(ours, 4096)
        first, progress = shown.split(b"\n")
        os.write(ours, b"\x03")
        with suppress(OSError):  # how Linux ends a terminal's output
            while more := os.read(ours, 4096):
                shown += more
    os.close(ours)
    assert first.startswith(b"run r")
    assert progress.count(b"\r") > 1
    assert (caller.returncode, crew.router.status("last").reason) == (1, "cancelled")
    assert b"failed" in shown.rpartition(b"\x1b[K")[2]


def test_no_worker_or_check_reads_the_callers_open_stdin(stage, crew):
    with crew.call(crew.task("cat > got"), "--json", "--check", "cat && test ! -s got") as caller:
        caller.stdin.write(b"meant for the caller\n")
        caller.stdin.flush()
        assert json.load(caller.stdout)["status"] == "success"


def test_twenty_simultaneous_starts_give_twenty_correct_results(stage, crew):
    folders = [stage.folder / f"project{number}" for number in range(4)]
    for folder in folders:
        stage.write({"count": "0\n"}, folder)
    callers = [
        crew.call(crew.task(f"n=$(cat count); touch {n}; echo $((n + 1)) > count"), "--json", "-C", folders[n % 4])
        for n in range(20)
    ]
    reports = [json.loads(caller.communicate()[0]) for caller in callers]
    for n, report in enumerate(reports):
        assert report["artifacts"] == [str(folders[n % 4] / name) for name in (str(n), "count")], report
    assert [(folder / "count").read_text() for folder in folders] == ["5\n"] * 4
    assert {run.id: run.status for run in crew.router.runs()} == {report["id"]: "success" for report in reports}


def test_the_threads_of_a_program_can_share_one_router(stage, crew):
    def delegate(task):
        return crew.router.delegate(Request(task, engine=crew.engine, cwd=stage.repo, risk="low"))

    with ThreadPoolExecutor() as pool:
        results = list(pool.map(delegate, [crew.task(f"touch {name}") for name in "abc"]))
    assert [result.artifacts for result in results] == [(stage.repo / name,) for name in "abc"]
    assert crew.router.undo(results[0].id).restored == ("a",)
    until(lambda: not crew.processes())


def test_a_program_with_two_routers_can_start_a_run_and_exit(stage, crew):
    """A supervisor that inherited the first router's connection would use the database without holding its locks."""
    program = """
import sys
from router_core import Request, Router
watcher = Router()
watcher.runs()
print(Router().start(Request(sys.argv[1], engine="codex-exec", risk="low")).id)
"""
    run_id = stage.run("python", "-c", program, crew.task("touch a")).stdout.strip()
    assert crew.router.wait(run_id).status == "success"
