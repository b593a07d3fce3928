"""Has git compare the stored versions of files, in a scratch repository that no config or attribute reaches."""

import hashlib
import json
import os
import shutil
import stat
import tempfile
import zlib
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import IO

from router_core.workspace.git import Git
from router_core.workspace.tree import Difference, Entry
from router_core.workspace.vault import Vault


class Differ:
    def __init__(self, vault: Vault, git: Git, scratch: Path, precious: Collection[str]) -> None:
        self._vault, self._git, self._scratch, self._precious = vault, git, scratch, precious

    def write_patch(self, differences: Sequence[Difference], target: Path) -> dict[str, tuple[int, int]]:
        """Return the lines added to and removed from each text file that may be shown."""
        with target.open("wb") as out, tempfile.TemporaryFile(dir=self._scratch) as both:
            for difference in differences:
                if remark := self._withheld(difference) or _mode_remark(difference):
                    out.write(f"# {json.dumps(difference.path)} {difference.kind}: {remark}\n".encode())
            self._diff(self._shown(differences), both, "--numstat", "--patch", "-z")
            both.seek(0)
            head = b""
            while b"\0\0" not in head and (more := both.read(1 << 18)):  # an empty row ends the counts
                head += more
            counts, _, start_of_patch = head.partition(b"\0\0")
            out.write(start_of_patch)
            shutil.copyfileobj(both, out)
        rows = (row.split("\t", 2) for row in os.fsdecode(counts).split("\0") if row)
        return {path: (int(added), int(removed)) for added, removed, path in rows if added != "-"}

    def _withheld(self, difference: Difference) -> str | None:
        if difference.path in self._precious:
            return "a precious file, whose content is not shown"
        if any(side and not side.stored for side in (difference.old, difference.new)):
            return "too large or unreadable, so its content is not shown"
        return None

    def _shown(self, differences: Iterable[Difference]) -> list[Difference]:
        return [difference for difference in differences if not self._withheld(difference)]

    def _diff(self, differences: Sequence[Difference], out: IO[bytes], *options: str) -> None:
        if not differences:
            return
        with tempfile.TemporaryDirectory(dir=self._scratch) as name:
            bare = Path(name)
            (bare / "refs").mkdir()
            (bare / "HEAD").write_text("ref: refs/heads/none\n")
            ordered = sorted(differences, key=lambda difference: os.fsencode(difference.path))
            old = self._export(bare, [(path, entry) for path, entry, _ in ordered if entry])
            new = self._export(bare, [(path, entry) for path, _, entry in ordered if entry])
            env = {"HOME": name, "XDG_CONFIG_HOME": name, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
            command = ("--bare", "-c", "core.quotePath=false", "diff-tree", *options, old, new)
            self._git.start(bare, *command, out=out, env=env)()

    def _export(self, bare: Path, files: Iterable[tuple[str, Entry]]) -> str:
        """One flat tree does for any depth, because git compares the names in it as they are."""
        lines = []
        for path, entry in files:
            mode = b"120000" if entry.is_link else b"100755" if entry.mode & stat.S_IXUSR else b"100644"
            size = sum(len(self._vault.get(name)) for name in entry.objects)
            blob = _write_object(bare, b"blob", size, map(self._vault.get, entry.objects))
            lines.append(b"%s %s\0%s" % (mode, os.fsencode(path), bytes.fromhex(blob)))
        return _write_object(bare, b"tree", sum(map(len, lines)), lines)


def _write_object(bare: Path, kind: bytes, size: int, pieces: Iterable[bytes]) -> str:
    header = b"%s %d\0" % (kind, size)
    hasher, packer = hashlib.sha1(header, usedforsecurity=False), zlib.compressobj(0)
    with (bare / "object").open("wb") as file:
        file.write(packer.compress(header))
        for piece in pieces:
            hasher.update(piece)
            file.write(packer.compress(piece))
        file.write(packer.flush())
    name = hasher.hexdigest()
    os.makedirs(f"{bare}/objects/{name[:2]}", exist_ok=True)
    os.replace(bare / "object", f"{bare}/objects/{name[:2]}/{name[2:]}")
    return name


def _mode_remark(difference: Difference) -> str | None:
    """Of all the permissions, git shows only the owner's right to execute."""
    _, old, new = difference
    if old and new and not (old.is_link or new.is_link) and old.mode != new.mode:
        return f"permissions went from {stat.S_IMODE(old.mode):o} to {stat.S_IMODE(new.mode):o}"
    return None
