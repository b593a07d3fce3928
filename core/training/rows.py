"""Labelled tasks, as the corpus stores them."""

import json
from pathlib import Path

from attrs import frozen

from router_core.tasks.contract import parse_task
from router_core.values.task import Kind, Task

KINDS = {
    "controller": Kind.DECISION,
    "codex-exec": Kind.COMPLEX,
    "codex-fast": Kind.SMALL,
    "codex-review": Kind.REVIEW,
    "codex-image": Kind.IMAGE,
    "grok-research": Kind.RESEARCH,
    "grok-coder": Kind.SECOND_OPINION,
}


@frozen
class Row:
    task: Task
    kind: Kind
    accepted: frozenset[Kind]
    high_risk: bool
    writes: bool
    language: str
    style: str  # the file's `kind` field: plain, trap, terse...


def read_rows(path: Path) -> list[Row]:
    return [_row(json.loads(line)) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def _row(fields: dict) -> Row:
    return Row(
        task=parse_task(fields["text"]),
        kind=KINDS[fields["route"]],
        accepted=frozenset(KINDS[route] for route in [fields["route"], *fields["also"]]),
        high_risk=fields["risk"] == "high",
        writes=fields["writes"],
        language=fields["lang"],
        style=fields["kind"],
    )
