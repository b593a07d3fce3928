"""Reads the worker's last message."""

import json
import re
from enum import StrEnum
from itertools import islice
from typing import Any

from attrs import frozen

_OBJECT_START = re.compile(r'\{\s*"')
_STOPPED = re.compile(r'"outcome"\s*:\s*"(concerns|blocked|escalate)"')
_MAX_TRIES = 200  # each try may scan the whole message


class Claim(StrEnum):
    READY = "ready"
    CONCERNS = "concerns"
    BLOCKED = "blocked"
    ESCALATE = "escalate"


@frozen
class Reply:
    """The worker's own word, which is never evidence."""

    claim: Claim = Claim.READY
    summary: str = ""
    details: str = ""
    criteria_met: tuple[int, ...] = ()
    files: tuple[str, ...] = ()  # that a plan would change
    left_plan: bool = False


def parse_reply(message: str) -> Reply:
    """Read the closing JSON that the brief asks for. Plain prose counts as ready, and its first line sums it up."""
    found = last_json_object(message, "outcome")
    if not found or not (found[0].keys() & {"summary", "details"} or _claim(found[0])):
        summary, _, details = message.strip().partition("\n")
        stopped = _STOPPED.findall(message)  # JSON that is broken still says that much
        return Reply(Claim(stopped[-1]) if stopped else Claim.READY, summary.strip(), details.strip())
    closing, prose = found
    return Reply(
        claim=_claim(closing) or Claim.CONCERNS,  # a word of the worker's own, such as "failed", is not "ready"
        summary=_text(closing.get("summary")),
        details="\n\n".join(filter(None, [_text(closing.get("details")), prose])),
        criteria_met=_items(closing.get("criteria_met"), int),
        files=_items(closing.get("files"), str),
        left_plan=closing.get("left_plan") is True,
    )


def last_json_object(message: str, key: str) -> tuple[dict[str, Any], str] | None:
    """Return the last JSON object that has `key`, and the text around it."""
    decoder = json.JSONDecoder(strict=False)
    keyed_end = message.rfind(f'"{key}"') + 1
    starts = [match.start() for match in _OBJECT_START.finditer(message, 0, keyed_end)]
    for start in islice(reversed(starts), _MAX_TRIES):
        try:
            value, end = decoder.raw_decode(message, start)
        except (ValueError, RecursionError):
            continue
        if key in value:
            before = message[:start].rstrip().removesuffix("```json").removesuffix("```")
            return value, f"{before.strip()}\n\n{message[end:].strip().removeprefix('```').strip()}".strip()
    return None


def _claim(closing: dict[str, Any]) -> Claim | None:
    word = str(closing["outcome"]).strip().lower()
    return Claim(word) if word in list(Claim) else None


def _items(value: Any, kind: type) -> tuple[Any, ...]:
    return tuple(item for item in value if type(item) is kind) if isinstance(value, list) else ()


def _text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False) if value else ""
