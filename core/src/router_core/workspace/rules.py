"""Decides which paths are watched. A run's first snapshot gathers the rules, and the rest of the run keeps to them.

So a worker can neither hide a new file with an ignore rule, nor make an old one look new by removing a rule.
"""

import re
from collections.abc import Collection
from functools import cache, cached_property

from attrs import Factory, evolve, frozen

from router_core.values.snapshots import NEVER_MISSED, REBUILT, TOOL_CACHES, SnapshotPolicy
from router_core.workspace.patterns import Patterns, parse_patterns
from router_core.workspace.tree import folders_above
from router_core.workspace.vault import digest

# Ignored files that builds, tests, editors and shells rewrite by themselves. No name that could be someone's work.
_LITTER = re.compile(
    r".*\.(log(\.\d+)?|py[cod]|[oad]|so|dylib|dll|exe|class|elc|beam|gcda|gcno|prof|profraw|(css|[cm]?[jt]s)\.map|lcov"
    r"|aux|tsbuildinfo|sw[a-p]|tmp|pid|cache)|.*(~|cache|_history|-shm|-journal)|\.?#.*|\.coverage(\..*)?|\.testmondata.*"
    r"|(coverage|junit|nosetests|test-results)([.-].*)?\.(xml|json|html|txt)|(a|c|cover|coverage|nohup)\.out|report\.xml"
    r"|lcov\.info|\.DS_Store|Thumbs\.db|tags|TAGS|\.viminfo|\.lesshst"
)
_PRECIOUS_DEPTH = 3  # how many levels of an ignored folder are searched for precious files


@frozen(slots=False)
class Rules:
    """Folders are written as prefixes of paths: "" is the checkout, and "src/" is in it."""

    policy: SnapshotPolicy
    skipped: list[str]  # folders of the router's own state
    gitignores: dict[str, str] = Factory(dict)
    # For each repository, nested ones included, the user's global and info/exclude patterns.
    excludes: dict[str, str] = Factory(dict)
    # For each repository, the paths that git tracks although they are ignored, precious or in a tool cache.
    tracked: dict[str, list[str]] = Factory(dict)
    unwatched: dict[str, list[str]] = Factory(dict)  # by folder, the ignored names of which no copy is kept
    local: dict[str, list[str]] = Factory(dict)  # likewise the small ignored files, which are watched after all

    @cached_property
    def precious_patterns(self) -> Patterns:
        return Patterns("\n".join(self.policy.precious))

    def tracked_paths(self, repository: str) -> frozenset[str]:
        """Those paths and the folders above them, relative to the checkout."""
        return frozenset(repository + above for path in self.tracked[repository] for above in folders_above(f"{path}/"))

    def precious_among(self, files: Collection[str]) -> set[str]:
        """Any ignored file counts, not just the local ones: a resumed run's diff can hold an earlier run's too."""

        @cache
        def scope_of(folder: str) -> Scope:
            outer = scope_of(_folder_of(folder[:-1])) if folder else Scope.outermost(self)
            return outer.enter(folder, 0)

        ignored = {file for file in files if scope_of(_folder_of(file)).ignores(file, False)}
        precious = ignored.union(filter(self.precious_patterns.covers, files))
        return precious.difference(*map(self.tracked_paths, self.tracked))


@frozen
class Scope:
    """The rules in force in one folder."""

    rules: Rules
    key: str  # equal keys give equal verdicts on the names in a folder
    # Each folder above that has patterns, with their text, the nearest first.
    patterns: tuple[tuple[str, str], ...] = ()
    tracked: frozenset[str] = frozenset()
    ignored_depth: int = 0

    @classmethod
    def outermost(cls, rules: Rules) -> "Scope":
        return cls(rules, digest(ascii((rules.policy, rules.skipped, sorted(NEVER_MISSED), _LITTER.pattern)).encode()))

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
        if file in self.tracked or not self.ignores(file, False):
            return True
        return self.ignored_depth <= _PRECIOUS_DEPTH and self.rules.precious_patterns.covers(file)

    def depth_of(self, folder: str) -> int | None:
        """How many levels into an ignored folder this one lies, 0 if it is watched. None if it is left out."""
        name = folder.rpartition("/")[2]
        if folder in self.rules.skipped:
            return None
        if name not in TOOL_CACHES and not self.ignores(folder, True):
            return 0
        depth = _PRECIOUS_DEPTH + 1 if name in REBUILT else self.ignored_depth + 1
        return depth if depth <= _PRECIOUS_DEPTH or folder in self.tracked else None

    def ignores(self, path: str, is_folder: bool) -> bool:
        if self.ignored_depth:
            return True
        for folder, text in self.patterns:
            verdict = parse_patterns(text).verdict(path[len(folder) :], is_folder)
            if verdict is not None:
                return verdict
        return False


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def _folder_of(path: str) -> str:
    return path[: path.rfind("/") + 1]
