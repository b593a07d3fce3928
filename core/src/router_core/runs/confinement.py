"""What a confined process may do to each path, whichever mechanism enforces it."""

import os
import re
from collections.abc import Iterator, Mapping
from enum import Enum, auto
from pathlib import Path

from attrs import frozen

from router_core.values.rights import Rights


@frozen
class Confinement:
    cwd: Path
    checkout: Path
    rights: Rights
    state: Path  # the router's own: hidden, except for the other paths here that lie in it
    network: bool  # whether the process's network stays open
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    overlay: Path | None = None  # a private copy of the checkout, shown at the checkout's path

    def source(self, path: Path) -> Path:
        """Where the file that the process sees at `path` really is."""
        if self.overlay and path.is_relative_to(checkout := _real(self.checkout)):
            return _real(self.overlay) / path.relative_to(checkout)
        return path


class Access(Enum):
    HIDDEN = auto()
    READ = auto()
    WRITE = auto()


def access_rules(confinement: Confinement, env: Mapping[str, str]) -> dict[Path, Access]:
    """Return the exceptions to "read everything", parents first. The deepest rule above a path decides."""
    rights, checkout = confinement.rights, _real(confinement.checkout)
    folders = [_real(folder) for folder in (confinement.cwd, *rights.add_dirs)]
    temps = [_real(folder) for folder in ("/tmp", env.get("TMPDIR", "")) if os.path.isabs(folder)]
    granted = rights.writes and any(checkout.is_relative_to(folder) for folder in folders)

    rules = dict.fromkeys(temps, Access.WRITE)
    rules[checkout] = Access.WRITE if granted else Access.READ
    rules[_real(confinement.state)] = Access.HIDDEN
    rules |= dict.fromkeys(map(_real, confinement.readable), Access.READ)
    rules |= dict.fromkeys(folders, Access.WRITE if rights.writes else Access.READ)
    rules |= dict.fromkeys(map(_real, confinement.writable), Access.WRITE)
    rules = {path: access for path, access in rules.items() if os.path.exists(confinement.source(path))}

    # Only ever a tightening: a worker may have written the files that these paths were read from.
    seen: set[Path] = set()
    for folder in (checkout, *folders):
        for path in _git_paths(folder, confinement, seen):
            if access_to(path, rules) is Access.WRITE:
                rules[path] = Access.READ
    return dict(sorted(rules.items()))


def access_to(path: Path, rules: Mapping[Path, Access]) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), Access.READ)


def anchors(rules: Mapping[Path, Access]) -> list[Path]:
    """The writable folders that must not be renamed, or a path with a rule could be swapped for a forgery."""
    return sorted({parent for path in rules for parent in path.parents if access_to(parent, rules) is Access.WRITE})


def _git_paths(folder: Path, confinement: Confinement, seen: set[Path]) -> Iterator[Path]:
    """Yield the folder's `.git`, the folders that it points to, and the same for its submodules."""

    def named_in(file: Path, pattern: str) -> list[Path]:
        if not (os.path.isfile(file := confinement.source(file)) and os.access(file, os.R_OK)):
            return []
        with file.open("rb") as stream:
            return [Path(name) for name in re.findall(pattern, os.fsdecode(stream.read(1 << 20)), re.MULTILINE)]

    if folder in seen or not os.path.exists(confinement.source(folder / ".git")):
        return
    seen.add(folder)
    paths = [folder / ".git"]
    for gitdir in named_in(folder / ".git", r"\Agitdir: ([^\0\r\n]+)"):
        paths.append(folder / gitdir)
        paths += [folder / gitdir / common for common in named_in(folder / gitdir / "commondir", r"\A[^\0\r\n]+")]
    yield from (path for path in map(_real, paths) if os.path.exists(confinement.source(path)))
    for submodule in named_in(folder / ".gitmodules", r'^[ \t]*path[ \t]*=[ \t]*"?([^\0\r\n"]+)'):
        yield from _git_paths(_real(folder / submodule), confinement, seen)


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))  # unlike `Path.resolve`, it does not raise on a loop of links
