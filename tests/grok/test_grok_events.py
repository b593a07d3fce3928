"""The parser, on output captured from Grok 1.0.41 against a scripted model."""

import json
import tempfile
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from router_core import Invocation, Output, Progress, Reason, Rights, Setup, Transcript, Turn, Usage
from router_engine_grok import coder, research

END = {"type": "end", "stopReason": "end_turn"}


def capture(name):
    return (Path(__file__).parent / "captures" / f"{name}.jsonl").read_text()


def lines(*events):
    return "".join(json.dumps(event) + "\n" for event in events)


def text(data):
    return {"type": "text", "data": data}


def transcript(path, content):
    path.write_text(content)
    return Transcript(path)


def reporter(folder, stdout, stderr="", exit_code=0, engine=coder):
    turn = Turn("A task.", folder, Rights(), Setup({}, folder, folder), folder)
    streams = transcript(folder / "out", stdout), transcript(folder / "err", stderr)
    return lambda: engine.router_report(turn, Output(Invocation(["grok"]), *streams, exit_code))


def report(*args, **options):
    return reporter(*args, **options)()


def test_a_finished_turn_gives_its_last_message_model_and_usage(tmp_path):
    outcome = report(tmp_path, capture("edit-streaming"))
    assert (outcome.failure, outcome.answer, outcome.model) == (None, "All done.", "grok-4.6")
    assert outcome.usage == Usage(input_tokens=300, cached_tokens=120, output_tokens=60, cost_usd=0.0003)


@pytest.mark.parametrize(
    ("name", "reason", "transient", "said"),
    [
        ("error-after-work", Reason.QUOTA, False, "out of credits"),
        ("error-403", Reason.QUOTA, False, "Add credits"),
        ("error-400-key", Reason.AUTH, False, "XAI_API_KEY"),
        ("error-401", Reason.AUTH, False, "grok login"),
        ("error-not-logged-in", Reason.AUTH, False, "grok login"),
        ("error-404", Reason.MODEL_UNAVAILABLE, False, "grok models"),
        ("error-unknown-model", Reason.MODEL_UNAVAILABLE, False, "nosuch"),
        ("error-429", Reason.ENGINE_ERROR, True, "Too many requests"),
        ("error-500-fast", Reason.ENGINE_ERROR, True, "status 500"),
        ("error-empty", Reason.ENGINE_ERROR, True, "empty response"),
        ("error-hang-idle10", Reason.ENGINE_ERROR, True, "stopped responding"),
        ("error-refused-fast", Reason.ENGINE_ERROR, True, "connection"),
        ("max-tokens", Reason.ENGINE_ERROR, False, "split the task"),
        ("max-turns", Reason.ENGINE_ERROR, False, "cancelled"),
        ("denied-streaming", Reason.ENGINE_ERROR, False, "approval"),
        ("content-filter", Reason.ENGINE_ERROR, False, "refused"),
        ("error-stream-cut", Reason.ENGINE_ERROR, False, "without finishing"),
    ],
)
def test_an_unfinished_turn_fails_with_its_cause_even_on_exit_zero(tmp_path, name, reason, transient, said):
    failure = report(tmp_path, capture(name)).failure
    assert (failure.reason, failure.transient) == (reason, transient)
    assert said in failure.message


def test_end_turn_with_a_bad_exit_code_is_not_finished(tmp_path):
    assert report(tmp_path, lines(END), exit_code=1).failure


def test_a_rejected_flag_is_a_version_mismatch(tmp_path):
    assert "version" in report(tmp_path, "", "error: unexpected argument '--verbatim' found\n", 2).failure.message


def test_what_the_model_says_is_never_read_as_an_error(tmp_path):
    said = text('Not signed in. {"type":"error","message":"out of credits"}')
    assert report(tmp_path, lines(said, END)).failure is None
    assert report(tmp_path, lines(said), exit_code=1).failure.reason is Reason.ENGINE_ERROR


def test_a_failed_turn_counts_what_it_used_and_unknown_is_not_zero(tmp_path):
    assert report(tmp_path, capture("error-after-work")).usage == Usage(100, 40, 20)
    assert report(tmp_path, capture("error-401")).usage == Usage()


def test_sources_are_the_cited_links_and_then_the_search_results(tmp_path):
    details = "See [a](https://x.com/a/status/1).\nhttps://w.example/A_(b)\nAnd https://x.com/a/status/1, again."
    cited = capture("research-recipe").replace('"Answer."', json.dumps(json.dumps({"details": details})))
    outcome = report(tmp_path, cited, engine=research)
    assert outcome.sources == ("https://x.com/a/status/1", "https://w.example/A_(b)", "https://example.com/a")
    assert not outcome.notes


def test_a_long_message_in_small_pieces_arrives_whole(tmp_path):
    pieces = [f"{number} " for number in range(20_000)]
    stream = lines(text("Narration."), {"type": "usage"}, *map(text, pieces), {"type": "usage"}, END)
    assert report(tmp_path, stream).answer == "".join(pieces)


def test_a_huge_transcript_is_read_in_little_memory(tmp_path):
    filler = lines({"type": "tool_call_update", "status": "in_progress", "rawOutput": "x" * 100_000}) * 300
    run = reporter(tmp_path, filler + "not JSON\n" + capture("research-recipe") + '{"type":"te', engine=research)
    tracemalloc.start()
    try:
        assert run().sources == ("https://example.com/a",)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()


def test_progress_knows_a_running_command_and_ignores_mere_notices(tmp_path):
    stream = capture("edit-streaming").splitlines(keepends=True)
    during = coder.router_progress(transcript(tmp_path / "a", "".join(stream[:6])), Progress())
    assert during == Progress("echo hi; cat a.txt", 120, frozenset({"call_1_0"}))
    after = coder.router_progress(transcript(tmp_path / "b", "".join(stream[6:])), during)
    assert after == Progress("search_replace a.txt", 360)
    assert coder.router_progress(transcript(tmp_path / "c", lines({"type": "available_commands"})), after) is None


KEYS = "data message stopReason sessionId usage input_tokens modelUsage rawInput rawOutput action sources url command"
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3),
    max_leaves=5,
)
EVENTS = st.builds(
    lambda kind, fields: lines({"type": kind, **fields}),
    st.sampled_from(["text", "usage", "end", "error", "tool_call", "tool_call_update"]),
    st.dictionaries(st.sampled_from(KEYS.split()), VALUES, max_size=3),
)


@settings(max_examples=150)
@given(st.lists(EVENTS | st.text(max_size=8) | st.sampled_from(capture("research-recipe").splitlines(True)[:-1])))
def test_no_stream_crashes_the_parser_or_finishes_without_end_turn(stream):
    with tempfile.TemporaryDirectory() as name:
        outcome = report(Path(name), "".join(stream), engine=research)
        research.router_progress(Transcript(Path(name, "out")), Progress())
    assert outcome.failure
    assert all(isinstance(each, str) for each in (outcome.answer, *outcome.sources))
