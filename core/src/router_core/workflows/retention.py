"""Deletes old runs. A live run is never touched."""

import os
import time
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from router_core.errors import RouterError
from router_core.home import Home, make_private_folder, remove_tree
from router_core.runs.store import Store
from router_core.values.config import Retention

_DAY = 86400
_STARTING_SECONDS = 3600  # a run's folder is made before its row
_SLACK = 0.05  # runs go in batches, since each prune walks all of a checkout's snapshots
_SPARED = 10  # the newest runs stay, however large, so that one huge transcript cannot cost the last undo


@frozen
class Pruned:
    runs: int
    bytes: int


def apply_retention(home: Home, store: Store, retention: Retention) -> Pruned:
    """Prune by age, then oldest first by size. A checkout's runs each count an equal share of its snapshots."""
    cutoff, budget = time.time() - retention.days * _DAY, retention.max_mb * 1_000_000
    cutoff -= cutoff % (retention.days * _DAY * _SLACK)
    vaults = {file.parent: file.stat().st_size for file in home.state.glob("vaults/*/vault.db")}
    if store.query("SELECT total(bytes) FROM runs")[0][0] + sum(vaults.values()) > budget:
        budget *= 1 - _SLACK
        counts = store.query("SELECT checkout, count(*) FROM runs GROUP BY checkout")
        shares = {checkout: vaults.get(_vault(home, checkout), 0) / count for checkout, count in counts}
        newest_first = store.query("SELECT created, bytes, checkout FROM runs ORDER BY created DESC")
        for place, (created, size, checkout) in enumerate(newest_first):
            if (budget := budget - size - shares.get(checkout, 0)) < 0 and place >= _SPARED:
                cutoff = max(cutoff, created)
                break
    return prune(home, store, cutoff)


def prune(home: Home, store: Store, cutoff: float) -> Pruned:
    """Delete the finished runs that started at or before `cutoff`."""
    expired = "FROM runs WHERE created <= ? AND status != 'running'"
    if not store.query(f"SELECT 1 {expired} LIMIT 1", [cutoff]):
        return Pruned(0, 0)
    trash = home.state / "scratch" / f"pruned-{os.urandom(8).hex()}"
    by_checkout: dict[bytes, list[str]] = {}
    with store.transaction():  # no run can be recorded meanwhile, so none can find its vault gone
        rows = store.query(f"SELECT id, checkout, bytes {expired}", [cutoff])
        store.query(f"DELETE {expired}", [cutoff])
        store.forget_expired()
        for run_id, checkout, _ in rows:
            by_checkout.setdefault(checkout, []).append(run_id)
        used = {row[0] for row in store.query("SELECT DISTINCT checkout FROM runs")}
        vaults = {checkout: _vault(home, checkout) for checkout in by_checkout}
        for checkout in vaults.keys() - used:
            with suppress(FileNotFoundError):
                vaults[checkout].rename(make_private_folder(trash) / vaults[checkout].name)
    for checkout, run_ids in by_checkout.items():
        for run_id in run_ids:
            remove_tree(home.run_folder(run_id))
        if checkout in used and vaults[checkout].exists():
            from router_core.workspace.vault import forget

            with suppress(RouterError):  # a damaged vault goes with its checkout's last run
                forget(vaults[checkout], run_ids)
    remove_tree(trash)
    _remove_leftovers(home, store)
    return Pruned(len(rows), sum(row[2] for row in rows))


def _remove_leftovers(home: Home, store: Store) -> None:
    """Of a start or a prune that was killed."""
    known = {row[0] for row in store.query("SELECT id FROM runs")}
    runs = [job.parent for job in home.state.glob("runs/*/job.json")]
    for folder in (*runs, *home.state.glob("scratch/pruned-*")):
        with suppress(FileNotFoundError):
            if folder.name not in known and folder.stat().st_mtime < time.time() - _STARTING_SECONDS:
                remove_tree(folder)


def _vault(home: Home, checkout: bytes) -> Path:
    return home.vault(Path(os.fsdecode(checkout)))
