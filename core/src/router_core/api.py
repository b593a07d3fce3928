"""The Python API, under the CLI and the MCP server alike.

Each method imports what it needs, so that a look at the store does not pay for starting a run.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from router_core.errors import CalledByWorker, RouterError, UsageError
from router_core.home import Home
from router_core.runs import layout, lifeline
from router_core.runs.index import RunSummary, list_runs, resolve_id
from router_core.runs.store import Store

if TYPE_CHECKING:
    from router_core.runs.memory import Mode
    from router_core.runs.records import Record
    from router_core.values.config import Config
    from router_core.values.lead import Lead
    from router_core.values.request import Request
    from router_core.values.result import Result, Undone
    from router_core.values.task import Route
    from router_core.values.turn import Diagnosis
    from router_core.workflows.configure import Configured
    from router_core.workflows.doctor import EngineSummary
    from router_core.workflows.preview import Preview
    from router_core.workflows.retention import Pruned
    from router_core.workflows.run import Run
    from router_core.workflows.stats import Stats

_TICK_SECONDS = 0.25
_CANCEL_SECONDS = 60


class Router:
    """`env` replaces the process's environment, and `lead` the chat that it names. Only ROUTER_HOME moves the state.

    A run id may be the start of one, or "last" for the current checkout's newest.
    Methods raise `UsageError` for a bad request and `RouterError` when
    the router itself cannot go on. Whatever goes wrong within a run is in its `Result`.
    """

    def __init__(self, env: Mapping[str, str] | None = None, *, lead: Lead | None = None) -> None:
        self._env = dict(os.environ if env is None else env)
        if self._env.get("ROUTER_RUN"):
            raise CalledByWorker
        self._given_lead = lead
        self._here = Path()
        self._home = Home(self._env)
        self._store = Store(self._home.state)

    def delegate(self, request: Request, *, wait: float | None = None) -> Result:
        """Start a run and wait for it, for `wait` seconds at most."""
        return self.wait(self.start(request).id, wait)

    def start(self, request: Request) -> Result:
        """Start a run that outlives this process, and return at once."""
        from router_core.workflows.admit import admit
        from router_core.workflows.launch import launch

        return launch(admit(self._configure(request)))

    def resume(self, run_id: str, message: str, *, low_risk: bool = False) -> Result:
        """Start a new run on the same thread. `low_risk` overrules the gate, should the message read as risky."""
        from router_core.workflows.launch import launch
        from router_core.workflows.resume import admit_followup, withdraw_plan

        earlier = self._finished(run_id).record
        started = launch(admit_followup(self._configure(earlier.job.request), earlier, message, low_risk=low_risk))
        withdraw_plan(earlier, started.id)
        return started

    def approve(self, run_id: str) -> Result:
        """Start the one executor of a planned high-risk run."""
        from router_core.workflows.launch import launch_approved

        return launch_approved(self._record(run_id, to_change=True), self._env)

    def route(self, request: Request) -> Route:
        from router_core.tasks.contract import parse_task
        from router_core.tasks.text import clean_task
        from router_core.workflows.choose import choose_route

        return choose_route(self._configure(request).context, request, parse_task(clean_task(request.task)))[0]

    def preview(self, request: Request) -> Preview:
        """Show what `start` would run, without asking any model."""
        from attrs import evolve

        from router_core.workflows.admit import admit
        from router_core.workflows.preview import preview

        return preview(admit(self._configure(evolve(request, offline=True))))

    def status(self, run_id: str) -> Result:
        return self._record(run_id).result()

    def result(self, run_id: str) -> Result:
        """As `status`, with the whole of the worker's answer in `details`."""
        from attrs import evolve

        record = self._record(run_id)
        result, file = record.result(), record.folder / layout.ANSWER
        if not file.exists():
            return result
        answer = file.read_text(encoding="utf-8").strip()
        return evolve(result, details=f"{answer}\n".removeprefix(f"{result.summary}\n").strip())

    def wait(
        self, run_id: str, seconds: float | None = None, *, on_progress: Callable[[Result], None] | None = None
    ) -> Result:
        """Return the moment that the run ends, or after `seconds` with the status `running`."""
        record = self._record(run_id)
        deadline = time.monotonic() + (float("inf") if seconds is None else seconds)
        if lifeline.is_alive(record.folder):
            record.result()  # the first read loads the decoder, which would otherwise delay the answer
        while lifeline.is_alive(record.folder) and (left := deadline - time.monotonic()) > 0:
            if on_progress:
                on_progress(record.result())
            lifeline.sleep_while_alive(record.folder, min(left, _TICK_SECONDS))
        return self.status(record.id)

    def cancel(self, run_id: str) -> Result:
        """Return once the run's processes are gone. Its changes stay, for `undo`."""
        record = self._record(run_id, to_change=True)
        lifeline.ask_to_stop(record.folder)
        if (result := self.wait(record.id, _CANCEL_SECONDS)).status == "running":
            raise RouterError(f"run {record.id} was told to stop, but is still {result.phase}")
        return result

    def runs(self, *, limit: int | None = 50, running: bool = False) -> list[RunSummary]:
        """Newest first. Live runs are listed even beyond the limit."""
        for run in list_runs(self._store, running=True):
            if not lifeline.is_alive(self._home.run_folder(run.id)):
                self._record(run.id)
        live = list_runs(self._store, running=True)
        latest = [] if running else list_runs(self._store, limit=limit)
        return list({run.id: run for run in latest + live}.values())

    def diff(self, run_id: str, *, candidate: int | None = None) -> Path:
        """The file that holds the run's changes as a unified diff."""
        return self._kept_file(run_id, layout.DIFF, candidate)

    def answer(self, run_id: str, *, candidate: int | None = None) -> Path:
        """The file that holds the worker's whole answer."""
        return self._kept_file(run_id, layout.ANSWER, candidate)

    def transcript(self, run_id: str, *, follow: bool = False) -> Iterator[bytes]:
        """Yield the workers' raw output in pieces; with `follow`, until the run ends."""
        folder = self._record(run_id).folder
        with (folder / layout.TRANSCRIPT).open("rb") as file:
            while True:
                more_to_come = follow and lifeline.is_alive(folder)
                yield from iter(lambda: file.read(1 << 18), b"")
                if not more_to_come:
                    return
                lifeline.sleep_while_alive(folder, _TICK_SECONDS)

    def accept(self, run_id: str, *, candidate: int | None = None) -> Result:
        """Record the lead's verdict, first applying the chosen candidate of a best-of-n run."""
        from router_core.workflows.verdicts import accept

        accept(run := self._finished(run_id), candidate)
        return run.result

    def undo(self, run_id: str, *, force: bool = False) -> Undone:
        """Put back what was there before the run. Without `force`, refuse if one of its files has changed since."""
        from router_core.workflows.verdicts import undo

        return undo(self._finished(run_id), force=force)

    def prune(self, *, days: float | None = None) -> Pruned:
        """Delete the finished runs that are older than `days`, or else those that the config's retention lets go."""
        from router_core.workflows.retention import apply_retention, prune

        self.runs(running=True)
        if days is None:
            return apply_retention(self._home, self._store, self.config().retention)
        return prune(self._home, self._store, time.time() - days * 86400)

    def engines(self) -> list[EngineSummary]:
        from router_core.values.request import Request
        from router_core.workflows.doctor import summarise_engines

        return summarise_engines(self._configure(Request("")).context)

    def doctor(self) -> list[Diagnosis]:
        from router_core.values.request import Request
        from router_core.workflows.doctor import examine

        return examine(lambda: self._configure(Request("")).context)

    def stats(self, *, days: float = 30) -> Stats:
        from router_core.workflows.stats import gather_stats

        return gather_stats(self._store, days)

    def mode(self, mode: Mode | None = None) -> Mode:
        """Return this chat's mode, after setting it if one is given."""
        from router_core.runs.memory import Memory

        memory = Memory(self._store, lead := self._lead())
        if mode and not lead.chat:
            raise UsageError("a mode belongs to one chat, and this command is not running inside a host's chat")
        if mode:
            memory.set_mode(mode)
        return memory.mode()

    def config(self) -> Config:
        """The user's own config, without any repository's."""
        from router_core.workflows.configure import user_config

        return user_config(self._home)

    def _lead(self) -> Lead:
        from router_core.leads import detect_lead

        return self._given_lead or detect_lead(self._env)

    def _configure(self, request: Request) -> Configured:
        from router_core.workflows.configure import configure

        return configure(self._env, self._home, self._store, self._lead(), request)

    def _checkout(self) -> Path:
        from router_core.workspace.checkout import existing_folder, find_checkout

        return find_checkout(existing_folder(self._here, "the working directory"), self._env)

    def _record(self, run_id: str, *, to_change: bool = False) -> Record:
        from router_core.runs.records import Record
        from router_core.workflows.recovery import settle

        record = Record(self._home, self._store, resolve_id(self._store, run_id, self._checkout, to_change=to_change))
        settle(record, self._env)
        return record

    def _finished(self, run_id: str) -> Run:
        from router_core.workflows.finish import reopen

        if (record := self._record(run_id, to_change=True)).running():
            raise UsageError(f"run {record.id} is still running: wait for it, or cancel it")
        return reopen(record, self._env)

    def _kept_file(self, run_id: str, name: str, candidate: int | None) -> Path:
        record = self._record(run_id)
        folder = record.folder if candidate is None else layout.candidate_folder(record.folder, candidate)
        if not folder.is_dir():
            raise UsageError(f"run {record.id} has no candidate {candidate}")
        if record.running():
            raise UsageError(f"run {record.id} is still running: `router logs {record.id}` shows what it has done")
        return folder / name if (folder / name).exists() else Path(os.devnull)
