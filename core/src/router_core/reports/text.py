"""The text report."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from router_core.reports.budget import WHOLE, Budget, fit
from router_core.reports.clean import amount, clip, duration, listing, one_line
from router_core.values.result import Candidate, ChangedFile, Check, CriterionResult, Finding, Result, Status, Undone

MAX_BYTES = 2000
PLAIN_SUCCESS_BYTES = 400

# A summary that starts like one of the router's own lines is shown as a quotation.
_LABEL = re.compile(
    r"\W*(?:success|partial|failed|running|changed|created|check|criterion|finding|source|candidate|note|next|omitted"
    r"|verdict)(?:/|\s)"
)
_BASELINES = {("failed", "passed"): "fixed", ("passed", "failed"): "broken by this run"}


def text_report(result: Result) -> str:
    extras = result.notes or result.criteria or result.findings or result.candidates
    plain = result.status is Status.SUCCESS and result.changes and not extras
    return fit(lambda budget: _render(result, budget), PLAIN_SUCCESS_BYTES if plain else MAX_BYTES)


def full_text(result: Result) -> str:
    return _render(result, WHOLE)


def headline(result: Result) -> str:
    state = result.reason or result.phase
    return f"{result.status}{f'/{state}' if state else ''}  {result.id}"


def progress_line(result: Result) -> str:
    tokens = (result.usage.tokens or 0) + (result.live_tokens or 0)
    parts = duration(result.seconds), result.phase, tokens and f"{amount(tokens)} tokens", one_line(result.step)
    return "  ".join(str(part) for part in parts if part)


def undo_report(undone: Undone) -> str:
    lines = [
        f"undone   {undone.id}",
        f"reverted {listing(undone.restored, 10) or 'nothing: no watched file had changed'}",
    ]
    if undone.unrestorable:
        lines.append(f"not restored, as no copy was kept: {listing(undone.unrestorable, 10)}")
    if undone.kept_in.exists():
        lines.append(f"kept in  {one_line(str(undone.kept_in))}")
    return "\n".join(lines)


def _render(result: Result, budget: Budget) -> str:
    omitted: list[str] = []

    def rows(label: str, plural: str, items: Sequence[Any], describe: Callable[[Any], str], more: int = 0) -> list[str]:
        shown = items[: None if budget.items is None else budget.items + more]
        if len(shown) < len(items):
            omitted.append(f"{len(items) - len(shown)} {plural}")
        return [f"{label:<8} {describe(item)}" for item in shown]

    def short(text: object) -> str:
        return one_line(str(text), budget.width)

    created = result.artifacts[len(result.changes) :]
    checks = sorted(result.checks, key=lambda check: check.status != "failed")
    criteria = list(enumerate(result.criteria, 1))
    if result.status is Status.RUNNING:  # nothing is skipped or unverified yet
        checks, criteria = [], []
    if budget.items is not None and len(criteria) > budget.items:
        criteria.sort(key=lambda each: ["failed", "unverified", "claimed", "verified"].index(each[1].status))
    lines = [
        _header(result),
        *_words(result, budget, omitted),
        *rows("changed", "changed files", result.changes, lambda each: _change(each, result, budget)),
        *rows("created", "files", created, short),
        *rows("check", "checks", checks, lambda each: _check(each, short)),
        *(["check    skipped  none was given"] if not checks and result.transcript_bytes else []),
        *rows("criterion", "criteria", criteria, lambda each: _criterion(each[0], each[1], short)),
        *rows("finding", "findings", result.findings, lambda each: _finding(each, short, whole=budget is WHOLE)),
        *rows("source", "sources", result.sources, short),
        *rows("candidate", "candidates", result.candidates, _candidate),
        *rows("note", "notes", result.notes, lambda each: one_line(each, budget.note), more=4),
    ]
    if result.verdict:
        lines.append(f"verdict  {result.verdict} by the lead")
    if omitted:
        lines.append(f"omitted  {', '.join(omitted)}: router show {result.id}")
    if result.next:
        lines.append(f"next     {result.next}")
    return "\n".join(lines)


def _header(result: Result) -> str:
    model = f" ({one_line(result.model, 40)})" if result.model else ""
    tokens = "" if result.usage.tokens is None else f"  {amount(result.usage.tokens)} tokens"
    reworks = f"  {result.reworks} rework" if result.reworks else ""
    return f"{headline(result)}  {one_line(result.engine, 40)}{model}  {duration(result.seconds)}{tokens}{reworks}"


def _words(result: Result, budget: Budget, omitted: list[str]) -> Iterator[str]:
    running = result.status is Status.RUNNING
    said = result.step if running else result.summary
    if summary := one_line(said, budget.summary(alone=not (result.details or result.changes))):
        yield f"> {summary}" if _LABEL.match(summary) else summary
    # Of a change that succeeded, the diff is the evidence, and the worker's account can wait for `show`.
    wanted = budget is WHOLE or not (running or (result.status is Status.SUCCESS and result.changes))
    details = clip(result.details, budget.details) if wanted and budget.details != 0 else ""
    yield from (f"> {line}".rstrip() for line in details.split("\n") if line.strip() or (budget is WHOLE and details))
    if summary != one_line(said) or (wanted and details != clip(result.details, None)):
        omitted.append("the rest of the answer")


def _change(change: ChangedFile, result: Result, budget: Budget) -> str:
    path = one_line(os.path.relpath(result.checkout / change.path, result.cwd))
    path = clip(path[::-1], budget.width)[::-1]  # the end of a path says the most
    lines = "" if change.added is None else f" +{change.added} -{change.removed}"
    return path + lines + {"added": " (new)", "deleted": " (deleted)"}.get(change.kind, "")


def _check(check: Check, short: Callable[[object], str]) -> str:
    remarks = [short(check.detail)] if check.detail else []
    if check.baseline and check.status != "skipped":
        same = "already passing" if check.status == "passed" else "already failing"
        remarks.insert(0, _BASELINES.get((check.baseline, check.status), same))
    return f"{check.status}  {short(check.command)}" + (f"  ({'; '.join(remarks)})" if remarks else "")


def _criterion(number: int, criterion: CriterionResult, short: Callable[[object], str]) -> str:
    return f"{number} {criterion.status}  {short(criterion.text)}"


def _finding(finding: Finding, short: Callable[[object], str], *, whole: bool) -> str:
    body = f"\n> {one_line(finding.body)}" if whole and finding.body else ""
    return f"{finding.rank}  {short(finding.title)}  {short(finding.place)}".rstrip() + body


def _candidate(candidate: Candidate) -> str:
    state = "applied" if candidate.applied else candidate.reason or "ready"
    figures = f"{candidate.checks_passed} checks passed, {candidate.findings} findings, {candidate.lines} lines"
    return f"{candidate.number} {state}  {one_line(candidate.engine, 40)}  {figures}"
