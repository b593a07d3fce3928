"""The real hosts as leads, and the real Codex as their worker. Every model is scripted."""

import json
import re

import pytest

from router_core.testing import Run, Say, closing
from router_engine_codex.testing import Call

pytestmark = pytest.mark.needs("claude", "codex")

TASK = {"task": "Add a greeting file.", "engine": "codex-exec", "checks": ["test -s hello.txt"]}
# The worker prints much, and none of it is for the lead.
WORK = Run("seq -f 'chatter%g' 2000; echo hello >> hello.txt"), closing("Added the greeting.")


def tool(name, **arguments):
    from router_engine_claude.testing import Tool

    return Tool(name, arguments)


def claude(stage, *prompts, options=()):
    lines = (json.dumps({"type": "user", "message": {"role": "user", "content": prompt}}) + "\n" for prompt in prompts)
    formats = "--input-format=stream-json", "--output-format=stream-json", "--verbose"
    allowed = "--allowedTools=Skill,Agent,mcp__router,mcp__plugin_router_router"
    printed = stage.run("claude", "-p", *formats, allowed, *options, stdin="".join(lines).encode())
    assert printed.exit_code == 0, printed


def codex(stage, *arguments):
    printed = stage.run("codex", "exec", "--json", *arguments)
    assert printed.exit_code == 0, printed
    return json.loads(printed.stdout.partition("\n")[0])["thread_id"]


def mode_of(stage, variable, chat):
    return stage.run("env", f"{variable}={chat}", "router", "mode").stdout.strip()


def assert_only_the_report_arrived(stage, before, after):
    report = re.search(r"success  (r\w{7})  codex-exec", after.text)
    assert report, after.text[-2000:]
    assert stage.router("status", report[1], "--json").json["artifacts"] == [str(stage.repo / "hello.txt")]
    assert "chatter" not in after.text
    assert len(after.text) - len(before.text) < 2000


def test_claude_code_learns_the_skill_delegates_and_keeps_hybrid_to_one_chat(stage, claude_model):
    worker = stage.model("codex-exec").each_turn(*WORK)
    assert stage.router("install", "--host", "claude", "--rules").exit_code == 0
    delegate = tool("mcp__router__delegate", **TASK)
    claude_model.script(
        *(tool("mcp__router__mode", mode="hybrid"), tool("Skill", skill="router-delegate"), delegate, Say("Done.")),
        *(delegate, Say("Done.")),
    )
    claude(stage, "/router-hybrid", "/clear", "Have Codex add a greeting.")
    invoked, _, taught, reported, fresh, _ = claude_model.requests
    assert "Hand bounded, checkable work" in invoked.text
    assert "pass off your own answer" in taught.text
    assert_only_the_report_arrived(stage, taught, reported)
    assert all(seen in fresh.text for seen in ("Hand a task to a worker", "SUBCULTURE", "Delegating with router"))
    assert "router-hybrid" not in fresh.text
    assert [request.json["reasoning"]["effort"] == "xhigh" for request in worker.requests[::2]] == [True, False]

    assert stage.router("uninstall").exit_code == 0
    claude_model.script(Say("Hello."))
    claude(stage, "Hello.")
    assert not re.search("mcp__router|router-delegate|with router", claude_model.requests[-1].text)


def test_a_subagent_can_only_relay_and_reaches_the_folders_that_claude_code_was_given(stage, claude_model):
    stage.model("codex-exec").each_turn(*WORK)
    (added := stage.folder / "added folder").mkdir()
    stage.router("install", "--host", "claude", "--agents")
    agent = tool("Agent", subagent_type="codex-exec", description="Greet", prompt="Greet.", run_in_background=False)
    claude_model.script(agent, tool("mcp__router__delegate", **TASK, cwd=str(added)), Say("Relayed."), Say("Done."))
    claude(stage, "Use codex-exec.", options=[f"--add-dir={added}"])
    tools = {each["name"] for each in claude_model.requests[1].json["tools"]}
    assert tools - {"DeferredToolPlaceholder"} == {"mcp__router__delegate", "mcp__router__wait"}
    assert (added / "hello.txt").exists(), claude_model.requests[2].json["messages"][-1]


def test_codex_learns_the_skill_delegates_and_keeps_hybrid_to_one_chat(stage):
    model = stage.model("codex-exec")
    config = stage.home / ".codex/config.toml"
    original = config.read_bytes()
    assert stage.router("install", "--host", "codex").exit_code == 0
    model.script(
        *(Call("mcp__router__mode", {"mode": "hybrid"}), Call("mcp__router__delegate", TASK), *WORK),
        *(Call("mcp__router__undo", {"id": "last"}), Say("Done.")),
    )
    hybrid = codex(stage, "$router-hybrid")
    invoked, switched, briefed, _, reported, refused = model.requests
    assert "Hand bounded, checkable work" in invoked.text
    assert briefed.json["reasoning"]["effort"] == "xhigh"
    assert_only_the_report_arrived(stage, switched, reported)
    assert "interactive approval is unavailable" in refused.text
    assert (stage.repo / "hello.txt").exists()

    model.script(Say("Hello."))
    other = codex(stage, "Hello.")
    assert "router-delegate" in model.requests[-1].text
    assert "router-hybrid" not in model.requests[-1].text
    assert [mode_of(stage, "CODEX_THREAD_ID", chat) for chat in (hybrid, other)] == ["hybrid", "default"]

    stage.router("uninstall")
    assert config.read_bytes() == original


def test_an_invoked_skill_makes_codex_wait_for_a_slow_server(stage):
    stage.model("codex-exec").script(Call("mcp__router__mode", {"mode": "hybrid"}), Say("Done."))
    stage.router("install", "--host", "codex")
    config = stage.home / ".codex/config.toml"
    slow = r"""command = "/bin/sh"\nargs = ["-c", 'sleep 1; exec "$0" "$@"', \1, """
    config.write_text(re.sub(r'command = (".*")\nargs = \[', slow, config.read_text()))
    assert "sleep" in config.read_text()
    assert mode_of(stage, "CODEX_THREAD_ID", codex(stage, "$router-hybrid")) == "hybrid"


def test_a_subculture_contract_runs_on_after_the_leads_turn_and_signals_once(stage):
    model = stage.model("codex-fast")
    signals = stage.folder / "signals"
    stage.configure(f"""notify = ["sh", "-c", 'echo "$0" >> {signals}']""")
    stage.router("install", "--host", "codex")
    example = (stage.home / ".codex/skills/subculture/example.md").read_text()
    start = {"task": example, "engine": "codex-fast", "visible": True, "notify": True, "background": True}
    code = "mkdir src tests; echo 'def parse_duration(text): return 129600' > src/duration.py"
    lead = iter([Call("mcp__router__delegate", start), Say("Started.")])
    worker = iter([Run(f"{code}; echo 'def test(): pass' > tests/test_duration.py"), closing()])
    model.each_turn(lambda request: next(lead if "Lock the decisions" in request.text else worker))
    codex(stage, "$subculture Add days.")
    report = stage.router("wait", "last", "--json").json
    assert (report["status"], [check["status"] for check in report["checks"]]) == ("success", ["passed"] * 2), report
    assert signals.read_text().count("router: success") == 1


def test_both_hosts_can_add_the_plugin(stage, claude_model):
    model, market = stage.model("codex-exec"), stage.folder / "market"
    assert stage.router("install", "--as-plugin", market).exit_code == 0
    for *host, verb in ("claude", "install"), ("codex", "--enable=plugins", "add"):
        for arguments in ("marketplace", "add", market), (verb, "router@router"):
            printed = stage.run(*host, "plugin", *arguments)
            assert printed.exit_code == 0, printed

    claude_model.script(tool("mcp__plugin_router_router__status"), Say("Done."))
    claude(stage, "Any runs?")
    model.script(Call("mcp__router__delegate", TASK), *WORK, Say("Done."))
    codex(stage, "--enable=plugins", "$router:router-delegate Add a greeting.")
    assert "router-delegate" in claude_model.requests[0].text
    assert "No runs in this workspace." in claude_model.requests[1].text
    assert "pass off your own answer" in model.requests[0].text
    assert_only_the_report_arrived(stage, model.requests[0], model.requests[-1])
    claude_model.script(tool("mcp__plugin_router_router__mode", mode="hybrid"), Say("Done."))
    printed = stage.run("claude", "-p", "/router:router-hybrid", "--output-format=json", "--permission-mode=default")
    assert mode_of(stage, "CLAUDE_CODE_SESSION_ID", printed.json["session_id"]) == "hybrid"
    stage.router("uninstall", "--as-plugin", market)
    assert not market.exists()
