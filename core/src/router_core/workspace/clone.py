"""Copies a checkout, with repositories that stand on their own.

They cannot borrow the user's objects: a check may see the copy mounted over the original, which hides those.
"""

import os
import shutil
import sys
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from router_core.errors import RouterError
from router_core.processes import run_program
from router_core.workspace.git import git_folders
from router_core.workspace.tree import folders_above

_CP = ("/bin/cp", "-Rp", "-c" if sys.platform == "darwin" else "--reflink=auto")
_STATE = ("HEAD", "index", "sharedindex.*", "config", "config.worktree", "info", "shallow", "objects")
_REFS = ("refs", "packed-refs", "reftable")


def copy_checkout(
    checkout: Path, destination: Path, repositories: Collection[str], skipped: Collection[str], env: Mapping[str, str]
) -> None:
    """`repositories` are folder prefixes, and `skipped` are paths to leave out."""
    left_out = {*skipped, *(f"{repository}.git" for repository in repositories)}
    opened = sorted({"", *(f"{folder}/" for path in left_out for folder in folders_above(path))})
    opened = [folder for folder in opened if (checkout / folder).resolve() == checkout / folder]
    opened = [folder for folder in opened if (checkout / folder).is_dir()]
    for folder in opened:
        paths = [folder + name for name in os.listdir(checkout / folder)]
        whole = [checkout / path for path in paths if path not in left_out and f"{path}/" not in opened]
        _copy(whole, destination / folder, "-P", env)
        if folder in repositories:
            _copy_repository(checkout / folder, destination / folder / ".git", env)
    for folder in reversed(opened[1:]):
        shutil.copymode(checkout / folder, destination / folder)


def _copy_repository(repository: Path, copy: Path, env: Mapping[str, str]) -> None:
    own, shared = git_folders(repository)
    for source, target in {shared: copy / "common", own: copy}.items():
        # Links are followed, so that none leads from the copy back into the user's repository.
        _copy([path for pattern in (*_STATE, *_REFS) for path in source.glob(pattern)], target, "-L", env)
        for config in target.glob("config*"):
            with config.open("a") as file:  # the last value wins, and a submodule's names the original
                file.write("\n[core]\n\tbare = false\n\tworktree = ..\n")
    if own != shared:
        (copy / "commondir").write_text("common\n")


def _copy(sources: Sequence[Path], folder: Path, links: str, env: Mapping[str, str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for start in range(0, len(sources), 200):  # a command line has a limit
        copied = run_program([*_CP, links, *sources[start : start + 200], folder], env=env)
        if copied.exit_code:
            raise RouterError(f"cannot copy the checkout: {copied.stderr.strip()[:300]}")
