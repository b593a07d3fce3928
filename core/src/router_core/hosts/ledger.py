"""The record of an installation, and the backups. Both are in the state folder, for its owner only."""

import json
import os
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from attrs import field, frozen

from router_core import codec
from router_core.errors import RouterError
from router_core.home import make_private_folder, open_private, write_private

FORMAT_VERSION = 1


@frozen
class Choices:
    lang: str = "en"
    agents: bool = False
    rules: bool = False


@frozen
class Entry:
    kind: str
    original: str | None  # the file without our part; None if there was no file
    parts: tuple[Any, ...]  # what we wrote there, and the version before, in case an update is cut short


@frozen
class Ledger:
    choices: Choices = Choices()
    entries: dict[str, Entry] = field(factory=dict)
    made_folders: tuple[Path, ...] = ()
    version: int = FORMAT_VERSION


def ledger_file(state: Path, name: str, folder: Path) -> Path:
    return state / "hosts" / f"{name}-{sha256(os.fsencode(folder)).hexdigest()[:12]}.json"


def read_ledger(file: Path) -> Ledger:
    if not file.exists():
        return Ledger()
    try:
        data = json.loads(file.read_bytes())
        if data["version"] != FORMAT_VERSION:
            raise RouterError(f"{file} has format {data['version']}, and this router reads {FORMAT_VERSION}")
        return codec.structure(data, Ledger)
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise RouterError(f"{file} is damaged: restore it from the newest folder in backups/ beside it") from error


def back_up(ledger: Path, action: str, paths: list[Path]) -> Path:
    name = f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{action}-{ledger.stem}"
    folder = make_private_folder(ledger.parent / "backups" / name)
    files = []
    for number, path in enumerate([ledger, *paths]):
        copy = f"{number}-{path.name}" if path.exists() else None
        if copy:
            with open_private(folder / copy) as file:
                file.write(path.read_bytes())
        files.append({"path": str(path), "absent": not copy, "copy": copy})
    write_private(folder / "manifest.json", json.dumps({"version": FORMAT_VERSION, "files": files}, indent=2))
    return folder
