"""Reads the paths under Scope, and matches paths against globs."""

import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from functools import cache

from router_core.tasks.markdown import BULLET, Block

_BARRED = r"out of scope|off[ -]limits|forbidden|excluded|read-only|untouched|unchanged"
_NEGATION = re.compile(rf"\b(?:not|never|except|excluding|leave|{_BARRED})\b|n't\b|不|禁止|除", re.IGNORECASE)
_HANDS_OFF = re.compile(
    rf"(?:{_BARRED}|alone|in scope|(?:touch|edit|chang|modif|alter)\w*(?: it| this| them)?|[改动碰]|除外|范围内?)\W*$",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"`([^`\n]{1,300})`|([\w.*/@+-]{1,300})", re.ASCII)
_PATH_LIKE = re.compile(r"/|\w\*|\*\.|[\w-]{2}\.[a-z]|^\.\w", re.IGNORECASE)


def parse_scope(section: list[Block]) -> tuple[str, ...]:
    patterns: list[str] = []
    barred = False  # by a line such as "Do not touch:", until the next of that shape
    lines = (line for block in section for line in block.text.split("\n"))
    for line in (BULLET.sub("", line, count=1) if BULLET.match(line) else line for line in lines):
        clauses = re.split(r"[;；。，]|\. ", line)
        bare = line.strip(" `")
        found = [pattern for clause in clauses for pattern in _patterns(clause, bare)]
        if line.rstrip("*_ ").endswith((":", "：")):
            barred = bool(_NEGATION.search(clauses[-1]))
            patterns += found
        else:
            patterns += [f"!{pattern.removeprefix('!')}" for pattern in found] if barred else found
            barred = barred and bool(line.strip() or not patterns or not patterns[-1].startswith("!"))
    return tuple(dict.fromkeys(patterns))


def _patterns(clause: str, line: str) -> Iterator[str]:
    negation = _NEGATION.search(clause)
    # "Do not touch a.py" and "a.py 不要改" exclude. "src/ except a.py" excludes only what follows, and
    # "a.py (don't reformat it)" nothing.
    whole = negation and not _names_path(clause, negation.end()) and _HANDS_OFF.search(clause[-200:])
    for token in _TOKEN.finditer(clause):
        word = token[1] or token[2].rstrip(".")
        if (_PATH_LIKE.search(word) and word != "and/or") or (word and word == line):
            excluded = whole or (negation and negation.start() < token.start())
            yield ("!" if excluded else "") + word.removeprefix("./")


def outside_scope(paths: Iterable[str], scope: tuple[str, ...]) -> list[str]:
    allowed = tuple(pattern for pattern in scope if not pattern.startswith("!"))
    barred = tuple(pattern[1:] for pattern in scope if pattern.startswith("!"))
    return [path for path in paths if matches(path, barred) or (allowed and not matches(path, allowed))]


def matches(path: str, globs: tuple[str, ...]) -> bool:
    """Whether a glob names the path or a folder above it, starting at any depth, in any letter case."""
    if not globs:
        return False
    parts = f"{path}/".split("/")
    return any(_compiled(globs).match("/".join(parts[start:])) for start in range(len(parts) - 1))


@cache
def _compiled(globs: tuple[str, ...]) -> re.Pattern[str]:
    plain = (glob.replace("**/", "*").removesuffix("/**").removesuffix("/*").strip("/") for glob in globs)
    return re.compile("|".join(translate(f"{'*' if glob == '.' else glob}/*") for glob in plain), re.IGNORECASE)


def _names_path(clause: str, start: int) -> bool:
    rest = clause[start : start + 200]
    return "`" in rest or bool(_PATH_LIKE.search(rest))
