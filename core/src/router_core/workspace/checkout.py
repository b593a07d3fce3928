"""Finds the folder that a run locks and watches."""

import os
from collections.abc import Mapping
from pathlib import Path

from router_core.errors import UsageError


def existing_folder(path: Path, name: str) -> Path:
    if not os.path.isdir(path) or not os.stat(path).st_nlink:  # a deleted one has no links
        raise UsageError(f"{name} is not a folder: {path}")
    real = path.resolve()
    if any("\udc80" <= letter <= "\udcff" for letter in str(real)):
        raise UsageError(f"the path of {name} is not UTF-8, which the engines need: {str(real)!a}")
    return real


def find_checkout(cwd: Path, env: Mapping[str, str]) -> Path:
    """The repository that `cwd` is in. If there is none, or its snapshots would pass over `cwd`, `cwd` itself."""
    cwd = cwd.resolve()
    if not (root := find_repository(cwd)) or root == cwd:
        return cwd
    from router_core.workspace.ignored import is_passed_over

    return cwd if is_passed_over(root, cwd, env) else root


def find_repository(folder: Path) -> Path | None:
    return next(filter(is_repository, (folder, *folder.parents)), None)


def is_repository(folder: Path) -> bool:
    """An empty `.git` makes none: sandboxes leave those behind as mount points, even in /tmp."""
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")
