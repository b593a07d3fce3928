"""Works out what must happen to one file."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

from attrs import frozen

from router_core.errors import UsageError
from router_core.hosts.files import read_text
from router_core.hosts.ledger import Entry
from router_core.hosts.parts import PARTS

_BOM = "\ufeff"

Action = Literal["create", "add to", "update", "remove from", "delete", "unchanged", "keep edited", "keep shared"]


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
    if found is not None and not entry:
        if found != wanted:
            what = "is" if kind == "file" else "has a part named router that is"
            raise UsageError(f"{path} {what} not as `router install` writes it: move it away, then rerun")
        entry = Entry(kind, None, (found,))  # ours, though its record is gone
    # Uninstalling takes out even an edited part of a shared file. Only a file of its own is the user's to keep.
    edited = entry and found not in (None, wanted, *entry.parts) and (wanted is not None or kind == "file")
    written = _merged(found, entry.parts, wanted) if entry and edited else wanted
    if written == found:
        current = Entry(kind, entry.original, (wanted,)) if entry and wanted and not edited else entry
        return Edit(path, "keep edited" if edited else "unchanged", old, old, current)
    if old is not None and not os.access(path, os.W_OK):
        raise UsageError(f"{path} is read-only")
    original = _without(kind, old, entry) if entry and old is not None and found is not None else old
    new = original if written is None else _with(kind, original, written)
    if _find(path, kind, new) != written:
        raise UsageError(f"{path} is laid out in a way that the router cannot edit safely")
    before = entry.parts[-1] if entry and edited else found
    parts = tuple(part for part in (before, wanted) if part is not None)
    in_place: Action = "add to" if found is None else "remove from" if wanted is None else "update"
    action: Action = "create" if old is None else "delete" if new is None else in_place
    return Edit(path, action, old, new, Entry(kind, original, parts))


def _merged(found: Any, earlier: Sequence[Any], wanted: Any) -> Any:
    """The user's version, with our update wherever they left one of our `earlier` versions alone."""
    if found in earlier:
        return wanted
    if isinstance(found, dict) and isinstance(wanted, dict):
        tables = [each for each in earlier if isinstance(each, dict)]
        keys = {**found, **wanted}
        values = {key: _merged(found.get(key), [each.get(key) for each in tables], wanted.get(key)) for key in keys}
        return {key: value for key, value in values.items() if value is not None}
    if isinstance(found, list) and isinstance(wanted, list):
        known = [*found, *(item for each in earlier if isinstance(each, list) for item in each)]
        return found + [item for item in wanted if item not in known]
    return found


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
