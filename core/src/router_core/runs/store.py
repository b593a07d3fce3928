"""The SQLite database of runs, and of the few facts that outlast one."""

import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, cast
from weakref import WeakSet

from router_core.errors import RouterError
from router_core.home import make_private_folder

FORMAT_VERSION = 1

_SCHEMA = (
    """CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        ticket INTEGER NOT NULL,  -- the place in the queue; an approved run takes a new one
        created REAL NOT NULL,
        checkout BLOB NOT NULL,
        access TEXT NOT NULL,  -- write, read or none
        title TEXT NOT NULL,
        engine TEXT NOT NULL,
        status TEXT NOT NULL,
        reason TEXT,
        phase TEXT,
        bytes INTEGER NOT NULL DEFAULT 0,
        result TEXT NOT NULL,
        trail TEXT NOT NULL
    )""",
    "CREATE INDEX by_ticket ON runs (ticket)",
    "CREATE INDEX live ON runs (ticket) WHERE status = 'running'",
    "CREATE INDEX by_age ON runs (created, bytes)",
    "CREATE TABLE memory (key TEXT PRIMARY KEY, value TEXT NOT NULL, expires REAL NOT NULL)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class Store:
    _all: ClassVar[WeakSet["Store"]] = WeakSet()

    def __init__(self, state: Path) -> None:
        self._file = state / "runs.db"
        self._local = threading.local()
        self._all.add(self)

    def query(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self.explaining_errors():
            return self._connection().execute(sql, parameters).fetchall()

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise RouterError(
                f"cannot use the state folder {self._file.parent}: {getattr(error, 'strerror', None) or error}. "
                "Make it writable, free some space, or set ROUTER_HOME. Inside a host's sandbox, use the MCP tools"
            ) from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.query("BEGIN IMMEDIATE")
        try:
            yield
        except BaseException:
            self._connection().rollback()
            raise
        self.query("COMMIT")

    def close(self) -> None:
        """Call this before a fork. The next query reconnects.

        It closes every store, because SQLite shares one file's descriptors and locks among a process's connections.
        """
        for store in self._all:
            if connection := vars(store._local).pop("connection", None):
                connection.close()

    def forget_expired(self) -> None:
        self.query("DELETE FROM memory WHERE expires < ?", [time.time()])

    def remember(self, key: str, value: str, until: float) -> None:
        self.query("INSERT OR REPLACE INTO memory VALUES (?, ?, ?)", [key, value, until])

    def forget(self, key: str) -> None:
        self.query("DELETE FROM memory WHERE key = ?", [key])

    def recall(self, key: str) -> str | None:
        return self.recall_all(key).get("")

    def recall_all(self, prefix: str) -> dict[str, str]:
        """Return the unexpired values whose keys start with `prefix`, by the rest of their keys."""
        sql = "SELECT key, value FROM memory WHERE key BETWEEN ? AND ? AND expires > ?"
        rows = self.query(sql, [prefix, prefix + "\U0010ffff", time.time()])
        return {key.removeprefix(prefix): value for key, value in rows}

    def _connection(self) -> sqlite3.Connection:
        if not hasattr(self._local, "connection"):
            if not self._file.exists():
                self._create()
            connection = sqlite3.connect(self._file, timeout=60, isolation_level=None)
            connection.execute("PRAGMA synchronous = NORMAL")
            if (found := connection.execute("PRAGMA user_version").fetchone()[0]) != FORMAT_VERSION:
                connection.close()
                remedy = "upgrade the router" if found > FORMAT_VERSION else "it is damaged, so move it away"
                raise RouterError(f"{self._file} has format {found}, and this router reads {FORMAT_VERSION}: {remedy}")
            self._local.connection = connection
        return cast(sqlite3.Connection, self._local.connection)

    def _create(self) -> None:
        """Build the database aside and link it in, since racing to switch one to WAL fails at once as "locked"."""
        draft = make_private_folder(self._file.parent) / f"new-{os.urandom(8).hex()}.db"
        draft.touch(0o600)
        try:
            connection = sqlite3.connect(draft)
            connection.executescript(";".join(["PRAGMA synchronous = OFF", *_SCHEMA, "PRAGMA journal_mode = WAL"]))
            connection.close()
            with draft.open("rb") as file:
                os.fsync(file.fileno())
            os.link(draft, self._file)
        except FileExistsError:
            return
        finally:
            draft.unlink()
