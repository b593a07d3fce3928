"""Finds the criteria under Acceptance, and the commands among them."""

import re
import shutil
from collections.abc import Iterator

from router_core.errors import UsageError
from router_core.tasks.markdown import BULLET, CODE_SPAN, Block
from router_core.values.task import Criterion

MAX_CRITERIA = 200
_MAX_SENTENCE = 2000

_SHELLS = ("sh", "bash", "zsh", "shell", "console", "shell-session", "terminal")
_RUNNERS = re.compile(
    r"pytest|tox|nox|python[\d.]*|uvx?|poetry|ruff|mypy|pyright|make|just|npm|npx|pnpm|yarn|bun|deno|node|jest|vitest"
    r"|tsc|eslint|cargo|go|mvn|gradle|dotnet|swift|ctest|rake|rspec|bundle|mix|phpunit|composer|flutter|bazel"
)
_PASSES = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|succeeds?|successful(?:ly)?|green|clean(?:ly)?|ok"
    r"|(?:exits?|returns?)(?: with)?(?: exit)?(?: code| status)? (?:0|zero)"
    r"|(?:no|without) (?:errors|failures|warnings))\b|通过|成功|全绿|无报错|退出码为? ?0",
    re.IGNORECASE,
)
_ORDER = re.compile(r"(?:run|verify with|verified by|command|check|运行|执行)[:：]?\s*", re.IGNORECASE)
# As in "pytest -q passes", typed without backticks.
_UNQUOTED = re.compile(
    rf"^(?:{_RUNNERS.pattern})(?: (?:-[\w=-]+|[\w-]*[/.][\w/.:-]*|test|check|build|lint|run|vet))*"
    r"(?= (?:passes|succeeds))"
)
_CONTRARY = re.compile(
    r"\b(?:not|never|no longer|fails?|failing|errors out|non-?zero|exits? (?:with )?(?:code )?[1-9])"
    r"|n't|不|失败|禁止|别",
    re.IGNORECASE,
)
_FILLER = re.compile(
    r"\b(?:and|both|all|also|still|must|should|is|are|be|it|the|with|runs?|running|stays?|remains?|reports?|these|this"
    r"|following|commands?|checks?|tests?)\b|运行|执行|命令|全部|必须|以下|测试|[和与均都应能需要]|[\W_]",
    re.IGNORECASE,
)


def parse_criteria(section: list[Block]) -> tuple[Criterion, ...]:
    criteria: list[Criterion] = []
    for item in _items(section):
        criteria += _from_fence(item) if item.language is not None else [_from_sentence(item.text)]
        if len(criteria) > MAX_CRITERIA:
            raise UsageError(f"the Acceptance section has more than {MAX_CRITERIA} criteria")
    # "These must pass:" only introduces what follows.
    return tuple(each for each in criteria if each.commands or _asks_more(each.text))


def _items(section: list[Block]) -> Iterator[Block]:
    """Join a bullet or a `$` line with the lines that continue it."""
    lines: list[str] = []
    for block in section:
        line = block.text.strip()
        plain = block.language is None and line and not BULLET.match(block.text) and not line.startswith("$ ")
        if lines and plain and (block.text[0].isspace() or lines[-1].endswith("\\")):
            lines.append(line)
            continue
        if lines:
            yield Block(" ".join(part.removesuffix("\\").strip() for part in lines))
        bullet = BULLET.match(block.text)
        lines = [block.text[bullet.end() if bullet else 0 :].strip()] if line and block.language is None else []
        if block.language is not None:
            yield block
    if lines:
        yield Block(" ".join(part.removesuffix("\\").strip() for part in lines))


def _from_fence(fence: Block) -> list[Criterion]:
    lines = [line for line in re.sub(r"\\\n\s*|(?<=&&|\|\|)\n\s*", " ", fence.text).split("\n") if line.strip()]
    if prompted := [line.strip()[2:] for line in lines if line.strip().startswith("$ ")]:
        lines = prompted
    commands = [line.strip() for line in lines if not line.strip().startswith("#")]
    unlabelled_commands = fence.language == "" and commands and _is_known_program(commands[0])
    if not (prompted or unlabelled_commands or fence.language in _SHELLS):
        return [Criterion(fence.text.strip())]
    if len(commands) > 1 and any(_is_stateful(command) for command in commands):
        commands = ["\n".join(["set -e", *lines])]
    return [Criterion(command, (command,), prose=False) for command in commands]


def _from_sentence(text: str) -> Criterion:
    if text.startswith("$ "):
        return Criterion(text[2:], (text[2:].strip(),), prose=False)
    parts = CODE_SPAN.split(_UNQUOTED.sub(r"`\g<0>`", text[:_MAX_SENTENCE]))
    spans, words = [span.strip().removeprefix("$ ") for span in parts[1::2]], parts[::2]
    prose = _asks_more(" ".join(words)) or len(text) > _MAX_SENTENCE
    commands = tuple(
        span
        for index, span in enumerate(spans, 1)
        if (_is_known_program(span) and not prose) or _must_pass(span, " ".join(words[:index]), " ".join(words[index:]))
    )
    return Criterion(text, commands, prose=prose or not commands or len(commands) < len(spans))


def _must_pass(span: str, before: str, after: str) -> bool:
    """Whether the words around a code span say to run it. In doubt it is prose, since a check is really run."""
    if _CONTRARY.search(before) or not _looks_runnable(span):
        return False
    if (verb := _PASSES.search(after)) and not _asks_more(after[: verb.start()]):
        return True
    introduced = _ORDER.fullmatch(before) or (
        _PASSES.search(before) and before.rstrip().endswith((":", "(", "：", "（"))
    )
    return bool(introduced and not _CONTRARY.search(after))


def _asks_more(words: str) -> bool:
    return bool(_FILLER.sub("", _PASSES.sub("", words)))


def _is_stateful(line: str) -> bool:
    """Whether the line makes sense only together with the next ones."""
    opens = re.match(r"(?:cd|export|source|set|pushd|for|if|while|case|\.)\s|\w+=\S*$", line) and "&&" not in line
    return bool(opens or "<<" in line or line.endswith(("{", "(", "|")) or line.count('"') % 2 or line.count("'") % 2)


def _program(command: str) -> str:
    return next((word for word in command.split() if not re.match(r"\w+=", word)), "")


def _is_known_program(command: str) -> bool:
    program = _program(command)
    on_path = "/" not in program and " " in command and shutil.which(program)
    return bool(_RUNNERS.fullmatch(program) or program.startswith("./") or program == "cd" or on_path)


def _looks_runnable(span: str) -> bool:
    """Tell `mytool --all` and `scripts/check.sh` from `parse(x)`, `GET /health`, `x == 1` and `tests/test_a.py`."""
    program = _program(span)
    with_arguments = re.fullmatch(r"[a-z./][\w./+-]*", program) and re.search(r" (?![=<>!]=? )", span)
    return bool(_is_known_program(span) or with_arguments or re.fullmatch(r"[\w./-]*(?:bin/[\w-]+|/[\w-]+\.sh)", span))
