"""Reads the paths under Scope, and matches paths against globs."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache

from router_core.tasks.markdown import BULLET, Block

_NEGATION = re.compile(r"\b(?:not|never|except|excluding|out of scope|leave)\b|n't\b|不|禁止|除", re.IGNORECASE)
_TOKEN = re.compile(r"`([^`\n]{1,300})`|([\w.*/@+-]{1,300})", re.ASCII)
_PATH_LIKE = re.compile(r"/|\w\*|\*\.|[\w-]{2}\.[a-z]|^\.\w", re.IGNORECASE)


def parse_scope(section: list[Block]) -> tuple[str, ...]:
    patterns = []
    lines = (line for block in section for line in block.text.split("\n"))
    for line in (BULLET.sub("", line, count=1) if BULLET.match(line) else line for line in lines):
        for clause in re.split(r"[;；。，]|\. ", line):
            negation = _NEGATION.search(clause)
            for token in _TOKEN.finditer(clause):
                word = token[1] or token[2].rstrip(".")
                if (_PATH_LIKE.search(word) and word != "and/or") or (word and word == line.strip(" `")):
                    # "Do not touch a.py" and "a.py 不要改" exclude; "src/ except a.py" excludes only what follows.
                    excluded = negation and (
                        negation.start() < token.start() or not _names_path(clause, negation.end())
                    )
                    patterns.append(("!" if excluded else "") + word.removeprefix("./"))
    return tuple(dict.fromkeys(patterns))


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
