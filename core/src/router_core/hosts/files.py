"""Reads and replaces a host's files, so that no byte and no interruption harms them."""

import os
from pathlib import Path

from router_core.home import make_private_folder, open_private


def read_text(path: Path) -> str | None:
    """Any bytes survive the way back through `replace_text`."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else None


def replace_text(path: Path, text: str | None) -> None:
    """Write or delete in one step. A symlink stays one, and a file keeps its mode."""
    real = path.resolve()
    draft = real.with_name(f".{real.name}.router-draft")  # a fixed name, so that a rerun clears it away
    draft.unlink(missing_ok=True)
    if text == read_text(real):
        return
    if text is None:
        real.unlink()
        return
    make_private_folder(real.parent)
    with open_private(draft, "xb") as file:
        file.write(text.encode(errors="surrogateescape"))
        file.flush()
        os.fsync(file.fileno())
    if real.exists():
        draft.chmod(real.stat().st_mode)
    draft.replace(real)
