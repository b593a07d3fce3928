import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from router_core import Finding, Transcript, parse_findings
from router_core.tasks.reply import parse_reply

ROOT = Path("/repo")
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["outcome", "summary", "findings", "title", "priority", "line", "code_location", "files"]),
            inner,
        )
    ),
    max_leaves=12,
)


@given(
    outcome=st.sampled_from(["ready", "concerns", "blocked", "escalate"]),
    summary=st.text(),
    before=st.sampled_from(["", "I did it.\n", 'The format is {"outcome": "ready"}, so:\n', "{ {\n```json\n"]),
    after=st.sampled_from(["", "\n```", "\nThanks!"]),
    indent=st.sampled_from([None, 2]),
)
def test_the_last_closing_json_is_read_wherever_it_stands(outcome, summary, before, after, indent):
    reply = parse_reply(before + json.dumps({"outcome": outcome, "summary": summary}, indent=indent) + after)
    assert (reply.claim, reply.summary) == (outcome, summary.strip())


@pytest.mark.parametrize(
    ("message", "claim", "summary"),
    [
        ("Fixed it.\nMore words.", "ready", "Fixed it."),
        ('{"outcome": "failed", "summary": "No luck."}', "concerns", "No luck."),
        ('{"outcome": "BLOCKED", "summary": "Which?", "details": "a\nb"}', "blocked", "Which?"),
        (
            '{"outcome": "blocked", "summary": "Is "x" right?"}',
            "blocked",
            '{"outcome": "blocked", "summary": "Is "x" right?"}',
        ),
        ('The API returns {"outcome": 3}', "ready", 'The API returns {"outcome": 3}'),
    ],
)
def test_an_odd_message_never_hides_that_the_worker_stopped(message, claim, summary):
    reply = parse_reply(message)
    assert (reply.claim, reply.summary) == (claim, summary)


def test_findings_are_ranked_and_deduplicated():
    text = (
        "Two bugs.\n\n- [P2] Slow loop — /repo/b.py:3-4\n  It is quadratic.\n\n- [P1] Wrong constant — /repo/a.py:1-1\n"
        "- [P3] wrong constant. — /repo/a.py:1-2\n- Just a remark"
    )
    expected = Finding(1, "Wrong constant", "a.py", 1), Finding(2, "Slow loop", "b.py", 3, "It is quadratic.")
    assert parse_findings(text, ROOT) == expected


def test_prose_is_not_a_clean_review():
    assert parse_findings("There is a race in the cache.\n- see a.py", ROOT) is None
    assert parse_findings('{"findings": "several"}', ROOT) is None
    assert parse_findings('```json\n{"findings": []}\n```', ROOT) == ()


@given(JSON.map(json.dumps) | st.text())
def test_any_message_parses(message):
    assert isinstance(parse_reply(message).summary, str)
    for finding in parse_findings(message, ROOT) or ():
        assert finding.priority in (None, 0, 1, 2, 3)


@given(
    lines=st.lists(st.sampled_from([b"a", b"b", b"ab", b"", b"\xff", b"a" * 300_000, b"c" * 200_000]), max_size=8),
    ending=st.sampled_from([b"", b"\n"]),
)
def test_a_transcript_yields_exactly_the_wanted_lines(tmp_path_factory, lines, ending):
    path = tmp_path_factory.getbasetemp() / "transcript"
    path.write_bytes(b"skipped a\n" + b"\n".join(lines) + ending)
    assert list(Transcript(path, start=10).lines("a", "b")) == [
        line.decode() for line in lines if line[:1] in (b"a", b"b")
    ]


def test_huge_broken_and_cut_lines_do_not_stop_the_reading(tmp_path):
    lines = (
        json.dumps({"n": "x" * 5_000_000}),
        "not json",
        "[1]",
        json.dumps({"n": "x" * 7_000_000}),
        '{"n": "y"}',
        '{"n',
    )
    (tmp_path / "t").write_text("\n".join(lines))
    assert [len(event["n"]) for event in Transcript(tmp_path / "t").events()] == [5_000_000, 1]
