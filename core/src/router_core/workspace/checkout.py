"""Finds the folder that a run locks and watches."""

import os
from pathlib import Path


def find_checkout(cwd: Path) -> Path:
    """The nearest folder at or above `cwd` that holds a `.git` file or folder, else `cwd` itself."""
    cwd = cwd.resolve()
    return next((folder for folder in (cwd, *cwd.parents) if os.path.exists(folder / ".git")), cwd)
