"""Finds the criteria under Acceptance, and the commands among them."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from router_core.errors import UsageError
from router_core.tasks.markdown import BULLET, CODE_SPAN, Block
from router_core.tasks.shell import RUNNERS, can_fail, is_known_program, is_one_script, looks_runnable, strict_script
from router_core.values.task import Criterion

MAX_CRITERIA = 200
_MAX_SENTENCE = 2000

_SHELLS = ("sh", "bash", "zsh", "shell", "console", "shell-session", "terminal")
_PASSES = re.compile(
    r"\b(?:pass(?:es|ed|ing)?|succeeds?|successful(?:ly)?|green|clean(?:ly)?|ok"
    r"|(?:exits?|returns?)(?: with)?(?: exit)?(?: code| status)? (?:0|zero)"
    r"|(?:no|without) (?:errors|failures|warnings))\b|通过|成功|全绿|[无不]报错|没有报错|无错误|退出码为? ?0",
    re.IGNORECASE,
)
_ORDER = re.compile(r"(?:run|verify with|verified by|command|check|运行|执行)[:：]?\s*", re.IGNORECASE)
# As in "pytest -q passes", typed without backticks.
_UNQUOTED = re.compile(
    rf"^(?:{RUNNERS.pattern})(?: (?:-[\w=-]+|[\w-]*[/.][\w/.:-]*|test|check|build|lint|run|vet))*"
    r"(?= (?:passes|succeeds)|(?<!\.)$)"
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
    r"\b(?:and|both|all|of|also|still|must|should|is|are|be|it|the|with|runs?|running|stays?|remains?|reports?"
    r"|these|this|following|commands?|checks?|tests?|lint(?:er|ing)?|build|type(?:s|check)?|format(?:ting)?"
    r"|unit|integration|e2e|completes?|finishes)\b|运行|执行|命令|全部|必须|以下|测试|[和与均都应能需要]|[\W_]",
    re.IGNORECASE,
)
# An order, unlike "jobs never run twice".
_FORBIDS = re.compile(
    r"(?:^|[^\w\s] ?|\b(?:please|but|you) )(?:do not|don't|never|must not) (?:run|execute)"
    r"|\bnot (?:to )?be (?:run|executed)|^\W*forbidden|(?:不要|别|勿|禁止)(?:运行|执行)",
    re.IGNORECASE,
)
# Commands after these words are shown, or are meant for another time.
_SHOWS = re.compile(
    r"\b(?:readme|documents|tells?|says?|mentions?|example|e\.g|myself|later|afterwards?|reference|manual(?:ly)?)\b"
    r"|^\W*(?:to |then )?(?:roll ?(?:back|out)|deploy\w*|release|reset|clean ?up|undo)\b|(?:prints|shows|outputs)\W*$"
    r"|文档|示例|例如|回滚|部署|上线|发布|清理|手动",
    re.IGNORECASE,
)
_MUST_FAIL = re.compile(
    r"(?:(?:must|should|to|now|still|this|these|it) fails?|non-?zero|exits? (?:with )?(?:code )?[1-9])\b"
    r"|(?:必须|应该?|会)(?:失败|报错)",
    re.IGNORECASE,
)
_LABEL_WORDS = 4  # three Chinese characters count as one


def parse_criteria(section: list[Block]) -> tuple[Criterion, ...]:
    criteria: list[Criterion] = []
    only_shown = False  # the commands that follow the last sentence
    for earlier, item in pairwise([Block(""), *_transcripts(_items(section))]):
        fence = item.language is not None
        listed = earlier.language is None and CODE_SPAN.fullmatch(item.text)
        if only_shown and (fence or listed):
            criteria[-1] = Criterion(f"{criteria[-1].text} {item.text}"[:_MAX_SENTENCE], criteria[-1].commands)
        elif fence:
            criteria += _from_fence(item)
        else:
            criteria.append(_from_sentence(item.text))
            only_shown = _only_shows(item.text[:_MAX_SENTENCE])
        if len(criteria) > MAX_CRITERIA:
            raise UsageError(f"the Acceptance section has more than {MAX_CRITERIA} criteria")
    # "These must pass:" and "Backend:" only introduce what follows.
    return tuple(each for each in criteria if each.commands or (_asks_more(each.text) and not _is_label(each.text)))


def _only_shows(sentence: str) -> bool:
    """Whether the commands that follow the sentence are not meant to pass here."""
    if not _introduces(sentence):
        return bool(_FORBIDS.search(sentence) and "`" not in sentence)
    ending = _PASSES.split(sentence)[-1]  # "The README tests pass:" shows nothing
    return bool(_FORBIDS.search(sentence) or _MUST_FAIL.search(ending) or _SHOWS.search(ending))


def _introduces(sentence: str) -> bool:
    return sentence.rstrip("*_").endswith((":", "：")) or bool(re.fullmatch(r"\*\*[^*]+\*\*", sentence))


def _is_label(sentence: str) -> bool:
    return _introduces(sentence) and len(re.findall(r"[!-~]+|\S{1,3}", sentence)) <= _LABEL_WORDS


def _transcripts(items: Iterable[Block]) -> Iterator[Block]:
    """Make one fence of each series of `$` lines, since one may set up the next."""
    for prompted, series in groupby(items, lambda item: item.language is None and item.text.startswith("$ ")):
        group = list(series)
        yield from [Block("\n".join(item.text for item in group), "console")] if prompted else group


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
    unlabelled_commands = fence.language == "" and commands and is_known_program(commands[0])
    if not (prompted or unlabelled_commands or fence.language in _SHELLS):
        return [Criterion(fence.text.strip())]
    if is_one_script(commands):
        commands = [strict_script("\n".join(lines) if prompted else fence.text.strip())]
    return [Criterion(command, (command,), prose=False) for command in commands]


def _from_sentence(text: str) -> Criterion:
    parts = CODE_SPAN.split(_UNQUOTED.sub(r"`\g<0>`", text[:_MAX_SENTENCE]))
    spans, words = [span.strip().removeprefix("$ ") for span in parts[1::2]], parts[::2]
    prose = _asks_more(" ".join(words)) or len(text) > _MAX_SENTENCE
    commands = tuple(
        span
        for index, span in enumerate(spans, 1)
        if (is_known_program(span) and not prose) or _must_pass(span, " ".join(words[:index]), " ".join(words[index:]))
        if can_fail(span)
    )
    return Criterion(text, commands, prose=prose or not commands or len(commands) < len(spans))


def _must_pass(span: str, before: str, after: str) -> bool:
    """Whether the words around a code span say to run it. In doubt it is prose, since a check is really run."""
    before = _STILL_PASSES.sub("tests pass:", before)
    if _CONTRARY.search(before) or not looks_runnable(span):
        return False
    if (verb := _PASSES.search(after)) and not _asks_more(after[: verb.start()]):
        return True
    introduced = _ORDER.fullmatch(before) or (
        _PASSES.search(before) and before.rstrip().endswith((":", "(", "：", "（"))
    )
    return bool(introduced and not _CONTRARY.search(after))


def _asks_more(words: str) -> bool:
    return bool(_FILLER.sub("", _PASSES.sub("", words)))
