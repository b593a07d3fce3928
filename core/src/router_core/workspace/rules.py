"""Decides which paths are watched. A run's first snapshot gathers the rules, and the rest of the run keeps to them.

So a worker can neither hide a new file with an ignore rule, nor make an old one look new by removing a rule.
"""

import os
from collections.abc import Callable, Collection, Mapping
from functools import cached_property
from pathlib import Path

from attrs import Factory, evolve, frozen

from router_core.errors import RouterError
from router_core.workspace.git import Git, git_folders
from router_core.workspace.patterns import Patterns, parse_patterns
from router_core.workspace.policy import SnapshotPolicy
from router_core.workspace.tree import folders_above
from router_core.workspace.vault import digest

# Folders that tools fill by themselves: only the files that git tracks in them are watched.
TOOL_CACHES = frozenset(
    {"__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".tox", ".nox", ".venv"}
    | {"node_modules", ".gradle", ".next", ".turbo", ".parcel-cache", ".terraform"}
)
# When one of these is ignored, the keys and databases in it belong to a dependency or a build.
_GENERATED = frozenset({"venv", ".env", "site-packages", "vendor", "target", "build", "dist", ".cache", "Pods"})
_GITS_AT_ONCE = 8
_PRECIOUS_DEPTH = 3  # how many levels of an ignored folder are searched for precious files


@frozen(slots=False)
class Rules:
    """Folders are written as prefixes of paths: "" is the checkout, and "src/" is in it."""

    policy: SnapshotPolicy
    skipped: list[str]
    """Folders of the router's own state."""
    gitignores: dict[str, str] = Factory(dict)
    excludes: dict[str, str] = Factory(dict)
    """For each repository, nested ones included, the user's global and info/exclude patterns."""
    tracked: dict[str, list[str]] = Factory(dict)
    """For each repository, the paths that git tracks although they are ignored, precious or in a tool cache."""

    @cached_property
    def precious_patterns(self) -> Patterns:
        return Patterns("\n".join(self.policy.precious))

    def tracked_paths(self, repository: str) -> frozenset[str]:
        """Those paths and the folders above them, relative to the checkout."""
        return frozenset(repository + above for path in self.tracked[repository] for above in folders_above(f"{path}/"))

    def precious_among(self, files: Collection[str]) -> set[str]:
        precious = set(filter(self.precious_patterns.covers, files))
        return precious.difference(*map(self.tracked_paths, self.tracked))


@frozen
class Scope:
    """The rules in force in one folder."""

    rules: Rules
    key: str
    """Equal keys give equal verdicts on the names in a folder."""
    patterns: tuple[tuple[str, str], ...] = ()
    """Each folder above that has patterns, with their text, the nearest first."""
    tracked: frozenset[str] = frozenset()
    ignored_depth: int = 0

    @classmethod
    def outermost(cls, rules: Rules) -> "Scope":
        return cls(rules, digest(ascii((rules.policy, rules.skipped)).encode()))

    def enter(self, folder: str, ignored_depth: int) -> "Scope":
        scope = self if ignored_depth == self.ignored_depth else evolve(self, ignored_depth=ignored_depth)
        if folder in self.rules.excludes:
            excludes, tracked = self.rules.excludes[folder], self.rules.tracked_paths(folder)
            key = digest(ascii((self.key, folder, excludes, self.rules.tracked[folder])).encode())
            scope = Scope(self.rules, key, ((folder, excludes),), tracked)
        if text := self.rules.gitignores.get(folder):
            key = digest(ascii((scope.key, folder, text)).encode())
            scope = evolve(scope, key=key, patterns=((folder, text), *scope.patterns))
        return scope

    def watches(self, file: str) -> bool:
        if file in self.tracked or not self._ignores(file, False):
            return True
        return self.ignored_depth <= _PRECIOUS_DEPTH and self.rules.precious_patterns.covers(file)

    def depth_of(self, folder: str) -> int | None:
        """How many levels into an ignored folder this one lies, 0 if it is watched. None if it is left out."""
        name = folder.rpartition("/")[2]
        if folder in self.rules.skipped:
            return None
        if name not in TOOL_CACHES and not self._ignores(folder, True):
            return 0
        depth = _PRECIOUS_DEPTH + 1 if name in TOOL_CACHES or name in _GENERATED else self.ignored_depth + 1
        return depth if depth <= _PRECIOUS_DEPTH or folder in self.tracked else None

    def _ignores(self, path: str, is_folder: bool) -> bool:
        if self.ignored_depth:
            return True
        for folder, text in self.patterns:
            verdict = parse_patterns(text).verdict(path[len(folder) :], is_folder)
            if verdict is not None:
                return verdict
        return False


class Gatherer:
    """Fills in `rules` as the first snapshot meets each folder.

    Listing the tracked paths takes git as long as a `git status`, and the answer seldom changes. So the walk goes
    ahead on the answer that the last run got, and is repeated if that turns out wrong.
    """

    def __init__(self, checkout: Path, rules: Rules, guess: dict[str, list[str]], env: Mapping[str, str]) -> None:
        self._checkout, self._rules, self._guess, self._env = checkout, rules, guess, env
        self._git = Git(env, checkout)
        self._answers: dict[str, Callable[[], bytes]] = {}
        self._tracked: dict[str, list[str]] = {}

    def visit(self, folder: str, names: Collection[str]) -> None:
        if ".git" in names and folder not in self._rules.excludes:
            self._add_repository(folder)
        if ".gitignore" in names and not (file := self._checkout / folder / ".gitignore").is_symlink():
            self._rules.gitignores[folder] = _text(file)

    def guessed_right(self) -> bool:
        """Wait for git, and correct the rules."""
        self._collect()
        right = self._tracked == self._rules.tracked
        self._rules.tracked.update(self._tracked)
        return right

    def _collect(self) -> None:
        while self._answers:
            folder, answer = self._answers.popitem()
            try:
                self._tracked[folder] = os.fsdecode(answer()).split("\0")[:-1]
            except RouterError:
                if not folder:  # a broken repository further down, such as a test fixture, tracks nothing
                    raise
                self._tracked[folder] = []

    def _add_repository(self, folder: str) -> None:
        own, shared = git_folders(self._checkout / folder)
        if not os.path.isfile(own / "HEAD"):
            return
        if len(self._answers) >= _GITS_AT_ONCE:
            self._collect()
        patterns = (*sorted(TOOL_CACHES), *(line for line in self._rules.policy.precious if not line.startswith("!")))
        listing = ("-c", "core.ignoreCase=false", "ls-files", "-z", "--cached", "--ignored", "--exclude-standard")
        self._answers[folder] = self._git.ask(self._checkout / folder, *listing, *(f"--exclude={p}" for p in patterns))
        self._rules.tracked[folder] = self._guess.get(folder, [])
        self._rules.excludes[folder] = f"{self._global_excludes}\n{_text(shared / 'info/exclude')}"

    @cached_property
    def _global_excludes(self) -> str:
        config = self._env.get("XDG_CONFIG_HOME") or f"{self._env.get('HOME', '')}/.config"
        setting = ("config", "-z", "--type=path", f"--default={config}/git/ignore", "--get", "core.excludesFile")
        return _text(self._checkout / os.fsdecode(self._git.ask(self._checkout, *setting)()[:-1]))


def _text(file: Path) -> str:
    """Like git, treat a file of patterns that cannot be read as empty."""
    return os.fsdecode(file.read_bytes()) if os.path.isfile(file) and os.access(file, os.R_OK) else ""
