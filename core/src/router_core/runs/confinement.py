"""What a confined process may do to each path, whichever mechanism enforces it."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from itertools import islice
from pathlib import Path

from attrs import frozen

from router_core.values.rights import Rights
from router_core.values.snapshots import TOOL_CACHES

_LEVELS = 3
_MOST_FOLDERS = 1000
_MOST_ENTRIES = 2000  # of each folder
# Package managers and builds keep clones in these, and must stay able to update them.
_SKIPPED = TOOL_CACHES | {".git", "venv", ".cache", "build", ".build", "_build", "target"}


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
    for path in git_paths([checkout, *folders], confinement.source):
        if access_to(path, rules) is Access.WRITE:
            rules[path] = Access.READ
    return dict(sorted(rules.items()))


def access_to(path: Path, rules: Mapping[Path, Access]) -> Access:
    return next((rules[place] for place in (path, *path.parents) if place in rules), Access.READ)


def anchors(rules: Mapping[Path, Access]) -> list[Path]:
    """The writable folders that must not be renamed, or a path with a rule could be swapped for a forgery."""
    return sorted({parent for path in rules for parent in path.parents if access_to(parent, rules) is Access.WRITE})


def git_paths(folders: Iterable[Path], source: Callable[[Path], Path] = Path) -> list[Path]:
    """Each `.git` in or a little below the folders, and the folders that it points to, with links resolved.

    A worker may have written the files that these paths are read from. `source` says where a path really is.
    """
    seen: set[Path] = set()
    nearby = (place for folder in dict.fromkeys(map(_real, folders)) for place in _nearby(folder, source))
    return [path for place in nearby for path in _git_paths(place, source, seen)]


def _nearby(top: Path, source: Callable[[Path], Path]) -> list[Path]:
    """The folder and those below it, the shallowest first."""
    found = [top]
    for folder in found:
        if len(found) >= _MOST_FOLDERS or len(folder.parts) - len(top.parts) == _LEVELS:
            break
        with suppress(OSError), os.scandir(source(folder)) as entries:
            names = [entry.name for entry in islice(entries, _MOST_ENTRIES) if entry.is_dir(follow_symlinks=False)]
            found += [folder / name for name in sorted(names) if name not in _SKIPPED]
    return found[:_MOST_FOLDERS]


def _git_paths(folder: Path, source: Callable[[Path], Path], seen: set[Path]) -> Iterator[Path]:
    """Yield the folder's `.git`, the folders that it points to, and the same for its submodules."""

    def named_in(file: Path, pattern: str) -> list[Path]:
        if not (os.path.isfile(file := source(file)) and os.access(file, os.R_OK)):
            return []
        with file.open("rb") as stream:
            return [Path(name) for name in re.findall(pattern, os.fsdecode(stream.read(1 << 20)), re.MULTILINE)]

    if folder in seen or not os.path.exists(source(folder / ".git")):
        return
    seen.add(folder)
    paths = [folder / ".git"]
    for gitdir in named_in(folder / ".git", r"\Agitdir: ([^\0\r\n]+)"):
        paths.append(folder / gitdir)
        paths += [folder / gitdir / common for common in named_in(folder / gitdir / "commondir", r"\A[^\0\r\n]+")]
    yield from (path for path in map(_real, paths) if os.path.exists(source(path)))
    for submodule in named_in(folder / ".gitmodules", r'^[ \t]*path[ \t]*=[ \t]*"?([^\0\r\n"]+)'):
        yield from _git_paths(_real(folder / submodule), source, seen)


def _real(path: Path | str) -> Path:
    return Path(os.path.realpath(path))  # unlike `Path.resolve`, it does not raise on a loop of links
