"""The example's own tests, and core's workflows with the example installed."""

import runpy
import sys
from unittest.mock import patch

import pytest

from plugin_install import EXAMPLE, install_example
from router_core.testing import HttpError, Run, closing

with patch.object(sys, "path", [*sys.path, str(EXAMPLE / "src")]):
    own_tests = runpy.run_path(str(EXAMPLE / "tests/test_claude.py"))
globals().update({name: test for name, test in own_tests.items() if name.lower().startswith("test")})

pytestmark = own_tests["pytestmark"]

TASK = "Fix the off-by-one in parse_duration in duration.py"
OTHERS = ["codex-exec", "codex-fast", "codex-review", "codex-image", "grok-coder", "grok-research"]


@pytest.fixture(autouse=True)
def installed(stage, monkeypatch):
    install_example(stage, monkeypatch)
    stage.env["GROK_BIN"] = str(stage.folder / "missing")


@pytest.fixture
def alone(stage):
    stage.configure(f"disabled = {OTHERS}")
    return stage.model("claude").each_turn(Run("echo fixed > duration.py"), closing())


def test_auto_routing_chooses_it_for_a_background_run_that_can_be_undone(stage, alone):
    started = stage.delegate("auto", "--background", TASK)
    report = stage.router("wait", "--json", started["id"]).json
    assert (report["status"], report["engine"]) == ("success", "claude"), report
    assert (stage.repo / "duration.py").exists()
    stage.router("undo", report["id"])
    assert stage.git("status", "--porcelain") == ""


@pytest.mark.needs("codex")
def test_it_takes_over_when_codex_is_out_of_quota_and_grok_is_missing(stage):
    codex = stage.model("codex-exec").script(*[HttpError(429, {"error": {"type": "usage_limit_reached"}})] * 5)
    stage.model("claude").script(Run("echo fixed > duration.py"), closing())
    report = stage.delegate("auto", TASK)
    assert (report["status"], report["engine"]) == ("success", "claude"), report
    assert codex.requests
    assert "quota" in report["notes"]


def test_best_of_two_applies_one_of_its_candidates(stage, alone):
    report = stage.delegate("claude", "--best-of", "2", "--check", "grep -q fixed duration.py", TASK)
    assert (report["status"], report["artifacts"]) == ("success", [str(stage.repo / "duration.py")]), report
    assert sum(alone.dialect.position(request) == 0 for request in alone.requests) >= 2


def test_an_mcp_client_can_delegate_to_it(stage, alone):
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def delegate():
        server = StdioServerParameters(
            command=sys.executable, args=["-P", "-m", "router_core", "mcp"], env=stage.env, cwd=stage.repo
        )
        async with stdio_client(server, sys.__stderr__) as streams, ClientSession(*streams) as session:
            await session.initialize()
            return await session.call_tool("delegate", {"task": TASK})

    status, _, engine, *_ = anyio.run(delegate).content[0].text.split()
    assert (status, engine) == ("success", "claude")
    assert (stage.repo / "duration.py").exists()
