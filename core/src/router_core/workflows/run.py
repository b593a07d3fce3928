"""A run in progress, as its supervisor sees it."""

import time
from functools import cached_property
from pathlib import Path
from typing import Any

from attrs import evolve

from router_core.home import make_private_folder, write_private
from router_core.runs import layout
from router_core.runs.lifeline import is_cancelled
from router_core.runs.records import Record
from router_core.runs.watch import Limits
from router_core.tasks.contract import parse_task
from router_core.tasks.reply import Reply
from router_core.values.result import Reason
from router_core.values.task import Task
from router_core.workflows.context import Context
from router_core.workflows.stop import Stop
from router_core.workspace.history import Change, History

_KEPT_IN_RECORD = 4000  # of an answer; the file has it all


class Run:
    """`cwd`, `checkout`, `folder` and `history` are where the work happens: for a candidate, its private copy."""

    def __init__(self, context: Context, record: Record, held: int | None = None) -> None:
        self.context = context
        self.record = record
        self.held = held
        self.job = record.job
        self.id = self.marker = record.id
        self.cwd = self.job.request.cwd
        self.checkout = self.job.checkout
        self.folder = record.folder
        self.result = record.result()
        self.trail = record.trail()
        self.deadline = float("inf")

    @property
    def in_a_copy(self) -> bool:
        return self.checkout != self.job.checkout

    @cached_property
    def task(self) -> Task:
        return parse_task(self.job.request.task)

    @cached_property
    def history(self) -> History:
        vault = self.context.home.vault(self.job.checkout)
        make_private_folder(vault.parent)
        return History(self.checkout, vault, self.folder, self.job.config.snapshot, self.context.trusted_env)

    def update(self, **fields: Any) -> None:
        self.result = evolve(self.result, **fields)

    def update_trail(self, **fields: Any) -> None:
        self.trail = evolve(self.trail, **fields)

    def save(self, **fields: Any) -> None:
        """Update the result, and let others see it."""
        self.update(**fields)
        self.record.save(self.result, self.trail)

    def note(self, text: str) -> None:
        if text not in self.result.notes:
            self.update(notes=(*self.result.notes, text))

    def keep_answer(self, reply: Reply) -> None:
        write_private(self.folder / layout.ANSWER, f"{reply.summary}\n\n{reply.details}".strip() + "\n")
        self.update(summary=reply.summary[:_KEPT_IN_RECORD], details=reply.details[:_KEPT_IN_RECORD])

    def new_folder(self, kind: str) -> Path:
        parent = make_private_folder(self.folder / kind)
        return make_private_folder(parent / str(len(list(parent.iterdir())) + 1))

    def observe(self) -> list[Change]:
        """Take a snapshot and return what changed since the last. During a turn, that is the worker's doing."""
        if not self.job.reads_checkout:
            return []
        now = self.history.snapshot()
        changes = self.history.changes(self.trail.last or now, now)
        touched = self.trail.touched | {change.path for change in changes if self.trail.in_turn}
        self.update_trail(first=self.trail.first or now, last=now, touched=touched, in_turn=False)
        return changes

    def changes(self, *, by_worker: bool = True) -> list[Change]:
        """The net changes of the whole run: its workers', or else the rest."""
        if not (self.trail.first and self.trail.last):
            return []
        changes = self.history.changes(self.trail.first, self.trail.last)
        return [change for change in changes if (change.path in self.trail.touched) is by_worker]

    def write_diff(self) -> dict[str, tuple[int, int]]:
        """Return the lines added to and removed from each text file."""
        target = self.folder / layout.DIFF
        write_private(target, "")
        if self.trail.first and self.trail.last and (paths := [change.path for change in self.changes()]):
            return self.history.write_patch(self.trail.first, self.trail.last, paths, target)
        return {}

    def limits(self, *, seconds: float = float("inf"), idle_seconds: float = float("inf")) -> Limits:
        return Limits(min(self.deadline, time.monotonic() + seconds), idle_seconds, self.held)

    def heed_interruptions(self) -> None:
        if self.held is not None and is_cancelled(self.held):
            raise Stop(Reason.CANCELLED, "Cancelled.")
        if time.monotonic() >= self.deadline:
            raise Stop(Reason.TIMEOUT, f"Stopped at the time limit of {self.job.config.timeout:g} s (--timeout).")
