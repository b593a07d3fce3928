"""Works out what must happen to one file."""

import os
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from router_core.errors import UsageError
from router_core.hosts.files import read_text
from router_core.hosts.ledger import Entry
from router_core.hosts.parts import PARTS

_BOM = "\ufeff"

Action = Literal["create", "add to", "update", "remove from", "delete", "unchanged", "keep edited"]


@frozen
class Edit:
    path: Path
    action: Action
    old: str | None  # None is no file
    new: str | None
    entry: Entry | None  # for the ledger


def find_part(path: Path, kind: str) -> Any:
    return _find(path, kind, read_text(path))


def plan_edit(path: Path, kind: str, wanted: Any, entry: Entry | None) -> Edit:
    """`wanted` is None to take our part out."""
    old = read_text(path)
    found = _find(path, kind, old)
    if found == wanted:
        return Edit(path, "unchanged", old, old, entry)
    if found is not None and not entry:
        what = "is" if kind == "file" else "has a part named router that is"
        raise UsageError(f"{path} {what} not from `router install`: move it away, then rerun")
    if entry and found is not None and found not in entry.parts and (wanted is not None or kind == "file"):
        return Edit(path, "keep edited", old, old, entry)
    if old is not None and not os.access(path, os.W_OK):
        raise UsageError(f"{path} is read-only")
    original = _without(kind, old, entry) if entry and old is not None and found is not None else old
    new = original if wanted is None else _with(kind, original, wanted)
    if _find(path, kind, new) != wanted:
        raise UsageError(f"{path} is laid out in a way that the router cannot edit safely")
    parts = tuple(part for part in (found, wanted) if part is not None)
    in_place: Action = "add to" if found is None else "remove from" if wanted is None else "update"
    action: Action = "create" if old is None else "delete" if new is None else in_place
    return Edit(path, action, old, new, Entry(kind, original, parts))


def _find(path: Path, kind: str, text: str | None) -> Any:
    try:
        return None if text is None else PARTS[kind].find(text.removeprefix(_BOM))
    except ValueError as error:
        raise UsageError(f"cannot edit {path}: {error}") from None


def _with(kind: str, text: str | None, part: Any) -> str:
    mark, rest = _split(text or "")
    return mark + PARTS[kind].add(rest, part)


def _without(kind: str, text: str, entry: Entry) -> str | None:
    if any(text == _with(kind, entry.original, part) for part in entry.parts) or kind == "file":
        return entry.original
    mark, rest = _split(text)
    rest = PARTS[kind].remove(rest, _split(entry.original or "")[1])
    return None if entry.original is None and not rest.strip() else mark + rest


def _split(text: str) -> tuple[str, str]:
    return (_BOM, text[1:]) if text.startswith(_BOM) else ("", text)
