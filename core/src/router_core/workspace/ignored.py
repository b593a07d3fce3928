"""Tells whether a repository's snapshots would pass over one of its folders."""

import mmap
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from router_core.errors import RouterError
from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace.git import Git, git_folders
from router_core.workspace.patterns import read_excludes, read_gitignore
from router_core.workspace.rules import Rules, Scope
from router_core.workspace.tree import folders_above


def is_passed_over(repository: Path, folder: Path, env: Mapping[str, str]) -> bool:
    prefix = f"{folder.relative_to(repository)}/"
    with suppress(RouterError):  # without git, the first snapshot says so
        return not _tracks(repository, prefix) and _ignores(repository, prefix, env)
    return False


def _ignores(repository: Path, prefix: str, env: Mapping[str, str]) -> bool:
    excludes = read_excludes(repository / Git(env, repository).excludes_file(repository), git_folders(repository)[1])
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
    if not (os.path.isfile(index) and index.stat().st_size):
        return False
    with index.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    paths = re.finditer(re.escape(os.fsencode(prefix)) + rb"[^\0]*", data)
    return any(int.from_bytes(data[path.start() - 2 : path.start()], "big") & 0xFFF == len(path[0]) for path in paths)
