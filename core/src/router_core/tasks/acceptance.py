"""Finds the criteria under Acceptance, and the commands among them."""

import re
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
# A list, not a look at PATH: a task must parse the same when it is resumed.
_TOOLS = re.compile(
    r"test|\[\[?|grep|rg|diff|cmp|git|bash|sh|zsh|true|false|curl|wget|docker|podman|jq|cat|ls|find|sed|awk|wc|head"
    r"|tail|echo|printf|env|export|source|set|timeout|mkdir|pip3?|black|flake8|pylint|coverage|pre-commit|shellcheck"
    r"|prettier|gofmt|golangci-lint|cmake|ninja|gcc|g\+\+|clang|rustc|javac?|ruby|perl|php|terraform|helm"
)
_PROGRAM_PATH = re.compile(r"\./.*|[\w./-]*(?:bin/[\w-]+|/[\w-]+\.sh)")
_SHELL_TOKEN = re.compile(
    r"""\\\n|#[^\n]*|\(\([^\n()]*\)\)|<<<|<<-?[ \t]*['"\\]?(?P<heredoc>[\w.-]+)['"]?|&&|[\n;&|()]"""
    r"""|(?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|`[^`]*`|[^\s;&|()<\\])+""",
    re.DOTALL,
)
_CLOSERS = {"if": "fi", "case": "esac", "for": "done", "while": "done", "until": "done", "{": "}", "[[": "]]", "(": ")"}
_BEFORE_COMMAND = ("\n", ";", "&", "&&", "|", "(", ")", "{", "!", "if", "then", "elif", "else", "while", "until", "do")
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
# Contrary words that still ask for passing tests.
_STILL_PASSES = re.compile(
    r"\b(?:no (?:\w+ )?tests? (?:fails?|breaks?)|tests? (?:\w+ not|\w+n't|no longer) (?:fails?|breaks?)"
    r"|failing tests? (?:now |must |should )?pass(?:es)?)\b(?: when running\s*$)?",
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
        commands = [_strict_script("\n".join(lines) if prompted else fence.text.strip())]
    return [Criterion(command, (command,), prose=False) for command in commands]


def _strict_script(script: str) -> str:
    """`set -e` overlooks a failed `a && b` or `! a`, so test the status after each top-level command that has one.

    Appending `|| exit` instead would turn `set -e` off inside a loop.
    """
    pieces, start, position, previous, overlooked = ["set -e\n"], 0, 0, "\n", False
    closers: list[str] = []
    heredocs: list[str] = []
    while match := _SHELL_TOKEN.search(script, position):
        token, position = match[0], match.end()
        if token.startswith(("#", "\\\n")):
            continue
        if match["heredoc"]:
            heredocs.append(match["heredoc"])
        elif closers[-1:] == [token] and (previous in _BEFORE_COMMAND or token in (")", "]]")):
            closers.pop()
        elif token in _CLOSERS and (previous in _BEFORE_COMMAND or token == "("):
            closers.append(_CLOSERS[token])
        elif token == "\n":
            while heredocs:
                end = re.compile(rf"^\t*{re.escape(heredocs.pop(0))}\n", re.MULTILINE).search(script, position)
                position = end.end() if end else len(script)
            if previous in ("&&", "|"):
                continue
            if overlooked and not closers and position < len(script):
                pieces += [script[start:position], "test $? = 0\n"]
                start, overlooked = position, False
        overlooked |= token in ("&&", "!")
        previous = token
    return "".join([*pieces, script[start:]])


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
    before = _STILL_PASSES.sub("tests pass:", before)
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
    tool = " " in command and _TOOLS.fullmatch(program)
    return bool(_RUNNERS.fullmatch(program) or _PROGRAM_PATH.fullmatch(program) or program == "cd" or tool)


def _looks_runnable(span: str) -> bool:
    """Tell `mytool --all` and `scripts/check.sh` from `parse(x)`, `GET /health`, `x == 1` and `tests/test_a.py`."""
    program = _program(span)
    with_arguments = re.fullmatch(r"[a-z./][\w./+-]*", program) and re.search(r" (?![=<>!]=? )", span)
    return bool(_is_known_program(span) or with_arguments or span in ("true", "false"))
