"""Puts a turn's events and its rollout together."""

import json
import re
import textwrap

from attrs import evolve

from router_core import Failure, Finding, Outcome, Output, Reason, Turn, Usage, parse_findings
from router_engine_codex.events import Events, read_events, sandbox_error
from router_engine_codex.failures import classify
from router_engine_codex.rollout import Record, counts, find_reviewer, find_rollout, read_record, read_review


def report(turn: Turn, output: Output) -> Outcome:
    events = read_events(output.stdout)
    same_thread = turn.thread_id in (None, events.thread_id)
    if rollout := find_rollout(turn.setup, events.thread_id):
        record = read_record(rollout, output.invocation.memo.get("rollout_bytes", 0) if same_thread else 0)
    else:  # the printed total covers the whole thread, so it is of use only for a first turn
        total = None if turn.thread_id else counts(events.usage)
        record = Record(usage=Usage(*total) if total and any(total) else Usage())
    return Outcome(
        answer=events.final_answer or events.message,
        failure=_failure(turn, output, events),
        thread_id=turn.thread_id or events.thread_id,
        model=record.model or output.invocation.model,
        usage=record.usage,
        quota=record.quota,
    )


def report_review(turn: Turn, output: Output) -> Outcome:
    outcome, review = report(turn, output), None
    if not turn.thread_id and outcome.thread_id and (rollout := find_rollout(turn.setup, outcome.thread_id)):
        review = read_review(rollout)
        if reviewer := find_reviewer(turn.setup, rollout, outcome.thread_id):
            record = read_record(reviewer)
            outcome = evolve(outcome, model=record.model or outcome.model, usage=record.usage, quota=record.quota)
    if outcome.failure:
        return evolve(outcome, answer="")  # it is Codex's advice to rerun /review
    findings = parse_findings(json.dumps(review) if review else outcome.answer, turn.setup.checkout)
    if review and not findings and "incorrect" in str(review.get("overall_correctness")).lower():
        why = str(review.get("overall_explanation") or "")
        findings = (Finding(None, textwrap.shorten(f"The patch is incorrect. {why}", 200), body=why),)
    return evolve(outcome, findings=findings)


def _failure(turn: Turn, output: Output, events: Events) -> Failure | None:
    if events.failure is not None:
        return classify(events.failure)
    if output.exit_code and not events.started:  # later on, stderr also quotes the worker's commands
        return classify(_complaint(output) or f"it exited with code {output.exit_code} before the turn began")
    if turn.rights.confined and (error := sandbox_error(output.stdout)):
        return classify(error)
    if output.exit_code or not events.completed:
        last = f" Its last error: {events.last_error[:300]}" if events.last_error else ""
        return Failure(Reason.ENGINE_ERROR, f"Codex exited with code {output.exit_code} without finishing.{last}")
    if turn.thread_id and events.thread_id != turn.thread_id:
        other = f"thread {events.thread_id}" if events.thread_id else "an unnamed thread"
        return Failure(Reason.ENGINE_ERROR, f"Codex ran {other} instead of resuming {turn.thread_id}. Delegate afresh.")
    return None


def _complaint(output: Output) -> str:
    """Warnings come before the error, and usage hints after it."""
    stderr = output.stderr.tail()
    errors = re.findall(r"^(?:[Ee]rror: |(?=Error ))(.*(?:\n.+)*)", stderr, re.MULTILINE)
    return " ".join(errors) or stderr.strip()[-300:]
