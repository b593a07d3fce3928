"""Reads and writes one run's record: a row in the store, and a folder."""

import os
import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from attrs import evolve

from router_core import codec
from router_core.errors import RouterError, UsageError
from router_core.home import Home, make_private_folder, write_private
from router_core.runs import layout
from router_core.runs.store import Store
from router_core.values.result import Reason, Result, Status

if TYPE_CHECKING:
    from router_core.values.job import Job, Trail

T = TypeVar("T")

_ID_LETTERS = "23456789abcdefghjkmnpqrstuvwxyz"
_NEXT_TICKET = "(SELECT coalesce(max(ticket), 0) + 1 FROM runs)"


class Record:
    def __init__(self, home: Home, store: Store, run_id: str) -> None:
        self.id = run_id
        self.home = home
        self.store = store
        self.folder = home.run_folder(run_id)

    @classmethod
    def reserve(cls, home: Home, store: Store, job: "Job") -> Self:
        """Make the folder of a new run. `insert` then makes the run known."""
        record = cls(home, store, "r" + "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(7)))
        store.query("SELECT 1")  # refuses a newer format before anything is written
        with store.explaining_errors():
            make_private_folder(home.state / "engines")  # whatever modes the plugins give their files
            make_private_folder(record.folder.parent)
            record.folder.mkdir(0o700)
            write_private(record.folder / "job.json", codec.dumps(job))
            write_private(record.folder / layout.TRANSCRIPT, "")
        record.job = job
        return record

    @cached_property
    def job(self) -> "Job":
        from router_core.values.job import Job

        file = self.folder / "job.json"
        return self._decode(file.read_bytes() if os.access(file, os.R_OK) else "", Job)

    def insert(self, result: Result, trail: "Trail", *, title: str, access: str) -> None:
        self.store.query(
            "INSERT INTO runs (id, ticket, created, checkout, access, title, engine, status, reason, phase, result, "
            f"trail) VALUES (?, {_NEXT_TICKET}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [self.id, time.time(), os.fsencode(result.checkout), access, title, *_columns(result, trail)],
        )

    def save(self, result: Result, trail: "Trail") -> None:
        sql = "UPDATE runs SET engine = ?, status = ?, reason = ?, phase = ?, result = ?, trail = ? WHERE id = ?"
        self.store.query(sql, [*_columns(result, trail), self.id])

    def requeue_as_writer(self) -> None:
        sql = f"UPDATE runs SET ticket = {_NEXT_TICKET}, access = 'write', created = ? WHERE id = ?"
        self.store.query(sql, [time.time(), self.id])

    def abandon(self, why: str) -> None:
        """End a run whose record cannot be read, with the little that its row still tells."""
        from router_core.values.job import Trail

        engine, raw = self._row("engine, checkout")
        checkout = Path(os.fsdecode(raw))
        self.save(Result(self.id, checkout, checkout, engine, Status.FAILED, Reason.LOST, None, summary=why), Trail())

    def measure(self) -> None:
        """Note the folder's size, for retention."""
        size = sum(path.lstat().st_size for path in self.folder.rglob("*"))
        self.store.query("UPDATE runs SET bytes = ? WHERE id = ?", [size, self.id])

    def result(self) -> Result:
        text, created = self._row("result, created")
        result = self._decode(text, Result)
        return evolve(result, seconds=time.time() - created) if result.status is Status.RUNNING else result

    def trail(self) -> "Trail":
        from router_core.values.job import Trail

        return self._decode(self._row("trail")[0], Trail)

    def running(self) -> bool:
        return self.store.query("SELECT status FROM runs WHERE id = ?", [self.id]) == [(Status.RUNNING,)]

    def access(self) -> str:
        return str(self._row("access")[0])

    def _row(self, columns: str) -> tuple[Any, ...]:
        for row in self.store.query(f"SELECT {columns} FROM runs WHERE id = ?", [self.id]):
            return tuple(row)
        raise UsageError(f"run {self.id} has been pruned")

    def _decode(self, text: str | bytes, kind: type[T]) -> T:
        try:
            return codec.loads(text, kind)
        except Exception as error:  # cattrs raises many kinds, the bare one among them
            raise DamagedRecord(f"the record of run {self.id} is damaged: {error}") from error


class DamagedRecord(RouterError):
    pass


def _columns(result: Result, trail: "Trail") -> list[object]:
    return [
        result.engine,
        result.status,
        result.reason,
        result.phase or result.verdict,
        codec.dumps(result),
        codec.dumps(trail),
    ]
