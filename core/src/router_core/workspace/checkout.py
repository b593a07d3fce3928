"""Finds the folder that a run locks and watches."""

import os
import re
from pathlib import Path

from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace.git import git_folders
from router_core.workspace.patterns import read_gitignore, read_patterns
from router_core.workspace.rules import Rules, Scope
from router_core.workspace.tree import folders_above


def find_checkout(cwd: Path) -> Path:
    """The nearest repository at or above `cwd`. If there is none, or its snapshots would pass over `cwd`, `cwd` itself.

    An empty `.git` is none: sandboxes leave those behind as mount points, even in /tmp.
    """
    cwd = cwd.resolve()
    root = next((folder for folder in (cwd, *cwd.parents) if is_repository(folder)), cwd)
    prefix = f"{cwd.relative_to(root)}/"
    return cwd if root == cwd or (_ignores(root, prefix) and not _tracks(root, prefix)) else root


def is_repository(folder: Path) -> bool:
    return os.path.isfile(folder / ".git") or os.path.isfile(folder / ".git/HEAD")


def _ignores(repository: Path, prefix: str) -> bool:
    excludes = read_patterns(git_folders(repository)[1] / "info/exclude")
    rules = Rules(SnapshotPolicy(), [], excludes={"": excludes}, tracked={"": []})
    scope, above = Scope.outermost(rules), ""
    for folder in folders_above(prefix):
        rules.gitignores[above] = read_gitignore(repository / above)
        scope = scope.enter(above, 0)
        if scope.depth_of(folder) != 0:
            return True
        above = f"{folder}/"
    return False


def _tracks(repository: Path, prefix: str) -> bool:
    """Whether the index has a path under `prefix`: each follows two bytes whose last 12 bits are its length.

    A split or version 4 index can hide one. That is the safe way to err, since the folder is then watched whole.
    """
    index = git_folders(repository)[0] / "index"
    data = index.read_bytes() if os.path.isfile(index) else b""
    paths = re.finditer(re.escape(os.fsencode(prefix)) + rb"[^\0]*", data)
    return any(int.from_bytes(data[path.start() - 2 : path.start()], "big") & 0xFFF == len(path[0]) for path in paths)
