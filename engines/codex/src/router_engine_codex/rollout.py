"""Reads a thread's rollout, the record that Codex keeps. Its events name neither the model nor the quota."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from attrs import Factory, define

from router_core import Quota, Setup, Transcript, Usage
from router_engine_codex.home import codex_home

_RECENT_BYTES = 1 << 19
_COUNTERS = ("input_tokens", "cached_input_tokens", "output_tokens")


@define
class Record:
    """What one turn added to a rollout."""

    model: str | None = None
    usage: Usage = Factory(Usage)
    quota: Quota | None = None


def find_rollout(setup: Setup, thread_id: str | None) -> Path | None:
    if not thread_id:
        return None
    return next((path for path in _newest_first(setup) if path.name.endswith(f"-{thread_id}.jsonl")), None)


def find_reviewer(setup: Setup, parent: Path, thread_id: str) -> Path | None:
    """A review's model calls are recorded in a child thread, which starts after its parent."""
    started = parent.name.removesuffix(f"{thread_id}.jsonl")
    for path in _newest_first(setup):
        if path.name < started:
            break
        if any(Transcript(path, end=4096).lines(f'"parent_thread_id":"{thread_id}"')):
            return path
    return None


def read_record(rollout: Path, start: int = 0) -> Record:
    """Read the turn that begins at byte `start`."""
    record, total = Record(), [0] * len(_COUNTERS)
    for event in Transcript(rollout, end=start).events('"token_count"'):
        total = _total(event) or total
    for event in Transcript(rollout, start).events('"token_count"', '"turn_context"'):
        if now := _total(event):
            # Totals run over the whole thread, and fall back to zero when the context window overflows.
            record.usage += Usage(*(max(0, new - old) for new, old in zip(now, total, strict=True)))
            total = now
        match event:
            case {"type": "turn_context", "payload": {"model": str(model)}}:
                record.model = model
            case {"payload": {"type": "token_count", "rate_limits": dict(limits)}}:
                record.quota = _tightest(limits) or record.quota
    return record


def tokens_since(rollout: Path, start: int) -> int | None:
    """A running turn's tokens so far. Only two short stretches are read, as this is asked again and again."""

    def total_before(end: int) -> int:
        events = Transcript(rollout, max(0, end - _RECENT_BYTES), end).events('"token_count"')
        sent, _, received = [[0, 0, 0], *filter(None, map(_total, events))][-1]
        return sent + received

    return max(0, total_before(rollout.stat().st_size) - total_before(start)) or None


def read_review(rollout: Path) -> dict[str, Any] | None:
    """The reviewer's JSON. Codex files prose under the same keys, with no verdict and no findings."""
    for event in Transcript(rollout).events('"review_output"'):
        match event.get("payload"):
            case {"review_output": dict(review)} | {"item": {"review_output": dict(review)}}:
                return review if review.get("overall_correctness") or review.get("findings") else None
    return None


def counts(usage: Any) -> list[int] | None:
    """Input, cached and output tokens."""
    found = [usage.get(name) for name in _COUNTERS] if isinstance(usage, dict) else []
    numbers = [count for count in found if isinstance(count, int)]
    return numbers if len(numbers) == len(_COUNTERS) else None


def _total(event: dict[str, Any]) -> list[int] | None:
    match event:
        case {"payload": {"type": "token_count", "info": {"total_token_usage": usage}}}:
            return counts(usage)
    return None


def _tightest(limits: dict[str, Any]) -> Quota | None:
    windows = [window for name in ("primary", "secondary") if isinstance(window := limits.get(name), dict)]
    quotas = [Quota(window.get("used_percent"), window.get("resets_at")) for window in windows]
    return max(quotas, key=lambda quota: (quota.used_percent or 0, quota.resets_at or 0), default=None)


def _newest_first(setup: Setup) -> Iterator[Path]:
    for day in sorted(codex_home(setup).glob("sessions/*/*/*"), reverse=True):
        yield from sorted(day.glob("rollout-*.jsonl"), reverse=True)
