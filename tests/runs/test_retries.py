import json
import time

import pytest

from router_core.testing import HttpError, Run, closing, event_stream

pytestmark = pytest.mark.needs("codex")


def delegate(stage, *options):
    return stage.delegate("codex-exec", "--risk", "low", *options, "Make the change")


def set_retries(stage, count):
    config = stage.home / ".codex/config.toml"
    config.write_text(config.read_text().replace("stream_max_retries = 1", f"stream_max_retries = {count}"))


def test_a_transient_failure_is_retried_once_and_no_more(stage):
    model = stage.model("codex-exec").script(HttpError(500), Run("touch a"), closing(), *[HttpError(500)] * 9)
    set_retries(stage, 0)
    report = delegate(stage)
    assert report["status"] == "success"
    assert "tried again" in report["notes"]
    assert delegate(stage)["reason"] == "engine_error"
    assert len(model.requests) == 3 + 2


def test_a_spent_quota_is_not_retried(stage):
    spent = HttpError(429, {"error": {"type": "usage_limit_reached", "resets_at": int(time.time()) + 7200}})
    model = stage.model("codex-exec").each_turn(spent)
    report = delegate(stage)
    assert (report["reason"], len(model.requests)) == ("quota", 1)
    assert "again at" in report["summary"]


def test_reconnect_notices_are_not_progress(stage):
    error = {"code": "rate_limit_exceeded", "message": "Rate limit reached. Please try again in 100ms."}
    stage.model("codex-exec").each_turn(event_stream([{"type": "response.failed", "response": {"error": error}}]))
    set_retries(stage, 100)
    report = delegate(stage, "--idle-timeout", "2.5")
    assert report["reason"] == "stalled"
    with open(report["raw_output_path"]) as transcript:
        assert sum("Reconnecting" in json.loads(line).get("message", "") for line in transcript) > 1
    assert "Rate limit reached" in report["summary"]
