"""What Acceptance needs to know of shell commands."""

import re
from itertools import dropwhile

RUNNERS = re.compile(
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
_STATEFUL = re.compile(r"(?:cd|export|source|set|pushd|for|if|while|case|\.)\s|\w+=\S*$")
_FROM_THE_TOP = re.compile(r"cd (?!\.\.)\S+ &&")
_CANNOT_FAIL = re.compile(r"git (?:status|diff|log)\b(?!.*(?:--exit-code|--quiet|--check|[|&]))")


def is_one_script(commands: list[str]) -> bool:
    """Whether a command depends on those before it. Lines that each start with `cd FOLDER &&` do not."""
    rest = list(dropwhile(lambda command: not _is_stateful(command), commands))
    return len(commands) > 1 and not all(map(_FROM_THE_TOP.match, rest))


def can_fail(command: str) -> bool:
    return not _CANNOT_FAIL.match(command)


def strict_script(script: str) -> str:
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


def _is_stateful(line: str) -> bool:
    """Whether the line makes sense only together with the next ones."""
    unfinished = "<<" in line or line.endswith(("{", "(", "|")) or line.count('"') % 2 or line.count("'") % 2
    return bool(_STATEFUL.match(line) or unfinished)


def _program(command: str) -> str:
    return next((word for word in command.split() if not re.match(r"\w+=", word)), "")


def is_known_program(command: str) -> bool:
    program = _program(command)
    tool = " " in command and _TOOLS.fullmatch(program)
    return bool(RUNNERS.fullmatch(program) or _PROGRAM_PATH.fullmatch(program) or program == "cd" or tool)


def looks_runnable(span: str) -> bool:
    """Tell `mytool --all` and `scripts/check.sh` from `parse(x)`, `GET /health`, `x == 1` and `tests/test_a.py`."""
    program = _program(span)
    with_arguments = re.fullmatch(r"[a-z./][\w./+-]*", program) and re.search(r" (?![=<>!]=? )", span)
    return bool(is_known_program(span) or with_arguments or span in ("true", "false"))
