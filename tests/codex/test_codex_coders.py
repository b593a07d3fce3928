"""codex-exec and codex-fast, through `router` and the real program."""

import json
import os
import shutil
from pathlib import Path

import pytest

from router_core.testing import HttpError, Response, Run, Say, Silence, closing
from router_engine_codex import fast
from router_engine_codex.testing import Patch
from router_engine_codex.visible import app_server

pytestmark = pytest.mark.needs("codex")

TASK = "Add a greeting to hello.txt."
EDIT = Run("echo hello >> hello.txt")
OUT_OF_QUOTA = HttpError(429, {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4 * 10**9}})
REFUSED = HttpError(400, {"detail": "The 'x' model is not supported when using Codex with a ChatGPT account."})


def words(report):
    return f"{report['summary']} {report['notes']}"


def wrap_codex(stage, script):
    """Put a shell script in front of the real program."""
    wrapper = stage.folder / "wrapper"
    wrapper.write_text(f'#!/bin/sh\n{script}\nexec {stage.env.get("CODEX_BIN") or shutil.which("codex")} "$@"\n')
    wrapper.chmod(0o755)
    stage.env["CODEX_BIN"] = str(wrapper)


def test_a_change_is_reported_with_its_real_model_and_usage(stage, model, release):
    config = (stage.home / ".codex/config.toml").read_bytes()
    cut_stream = Response(headers={"Content-Type": "text/event-stream"})
    model.script(EDIT, cut_stream, Patch("patched.txt", "new"), closing("Greeted."))
    task = TASK + " 你好" * 100_000
    report = stage.delegate("codex-exec", "--check", "test -s hello.txt", "-", stdin=task.encode())
    assert (report["status"], report["summary"]) == ("success", "Greeted.")
    assert sorted(Path(path).name for path in report["artifacts"]) == ["hello.txt", "patched.txt"]
    assert report["model"] == model.requests[0].json["model"]
    assert report["usage"] == {"input_tokens": 300, "cached_tokens": 120, "output_tokens": 30, "cost_usd": None}
    assert task in json.dumps(model.requests[0].json, ensure_ascii=False)
    assert "Reconnecting" in Path(report["raw_output_path"]).read_text()
    assert (stage.home / ".codex/config.toml").read_bytes() == config


def test_fast_runs_luna_at_max_effort_and_resumes_with_the_same_and_only_new_usage(stage, model, release):
    model.script(EDIT, closing(), EDIT, OUT_OF_QUOTA, EDIT, closing())
    first = stage.delegate("codex-fast", TASK)
    failed = stage.router("resume", "--json", first["id"], "Add another.").json
    last = stage.router("resume", "--json", failed["id"], "Add another.").json
    reports = [(each["reason"], each["usage"]["input_tokens"], each["thread_id"]) for each in (first, failed, last)]
    thread = first["thread_id"]
    assert reports == [(None, 200, thread), ("quota", 100, thread), (None, 200, thread)]
    assert "2096" in words(failed)
    sent = {
        (each.json["model"], each.json["reasoning"]["effort"], each.json["service_tier"]) for each in model.requests
    }
    assert sent == {(first["model"], "max", "priority")}
    assert first["model"].endswith("luna")


def test_fast_goes_from_luna_to_terra_to_the_frontier(stage, model, release):
    model.script(REFUSED, REFUSED, EDIT, closing())
    report = stage.delegate("codex-fast", TASK)
    assert (report["status"], report["engine"]) == ("success", "codex-exec")
    assert [each.json["model"].rpartition("-")[2] for each in model.requests[:2]] == ["luna", "terra"]
    assert model.requests[-1].json["reasoning"]["effort"] == "xhigh"


@pytest.mark.parametrize("engine", ["codex-exec", "codex-fast"])
def test_done_without_a_change_is_no_success(stage, model, release, engine):
    model.script(Run("echo hello > ../outside.txt"), Say("Done."))
    assert stage.delegate(engine, TASK)["reason"] == "no_changes"


def test_a_rejected_login_names_the_fix_and_is_not_tried_again(stage, model, release):
    model.each_turn(HttpError(401))
    report = stage.delegate("codex-exec", TASK)
    assert report["reason"] == "auth"
    assert "codex login" in words(report)
    assert Path(report["raw_output_path"]).read_text().count("turn.started") == 1


def test_a_sandbox_that_cannot_start_is_no_success_although_codex_exits_0(stage, model, release, broken_bubblewrap):
    passes_the_probe = f'#!/bin/sh\ncase "$*" in *"-c :") exit;; esac\nexec {broken_bubblewrap}/bwrap "$@"\n'
    stage.write({"nearly/bwrap": passes_the_probe}, stage.folder)
    (stage.folder / "nearly/bwrap").chmod(0o755)
    stage.env["PATH"] = f"{stage.folder}/nearly:{stage.env['PATH']}"
    model.script(EDIT, closing())
    assert stage.delegate("codex-exec", TASK)["reason"] == "sandbox_unavailable"
    assert len(model.requests) == 2


def test_a_refused_connection_is_not_retried_for_ever(stage, model, release):
    model.close()
    report = stage.delegate("codex-exec", TASK, timeout=30)
    assert report["reason"] == "engine_error"
    assert "Check the connection" in words(report)


def test_a_silent_model_stalls_but_a_quiet_command_does_not(stage, model):
    model.script(Run("sleep 2; echo hello > hello.txt"), Silence())
    report = stage.delegate("codex-exec", "--idle-timeout", "1.5", TASK)
    assert (report["reason"], report["usage"]["input_tokens"]) == ("stalled", 100)
    assert sorted(os.listdir(stage.repo)) == [".git", "README.md", "hello.txt"]


def test_a_rejected_flag_is_a_version_mismatch(stage, model, release):
    wrap_codex(stage, '[ "$1" = exec ] && set -- "$@" --withdrawn')
    assert "version mismatch" in words(stage.delegate("codex-exec", TASK))


def test_a_thread_that_is_gone_is_reported_not_replaced(stage, model):
    model.script(EDIT, closing())
    first = stage.delegate("codex-exec", TASK)
    for rollout in stage.home.glob(".codex/sessions/*/*/*/*"):
        rollout.unlink()
    assert stage.router("resume", "--json", first["id"], "Add another.").json["reason"] == "engine_error"
    assert len(model.requests) == 2


def test_a_visible_thread_is_listed_by_name_confined_and_resumable(stage, model, release):
    config = (stage.home / ".codex/config.toml").read_bytes()
    model.each_turn(Run("echo hello >> hello.txt; touch ../outside"), closing())
    stage.delegate("codex-exec", "Add a hidden greeting.")
    first = stage.delegate("codex-exec", "--visible", TASK)
    again = stage.router("resume", "--json", first["id"], "Add another.").json
    assert [(each["status"], each["usage"]["input_tokens"]) for each in (first, again)] == [("success", 200)] * 2
    assert not (stage.folder / "outside").exists()
    assert (stage.home / ".codex/config.toml").read_bytes() == config
    with app_server([stage.env["CODEX_BIN"], "app-server"], stage.env) as server:
        threads = server.call("thread/list")["data"]
    assert [(thread["id"], thread["name"]) for thread in threads] == [(again["thread_id"], TASK)]


def test_no_hidden_thread_stands_in_for_a_visible_one(stage, model):
    wrap_codex(stage, '[ "$1" = app-server ] && exit 1')
    report = stage.delegate("codex-exec", "--visible", TASK)
    assert report["status"] == "failed"
    assert "no visible thread" in words(report)
    assert not model.requests


def test_a_codex_lead_finds_one_notice_in_its_chat(stage, model):
    model.each_turn(Say("Noted."))
    started = stage.run("codex", "exec", "--json", "-", stdin=b"You lead.").stdout.partition("\n")[0]
    stage.env["CODEX_THREAD_ID"] = lead = json.loads(started)["thread_id"]
    report = stage.delegate("codex-exec", "--notify", TASK)
    stage.router("wait", report["id"])
    stage.run("codex", "exec", "resume", lead, "-", stdin=b"Any news?")
    assert model.requests[-1].text.count(f"router status {report['id']}") == 1


def test_the_routing_question_is_asked_without_a_shell(stage, model, release, make_turn):
    model.script(Say("{}"))
    stage.run(*fast.router_spawn(make_turn(reads_checkout=False, effort="low")).argv, stdin=b"Classify.")
    assert "### `apply_patch`" in model.requests[0].text
    assert "### `exec_command`" not in model.requests[0].text
