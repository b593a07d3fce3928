"""How the router copes with many runs, many files and long transcripts."""

import json
import sqlite3
import subprocess
import sys
import time
from contextlib import closing as closed
from contextlib import suppress

import psutil
from overhead import TASK, router_processes
from timing import ROUTER, command, fill, interleave, row

from router_core import Progress, Transcript
from router_core.testing import Run, Stage, closing
from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace.history import History
from router_engine_codex.events import advance, read_events


def status(rounds):
    with Stage() as stage:
        stage.model("codex-exec").each_turn(Run("echo more >> README.md"), closing())
        run_id = stage.delegate("auto", TASK)["id"]
        for stored in 10, 10_000:
            _copy_run(stage, run_id, stored)
            contenders = {
                "python": command(stage, sys.executable, "-c", "pass"),
                "status": command(stage, ROUTER, "status"),
                "status ID": command(stage, ROUTER, "status", run_id),
            }
            times = interleave(contenders, rounds)
            python = times.pop("python")
            for name, took in times.items():
                row(
                    f"router {name}, {stored:,} runs",
                    f"{took:.0f} ms",
                    f"{took / python:.1f} x python ({python:.1f} ms)",
                )


def snapshots(rounds):
    for files in 50_000, 500_000:
        with Stage() as stage:
            fill(stage.repo, files)
            command(stage, "sh", "-c", "git add --all && git -c gc.auto=0 commit --quiet --message Add")()
            time.sleep(2.5)  # neither tool trusts the times of files that have just been written
            _time_snapshots(stage, files, min(rounds, 5))


def _time_snapshots(stage, files, rounds):
    def both():
        folder = stage.state / "runs" / str(time.time_ns())
        folder.mkdir(parents=True)
        history = History(stage.repo, stage.state / "vaults/one", folder, SnapshotPolicy(), stage.env)
        before = history.snapshot()
        (stage.repo / "p0/m0/f0.py").write_text(folder.name)
        (change,) = history.changes(before, history.snapshot())
        return change

    start = time.perf_counter()
    both()
    row(f"both snapshots of {files:,} files, the first time", f"{time.perf_counter() - start:.1f} s")
    times = interleave({"git": command(stage, "git", "status"), "router": both}, rounds)
    ratio = f"{times['router'] / times['git']:.1f} x git status ({times['git']:.0f} ms)"
    row(f"both snapshots of {files:,} files", f"{times['router']:.0f} ms", ratio)


def transcripts(rounds):
    """A stand-in replays Codex's events, since the real program would take hours to print a gigabyte."""
    item = {"id": "item_1", "type": "command_execution", "command": "pytest", "aggregated_output": "a.py ...\n" * 200}
    step = "".join(json.dumps({"type": f"item.{kind}", "item": item}) + "\n" for kind in ("started", "completed"))
    for megabytes in 1, 1000:
        with Stage() as stage:
            script = f"""#!/bin/sh
[ "$1" = exec ] || exit 0
echo '{{"type":"turn.started"}}'
for n in $(seq {megabytes}); do cat {stage.folder}/megabyte; done
sleep 1; echo more >> README.md
echo '{{"type":"turn.completed"}}'
"""
            stage.write({"megabyte": step * (1_000_000 // len(step)), "codex": script}, stage.folder)
            (stage.folder / "codex").chmod(0o755)
            stage.env["CODEX_BIN"] = str(stage.folder / "codex")
            row(f"largest router process, {megabytes} MB transcript", f"{_peak_memory(stage) / 1e6:.0f} MB")
            if megabytes > 1:
                transcript = Transcript(next(stage.state.glob("runs/*/transcript.jsonl")))
                readers = {
                    "outcome": lambda t=transcript: read_events(t),
                    "progress": lambda t=transcript: advance(t, Progress()),
                }
                for name, took in interleave(readers, 1).items():
                    row(f"reading a transcript for its {name}", f"{1000 * megabytes / took:.0f} MB/s")


def _peak_memory(stage):
    peak, argv = 0, [ROUTER, "delegate", "--quiet", TASK]
    with subprocess.Popen(
        argv, env=stage.env, cwd=stage.repo, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as caller:
        while caller.poll() is None:
            with suppress(psutil.Error):
                peak = max([peak, *(process.memory_info().rss for process in router_processes(stage))])
            time.sleep(0.02)
        if caller.returncode:
            raise RuntimeError(caller.communicate())
    return peak


def _copy_run(stage, run_id, total):
    with closed(sqlite3.connect(stage.state / "runs.db")) as database, database:
        (stored,) = database.execute("SELECT count(*) FROM runs").fetchone()
        record = database.execute("SELECT * FROM runs WHERE id = ?", [run_id]).fetchone()
        copies = ((f"x{number:07}", number + 1, *record[2:]) for number in range(stored, total))
        database.executemany(f"INSERT INTO runs VALUES ({', '.join('?' * len(record))})", copies)
