"""The JSON report."""

from collections.abc import Sequence
from typing import Any

from router_core import codec
from router_core.reports.budget import WHOLE, Budget, fit
from router_core.reports.clean import clip, to_json
from router_core.values.result import Result, Status

MAX_BYTES = 4000


def json_report(result: Result) -> str:
    return fit(lambda budget: to_json(_fields(result, budget)), MAX_BYTES)


def full_json(result: Result) -> str:
    return to_json(
        codec.unstructure(result) | _fields(result, WHOLE) | {"findings": codec.unstructure(result.findings)}
    )


def _fields(result: Result, budget: Budget) -> dict[str, Any]:
    omitted: dict[str, int] = {}

    def some(name: str, items: Sequence[Any], more: int = 0) -> Sequence[Any]:
        shown = items[: None if budget.items is None else budget.items + more]
        if len(shown) < len(items):
            omitted[name] = len(items) - len(shown)
        return shown

    def prose(name: str, text: str, size: int | None) -> str:
        if (shown := clip(text, size) if size != 0 else "") != clip(text, None):
            omitted[f"{name}_characters"] = len(text) - len(shown.removesuffix("…"))
        return shown

    running = result.status is Status.RUNNING
    summary = f"{result.phase}: {result.step}".strip(": ") if running else result.summary
    notes = [clip(note, budget.note) for note in some("notes", result.notes, more=4)]
    checks = result.checks
    if budget.items is not None and len(checks) > budget.items:
        checks = tuple(sorted(checks, key=lambda check: check.status != "failed"))
    fields = {
        "id": result.id,
        "status": result.status,
        "reason": result.reason,
        "engine": result.engine,
        "model": result.model and clip(result.model, 80),
        "thread_id": result.thread_id and clip(result.thread_id, 100),
        "summary": prose("summary", summary, budget.summary(alone=not (result.details or result.changes))),
        "notes": "\n".join([*notes, *([f"next: {result.next}"] if result.next else [])]),
        "artifacts": some("artifacts", result.artifacts),
        "raw_output_path": result.raw_output_path,
        "checks": [
            {"command": clip(check.command, budget.width), "status": check.status}
            | ({"baseline": check.baseline} if check.baseline else {})
            | ({"detail": clip(check.detail, budget.width)} if check.detail else {})
            for check in some("checks", checks)
        ],
        "findings": [
            {
                "priority": each.priority,
                "title": clip(each.title, budget.width),
                "file": each.file and clip(each.file, budget.prose),
                "line": each.line,
            }
            for each in some("findings", result.findings)
        ],
        "sources": some("sources", result.sources),
        "usage": codec.unstructure(result.usage),
        "seconds": round(result.seconds, 2),
    }
    when_present = {
        "phase": result.phase,
        "details": prose("details", result.details, budget.details),
        "criteria": [
            {"text": clip(each.text, budget.width), "status": each.status} for each in some("criteria", result.criteria)
        ],
        "candidates": codec.unstructure(some("candidates", result.candidates)),
        "reworks": result.reworks,
        "verdict": result.verdict,
        "omitted": omitted,
    }
    return fields | {name: value for name, value in when_present.items() if value}
