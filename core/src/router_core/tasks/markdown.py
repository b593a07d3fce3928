"""The little of Markdown that contracts need."""

import re
from collections.abc import Iterator
from textwrap import dedent

from attrs import frozen

BULLET = re.compile(r"\s{0,40}(?:[-*+•] +|\d{1,3}(?:[.)] +|[、．）]))(?:\[[ xX]\] +)?")
CODE_SPAN = re.compile(r"`([^`\n]+)`")
_FENCE = re.compile(r"\s{0,40}(`{3,}|~{3,})([^`]*)")


@frozen
class Block:
    """One line, or the inside of one fence."""

    text: str
    language: str | None = None  # None for a line; empty for a fence that names none


def blocks(text: str) -> Iterator[Block]:
    lines = iter(text.split("\n"))
    for line in lines:
        if not (fence := _FENCE.fullmatch(line)):
            yield Block(line)
            continue
        inside = []
        for fenced in lines:
            if fenced.strip().startswith(fence[1]) and not fenced.strip().strip(fence[1][0]):
                break
            inside.append(fenced)
        yield Block(dedent("\n".join(inside)), fence[2].strip().partition(" ")[0].lower())
