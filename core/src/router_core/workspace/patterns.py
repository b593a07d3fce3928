"""Matches paths against gitignore patterns. Git itself cannot be asked about rules that have since been edited."""

import os
import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from router_core.workspace.tree import folders_above

_CLASSES = {"alnum": "a-zA-Z0-9", "alpha": "a-zA-Z", "digit": "0-9", "lower": "a-z", "upper": "A-Z"}
_CLASSES |= {"blank": " \t", "space": " \t-\r", "xdigit": "0-9a-fA-F"}


class Patterns:
    """The lines of one gitignore file."""

    def __init__(self, text: str) -> None:
        lines = (_trim(line.removesuffix("\r")) for line in text.removeprefix("\ufeff").split("\n"))
        self._last_first = [_Pattern(line) for line in lines if line and not line.startswith("#")][::-1]

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """Whether the last line that names this very path includes it. None if no line does."""
        for pattern in self._last_first:
            if pattern.literal in path and pattern.matches(path, is_folder):
                return not pattern.negated
        return None

    def covers(self, file: str) -> bool:
        """Whether the lines include the file, or a folder above it."""
        return any(self.verdict(folder, True) for folder in folders_above(file)) or bool(self.verdict(file, False))


parse_patterns = lru_cache(maxsize=256)(Patterns)


def read_patterns(file: Path) -> str:
    """Like git, treat a file of patterns that cannot be read as empty."""
    return os.fsdecode(file.read_bytes()) if os.path.isfile(file) and os.access(file, os.R_OK) else ""


def read_excludes(users_file: Path, git_folder: Path) -> str:
    return f"{read_patterns(users_file)}\n{read_patterns(git_folder / 'info/exclude')}"


def read_gitignore(folder: Path) -> str:
    return "" if (file := folder / ".gitignore").is_symlink() else read_patterns(file)


class _Pattern:
    def __init__(self, line: str) -> None:
        self.negated = line.startswith("!")
        self._folders_only = line.endswith("/")
        body = line.removeprefix("!").removesuffix("/")
        self._anchored = "/" in body
        self._globs = [_to_fnmatch(part) for part in body.removeprefix("/").split("/")]
        # Every match holds this text, which spares compiling and running most globs.
        self.literal = max(re.split(r"\[.*\]|[*?/\\]", body), key=len)

    def matches(self, path: str, is_folder: bool) -> bool:
        if self._folders_only and not is_folder:
            return False
        if self._anchored:
            return _match(self._globs, path.split("/"))
        return fnmatchcase(path.rpartition("/")[2], self._globs[0])


def _match(globs: Sequence[str], names: Sequence[str]) -> bool:
    reached = {0}  # how many names the globs so far can have taken
    for position, glob in enumerate(globs, 1):
        if glob == "**" and reached:
            reached = set(range(min(reached) + (position == len(globs)), len(names) + 1))
        else:
            reached = {count + 1 for count in reached if count < len(names) and fnmatchcase(names[count], glob)}
    return len(names) in reached


def _trim(line: str) -> str:
    trimmed = line.rstrip(" ")
    return line[: len(trimmed) + 1] if trimmed.endswith("\\") else trimmed


def _to_fnmatch(glob: str) -> str:
    glob = re.sub(r"\[:(\w+):\]", lambda found: _CLASSES.get(found[1], found[0]), glob).replace("[^", "[!")
    return re.sub(r"\\(.)", lambda found: f"[{found[1]}]" if found[1] in "*?[" else found[1], glob)
