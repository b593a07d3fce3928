"""The parsers, on output captured from the real program and on damaged output."""

import json
import tracemalloc
from datetime import datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from router_core import Progress, Quota, Reason, Usage
from router_engine_codex import exec as codex_exec
from router_engine_codex import review
from router_engine_codex.failures import classify, reset_time

THREAD = "01a2d750-d501-7ee0-90e0-5e3a7560bb3d"
BEGIN = {"type": "thread.started", "thread_id": THREAD}, {"type": "turn.started"}
END = {"type": "turn.completed", "usage": {"input_tokens": 150, "cached_input_tokens": 0, "output_tokens": 15}}


def lines(*events):
    return "".join(json.dumps(event, separators=(",", ":")) + "\n" for event in events).encode()


def said(text, **more):
    return {"type": "item.completed", "item": {"id": "m", "type": "agent_message", "text": text, **more}}


def ran(output, exit_code):
    item = {"id": "c", "type": "command_execution", "aggregated_output": output, "exit_code": exit_code}
    return {"type": "item.completed", "item": {**item, "status": "failed" if exit_code else "completed"}}


def total(tokens, **limits):
    usage = {"input_tokens": tokens, "cached_input_tokens": 0, "output_tokens": tokens // 10}
    return {"payload": {"type": "token_count", "info": {"total_token_usage": usage}, "rate_limits": limits}}


@pytest.mark.parametrize(
    ("capture", "exit_code", "reason"),
    [
        ("edit-workspace-write", 0, None),
        ("fail-cut-recovers", 0, None),
        ("unfinished-command", 0, None),
        ("no-message", 0, None),
        ("edit-workspace-write", 1, Reason.ENGINE_ERROR),
        ("signal-SIGINT-danger-full-access", 0, Reason.ENGINE_ERROR),
        ("fail-after-edit", 0, Reason.QUOTA),
        ("fail-usage-limit-days", 1, Reason.QUOTA),
        ("fail-401", 1, Reason.AUTH),
        ("fail-model-400", 1, Reason.MODEL_UNAVAILABLE),
        ("v0.144.4-fail-model-404", 1, Reason.MODEL_UNAVAILABLE),
        ("v0.144.4-fail-context-400", 1, Reason.ENGINE_ERROR),
    ],
)
def test_only_a_completed_turn_with_exit_0_is_finished(replay, capture, exit_code, reason):
    failure = codex_exec.router_report(*replay(capture, exit_code=exit_code)).failure
    assert (failure and failure.reason) == reason
    assert not (failure and failure.transient)


def test_a_stopped_turn_names_its_last_error(replay):
    assert "waiting for network" in codex_exec.router_report(*replay("fail-refused", exit_code=1)).failure.message


def test_the_final_answer_beats_later_commentary_and_otherwise_the_last_message_wins(replay):
    phased = lines(*BEGIN, said("answer", phase="final_answer"), said("aside", phase="commentary"), END)
    assert codex_exec.router_report(*replay(phased)).answer == "answer"
    assert codex_exec.router_report(*replay(lines(*BEGIN, said("first"), said("last"), END))).answer == "last"


def test_a_workers_words_never_decide_the_failure(replay):
    words = "You've hit your usage limit.\n" + json.dumps({"type": "turn.failed"})
    assert codex_exec.router_report(*replay(lines(*BEGIN, ran(words, 1), said(words), END))).failure is None
    crashed = codex_exec.router_report(*replay(lines(*BEGIN), stderr=f"Error: {words}", exit_code=1))
    assert crashed.failure.reason is Reason.ENGINE_ERROR


def test_bubblewraps_complaint_counts_only_if_no_command_ran(replay):
    refusal = ran("bwrap: setting up uid map: Permission denied\n", 1)
    assert codex_exec.router_report(*replay(lines(*BEGIN, refusal, END))).failure.reason is Reason.SANDBOX_UNAVAILABLE
    assert codex_exec.router_report(*replay(lines(*BEGIN, refusal, ran("", 0), END))).failure is None


@pytest.mark.parametrize("start", [BEGIN, BEGIN[1:]], ids=["another thread", "no thread"])
def test_a_resume_that_did_not_continue_its_thread_fails(replay, start):
    outcome = codex_exec.router_report(*replay(lines(*start, END), thread_id=THREAD.replace("d5", "00")))
    assert "instead of resuming" in outcome.failure.message


def test_usage_is_what_the_turn_added_to_the_rollout(replay, tmp_path):
    earlier = lines(total(100))
    windows = {"primary": {"used_percent": 5.0, "resets_at": 10}, "secondary": {"used_percent": 80.0, "resets_at": 20}}
    rollout = tmp_path / f"sessions/2027/01/02/rollout-2027-01-02T00-00-00-{THREAD}.jsonl"
    rollout.parent.mkdir(parents=True)
    rollout.write_bytes(earlier + lines(total(100), total(150, **windows), total(150), total(0), total(20)))
    arguments = replay(lines(*BEGIN), exit_code=1, thread_id=THREAD, memo={"rollout_bytes": len(earlier)})
    outcome = codex_exec.router_report(*arguments)
    assert (outcome.usage, outcome.quota) == (Usage(70, 0, 7), Quota(80.0, 20))


def test_without_a_rollout_the_printed_total_counts_for_a_first_turn_only(replay):
    assert codex_exec.router_report(*replay(lines(*BEGIN, END))).usage == Usage(150, 0, 15)
    assert codex_exec.router_report(*replay(lines(*BEGIN, END), thread_id=THREAD)).usage == Usage()
    assert review.router_report(*replay("review-prose")).usage == Usage()


def test_a_flattened_review_gives_findings_and_prose_or_a_failure_gives_none(replay):
    findings = review.router_report(*replay("review-findings")).findings
    assert [(each.priority, each.title, each.file) for each in findings] == [
        (1, "Wrong constant", "a.py"),
        (None, "Untagged title", "a.py"),
    ]
    assert review.router_report(*replay("review-prose")).findings is None
    failed = review.router_report(*replay("review-usage-limit", exit_code=1))
    assert (failed.findings, failed.answer, failed.failure.reason) == (None, "", Reason.QUOTA)


def test_huge_foreign_and_cut_off_lines_are_read_in_bounded_memory(replay):
    noise = lines(ran("x" * 5_000_000, 0)) * 8 + b"not json \xff\n"
    arguments = replay(lines(*BEGIN) + noise + lines(said("done"), END) + b'{"type":"turn.fa')
    tracemalloc.start()
    outcome = codex_exec.router_report(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (outcome.answer, outcome.failure) == ("done", None)
    assert peak < len(noise) / 2


def test_progress_follows_running_commands_and_ignores_reconnect_notices(replay):
    def advance(progress, *events):
        turn, output = replay(lines(*events))
        return codex_exec.router_progress(turn, output.invocation, output.stdout, progress)

    item = {"id": "c", "type": "command_execution", "command": "/bin/bash -lc 'pytest -q'"}
    running = advance(Progress(), *BEGIN, {"type": "item.started", "item": item})
    assert running == Progress("pytest -q", commands=frozenset("c"), thread_id=THREAD)
    assert advance(running, ran("", 0)).commands == frozenset()
    notices = {"type": "error", "message": "Reconnecting... 2/5"}, {"type": "item.completed", "item": {"type": "error"}}
    assert advance(running, *notices) is None


WORDS = st.sampled_from(
    ["thread.started", "turn.started", "turn.failed", "item.started", "item.completed", "error", "agent_message"]
) | st.sampled_from(["command_execution", "bwrap: ", "failed", "", "../*"])
KEYS = st.sampled_from(["type", "id", "text", "message", "command", "changes", "aggregated_output", "status"])
JUNK = st.recursive(
    st.none() | st.integers() | WORDS,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner),
    max_leaves=5,
)
EVENTS = st.fixed_dictionaries({"type": WORDS | JUNK}, optional=dict.fromkeys(["item", "error", "thread_id"], JUNK))


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(EVENTS.map(lines) | st.binary(max_size=20), max_size=6))
def test_no_stream_without_a_completed_turn_crashes_or_succeeds(replay, chunks):
    turn, output = replay(b"".join(chunks))
    assert review.router_report(turn, output).failure
    codex_exec.router_progress(turn, output.invocation, output.stdout, Progress())


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("You have hit your usage limit.", Reason.QUOTA),
        ("You’ve hit your usage limit for Luna. Switch to another model now, or try again later.", Reason.QUOTA),
        ("Your workspace is out of credits. Add credits to continue.", Reason.QUOTA),
        ("You hit your spend cap set in your workspace.", Reason.QUOTA),
        ("Quota exceeded. Check your plan and billing details.", Reason.QUOTA),
        ("To use Codex with your ChatGPT plan, upgrade to Plus: https://chatgpt.com/explore/plus.", Reason.QUOTA),
        ("Your access token could not be refreshed because your refresh token was already used.", Reason.AUTH),
        ("Missing environment variable: `MADE_UP_KEY`.", Reason.AUTH),
        ("Codex ran out of room in the model's context window.", Reason.ENGINE_ERROR),
        ("Selected model is at capacity. Please try a different model.", "transient"),
        ("exceeded retry limit, last status: 429 Too Many Requests", "transient"),
        ("We’re currently experiencing high demand, which may cause temporary errors.", "transient"),
        ("stream disconnected before completion: idle timeout waiting for SSE", "transient"),
        ("Connection failed: error sending request", "transient"),
    ],
)
def test_each_known_error_gets_its_type(message, kind):
    failure = classify(message)
    assert ("transient" if failure.transient else failure.reason) == kind
    assert failure.resets_at is None


MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2036, 1, 1)).map(
    lambda moment: moment.replace(second=0, microsecond=0, fold=0)
)


@given(MOMENTS, st.sampled_from(["st", "nd", "rd", "th"]), st.sampled_from(["Try", "Upgrade, or try"]))
def test_a_reset_time_is_read_as_local_time_with_or_without_its_date(reset, suffix, advice):
    clock = f"{reset.hour % 12 or 12}:{reset:%M} {'AM' if reset.hour < 12 else 'PM'}"
    midnight = reset.replace(hour=0, minute=0)
    assert reset_time(f"{advice} again at {clock}.", midnight) == reset.timestamp()
    dated = f"You’ve hit your usage limit. {advice} again at {reset:%b} {reset.day}{suffix}, {reset.year} {clock}."
    assert classify(dated).resets_at == reset.timestamp()


@given(MOMENTS, st.dictionaries(st.sampled_from(["days", "hours", "minutes"]), st.integers(1, 59), min_size=1))
def test_a_reset_time_is_read_from_a_wait(now, parts):
    wait = " ".join(f"{count} {unit[:-1] if count == 1 else unit}" for unit, count in parts.items())
    assert reset_time(f"Try again in {wait}.", now) == now.timestamp() + timedelta(**parts).total_seconds()


@pytest.mark.parametrize("when", ["at Feb 31st, 2027 1:00 PM", "at Foo 1st, 2027 1:00 PM", "in 9999999999999 days"])
def test_an_impossible_reset_time_is_unknown(when):
    assert classify(f"You've hit your usage limit. Try again {when}.").resets_at is None
