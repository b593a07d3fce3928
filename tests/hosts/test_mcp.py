import json
import os
import signal

import pytest

from router_core import Lead
from router_core.mcp.calls import PAGE_BYTES
from router_core.mcp.client import identify
from router_core.testing import Run, Say, Silence, closing

TASK = {"task": "Add a greeting file.", "engine": "codex-exec"}


def test_schemas_are_small_and_only_harmless_tools_claim_to_be(connect):
    client = connect()
    tools = client.receive(client.send("tools/list"))["tools"]
    assert len(json.dumps(tools)) <= 5000
    hints = {tool["name"]: tool["annotations"] for tool in tools}
    assert {name for name in hints if hints[name]["readOnlyHint"]} == {"wait", "status", "show"}
    assert all(hints[name]["destructiveHint"] for name in ("delegate", "resume", "approve", "undo"))


def test_no_other_command_imports_the_sdk(stage):
    stage.env["PYTHONPROFILEIMPORTTIME"] = "1"
    for command in ["--help"], ["install", "--status"]:
        imports = stage.router(*command).stderr
        assert "click" in imports
        assert "mcp_types" not in imports


@pytest.mark.needs("codex")
def test_a_lead_delegates_reads_the_diff_in_pages_resumes_and_undoes(stage, connect):
    write = Run("python -c \"print('你好' * 3000)\" > hello.txt")
    stage.model("codex-exec").script(write, closing(), Run("echo again >> hello.txt"), closing())
    stage.commit({"pickle.py": "raise SystemExit('the workspace is on the import path')"})
    client = connect()
    report = client.call("delegate", **TASK, checks=["cat; echo noise; test -s hello.txt"])
    assert report.startswith("success")
    assert len(report.encode()) < 400
    first = report.split()[1]

    pages = [client.call("show", id=first, page=page).partition("\n")[2] for page in (1, 2.0, 3)]
    assert "".join(pages) == stage.router("show", first, "--diff").stdout
    assert max(len(page.encode()) for page in pages) <= PAGE_BYTES + 3
    assert "only 3" in client.call("show", id=first, page=4, error=True)
    assert "accepted" in client.call("accept", id=first)

    assert client.call("resume", id=first, message="Add a second line.").startswith("success")
    assert "hello.txt" in client.call("undo", id="last")
    assert "again" not in (stage.repo / "hello.txt").read_text()


@pytest.mark.needs("codex")
def test_a_long_run_gives_a_handle_outlives_the_server_and_is_cancelled_during_a_wait(stage, connect):
    stage.model("codex-exec").each_turn(Silence())
    first = connect(MCP_TOOL_TIMEOUT="500")
    report = first.call("delegate", **TASK)
    run_id = report.split()[1]
    assert report.startswith("running")
    assert f"wait {run_id}" in report
    os.killpg(first.process.pid, signal.SIGKILL)

    second = connect()
    waiting = second.send("tools/call", name="wait", arguments={"id": run_id})
    assert second.call("status").startswith(f"running/working  {run_id}")
    assert waiting not in second.replies
    assert second.call("cancel", id=run_id).startswith("failed/cancelled")
    assert second.receive(waiting)["content"][0]["text"].startswith("failed/cancelled")


def test_an_unknown_client_is_answered_within_fifty_seconds():
    assert identify("stranger", {"threadId": "one"}, {})[1] < 50


def test_codex_is_known_by_its_name_though_its_calls_also_carry_a_session_id():
    meta = {"sessionId": "parent", "threadId": "one"}
    assert identify("codex-mcp-client", meta, {"CLAUDE_CODE_SESSION_ID": "outer"})[0] == Lead("codex", "one")


def test_bad_calls_and_wider_rights_get_one_short_error_and_start_nothing(stage, connect):
    (stage.repo / "link").symlink_to(stage.home)
    client = connect()
    for arguments, cause in [
        ({"sandbox": "danger-full-access"}, "mcp.allow_full_access"),
        ({"network": True}, "mcp.allow_network"),
        ({"add_dirs": [str(stage.home)]}, "mcp.allow_add_dirs"),
        ({"cwd": ".."}, "outside the host's workspace"),
        ({"cwd": "link"}, "outside the host's workspace"),
        ({"cwd": "~"}, "outside the host's workspace"),
        ({"cwd": ".git/hooks"}, "inside .git"),
        ({"out": "link/image.png"}, "outside the host's workspace"),
        ({"network": "no"}, "network: 'no' is not of type 'boolean'"),
        ({"check": ["true"]}, "did you mean checks?"),
        ({"task": None}, "'task' is a required property"),
        ({"task": " "}, "the task is empty"),
    ]:
        text = client.call("delegate", error=True, **TASK | arguments)
        assert cause in text
        assert "\n" not in text
    assert stage.router("status", "--json").json == []


@pytest.mark.needs("codex")
def test_runs_from_elsewhere_or_with_wider_rights_need_the_users_grant(stage, connect):
    stage.model("codex-exec").each_turn(Say("Nothing to do."))
    (other := stage.folder / "other").mkdir()
    elsewhere = stage.delegate("codex-exec", "-C", other, TASK["task"])["id"]
    wider = stage.delegate("codex-exec", "--network", TASK["task"])["id"]
    client = connect()
    for run_id, key in (elsewhere, "mcp.workspaces"), (wider, "mcp.allow_network"):
        assert key in client.call("resume", id=run_id, message="Go on.", error=True)
        for tool in "approve", "undo", "accept", "show":
            assert key in client.call(tool, id=run_id, error=True)
    assert elsewhere not in client.call("status")

    stage.configure(f'[mcp]\nallow_network = true\nworkspaces = ["{other}"]')
    assert "Nothing to do." in client.call("show", id=elsewhere, part="answer")
    assert "no_changes" in client.call("resume", id=wider, message="Go on.")


def test_the_clients_roots_replace_a_start_folder_outside_them(stage, connect):
    client = connect(roots=[stage.repo], cwd=stage.home)
    assert "outside" in client.call("delegate", **TASK, cwd=str(stage.home), error=True)
    assert "no engine is named" in client.call("delegate", task="Fix it.", engine="nobody", error=True)


def test_a_server_under_a_worker_refuses_even_with_an_emptied_environment(connect):
    client = connect(through=["sh", "-c", 'env -u ROUTER_RUN "$@"; exit', "sh"], ROUTER_RUN="r1234567")
    assert "a worker cannot call router" in client.call("delegate", **TASK, error=True)
