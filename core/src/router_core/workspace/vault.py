"""Keeps the content of a checkout's snapshots, once each, in one SQLite file that all its runs share."""

import fcntl
import hashlib
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from router_core.errors import RouterError
from router_core.workspace.tree import Tree, decode_tree

FORMAT = 1
_SCHEMA = f"""
PRAGMA auto_vacuum = INCREMENTAL;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE objects (id TEXT NOT NULL UNIQUE, packed BLOB NOT NULL);
CREATE TABLE snapshots (run TEXT, tree TEXT, PRIMARY KEY (run, tree)) WITHOUT ROWID;
CREATE TABLE seen (place BLOB, folder BLOB, key, files, folders, stamps, below, tree, size, UNIQUE (place, folder));
CREATE TABLE notes (name TEXT PRIMARY KEY, text TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_BATCH_BYTES = 2 << 20


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:40]


class Vault:
    """An open vault. Writes go out in order and in short transactions, so a killed run leaves no dangling id."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self._writes: list[tuple[str, tuple[object, ...]]] = []
        self._waiting_bytes = 0

    def put(self, data: bytes) -> str:
        name = digest(data)
        if not self.db.execute("SELECT 1 FROM objects WHERE id = ?", (name,)).fetchone():
            self.write("INSERT OR IGNORE INTO objects VALUES (?, ?)", name, zlib.compress(data, 1))
        return name

    def get(self, name: str) -> bytes:
        row = self.db.execute("SELECT packed FROM objects WHERE id = ?", (name,)).fetchone()
        if row is None:
            raise RouterError("the run's snapshots are no longer stored")
        return zlib.decompress(row[0])

    def tree(self, name: str) -> Tree:
        return decode_tree(self.get(name))

    def write(self, statement: str, *values: object) -> None:
        self._writes.append((statement, values))
        self._waiting_bytes += 400 + sum(len(value) for value in values if isinstance(value, bytes))
        if self._waiting_bytes > _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        writes, self._writes, self._waiting_bytes = self._writes, [], 0
        with self.db:
            for statement, values in writes:
                self.db.execute(statement, values)


@contextmanager
def open_vault(folder: Path) -> Iterator[Vault]:
    """Open for one operation, so that no connection or lock crosses a fork. Nothing is reclaimed meanwhile."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with open(folder / "users.lock", "wb") as users:
            fcntl.flock(users, fcntl.LOCK_SH)
            with closing(_connect(folder)) as db:
                vault = Vault(db)
                yield vault
                vault.flush()
    except sqlite3.Error as error:
        raise RouterError(f"cannot use the snapshots in {folder}: {error}") from error


def _connect(folder: Path) -> sqlite3.Connection:
    with open(folder / "setup.lock", "wb") as setup:
        fcntl.flock(setup, fcntl.LOCK_EX)  # a switch to WAL does not wait for other connections
        if not (folder / "vault.db").exists():
            (folder / "vault.db").touch(0o600)
        db = sqlite3.connect(folder / "vault.db", timeout=120, isolation_level="IMMEDIATE")
        db.execute("PRAGMA synchronous = NORMAL")
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if not found:
            db.executescript(_SCHEMA)
        elif found != FORMAT:
            db.close()
            raise RouterError(f"the snapshots in {folder} have format {found}, and this router reads format {FORMAT}")
    return db


def forget(vault: Path, run_names: Collection[str]) -> None:
    """Release these runs' snapshots. The disk is reclaimed now, or by the next call if the vault is being used."""
    if not vault.exists():
        return
    with open_vault(vault) as store:
        for name in run_names:
            store.write("DELETE FROM snapshots WHERE run = ?", name)
    with open(vault / "users.lock", "wb") as users:
        try:
            fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        with closing(_connect(vault)) as db:
            _sweep(Vault(db))


def _sweep(vault: Vault) -> None:
    db = vault.db
    db.execute("CREATE TEMP TABLE live (id TEXT PRIMARY KEY) WITHOUT ROWID")
    waiting = [tree for (tree,) in db.execute("SELECT DISTINCT tree FROM snapshots")]
    trees = set(waiting)
    with db:
        while waiting:
            entries = vault.tree(waiting.pop()).values()
            below = {entry.content for entry in entries if entry.is_folder and entry.stored} - trees
            trees |= below
            waiting += below
            db.executemany("INSERT OR IGNORE INTO live VALUES (?)", ((it,) for e in entries for it in e.objects))
        db.execute("INSERT OR IGNORE INTO live SELECT tree FROM snapshots")
        db.execute("DELETE FROM objects WHERE id NOT IN live")
        db.execute("DELETE FROM seen WHERE tree NOT IN live")
        copies_gone = [row for row in db.execute("SELECT DISTINCT place FROM seen") if not os.path.isdir(row[0])]
        db.executemany("DELETE FROM seen WHERE place = ?", copies_gone)
    db.executescript("PRAGMA incremental_vacuum")
