"""Claude Code's side of the scripted model: the Messages API."""

import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from router_core.testing import ModelRequest, Response, Run, Say, Step, event_stream

# This API counts cached tokens apart from the other input tokens.
_USAGE = {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 10}


@frozen
class Tool:
    """Call one of Claude Code's tools."""

    name: str
    input: Mapping[str, Any]


class ClaudeDialect:
    def prepare(self, url: str, home: Path) -> Mapping[str, str]:
        return {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "sk-ant-made-up",
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "DISABLE_AUTOUPDATER": "1",
        }

    def aside(self, request: ModelRequest) -> Response | None:
        return None if request.path.partition("?")[0] == "/v1/messages" else Response(b"{}", 404)

    def position(self, request: ModelRequest) -> int:
        results = 0
        for message in request.json["messages"]:
            if message["role"] == "user":
                blocks = message["content"] if isinstance(message["content"], list) else []
                results = results + 1 if any(block["type"] == "tool_result" for block in blocks) else 0
        return results

    def render(self, step: Step, request: ModelRequest) -> Response:
        match step:
            case Say(text):
                return _message(request, {"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn")
            case Run(command):
                return self.render(Tool("Bash", {"command": command}), request)
            case Tool(name, arguments):
                block = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
                delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
                return _message(request, block, delta, "tool_use")
        raise TypeError(f"Claude Code has no step like {step!r}")


def _message(request: ModelRequest, block: Mapping[str, Any], delta: Mapping[str, Any], stop_reason: str) -> Response:
    message = {"id": f"msg_{uuid.uuid4().hex}", "type": "message", "role": "assistant", "model": request.json["model"]}
    events: list[dict[str, Any]] = [
        {"type": "message_start", "message": {**message, "content": [], "usage": _USAGE}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": _USAGE},
        {"type": "message_stop"},
    ]
    return event_stream(events)
