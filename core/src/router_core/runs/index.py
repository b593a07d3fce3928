"""Finds runs without opening their records."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from router_core.errors import UsageError
from router_core.runs.store import Store


class RunSummary(NamedTuple):
    id: str
    status: str
    reason: str | None
    phase: str | None  # of a finished run, the lead's verdict
    engine: str
    title: str
    created: float
    access: str
    checkout: Path

    @property
    def state(self) -> str:
        return "/".join(filter(None, [self.status, self.reason, self.phase]))


def list_runs(store: Store, *, limit: int | None = None, running: bool = False) -> list[RunSummary]:
    """Newest first, in the order of the queue."""
    where = "WHERE status = 'running'" if running else ""
    sql = f"SELECT {', '.join(RunSummary._fields)} FROM runs {where} ORDER BY ticket DESC LIMIT ?"
    rows = store.query(sql, [-1 if limit is None else limit])
    return [RunSummary._make([*row[:-1], Path(os.fsdecode(row[-1]))]) for row in rows]


def resolve_id(store: Store, typed: str, checkout: Callable[[], Path], *, to_change: bool = False) -> str:
    """Accept an id, the start of one, or `last`: the newest run of the current checkout.

    Where that has none, `last` is the newest of all, but only to look at.
    """
    typed = typed.strip().lower()
    if typed == "last":
        sql = "SELECT id FROM runs WHERE checkout = ? ORDER BY ticket DESC LIMIT 1"
        found = [row[0] for row in store.query(sql, [os.fsencode(checkout())])]
        for newest in [] if found else list_runs(store, limit=1):
            if to_change:
                raise UsageError(f"this checkout has no run; the last is {newest.id}, in {newest.checkout}: name it")
            found = [newest.id]
    else:
        sql = "SELECT id FROM runs WHERE id BETWEEN ? AND ? LIMIT 5"
        found = [row[0] for row in store.query(sql, [typed, typed + "~"])] if typed.isalnum() else []
    if not found:
        raise UsageError(f"no run matches {typed!r:.40}; `router status` lists them")
    if len(found) > 1:
        raise UsageError(f"{typed!r} matches several runs: {', '.join(found)}")
    return str(found[0])
