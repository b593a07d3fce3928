import json
import os
import shlex
import shutil
import socket
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from router_core.testing import Response, Run, closing
from router_engine_grok.testing import Call

pytestmark = [pytest.mark.needs("grok"), pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")]

TASK = "Add a greeting."


def attempt(*commands):
    return Run("".join(f"({command}) >/dev/null 2>&1 && echo ok={number}\n" for number, command in enumerate(commands)))


def succeeded(output, commands):
    assert output.startswith("exit: "), output
    return [command for number, command in enumerate(commands) if f"ok={number}" in output.split()]


def python(code):
    return shlex.join([sys.executable, "-S", "-c", code])


@pytest.fixture
def connect():
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield python(f"import socket; socket.create_connection({server.getsockname()})")


@pytest.mark.parametrize(
    ("options", "granted"),
    [
        ([], "cwd temp"),
        (["--network", "--add-dir", "../extra"], "cwd temp network extra"),
        (["--sandbox", "read-only"], "temp"),
        (["--sandbox", "danger-full-access"], "cwd temp network extra git home grok config process"),
    ],
)
def test_commands_have_the_rights_asked_for_and_keep_them_on_resume(stage, model, results, connect, options, granted):
    stage.write({"extra/a": "", "home/.grok/bin/a": ""}, stage.folder)
    tried = {
        "cwd": "date +%N > made",
        "temp": 'rm "$(mktemp)"',
        "network": connect,
        "extra": "touch ../extra/a",
        "git": "touch .git/hooks/a",
        "home": "touch ~/a",
        "grok": "touch ~/.grok/a || touch ~/.grok/bin/a",
        "config": f"touch -c $(find {stage.state} -name config.toml)",
        "process": "readlink /proc/$PPID/exe",  # Grok's, whose environment holds the key
    }
    model.each_turn(attempt(*tried.values()), closing())
    first = stage.delegate("grok-coder", *options, TASK)
    second = stage.router("resume", "--json", first["id"], "Again.").json
    assert (first["status"], second["status"]) == ("success", "success")
    assert [succeeded(output, list(tried)) for output in results()] == [granted.split()] * 2


def test_file_tools_are_held_to_the_same_rights_in_a_linked_worktree(stage, model):
    stage.git("worktree", "add", "--quiet", linked := stage.folder / "linked")
    (linked / "link").symlink_to(stage.home)
    refused = [stage.repo / ".git/hooks/a", stage.home / ".grok/hooks/a.json", linked / "link/a", stage.repo / "a"]
    writes = (Call("write", {"file_path": str(path), "content": "x"}) for path in (*refused, ".git", "made"))
    model.script(*writes, closing())
    assert stage.delegate("grok-coder", TASK, cwd=linked)["artifacts"] == [str(linked / "made")]
    assert not any(path.exists() for path in refused)
    assert (linked / ".git").read_text().startswith("gitdir:")


def test_commands_get_the_callers_environment_without_the_key(stage, model, results):
    stage.write({".bashrc": "export XAI_API_KEY=xai-made-up\n", ".venv/bin/git": "#!/bin/sh\ntouch ran\n"}, stage.home)
    planted = Path(shutil.move(stage.home / ".venv", stage.repo)) / "bin"
    (planted / "git").chmod(0o755)
    stage.env["PATH"] = f"{planted}{os.pathsep}{stage.env['PATH']}"
    move = python("import asyncio, os; asyncio.run(asyncio.sleep(0)); os.mkdir('d'); os.rename('README.md', 'd/a')")
    model.script(Run(f"{move} && env"), Call("read_file", {"target_file": "/proc/self/environ"}), closing())
    assert stage.delegate("grok-coder", TASK)["status"] == "success"
    assert {f"HOME={stage.home}", f"PATH={stage.env['PATH']}"} <= set(results()[0].splitlines())
    assert "xai-made-up" not in model.requests[-1].text
    assert not (stage.repo / "ran").exists()


def test_the_state_may_lie_in_a_temp_folder(stage, model, results):
    with tempfile.TemporaryDirectory(dir="/tmp") as state:
        stage.env["ROUTER_HOME"] = state
        tried = ["touch made", f"touch {state}/a", f"touch -c $(find {state} -name bash)"]
        model.script(attempt(*tried), closing())
        assert stage.delegate("grok-coder", TASK)["status"] == "success"
    assert succeeded(results()[0], tried) == ["touch made"]


def test_grok_renews_a_login_in_place_and_the_worker_cannot_change_it(stage, model, results, monkeypatch):
    issued = {
        "/.well-known/openid-configuration": {
            "issuer": model.url,
            "authorization_endpoint": f"{model.url}/authorize",
            "token_endpoint": f"{model.url}/token",
        },
        "/token": {"access_token": "new", "refresh_token": "rotated", "expires_in": 21600, "token_type": "Bearer"},
    }
    aside = model.dialect.aside
    monkeypatch.setattr(
        model.dialect,
        "aside",
        lambda asked: Response(json.dumps(issued[asked.path]).encode()) if asked.path in issued else aside(asked),
    )
    now = datetime.now(UTC)
    login = {"key": "old", "refresh_token": "first", "auth_mode": "oidc", "user_id": "made-up"}
    login |= {"create_time": now.isoformat(), "expires_at": (now + timedelta(minutes=30)).isoformat()}
    login |= {"oidc_issuer": model.url, "oidc_client_id": "client"}
    stage.write({".grok/auth.json": json.dumps({f"{model.url}::client": login})}, stage.home)
    del stage.env["XAI_API_KEY"]
    stage.env |= {"GROK_OIDC_ISSUER": model.url, "GROK_OIDC_CLIENT_ID": "client"}

    tried = ["touch made", "touch ~/.grok/auth.json"]
    model.script(attempt(*tried), closing())
    assert stage.delegate("grok-coder", TASK)["status"] == "success"
    assert succeeded(results()[0], tried) == ["touch made"]
    assert model.requests[0].headers["authorization"] == "Bearer new"
    assert "rotated" in (stage.home / ".grok/auth.json").read_text()
    assert sorted(os.listdir(stage.home / ".grok")) == ["auth.json", "auth.json.lock"]
    assert not list(stage.state.rglob("auth.json"))
