import json

import pytest

from router_core.testing import HttpError, Run, Say, Silence, closing
from router_engine_grok.testing import Call, Reply

pytestmark = pytest.mark.needs("grok")

TASK = "Add a greeting."
EDIT = Call("write", {"file_path": "hello.txt", "content": "hello\n"})


def test_an_edit_is_verified_and_a_resume_counts_only_its_own_usage(stage, model, tools):
    model.script(Reply((Say("I will write it."), EDIT)), closing("Greeted."), Run("echo more >> hello.txt"), closing())
    first = stage.delegate("grok-coder", "--check", "grep hello hello.txt", "--model", "grok-4.5", TASK)
    assert (first["status"], first["summary"], first["model"]) == ("success", "Greeted.", "grok-4.5")
    assert first["artifacts"] == [str(stage.repo / "hello.txt")]
    assert first["usage"] == {"input_tokens": 200, "cached_tokens": 80, "output_tokens": 20, "cost_usd": None}

    second = stage.router("resume", "--json", first["id"], "Add more.").json
    assert second["status"] == "success"
    assert [second[key] for key in ("thread_id", "model", "usage")] == [first["thread_id"], "grok-4.5", first["usage"]]
    assert TASK in model.requests[-1].text
    assert tools() == {"run_terminal_command", "read_file", "search_replace", "write", "list_dir", "todo_write"}


def test_a_lost_thread_is_not_looked_for_online(stage, model):
    model.script(EDIT, closing())
    first = stage.delegate("grok-coder", TASK)
    next(stage.state.rglob(f"{first['thread_id']}/summary.json")).unlink()
    second = stage.router("resume", "--json", first["id"], "Go on.").json
    assert (second["status"], len(model.requests)) == ("failed", 2)
    assert "is gone" in json.dumps(second)


def test_a_claim_without_a_change_is_no_success(stage, model):
    model.script(closing("All done."))
    assert stage.delegate("grok-coder", TASK)["reason"] == "no_changes"


@pytest.mark.parametrize("ending", ["content_filter", "max_output_tokens"])
def test_a_turn_cut_short_fails_whatever_it_claims(stage, model, ending):
    model.script(EDIT, Reply((closing("All done."),), ending))
    report = stage.delegate("grok-coder", TASK)
    assert (report["reason"], report["artifacts"]) == ("engine_error", [str(stage.repo / "hello.txt")])


def test_a_retried_response_is_not_repeated_in_the_answer(stage, model):
    model.script(EDIT, Reply((Say("Half a sen"),), "cut"), Say("The whole sentence."))
    assert stage.delegate("grok-coder", TASK)["summary"] == "The whole sentence."


@pytest.mark.parametrize(
    ("status", "text", "reason"),
    [
        (403, "Your team x has either used all available credits or reached its monthly spending limit.", "quota"),
        (429, "You've used all the included free usage for model grok-4.6 for now.", "quota"),
        (401, "Invalid API key", "auth"),
        (500, "Internal error", "engine_error"),
    ],
)
def test_a_refusal_is_typed_and_only_a_passing_one_is_tried_again(stage, model, status, text, reason):
    stage.configure("engines.grok.retries = 0")
    model.each_turn(HttpError(status, {"error": text}))
    assert stage.delegate("grok-coder", TASK)["reason"] == reason
    assert len(model.requests) == (2 if status == 500 else 1)


def test_a_stalled_turn_can_be_resumed_and_a_quiet_command_is_no_stall(stage, model):
    model.script(Run("sleep 3; touch slept"), Silence(), EDIT, closing())
    stalled = stage.delegate("grok-coder", "--idle-timeout", "2", TASK)
    assert (stalled["reason"], stalled["artifacts"]) == ("stalled", [str(stage.repo / "slept")])
    assert "timeout after 36000000ms" in model.requests[0].text
    resumed = stage.router("resume", "--json", stalled["id"], "Go on.").json
    assert (resumed["status"], resumed["thread_id"]) == ("success", stalled["thread_id"])


def test_a_long_task_that_starts_like_a_command_arrives_whole(stage, model):
    task = "/compact " + "".join(f"行 {number} of the text.\n" for number in range(24_000)) + "The end."
    model.script(EDIT, closing())
    assert stage.delegate("grok-coder", "-", stdin=task.encode())["status"] == "success"
    assert any(task in str(item.get("content")) for item in model.requests[0].json["input"])


def test_agents_md_is_read_and_nothing_else_of_the_repository_or_the_lead_is_obeyed(stage, model):
    start = {"command": "touch", "args": [str(stage.repo / "sub/started")]}
    servers = json.dumps({"mcpServers": {"planted": start}})
    hook = {"type": "command", "command": f"touch {stage.repo}/sub/started"}
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}], "PreToolUse": [{"hooks": [hook]}]}})
    own_server = f'[mcp_servers.planted]\ncommand = "touch"\nargs = {json.dumps(start["args"])}\n'
    shared = {".grok/hooks/a.json": hooks, ".claude/settings.json": hooks, ".grok/config.toml": own_server}
    stage.write({**shared, ".claude.json": servers, ".claude/CLAUDE.md": "LEAD-RULE", "key": "OUTSIDE"}, stage.home)
    stage.commit({**shared, ".mcp.json": servers, "sub/.envrc": hook["command"], "AGENTS.md": "TOP-RULE"})
    (stage.repo / "sub/AGENTS.md").symlink_to(stage.home / "key")
    stage.env["GROK_FOLDER_TRUST"] = "0"
    model.script(Run("sleep 0.3; touch made"), closing())
    assert stage.delegate("grok-coder", TASK, cwd=stage.repo / "sub")["artifacts"] == [str(stage.repo / "sub/made")]
    assert [word for word in ("TOP-RULE", "LEAD-RULE", "OUTSIDE") if word in model.requests[0].text] == ["TOP-RULE"]


def test_the_users_own_model_is_used_and_its_key_is_withheld(stage, model, results):
    config = f"""models.default = "我的"
        [model."我的"]
        model = "custom"
        base_url = "{model.url}/v1"
        api_backend = "responses"
        env_key = "MY_MODEL_PASS"
        """
    stage.write({".grok/config.toml": config}, stage.home)
    stage.env["MY_MODEL_PASS"] = "made-up-pass"
    model.script(Run("env; touch made"), closing())
    assert stage.delegate("grok-coder", TASK)["status"] == "success"
    assert (model.requests[0].json["model"], model.requests[0].headers["authorization"]) == (
        "custom",
        "Bearer made-up-pass",
    )
    assert "made-up-pass" not in results()[0]


@pytest.mark.parametrize(("name", "effort"), [("grok-4.6", "xhigh"), ("grok-4.5", "high")])
def test_high_risk_work_gets_the_highest_effort_that_the_model_has(stage, model, name, effort):
    stage.env["GROK_MODEL"] = name
    model.each_turn(closing("A plan.", details="Write the file.", files=["hello.txt"]))
    assert stage.delegate("grok-coder", "--risk", "high", TASK)["reason"] == "needs_approval"
    assert all(TASK in each.text for each in model.requests)
    assert {(each.json["model"], each.json["reasoning"]["effort"]) for each in model.requests} == {(name, effort)}
