"""Takes a snapshot, one folder at a time, reading only the files whose stat differs from what was last seen."""

import os
import stat
import time
from array import array
from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from router_core.errors import RouterError, UsageError
from router_core.values.snapshots import NEVER_MISSED
from router_core.workspace.rules import Rules, Scope, is_litter
from router_core.workspace.tree import IGNORED, Entry, Tree, encode_tree, read_entry
from router_core.workspace.vault import Vault, digest

_MB = 1 << 20
_MAX_DEPTH = 200
_MAX_LOCAL_FILES = 100  # more small ignored files than this in one folder are a program's output
_MAX_NOTED = 2000  # names in ignored folders that are remembered, to tell if they go
_SETTLING_NS = 2_000_000_000  # the coarsest clock of a filesystem: a file newer than this can change unnoticed
_UNCOUNTED_BYTES = 32 * _MB  # a first snapshot with more to read than this counts the whole checkout beforehand
_identity = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino", "st_mode")
_Names = tuple[list[str], list[tuple[str, int]], list[str]]  # a listing's files, folders and ignored names


class _Seen(NamedTuple):
    """What the last snapshot saw in a folder. Stamps hold inodes and times, so any run can trust a row that matches."""

    key: str = ""  # of the rules, the folder's stat and its names: while it holds, the next two fields do
    files: bytes = b""  # the names of the watched files
    folders: bytes = b""  # those of the folders to enter, each after its ignored depth, and ignored ones after "-"
    stamps: bytes = b""  # a hash of each watched file's stat
    below: bytes = b""  # the encoded entries of the folders in it
    tree: str = ""  # the id that all this gave
    size: int = 0  # the bytes of its files that count towards the limit

    def names(self) -> _Names:
        marked = _unpack(self.folders)
        folders = [(line[1:], int(line[0])) for line in marked if line[0] != "-"]
        return _unpack(self.files), folders, [line[1:] for line in marked if line[0] == "-"]


class _Listing(NamedTuple):
    scope: Scope
    mode: int
    key: str
    files: list[str]
    statuses: list[os.stat_result]
    folders: list[tuple[str, int]]  # each with its ignored depth
    ignored: list[str]  # the ignored names that could be missed


class Scan:
    """One walk. `visit` is given in a run's first snapshot: the one that gathers the rules and may refuse."""

    def __init__(
        self, root: Path, vault: Vault, rules: Rules, visit: Callable[[str, Collection[str]], None] | None
    ) -> None:
        self._root, self._vault, self._rules, self._visit = root, vault, rules, visit
        self._prefix, self._place = os.path.join(root, ""), os.fsencode(root)
        self._settled = time.time_ns() - _SETTLING_NS
        self._max_size = rules.policy.max_file_mb * _MB
        self._files = self._bytes = self._read = self._noted = 0
        self._counted = visit is None

    def run(self) -> str:
        entry = self._folder("", Scope.outermost(self._rules), 0)
        if entry is None or not entry.stored:
            raise RouterError(f"cannot read the folder {self._root}")
        return entry.content

    def _folder(self, folder: str, outer: Scope, depth: int) -> Entry | None:
        seen = self._recall(folder)
        try:
            listing = self._list(folder, outer, depth, seen)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError:
            return None if depth else Entry(stat.S_IFDIR, "~")
        stamps = array("q", map(hash, map(_identity, listing.statuses))).tobytes()
        same_files = listing.key == seen.key and stamps == seen.stamps
        size = seen.size if same_files else self._size(listing.statuses)
        within_limits = self._tally(len(listing.files), size)

        tree: Tree = {}
        for name, inner in listing.folders:
            if entry := self._folder(f"{folder}{name}/", listing.scope, inner):
                tree[name] = entry
        below = encode_tree(tree) if tree else b""
        if not same_files or below != seen.below:
            stamps = self._add_files(tree, folder, listing, seen, within_limits)
            marked = [f"{inner}{name}" for name, inner in listing.folders] + [f"-{name}" for name in listing.ignored]
            files, folders = _pack(listing.files), _pack(marked)
            seen = _Seen(listing.key, files, folders, stamps, below, self._vault.put(encode_tree(tree)), size)
            row = (self._place, os.fsencode(folder), *seen)
            self._vault.write("INSERT OR REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", *row)
        if depth:
            return Entry(listing.mode | IGNORED, seen.tree) if below or listing.files else None
        return Entry(listing.mode, seen.tree)

    def _recall(self, folder: str) -> _Seen:
        query = "SELECT key, files, folders, stamps, below, tree, size FROM seen WHERE place = ? AND folder = ?"
        return _Seen(*self._vault.db.execute(query, (self._place, os.fsencode(folder))).fetchone() or ())

    def _list(self, folder: str, outer: Scope, depth: int, seen: _Seen) -> _Listing:
        if folder.count("/") > _MAX_DEPTH:
            raise OSError("nested too deeply")
        descriptor = os.open(self._prefix + folder[:-1], os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
        try:
            status = os.fstat(descriptor)
            # Some filesystems do not date a folder when its names change. An ignored one can be too large to list.
            names = [] if depth else os.listdir(descriptor)
            if self._visit:
                self._visit(folder, names)
            scope = outer.enter(folder, depth)
            key = f"{scope.key} {depth} {hash(_identity(status))} {digest(_pack(names))}"
            if key == seen.key:
                files, folders, ignored = seen.names()
            else:
                files, folders, ignored = _classify(descriptor, folder, scope)
            if self._visit:
                self._note_ignored(descriptor, folder, ignored, depth)
            if ignored:  # which of these are watched varies from run to run, so `seen` cannot say
                local = set(ignored).intersection(self._rules.local.get(folder, ()))
                files = sorted(set(files).difference(ignored) | local)
            files, statuses = _stat_all(descriptor, files)
        finally:
            os.close(descriptor)
        key += " unsettled" if status.st_ctime_ns >= self._settled else ""
        return _Listing(scope, status.st_mode, key, files, statuses, folders, ignored)

    def _note_ignored(self, descriptor: int, folder: str, ignored: list[str], depth: int) -> None:
        found = [] if depth else zip(*_stat_all(descriptor, ignored), strict=True)
        small = [name for name, status in found if status.st_size <= _MB and not stat.S_ISDIR(status.st_mode)]
        if 0 < len(small) <= _MAX_LOCAL_FILES:
            self._rules.local[folder] = small
        watched = self._rules.local.get(folder, ())
        if (others := [name for name in ignored if name not in watched]) and not (depth and self._noted > _MAX_NOTED):
            self._rules.unwatched[folder] = others[:_MAX_NOTED]
            self._noted += len(others)

    def _add_files(self, tree: Tree, folder: str, listing: _Listing, seen: _Seen, within_limits: bool) -> bytes:
        """Return the files' stamps, 0 for one that has to be looked at again next time."""
        old = self._vault.tree(seen.tree) if seen.tree else {}
        known = dict(zip(_unpack(seen.files), array("q", seen.stamps), strict=True))
        stamps = array("q")
        for name, status in zip(listing.files, listing.statuses, strict=True):
            stamp, entry = hash(_identity(status)), old.get(name)
            if stamp != known.get(name) or status.st_size > self._max_size:
                entry = self._file(self._prefix + folder + name, status, entry, within_limits)
            if entry:
                tree[name] = entry
            stamps.append(stamp if entry and entry.stored and status.st_ctime_ns < self._settled else 0)
        return stamps.tobytes()

    def _file(self, path: str, status: os.stat_result, old: Entry | None, within_limits: bool) -> Entry | None:
        by_stat = Entry.by_stat(status)
        if stat.S_ISREG(status.st_mode):
            # A file that was once past the limits stays so, or it would seem changed when others are deleted.
            if status.st_size > self._max_size or not (old or within_limits) or (old == by_stat and not self._visit):
                return by_stat
        elif not stat.S_ISLNK(status.st_mode):
            return None
        self._read += status.st_size + 16_384  # opening a file costs about as much as reading this
        if self._read > _UNCOUNTED_BYTES and not self._counted:
            self._counted = True
            Scan(self._root, self._vault, self._rules, self._visit)._count("", Scope.outermost(self._rules), 0)
        try:
            return read_entry(path, status, self._vault.put)
        except FileNotFoundError:
            return None
        except OSError:
            return by_stat

    def _count(self, folder: str, outer: Scope, depth: int) -> None:
        try:
            listing = self._list(folder, outer, depth, self._recall(folder))
        except OSError:
            return
        self._tally(len(listing.files), self._size(listing.statuses))
        for name, inner in listing.folders:
            self._count(f"{folder}{name}/", listing.scope, inner)

    def _size(self, statuses: Iterable[os.stat_result]) -> int:
        return sum(status.st_size for status in statuses if status.st_size <= self._max_size)

    def _tally(self, files: int, size: int) -> bool:
        """Whether the checkout is still within the limits. A first snapshot refuses one that is not."""
        self._files += files
        self._bytes += size
        policy, share = self._rules.policy, 1 if "" in self._rules.excludes else 10
        if self._files * share > policy.max_files:
            limit, key = f"{policy.max_files // share:,} files", "max_files"
        elif self._bytes * share > policy.max_total_mb * _MB:
            limit, key = f"{policy.max_total_mb / share:g} MB", "max_total_mb"
        else:
            return True
        if self._visit:
            raise UsageError(
                f"{self._root} is too large to snapshot: over {limit}. Work in a smaller folder, ignore what needs no "
                f"watching, or raise snapshot.{key} in the config{' (outside git it counts a tenth)' * (share > 1)}"
            )
        return False


def _classify(descriptor: int, folder: str, scope: Scope) -> _Names:
    files, folders, ignored = [], [], []
    with os.scandir(descriptor) as entries:
        for entry in entries:
            if entry.name == ".git":
                continue
            if entry.is_dir(follow_symlinks=False):
                if (depth := scope.depth_of(folder + entry.name)) is not None:
                    folders.append((entry.name, depth))
                if depth != 0 and entry.name not in NEVER_MISSED:
                    ignored.append(entry.name)
            elif scope.watches(folder + entry.name):
                files.append(entry.name)
            elif not is_litter(entry.name):
                ignored.append(entry.name)
    return files, sorted(folders), sorted(ignored)[: _MAX_NOTED if scope.ignored_depth else None]


def _stat_all(descriptor: int, files: list[str]) -> tuple[list[str], list[os.stat_result]]:
    """The files that still exist, and their statuses."""
    lstat, statuses, vanished = os.lstat, [], set()
    for name in files:
        try:
            statuses.append(lstat(name, dir_fd=descriptor))
        except FileNotFoundError:
            vanished.add(name)
    return [name for name in files if name not in vanished] if vanished else files, statuses


def _pack(names: Iterable[str]) -> bytes:
    return os.fsencode("/".join(names))


def _unpack(packed: bytes) -> list[str]:
    return os.fsdecode(packed).split("/") if packed else []
