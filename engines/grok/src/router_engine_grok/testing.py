"""Grok's side of the scripted model: the Responses API, and the steps that only Grok has."""

import json
import uuid
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import frozen

from router_core.testing import ModelRequest, Response, Run, Say, Step, event_stream

_USAGE = {
    "input_tokens": 100,
    "input_tokens_details": {"cached_tokens": 40},
    "output_tokens": 10,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": 110,
}


@frozen
class Call:
    """Call one of Grok's tools, by its name on the wire."""

    tool: str
    arguments: Mapping[str, Any]


@frozen
class Search:
    """A web search that the server ran within the response. Put it in a `Reply`, before the answer."""

    query: str
    urls: tuple[str, ...] = ()


@frozen
class Reply:
    """One response made of several steps. `ending` is "max_output_tokens", "content_filter", or "cut" off."""

    steps: tuple[Step, ...]
    ending: str | None = None


class GrokDialect:
    def prepare(self, url: str, home: Path) -> Mapping[str, str]:
        return {
            "GROK_HOME": str(home / ".grok"),
            "XAI_API_KEY": "xai-made-up",
            "GROK_XAI_API_BASE_URL": f"{url}/v1",
            "GROK_CLI_CHAT_PROXY_BASE_URL": f"{url}/v1",
            "GROK_DISABLE_AUTOUPDATER": "1",
            "GROK_TELEMETRY_ENABLED": "false",
        }

    def aside(self, request: ModelRequest) -> Response | None:
        if not request.path.endswith("/responses"):
            return Response(b"{}", 404)
        return None if "x-grok-turn-idx" in request.headers else self.render(Say("A scripted title"), request)

    def position(self, request: ModelRequest) -> int:
        results = 0
        for item in request.json["input"]:
            results = 0 if item.get("role") == "user" else results + (item.get("type") == "function_call_output")
        return results

    def render(self, step: Step, request: ModelRequest) -> Response:
        events = _events(step if isinstance(step, Reply) else Reply((step,)), request.json["model"])
        return event_stream({**event, "sequence_number": number} for number, event in enumerate(events))


def _events(reply: Reply, model: str) -> Iterator[dict[str, Any]]:
    response = {"id": f"resp_{uuid.uuid4().hex}", "object": "response", "created_at": 1, "model": model}
    yield {"type": "response.created", "response": {**response, "status": "in_progress", "output": []}}
    items = [{"id": uuid.uuid4().hex, "status": "completed", **_item(step)} for step in reply.steps]
    for index, (step, item) in enumerate(zip(reply.steps, items, strict=True)):
        place = {"item_id": item["id"], "output_index": index}
        if isinstance(step, Say):
            yield {"type": "response.output_text.delta", **place, "content_index": 0, "delta": step.text}
        elif isinstance(step, Search):
            yield {"type": "response.web_search_call.in_progress", **place}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    if reply.ending != "cut":
        status = "incomplete" if reply.ending else "completed"
        ended = {"status": status, "incomplete_details": reply.ending and {"reason": reply.ending}}
        yield {"type": f"response.{status}", "response": {**response, **ended, "output": items, "usage": _USAGE}}


def _item(step: Step) -> dict[str, Any]:
    match step:
        case Say(text):
            content = [{"type": "output_text", "text": text, "annotations": []}]
            return {"type": "message", "role": "assistant", "content": content}
        case Run(command):
            return _item(Call("run_terminal_command", {"command": command, "description": "A scripted command"}))
        case Call(tool, arguments):
            call = {"call_id": f"call_{uuid.uuid4().hex}", "name": tool, "arguments": json.dumps(arguments)}
            return {"type": "function_call", **call}
        case Search(query, urls):
            sources = [{"type": "url", "url": url} for url in urls]
            return {"type": "web_search_call", "action": {"type": "search", "query": query, "sources": sources}}
    raise TypeError(f"Grok has no step like {step!r}")
