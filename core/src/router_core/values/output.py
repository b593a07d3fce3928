"""A program's output, read from disk as a stream."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import frozen

from router_core.values.turn import Invocation

MAX_LINE_BYTES = 6_000_000
_BLOCK_BYTES = 1 << 18


@frozen
class Transcript:
    """A file of lines, or the part of it between two offsets. Reading takes the same memory whatever its size."""

    path: Path
    start: int = 0
    end: int | None = None

    def lines(self, *containing: str) -> Iterator[str]:
        """Yield the lines, or only those that hold one of the given strings. Lines over 6 MB are passed over."""
        needles = [needle.encode() for needle in containing]
        for block in self._blocks():
            for line in _matching_lines(block, needles) if needles else block.splitlines():
                yield line.decode(errors="replace")

    def events(self, *containing: str) -> Iterator[dict[str, Any]]:
        """Yield each line that is a JSON object. Naming the wanted events skips the parsing of all the others."""
        for line in self.lines(*containing):
            try:
                event = json.loads(line)
            except (ValueError, RecursionError):
                continue
            if isinstance(event, dict):
                yield event

    def has_unread_line(self) -> bool:
        """Whether a line is passed over for its length."""
        size = (self.path.stat().st_size if self.end is None else self.end) - self.start
        return size > MAX_LINE_BYTES and sum(map(len, self._blocks())) < size

    def tail(self, size: int = 4000) -> str:
        with self.path.open("rb") as file:
            end = file.seek(0, os.SEEK_END) if self.end is None else self.end
            start = file.seek(max(self.start, end - size))
            return file.read(end - start).decode(errors="replace")

    def _blocks(self) -> Iterator[bytes]:
        """Yield runs of whole lines."""
        with self.path.open("rb") as file:
            end = file.seek(0, os.SEEK_END) if self.end is None else self.end
            file.seek(self.start)
            while block := file.read(max(0, min(_BLOCK_BYTES, end - file.tell()))):
                whole = block.rfind(b"\n") + 1
                if file.tell() >= end:
                    yield block
                elif whole:
                    file.seek(whole - len(block), os.SEEK_CUR)
                    yield block[:whole]
                else:
                    line_start = file.tell() - len(block)
                    while (rest := file.readline(min(_BLOCK_BYTES, end - file.tell()))) and rest[-1:] != b"\n":
                        pass
                    if (length := file.tell() - line_start) <= MAX_LINE_BYTES:
                        file.seek(line_start)
                        yield file.read(length)


def _matching_lines(block: bytes, needles: list[bytes]) -> Iterator[bytes]:
    ends = {}
    for needle in needles:
        end = 0
        while (found := block.find(needle, end)) >= 0:
            end = block.find(b"\n", found) + 1 or len(block)
            ends[block.rfind(b"\n", 0, found) + 1] = end
    for start in sorted(ends):
        yield block[start : ends[start]].rstrip(b"\r\n")


@frozen
class Output:
    """What is left when the program has ended, by itself or because core stopped it."""

    invocation: Invocation
    stdout: Transcript
    stderr: Transcript
    exit_code: int
