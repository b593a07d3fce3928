"""Splits a task into a contract's sections, however its headings are written."""

import re
from collections import defaultdict

from router_core.tasks.acceptance import parse_criteria
from router_core.tasks.markdown import Block, blocks
from router_core.tasks.scope import parse_scope
from router_core.values.task import Task

_SECTIONS = {
    "task": "task|goal|objective|任务|目标|任务目标|任务描述|需求",
    "context": "context|background|背景|上下文|背景信息",
    "constraints": "constraints|constraint|约束|约束条件|限制|限制条件",
    "acceptance": "acceptance|acceptance criteria|acceptance tests|acceptance checks|done when|definition of done"
    "|success criteria|验收|验收标准|验收条件|完成标准",
    "output": "output|outputs|expected output|deliverable|deliverables|输出|输出要求|产出|交付|交付物",
    "scope": "scope|in scope|范围|修改范围|改动范围",
    "decisions": "decisions|locked decisions|决策|决定|已定决策|已确定的决策",
    "note": "note|注|注意|备注",
    "other": "notes|rollback|rollout|cleanup|回滚|out of scope|non-goals|references|说明|参考",
}
_SECTION_OF = {name: section for section, names in _SECTIONS.items() for name in names.split("|")}
_HEADING = re.compile(
    r"(?P<hashes>#{1,6})?\s{0,9}(?P<bold>\*\*|__|【|\[)?(?:\d{1,2}[.)、]|[一二三四五六七八九十]、)?\s{0,9}(?P<late>\*\*|__)?"
    r"(?P<name>[^:：*_】\]#]{1,60})(?:\*\*|__|】|\])?\s{0,9}(?P<colon>[:：])?(?:\*\*|__)?(?P<rest>.*)"
)
# As in "Acceptance (验收)" and "Acceptance criteria & checks", and emoji.
_GLOSS = re.compile(r"[(（/].*|(?:&|\band) (?:checks|tests|verification)|[^\w\s-]", re.IGNORECASE)
_UNDERLINE = re.compile(r"(={3,}|-{3,})\s*")
_BOLD, _PLAIN = 7, 8  # ranks below those of `#` to `######`


def parse_task(text: str) -> Task:
    sections = _sections(text)
    request = "\n".join(block.text for block in sections["task"]).strip()
    return Task(text, request or text, parse_criteria(sections["acceptance"]), parse_scope(sections["scope"]))


def _sections(text: str) -> dict[str, list[Block]]:
    sections: dict[str, list[Block]] = defaultdict(list)
    current, rank = "other", _PLAIN
    acceptance = _PLAIN  # the rank of its heading, until one as high ends it
    for block in blocks(text):
        if block.language is None and _UNDERLINE.fullmatch(block.text):
            continue
        name, new_rank, rest = _heading(block)
        if new_rank <= acceptance:
            acceptance = _PLAIN
        if name and not (current == "acceptance" and _is_criterion(name, rest, new_rank, rank)):
            current, rank = name, new_rank
            acceptance = rank if name == "acceptance" else acceptance
            sections[current] += [Block(rest)] if rest else []
        elif acceptance < new_rank < _BOLD and (current == "acceptance" or new_rank <= rank):
            current, rank = "acceptance", acceptance  # a subheading, which introduces what is under it
            sections[current].append(Block(f"{block.text.strip('# :：')}:"))
        elif not name and new_rank <= min(rank, _BOLD - 1 if current == "acceptance" else _BOLD):
            current = "other"  # commands under an unknown heading must not run as checks; a bold label is none
        elif new_rank >= _BOLD:
            sections[current].append(block)
    return sections


def _is_criterion(name: str, rest: str, rank: int, section_rank: int) -> bool:
    """Under "## Acceptance", a line such as "Output: 3" or "**Note:** it is slow" opens no section."""
    if rank == _PLAIN > section_rank:
        return True
    return bool(rest) and rank >= _BOLD and (name == "note" or (rank > section_rank and name != "other"))


def _heading(block: Block) -> tuple[str | None, int, str]:
    """Return the section that a line opens, its rank as a heading, and the text after the label."""
    line = block.text.lstrip(" ").removeprefix("- ") if block.text.lstrip(" -")[:2] == "**" else block.text.strip()
    if block.language is not None or not (match := _HEADING.match(line)):
        return None, _PLAIN, ""
    rest = match["rest"].strip().rstrip("#").strip()
    marked = match["bold"] or match["late"]
    name = _SECTION_OF.get(" ".join(_GLOSS.sub("", match["name"]).lower().split()))
    if match["hashes"]:
        return name, len(match["hashes"]), rest
    if name and (match["colon"] or not rest or match["bold"] == "【"):
        return name, _BOLD if marked else _PLAIN, rest
    return None, _BOLD if match["bold"] in ("**", "__", "【") and line == block.text and not rest else _PLAIN, ""
