"""Fills in a run's rules as its first snapshot meets each folder.

Listing the tracked paths takes git as long as a `git status`, and the answer seldom changes. So the walk goes ahead
on the last run's answer, git is asked only if one of its inputs has changed, and the walk is repeated if it must be.
"""

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path

from attrs import Factory, frozen

from router_core.errors import RouterError
from router_core.values.snapshots import TOOL_CACHES
from router_core.workspace.git import Git, git_folders
from router_core.workspace.patterns import read_excludes, read_gitignore
from router_core.workspace.rules import Rules
from router_core.workspace.vault import digest

_GITS_AT_ONCE = 8


@frozen
class Answers:
    """What git said, and on what grounds."""

    tracked: dict[str, list[str]] = Factory(dict)
    excludes_file: str = ""
    stamps: dict[str, str] = Factory(dict)  # for each repository, of its index and the usual config files
    patterns: str = ""


class Gatherer:
    def __init__(self, checkout: Path, rules: Rules, last: Answers, env: Mapping[str, str]) -> None:
        self._checkout, self._rules, self._last, self._env = checkout, rules, last, env
        self._git = Git(env, checkout)
        self._pending: dict[str, Callable[[], bytes]] = {}
        self._tracked: dict[str, list[str]] = {}
        self._stamps: dict[str, str] = {}

    def visit(self, folder: str, names: Collection[str]) -> None:
        if ".git" in names and folder not in self._rules.excludes:
            self._add_repository(folder)
        if ".gitignore" in names:
            self._rules.gitignores[folder] = read_gitignore(self._checkout / folder)

    def guessed_right(self) -> bool:
        """Wait for git, and correct the rules."""
        if self._patterns() != self._last.patterns:
            for folder in self._stamps.keys() - self._pending.keys() - self._tracked.keys():
                self._ask(folder)
        self._collect()
        right = all(self._rules.tracked[folder] == paths for folder, paths in self._tracked.items())
        self._rules.tracked.update(self._tracked)
        return right

    def answers(self) -> Answers:
        return Answers(self._rules.tracked, self._excludes_file if self._stamps else "", self._stamps, self._patterns())

    def _add_repository(self, folder: str) -> None:
        own, shared = git_folders(self._checkout / folder)
        if not os.path.isfile(own / "HEAD"):
            return
        inputs = (
            own / "index",
            shared / "config",
            self._git.user_folder / "config",
            Path(self._env.get("HOME", ""), ".gitconfig"),
        )
        self._stamps[folder] = ascii(list(map(_stamp, inputs)))
        if self._stamps[folder] != self._last.stamps.get(folder):
            self._ask(folder)
        self._rules.tracked[folder] = self._last.tracked.get(folder, [])
        self._rules.excludes[folder] = read_excludes(self._checkout / self._excludes_file, shared)

    def _ask(self, folder: str) -> None:
        if len(self._pending) >= _GITS_AT_ONCE:
            self._collect()
        patterns = (*sorted(TOOL_CACHES), *(line for line in self._rules.policy.precious if not line.startswith("!")))
        listing = ("-c", "core.ignoreCase=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        self._pending[folder] = self._git.ask(self._checkout / folder, *listing, *(f"--exclude={p}" for p in patterns))

    def _collect(self) -> None:
        while self._pending:
            folder, answer = self._pending.popitem()
            try:
                self._tracked[folder] = os.fsdecode(answer()).split("\0")[:-1]
            except RouterError:
                if not folder:  # a broken repository further down, such as a test fixture, tracks nothing
                    raise
                self._tracked[folder] = []

    def _patterns(self) -> str:
        return digest(ascii((self._rules.gitignores, self._rules.excludes, self._rules.policy.precious)).encode())

    @cached_property
    def _excludes_file(self) -> str:
        return self._git.excludes_file(self._checkout) if self._pending else self._last.excludes_file


def _stamp(file: Path) -> object:
    """Git replaces these files, so the inode tells what a coarse clock would not."""
    try:
        status = file.stat()
    except OSError:
        return str(file)
    return status.st_ino, status.st_ctime_ns, status.st_size
