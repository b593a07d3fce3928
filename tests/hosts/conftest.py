import json
import subprocess
import sys
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import pytest

from router_core.testing import ScriptedModel

# The example engine has the scripted Messages API, which serves a lead as well as a worker.
sys.path.insert(0, str(Path(__file__).parents[2] / "docs/examples/router-engine-claude/src"))


class Client:
    """Speaks JSON-RPC to `router mcp` with no SDK in between, so that a stray byte on the stream fails a test."""

    def __init__(self, process, name, roots):
        self.process, self.roots, self.ids, self.replies = process, roots, count(), {}
        hello = {"clientInfo": {"name": name, "version": "1"}, "capabilities": {"roots": {}} if roots else {}}
        self.receive(self.send("initialize", protocolVersion="2025-06-18", **hello))
        self.write(method="notifications/initialized")

    def write(self, **message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def send(self, method, **params):
        self.write(id=(number := next(self.ids)), method=method, params=params)
        return number

    def receive(self, number):
        while number not in self.replies:
            message = json.loads(self.process.stdout.readline())
            if message.get("method") == "roots/list":
                self.write(id=message["id"], result={"roots": [{"uri": root.as_uri()} for root in self.roots]})
            else:
                self.replies[message["id"]] = message
        return self.replies[number]["result"]

    def call(self, tool, *, error=False, meta=None, **arguments):
        result = self.receive(self.send("tools/call", name=tool, arguments=arguments, _meta=meta or {}))
        assert result["isError"] == error, result
        return result["content"][0]["text"]


@pytest.fixture
def connect(stage):
    with ExitStack() as stack:

        def start(name="stranger", roots=(), cwd=None, through=(), **env):
            argv = [*through, sys.executable, "-P", "-m", "router_core", "mcp"]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
            process = subprocess.Popen(argv, env=stage.env | env, cwd=cwd or stage.repo, process_group=0, **pipes)
            return Client(stack.enter_context(process), name, roots)

        yield start


@pytest.fixture
def claude_model(stage):
    from router_engine_claude.testing import ClaudeDialect

    model = ScriptedModel(ClaudeDialect())
    stage.env.update(model.dialect.prepare(model.url, stage.home))
    yield model
    model.close()


@pytest.fixture
def tree(stage):
    """Reads all of the scratch home: each file's bytes and mode, each link's target, and each folder."""

    def describe(path):
        return path.readlink() if path.is_symlink() else path.is_dir() or (path.read_bytes(), path.stat().st_mode)

    return lambda: {str(path.relative_to(stage.home)): describe(path) for path in stage.home.rglob("*")}
