"""Codex's side of the scripted model: the Responses API, and the steps that only Codex has."""

import base64
import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from attrs import field, frozen

from router_core.testing import ModelRequest, Response, Run, Say, Step, event_stream

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)

_USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 40},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 110,
}
_CONFIG = """\
model_provider = "scripted"
chatgpt_base_url = "{url}"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features.plugins = false
features.apps = false
features.enable_request_compression = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 1
"""


@frozen
class Call:
    """Call one of Codex's tools."""

    tool: str
    arguments: Mapping[str, Any] | str


@frozen
class Patch:
    """Add a file with Codex's patch tool."""

    path: str
    text: str


@frozen
class Draw:
    """Generate `PNG` with the image tool, which needs `log_in`. The prompt "fail" makes the image service fail."""

    prompt: str = "a dot"


@frozen
class Items:
    """Send these output items as they are, with these response headers."""

    items: tuple[Mapping[str, Any], ...] = ()
    headers: Mapping[str, str] = field(factory=dict)


def message(text: str, phase: str = "final_answer") -> dict[str, Any]:
    """An assistant message, for `Items`."""
    return {"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]}


def configure(home: Path, toml: str) -> None:
    """Add to the prepared `config.toml`. Write tables as dotted keys or inline: the text goes at the top."""
    config = home / ".codex/config.toml"
    config.write_text(f"{toml}\n{config.read_text()}")


def log_in(home: Path, plan: str = "plus") -> None:
    """Give the prepared Codex a made-up ChatGPT login. Only a paid one is offered the image tool."""
    claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": plan, "chatgpt_account_id": "made-up"}}
    parts = [json.dumps(part).encode() for part in ({"alg": "none"}, claims, "unsigned")]
    token = ".".join(base64.urlsafe_b64encode(part).decode().rstrip("=") for part in parts)
    tokens = {"id_token": token, "access_token": token, "refresh_token": "made-up", "account_id": "made-up"}
    login = {"auth_mode": "chatgpt", "last_refresh": datetime.now(UTC).isoformat(), "tokens": tokens}
    (home / ".codex/auth.json").write_text(json.dumps(login))
    config = home / ".codex/config.toml"
    config.write_text(config.read_text().replace("wire_api =", "requires_openai_auth = true\nwire_api ="))


class CodexDialect:
    def prepare(self, url: str, home: Path) -> Mapping[str, str]:
        folder = home / ".codex"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.toml").write_text(_CONFIG.format(url=url))
        return {"CODEX_HOME": str(folder), "CODEX_REFRESH_TOKEN_URL_OVERRIDE": f"{url}/oauth/token"}

    def aside(self, request: ModelRequest) -> Response | None:
        if request.path.endswith("/responses"):
            return None
        if request.path.endswith("/oauth/token"):
            return Response(b'{"error": {"code": "refresh_token_expired"}}', 401)
        if "/images/" not in request.path:
            return Response(b"{}", 404)
        if request.json["prompt"] == "fail":
            return Response(b'{"error": {"message": "scripted failure"}}', 400)
        return Response(json.dumps({"created": 1, "data": [{"b64_json": base64.b64encode(PNG).decode()}]}).encode())

    def position(self, request: ModelRequest) -> int:
        results = 0
        for item in request.json["input"]:
            results = 0 if item.get("role") == "user" else results + item.get("type", "").endswith("_call_output")
        return results

    def render(self, step: Step, request: ModelRequest) -> Response:
        match step:
            case Say(text):
                return self.render(Items((message(text),)), request)
            case Run(command):
                # A login shell would reset PATH, and without the long yield Codex stops waiting after 10 s.
                call = Call("exec_command", {"cmd": command, "login": False, "yield_time_ms": 600_000})
                return self.render(call, request)
            case Patch(path, text):
                lines = "".join(f"+{line}\n" for line in text.splitlines())
                patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
                return self.render(Call("apply_patch", patch), request)
            case Draw(prompt):
                return self.render(Call("image_gen__imagegen", {"prompt": prompt}), request)
            case Call():
                return self.render(Items((_tool_call(step, request),)), request)
            case Items(items, headers):
                response = {"id": f"resp_{uuid.uuid4().hex}"}
                events = [
                    {"type": "response.created", "response": response},
                    *({"type": "response.output_item.done", "item": item} for item in items),
                    {"type": "response.completed", "response": {**response, "usage": _USAGE}},
                ]
                return event_stream(events, headers)
        raise TypeError(f"Codex has no step like {step!r}")


def _tool_call(call: Call, request: ModelRequest) -> dict[str, Any]:
    item = {"type": "custom_tool_call", "call_id": f"call_{uuid.uuid4().hex}", "name": call.tool}
    if any(entry.get("type") == "additional_tools" for entry in request.json["input"]):  # tools are called from script
        show = "generatedImage" if call.tool.startswith("image_gen") else "text"
        script = f"{show}(await tools.{call.tool}({json.dumps(call.arguments)}))"
        return {**item, "name": "exec", "input": f'// @exec: {{"yield_time_ms": 600000}}\n{script}'}
    if isinstance(call.arguments, str):
        return {**item, "input": call.arguments}
    return {**item, "type": "function_call", "arguments": json.dumps(call.arguments)}
