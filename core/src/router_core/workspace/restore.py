"""Takes a checkout from one snapshot to another. Whatever is overwritten or deleted is kept first."""

import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from attrs import frozen

from router_core.errors import RouterError
from router_core.values.snapshots import TOOL_CACHES
from router_core.workspace.tree import IGNORED, Difference, Entry, folders_above, read_entry
from router_core.workspace.vault import Vault, digest

_DRAFT = ".router-restoring"  # always the same name, so that a rerun clears the one that a killed restore left


class Conflict(RouterError):
    """Files have changed again since the snapshot. Nothing was touched."""

    def __init__(self, paths: Sequence[str]) -> None:
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        super().__init__(f"changed since the run: {', '.join(map(repr, paths[:5]))}{more}")


@frozen
class Restored:
    paths: tuple[str, ...]  # the files and links that now are as the target has them
    unrestorable: tuple[str, ...]  # those left as they were, because the target's content was never stored


class Restorer:
    def __init__(self, root: Path, vault: Vault, keep_in: Path) -> None:
        self._root, self._vault, self._keep_in = root, vault, keep_in

    def run(self, differences: Iterable[Difference], lenient: Collection[str], force: bool) -> Restored:
        steps, unrestorable = [], []
        for step in differences:
            if step.opaque or not (step.new is None or step.new.stored or self._has_content(step.path, step.new)):
                unrestorable.append(step.path)
            else:
                steps.append(step)

        leaving = {path for path, old, _ in steps if old}
        conflicts = {step.path for step in steps if self._conflicts(step, leaving)}
        spared = conflicts.intersection(lenient)
        if spared:  # a folder in the place of a spared file, or the reverse, takes in the steps below it
            spared |= {step.path for step in steps if not spared.isdisjoint(folders_above(step.path))}
        if conflicts - spared and not force:
            raise Conflict(sorted(conflicts - spared))
        steps = [step for step in steps if step.path not in spared]

        for step in reversed(steps):
            self._clear(step)
        for step in steps:
            self._create(step)
        for path, old, new in reversed(steps):
            if new and new.is_folder and (old is None or old.mode != new.mode) and self._is_folder(path):
                (self._root / path).chmod(new.mode & 0o7777)
        files = (step.without_folders() for step in steps)
        return Restored(tuple(sorted(path for path, old, new in files if old or new)), tuple(sorted(unrestorable)))

    def _conflicts(self, step: Difference, leaving: Collection[str]) -> bool:
        """Whether the path is in a state that neither snapshot, nor a restore cut short, accounts for."""
        path, old, new = step
        _, old_file, new_file = step.without_folders()
        if self._status(path) is None:
            blocked = any(self._is_file(above) and above not in leaving for above in folders_above(path))
            return bool(new_file and (old_file or blocked))
        if self._is_folder(path):
            if new_file and old and old.is_folder:
                return any(f"{path}/{name}" not in leaving for name in self._names_besides_caches(path))
            return not any(side and side.is_folder for side in (old, new))
        return not (self._holds(path, old_file) or self._holds(path, new_file))

    def _clear(self, step: Difference) -> None:
        """Remove what the target lacks, or has as another kind of thing."""
        path, old, new = step
        if self._is_file(path):
            if new is None or new.is_folder:
                self._move_away(path)
        elif self._is_folder(path) and not (new and new.is_folder):
            emptied = old and not old.mode & IGNORED and not self._names_besides_caches(path)
            if emptied or any(step.without_folders()[1:]):
                self._move_away(path)

    def _create(self, step: Difference) -> None:
        path, old, new = step
        if new and new.is_folder:
            if not (old and old.is_folder):
                self._make_folders(f"{path}/")
        elif new and not self._holds(path, new):
            if self._has_content(path, new):
                (self._root / path).chmod(stat.S_IMODE(new.mode))
            else:
                self._make_folders(path)
                self._write(path, new)

    def _write(self, path: str, entry: Entry) -> None:
        file = self._root / path
        draft = file.with_name(_DRAFT)
        with _writable(file.parent):
            if self._status(path):  # not moved: the path must hold one version or the other at every moment
                kept = self._place_to_keep(path)
                try:
                    os.link(file, kept, follow_symlinks=False)
                except OSError:  # another filesystem, or one without hard links
                    shutil.copy2(file, kept, follow_symlinks=False)
            draft.unlink(missing_ok=True)
            try:
                self._fill(draft, entry)
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def _fill(self, file: Path, entry: Entry) -> None:
        if entry.is_link:
            os.symlink(self._vault.get(entry.content), file)
            return
        with open(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
            out.writelines(map(self._vault.get, entry.objects))
        file.chmod(stat.S_IMODE(entry.mode))

    def _make_folders(self, path: str) -> None:
        for folder in folders_above(path):
            if self._is_file(folder):
                self._move_away(folder)
            if not self._is_folder(folder):
                with _writable((self._root / folder).parent):
                    (self._root / folder).mkdir()

    def _move_away(self, path: str) -> None:
        source = self._root / path
        with _writable(source.parent):
            if self._is_folder(path):
                if not os.listdir(source):
                    source.rmdir()
                    return
                source.chmod(source.stat().st_mode | stat.S_IRWXU)
            shutil.move(source, self._place_to_keep(path))

    def _place_to_keep(self, path: str) -> Path:
        """The same path under `keep_in`, numbered where an earlier restore has taken a name."""
        *folders, name = path.split("/")
        place = self._keep_in
        for folder in folders:
            place = next(p for p in _numbered(place, folder) if not p.is_symlink() and (p.is_dir() or not p.exists()))
        place.mkdir(parents=True, exist_ok=True)
        return next(p for p in _numbered(place, name) if not os.path.lexists(p))

    def _status(self, path: str) -> os.stat_result | None:
        """A path that can be reached only through a link does not exist."""
        with suppress(FileNotFoundError):
            if all(stat.S_ISDIR(os.lstat(f"{self._root}/{above}").st_mode) for above in folders_above(path)):
                return os.lstat(f"{self._root}/{path}")
        return None

    def _is_folder(self, path: str) -> bool:
        return bool((status := self._status(path)) and stat.S_ISDIR(status.st_mode))

    def _is_file(self, path: str) -> bool:
        return bool((status := self._status(path)) and not stat.S_ISDIR(status.st_mode))

    def _names_besides_caches(self, folder: str) -> set[str]:
        return set(os.listdir(self._root / folder)) - TOOL_CACHES - {_DRAFT}

    def _present(self, path: str, like: Entry) -> Entry | None:
        """The file or link that is there now, described in the way that `like` is."""
        status = self._status(path)
        if status is None or stat.S_IFMT(status.st_mode) != stat.S_IFMT(like.mode):
            return None
        with suppress(PermissionError):
            if like.stored:
                return read_entry(self._root / path, status, digest)
        return Entry.by_stat(status)

    def _holds(self, path: str, entry: Entry | None) -> bool:
        return entry is not None and self._present(path, entry) == entry

    def _has_content(self, path: str, entry: Entry) -> bool:
        present = self._present(path, entry)
        return present is not None and present.content == entry.content


def _numbered(folder: Path, name: str) -> Iterator[Path]:
    return (folder / (f"{name[:60]}.{number}" if number else name) for number in count())


@contextmanager
def _writable(folder: Path) -> Iterator[None]:
    mode = stat.S_IMODE(folder.stat().st_mode)
    if mode & stat.S_IWUSR:
        yield
        return
    folder.chmod(mode | stat.S_IWUSR)
    try:
        yield
    finally:
        folder.chmod(mode)
