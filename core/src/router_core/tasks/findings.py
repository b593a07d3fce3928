"""Reads a review's findings from JSON or from a tagged list."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from router_core.tasks.reply import last_json_object
from router_core.values.result import Finding

_TAG = re.compile(r"\s*\[P([0-3])\]\s*", re.IGNORECASE)
_LISTED = re.compile(r"(?:[-*]|\d+[.)]) +(\S.*)")
_PLACE = re.compile(r"(.+):(\d{1,9})(?:-\d+)?")


def parse_findings(text: str, checkout: Path) -> tuple[Finding, ...] | None:
    """Return the distinct findings, most urgent first, or None for prose, which must never pass as "no findings".

    Reads `{"findings": [...]}`, and lists such as `- [P1] Title — file:12`. Paths become relative to `checkout`.
    """
    found = last_json_object(text, "findings")
    if found and isinstance(entries := found[0]["findings"], list):
        return distinct(_from_json(entry, checkout) for entry in entries)
    return distinct(_from_list(text, checkout)) or None


def distinct(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Keep the most urgent of the findings that share a file, a line and a title."""
    kept: dict[tuple[object, ...], Finding] = {}
    for finding in sorted(findings, key=lambda finding: 2.5 if finding.priority is None else finding.priority):
        kept.setdefault((*identity(finding), finding.line), finding)
    return tuple(kept.values())


def identity(finding: Finding) -> tuple[str | None, str]:
    """What stays the same when rework moves a finding's line."""
    return finding.file, " ".join(re.findall(r"\w+", finding.title.casefold()))


def _from_json(entry: Any, checkout: Path) -> Finding:
    if not isinstance(entry, dict):
        return _finding(str(entry), checkout)
    return _finding(
        str(entry.get("title") or "Untitled finding"),
        checkout,
        priority=entry.get("priority"),
        file=entry.get("file") or _nested(entry, "code_location", "absolute_file_path"),
        line=entry.get("line") or _nested(entry, "code_location", "line_range", "start"),
        body=str(entry.get("body") or ""),
    )


def _from_list(text: str, checkout: Path) -> Iterable[Finding]:
    for item in re.split(r"\n(?=\S)", text):
        head, _, body = item.partition("\n")
        if not (listed := _LISTED.match(head)):
            continue
        title, dash, location = listed[1].strip().rpartition(" — ")
        body = "\n".join(line.strip() for line in body.strip().splitlines())
        if dash and (place := _PLACE.fullmatch(location)):
            yield _finding(title, checkout, file=place[1], line=place[2], body=body)
        elif _TAG.match(listed[1]):
            yield _finding(listed[1], checkout, body=body)


def _finding(
    title: str, checkout: Path, *, priority: Any = None, file: Any = None, line: Any = None, body: str = ""
) -> Finding:
    if tag := _TAG.match(title):
        title, priority = title[tag.end() :], tag[1] if priority is None else priority
    rank = re.fullmatch(r"[Pp]?([0-3])", str(priority))
    return Finding(
        priority=int(rank[1]) if rank else None,
        title=title.strip(),
        file=str(file).removeprefix(f"{checkout}/") if file else None,
        line=int(line) if re.fullmatch(r"[0-9]{1,9}", str(line)) else None,
        body=body,
    )


def _nested(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
