"""Finds the folder that a run locks and watches."""

import os
from pathlib import Path


def find_checkout(cwd: Path) -> Path:
    """The nearest repository at or above `cwd`, else `cwd` itself.

    An empty `.git` is none: sandboxes leave those behind as mount points, even in /tmp.
    """
    cwd = cwd.resolve()
    return next((folder for folder in (cwd, *cwd.parents) if is_repository(folder)), cwd)


def is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")
