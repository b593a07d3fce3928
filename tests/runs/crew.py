"""Starts scripted runs side by side, and finds their processes."""

import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing as closed
from contextlib import suppress

import psutil

from router_core import Router
from router_core.testing import Run, closing

ROUTER = [sys.executable, "-P", "-m", "router_core"]
FULL_ACCESS = ("--sandbox", "danger-full-access")
READ_ONLY = ("--sandbox", "read-only")


class Crew:
    """Each task names its own script, so it does not matter in which order the workers ask."""

    def __init__(self, stage, engine="codex-exec"):
        self.stage, self.engine = stage, engine
        self.model = stage.model(engine).each_turn(self._step)
        self.router = Router(stage.env)
        self.asked = []  # the tasks, once for each request
        self._scripts = {}

    def task(self, *steps):
        """A string is a command. A script ends by reporting success, unless it has ended before."""
        task = f"Make change number {len(self._scripts)}."
        self._scripts[task] = [*(Run(step) if isinstance(step, str) else step for step in steps), closing()]
        return task

    def arguments(self, task, *options):
        return ["delegate", "--engine", self.engine, "--risk", "low", *map(str, options), task]

    def run(self, *steps, options=()):
        return self.stage.router(*self.arguments(self.task(*steps), "--json", *options)).json

    def start(self, *steps, options=()):
        return self.run(*steps, options=("--background", *options))["id"]

    def call(self, task, *options, **streams):
        """Return the caller's process, which leads a group of its own."""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE) | streams
        argv = [*ROUTER, *self.arguments(task, *options)]
        return subprocess.Popen(argv, env=self.stage.env, cwd=self.stage.repo, start_new_session=True, **streams)

    def hold(self, name="go"):
        """A command that is silent until `release`."""
        return f"until [ -e {self.stage.folder / name} ]; do sleep 0.05; done"

    def release(self, name="go"):
        (self.stage.folder / name).touch()

    def await_file(self, name):
        until((self.stage.repo / name).exists)

    def await_queued(self, run_id, step):
        until(lambda: step in self.router.status(run_id).step)

    def processes(self, arguments=None):
        """All that were started on this stage."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                ours = process.environ().get("HOME") == str(self.stage.home)
                if (ours or process.cwd() == str(self.stage.repo)) and arguments in (None, process.cmdline()[1:]):
                    found.append(process)
        return found

    def keepers(self, run_id):
        """The run's guard and its supervisor, in that order, or nothing if either is missing."""
        log, found = str(self.stage.state / "runs" / run_id / "supervisor.log"), {}
        for process in self.processes():
            with suppress(psutil.Error, OSError):
                if any(file.path == log for file in process.open_files()):
                    found[process] = process.parent()
        for process, parent in found.items():
            if parent in found and found[parent] not in found:
                return [parent, process]
        return []

    def worker(self, supervisor):
        for child in supervisor.children():
            with suppress(psutil.Error):
                if "ROUTER_RUN" in child.environ():
                    return child
        return None

    def crash(self, run_id):
        """Kill both keepers, so that nothing of the run is left to notice."""
        guard, supervisor = until(lambda: self.keepers(run_id))
        guard.kill()
        supervisor.kill()
        until(lambda: supervisor not in self.processes())

    def sql(self, statement, *values):
        with closed(sqlite3.connect(self.stage.state / "runs.db", timeout=60, isolation_level=None)) as db:
            return db.execute(statement, values).fetchall()

    def _step(self, request):
        task = re.findall(r"Make change number \d+\.", request.text)[-1]
        self.asked.append(task)
        step = self._scripts[task][self.model.dialect.position(request)]
        return step(request) if callable(step) else step


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.03)
    return found


def id_from(caller):
    return re.fullmatch(rb"run (r\w{7})\n", caller.stderr.readline())[1].decode()


def files_in(folder):
    """The mode and content of everything outside `.git`."""
    paths = (path for path in folder.rglob("*") if ".git" not in path.relative_to(folder).parts)
    return {
        str(path.relative_to(folder)): (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in paths
    }
