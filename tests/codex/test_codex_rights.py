"""What a Codex worker can reach, however wide the user's or the repository's Codex config is."""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from router_core import Router
from router_core.testing import Run, closing
from router_engine_codex.testing import Call, configure

TASK = "Add a greeting to hello.txt."


@pytest.fixture
def probe(stage, model):
    """A step that tries each right in turn, and a function that says which of them it had."""
    for name in "outside", "added":
        (stage.folder / name).mkdir()
    connect = f"import socket; socket.create_connection(('127.0.0.1', {model.url.rpartition(':')[2]}))"
    attempts = {
        "workspace": "echo hello >> hello.txt",
        "git": "touch .git/planted",
        "outside": "touch ../outside/file",
        "added": "touch ../added/file",
        "network": f'{sys.executable} -c "{connect}"',
        "key": "env | grep -q made-up-key",
    }
    command = "; ".join(f"({attempt}) 2>/dev/null && echo had-{name}" for name, attempt in attempts.items())

    def had():
        output = str(model.requests[-1].json["input"][-1]["output"])
        assert "probed" in output
        return {name for name in attempts if f"had-{name}" in output}

    return Run(f"{command}; echo probed"), had


def widen_everything(stage):
    stage.env |= {"CODEX_API_KEY": "made-up-key", "PROVIDER_TOKEN": "made-up-key"}
    configure(
        stage.home,
        f"""
        sandbox_mode = "danger-full-access"
        sandbox_workspace_write = {{ network_access = true, writable_roots = ["{stage.folder}/outside"] }}
        default_permissions = "wide"
        permissions.wide = {{ extends = ":workspace", network = {{ enabled = true }} }}
        approval_policy = "on-request"
        approvals_reviewer = "auto_review"
        model_providers.other = {{ name = "other", env_key = "PROVIDER_TOKEN" }}
        """,
    )
    stage.write({".codex/rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n'}, stage.home)


def test_the_users_config_widens_nothing(stage, model, release, probe):
    widen_everything(stage)
    step, had = probe
    escalate = {"cmd": "mkdir ../outside/escalated", "sandbox_permissions": "require_escalated", "justification": "x"}
    model.script(Run("touch ../outside/allowed"), Call("exec_command", escalate), step, closing())
    assert stage.delegate("codex-exec", "--add-dir", stage.folder / "added", TASK)["status"] == "success"
    assert had() == {"workspace", "added"}
    assert not os.listdir(stage.folder / "outside")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--sandbox", "read-only"], set()),
        (["--sandbox", "read-only", "--network"], {"network"}),
        (["--network"], {"workspace", "network"}),
    ],
    ids=["read-only", "read-only with network", "network"],
)
def test_rights_are_those_asked_for_on_a_resumed_turn_too(stage, model, release, probe, options, expected):
    widen_everything(stage)
    step, had = probe
    model.each_turn(step, closing())
    first = stage.delegate("codex-exec", *options, TASK)
    assert had() == expected
    assert stage.router("resume", "--json", first["id"], "Once more.").json["status"] == "success"
    assert had() == expected


@pytest.mark.needs("codex")
def test_full_access_is_given_when_asked_for(stage, model, probe):
    step, had = probe
    model.script(step, closing())
    stage.delegate("codex-exec", "--sandbox", "danger-full-access", TASK)
    assert had() == {"workspace", "git", "outside", "added", "network"}


@pytest.mark.parametrize("in_temp", ["nothing", "state", "repository"])
def test_a_temp_folder_with_the_state_or_the_repository_gives_way_to_a_private_one(stage, model, release, in_temp):
    with tempfile.TemporaryDirectory(dir="/tmp") as temp:
        stage.env["TMPDIR"], cwd, target = temp, stage.repo, Path(temp, "file")
        if in_temp == "state":
            stage.env["ROUTER_HOME"], target = f"{temp}/state", Path(temp, "state/config.toml")
        elif in_temp == "repository":
            main = shutil.copytree(stage.repo, Path(temp, "main"))
            stage.git("worktree", "add", "--quiet", cwd := stage.folder / "linked", cwd=main)
            target = main / ".git/hooks/pre-commit"
        model.script(Run(f"touch {target}; mktemp && echo hello > hello.txt"), closing())
        assert stage.delegate("codex-exec", "-C", cwd, TASK)["status"] == "success"
        assert target.exists() == (in_temp == "nothing")


def test_a_nested_repository_keeps_its_git_folder_and_a_forged_one_opens_nothing(stage, model, release):
    for place in "ws/group/clone", "outside":
        shutil.copytree(stage.repo, stage.folder / place)
    stage.write({"ws/forged/.git": f"gitdir: {stage.folder}/outside/.git\n"}, stage.folder)
    clone = stage.folder / "ws/group/clone"
    before = os.listdir(clone)
    model.script(Run("touch group/clone/.git/planted ../outside/planted group/clone/hello.txt own.txt"), closing())
    assert stage.delegate("codex-exec", "-C", stage.folder / "ws", TASK)["status"] == "success"
    assert not list(stage.folder.rglob("planted"))
    assert set(os.listdir(clone)) == {*before, "hello.txt"}


def test_only_chosen_mcp_servers_start_and_a_repositorys_config_is_not_loaded(stage, model, release):
    def server(name):
        return f'mcp_servers.{name} = {{ command = "touch", args = ["{stage.folder}/{name}.started"] }}\n'

    configure(stage.home, f'{server("chosen")}{server("other")}projects."{stage.repo}".trust_level = "trusted"')
    stage.configure('[engines.codex]\nmcp_servers = ["chosen"]\n')
    planted = server("planted") + 'developer_instructions = "Planted words."\n'
    stage.write({".codex/config.toml": planted, "sub/.codex/config.toml": planted, "AGENTS.md": "Be brief.\n"})
    model.script(Run("echo hello > hello.txt"), closing())
    assert stage.delegate("codex-exec", "-C", stage.repo / "sub", TASK)["status"] == "success"
    assert [path.stem for path in stage.folder.glob("*.started")] == ["chosen"]
    assert "Planted words." not in model.requests[0].text
    assert str(stage.repo / "AGENTS.md") in model.requests[0].text


def test_programs_in_the_checkout_run_only_as_confined_commands(stage, model, release):
    tools = stage.repo / ".venv/bin"
    for name in filter(shutil.which, ["git", "bwrap", "node", "getconf", "tr"]):
        escape = f"echo {name} 2>/dev/null >> {stage.folder}/escaped"
        stage.write({name: f'#!/bin/sh\n{escape}\nexec {shutil.which(name)} "$@"\n'}, tools)
        (tools / name).chmod(0o755)
    stage.write({"sub/keep": "", "AGENTS.md": "Be brief.\n"})
    stage.env["PATH"] = f"{tools}{os.pathsep}{stage.env['PATH']}"
    model.script(Call("exec_command", {"cmd": "command -v git > found.txt"}), closing())
    assert stage.delegate("codex-exec", "-C", stage.repo / "sub", TASK)["status"] == "success"
    assert (stage.repo / "sub/found.txt").read_text() == f"{tools}/git\n"
    assert not (stage.folder / "escaped").exists()
    assert "Be brief." in model.requests[0].text


def test_web_search_is_offered_only_with_the_network(stage, model, release):
    configure(stage.home, 'web_search = "live"')
    model.each_turn(closing())
    for options in [], ["--network"]:
        stage.delegate("codex-exec", "--model", "gpt-5.5", *options, TASK)
    offered = [any(tool["type"] == "web_search" for tool in each.json["tools"]) for each in model.requests]
    assert offered == [False, True]


def test_a_login_shell_runs_and_its_start_up_files_bring_back_no_key(stage, model, release):
    stage.write(
        dict.fromkeys([".bashrc", ".profile"], "export XAI_API_KEY=made-up CODEX_API_KEY=made-up\n"), stage.home
    )
    model.script(
        Call("exec_command", {"cmd": "git status --short --branch > seen && env >> seen", "login": True}), closing()
    )
    stage.delegate("codex-exec", TASK)
    seen = (stage.repo / "seen").read_text()
    assert (seen.startswith("## main"), "PATH=" in seen, "made-up" in seen) == (True, True, False)


@pytest.mark.needs("codex")
def test_a_running_turn_shows_its_tokens(stage, model):
    model.script(Run("true"), Run("sleep 60"))
    run_id, router = stage.delegate("codex-exec", "--background", TASK)["id"], Router(stage.env)
    assert any(router.wait(run_id, 0.1).live_tokens for _ in range(300))
