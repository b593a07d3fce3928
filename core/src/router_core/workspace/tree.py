"""A snapshot is a tree of folders, each named by the hash of its entries. Equal folders need no comparing."""

import os
import stat
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

CHUNK = 1 << 20
IGNORED = 1 << 16  # a mode bit for an ignored folder, which is in a snapshot only for the sake of some file in it


class Entry(NamedTuple):  # a tuple, because a snapshot can make a million of them
    mode: int
    # The ids of a file's chunks, a link's target or a folder's tree. After a "~", all that is known instead.
    content: str

    @classmethod
    def by_stat(cls, status: os.stat_result) -> "Entry":
        return cls(status.st_mode, f"~{status.st_size}:{status.st_mtime_ns}")

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode & ~IGNORED)

    @property
    def is_link(self) -> bool:
        return self.mode == stat.S_IFLNK

    @property
    def stored(self) -> bool:
        return not self.content.startswith("~")

    @property
    def objects(self) -> list[str]:
        return self.content.split(",") if self.content and self.stored else []


Tree = dict[str, Entry]
Kind = Literal["added", "modified", "deleted"]


class Difference(NamedTuple):
    path: str
    old: Entry | None
    new: Entry | None

    @property
    def kind(self) -> Kind:
        return "added" if self.old is None else "deleted" if self.new is None else "modified"

    @property
    def opaque(self) -> bool:
        """Whether a side is a folder that could not be read, so that nothing is known of what is in it."""
        return any(side and side.is_folder and not side.stored for side in (self.old, self.new))

    @property
    def reversible(self) -> bool:
        """Whether the old side can be had again: its content was stored, or has not changed."""
        old, new = self.old, self.new
        return not self.opaque and (old is None or old.stored or (new is not None and new.content == old.content))

    def without_folders(self) -> "Difference":
        return Difference(self.path, *(None if side and side.is_folder else side for side in (self.old, self.new)))


def folders_above(path: str) -> Iterator[str]:
    return (path[:index] for index, character in enumerate(path) if character == "/")


def encode_tree(tree: Tree) -> bytes:
    return os.fsencode("".join([f"{mode:o} {content} {name}\0" for name, (mode, content) in sorted(tree.items())]))


def decode_tree(data: bytes) -> Tree:
    lines = (line.split(" ", 2) for line in os.fsdecode(data).split("\0")[:-1])
    return {name: Entry(int(mode, 8), content) for mode, content, name in lines}


def compare(load: Callable[[str], Tree], old: str | None, new: str | None, folder: str = "") -> Iterator[Difference]:
    """Every path whose entry differs between two trees, a folder before what is in it."""
    before, after = (load(name) if name else {} for name in (old, new))
    for name in sorted({name for name, _ in before.items() ^ after.items()}):
        difference = Difference(folder + name, before.get(name), after.get(name))
        yield difference
        below = [side.content if side and side.is_folder else None for side in (difference.old, difference.new)]
        if below[0] != below[1] and not difference.opaque:
            yield from compare(load, below[0], below[1], f"{difference.path}/")


def read_entry(path: str | os.PathLike[str], status: os.stat_result, put: Callable[[bytes], str]) -> Entry:
    """Pass the content of a file or link to `put`, which names each piece."""
    if stat.S_ISLNK(status.st_mode):
        return Entry(stat.S_IFLNK, put(os.fsencode(os.readlink(path))))
    # Since it was listed, the file may have become a link or a FIFO, or begun to grow without end.
    descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    try:
        sizes = (min(CHUNK, left) for left in range(status.st_size, 0, -CHUNK))
        return Entry(status.st_mode, ",".join([put(os.read(descriptor, size)) for size in sizes]))
    finally:
        os.close(descriptor)
