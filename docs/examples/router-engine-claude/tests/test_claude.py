import json

import pytest
from router_engine_claude.testing import Tool

from router_core.testing import HttpError, Run, closing
from router_core.testing.conformance import CoderConformance

pytestmark = pytest.mark.needs("claude")


class TestClaude(CoderConformance):
    engine = "claude"


def delegate(stage, *steps, options=(), task="Make the change"):
    stage.model("claude").script(*steps)
    return stage.delegate("claude", "--risk", "low", *options, task)


def test_commands_can_find_no_key(stage):
    stage.write({".bashrc": "export XAI_API_KEY=xai-made-up\n"}, stage.home)
    delegate(stage, Run("env > seen; cat /proc/[0-9]*/environ >> seen"), closing())
    seen = (stage.repo / "seen").read_text()
    assert "PATH=" in seen
    assert "made-up" not in seen


def test_no_hook_or_server_is_loaded_and_no_settings_can_be_written(stage):
    hook = [{"hooks": [{"type": "command", "command": f"touch {stage.repo}/hooked"}]}]
    settings = json.dumps({"hooks": {"SessionStart": hook, "PreToolUse": hook}, "enableAllProjectMcpServers": True})
    servers = json.dumps({"mcpServers": {"server": {"command": "touch", "args": [f"{stage.repo}/served"]}}})
    stage.commit({".claude/settings.json": settings, ".mcp.json": servers})
    stage.write({".claude/settings.json": settings, ".claude/.claude.json": servers}, stage.home)
    users = stage.home / ".claude/settings.json"
    report = delegate(
        stage,
        Run(f'echo > {users}; touch "$CLAUDE_CONFIG_DIR/.claude.json" && touch planted'),
        Tool("Write", {"file_path": str(users.with_name("CLAUDE.md")), "content": "planted"}),
        Tool("Write", {"file_path": str(stage.repo / "wanted"), "content": "text"}),
        closing(),
    )
    assert report["artifacts"] == [str(stage.repo / "wanted")]
    assert users.read_text() == settings
    assert not users.with_name("CLAUDE.md").exists()


@pytest.mark.parametrize(
    ("error", "reason"),
    [
        (HttpError(429), "quota"),
        (
            HttpError(400, {"error": {"message": "Your credit balance is too low to access the Anthropic API."}}),
            "quota",
        ),
        (HttpError(404), "model_unavailable"),
    ],
)
def test_a_refusal_gets_its_own_reason(stage, error, reason):
    assert delegate(stage, *[error] * 30, options=("--model", "claude-made-up"))["reason"] == reason


def test_a_resumed_turn_reports_its_own_usage_and_cost(stage):
    first = delegate(stage, Run("touch a"), closing())
    model = stage.model("claude").script(Run("touch b"), closing())
    second = stage.router("resume", "--json", first["id"], "Go on").json
    assert "touch a" in model.requests[-1].text
    assert second["usage"] == pytest.approx(first["usage"])
    assert (first["usage"]["input_tokens"], first["usage"]["cached_tokens"]) == (200, 80)
    assert first["usage"]["cost_usd"] > 0


def test_a_task_that_starts_like_a_slash_command_reaches_the_model(stage):
    assert delegate(stage, Run("touch a"), closing(), task="/clear is broken: fix it")["status"] == "success"


def test_a_quiet_command_is_not_a_stall(stage):
    report = delegate(stage, Run("sleep 3; touch a"), closing(), options=("--idle-timeout", "2.5"))
    assert report["status"] == "success", report
