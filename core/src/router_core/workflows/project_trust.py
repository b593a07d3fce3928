"""Keeps the router from obeying a `.router.toml` that a worker wrote."""

from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from router_core.config import PROJECT_FILE, read_config_text
from router_core.errors import RouterError, UsageError
from router_core.home import Home
from router_core.runs.queue import runs_in_the_way
from router_core.runs.records import Record
from router_core.runs.store import Store


def distrust_project_config(record: Record) -> None:
    """If the file has changed, keep obeying the earlier text until the lead accepts the run or edits the file.

    Snapshots would not do here: the file may be ignored by git, or be a link.
    """
    file, obeyed = record.job.checkout / PROJECT_FILE, record.job.project_config
    if _text_now(file) != obeyed and not record.store.recall(key := _distrust_key(file)):
        record.store.remember(key, f"{record.id} {obeyed}", float("inf"))


def trust_project_config(record: Record) -> None:
    key = _distrust_key(record.job.checkout / PROJECT_FILE)
    if (record.store.recall(key) or "").startswith(record.id):
        record.store.forget(key)


def trusted_project_text(home: Home, store: Store, checkout: Path) -> tuple[str, tuple[str, ...]]:
    file = checkout / PROJECT_FILE
    for run in reversed(runs_in_the_way(store, checkout, "read")):
        if run.checkout == checkout:  # its worker may be writing the file right now
            with suppress(RouterError, OSError):
                return Record(home, store, run.id).job.project_config, ()
    if distrusted := store.recall(_distrust_key(file)):
        run_id, _, earlier = distrusted.partition(" ")
        return earlier, (f"ignored run {run_id}'s edit of {PROJECT_FILE}: accept or undo that run, or edit the file",)
    return read_config_text(file), ()


def _distrust_key(file: Path) -> str:
    """Names the file as it is now, so that the entry lapses when someone edits it."""
    return f"distrust/{str(file)!a}/{sha256(ascii(_text_now(file)).encode()).hexdigest()}/"


def _text_now(file: Path) -> str | None:
    try:
        return read_config_text(file)
    except (UsageError, OSError):
        return None
