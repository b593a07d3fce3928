"""A loopback HTTP server that plays a model's part from a script."""

import json
import threading
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Protocol

from attrs import field, frozen


@frozen
class Say:
    """End the turn with this message."""

    text: str


@frozen
class Run:
    """Run a shell command."""

    command: str


@frozen
class Silence:
    """Accept the request and never answer."""


@frozen
class Response:
    body: bytes = b""
    status: int = 200
    headers: Mapping[str, str] = field(factory=lambda: {"Content-Type": "application/json"})


@frozen
class HttpError:
    status: int
    body: Any = field(factory=lambda: {"error": {"message": "scripted failure"}})
    headers: Mapping[str, str] = field(factory=dict)


@frozen(slots=False)
class ModelRequest:
    path: str
    headers: Mapping[str, str]  # with lower-case names
    text: str

    @cached_property
    def json(self) -> Any:
        return json.loads(self.text)


# One of the classes above, a dialect's own step, or a function from the request to one of those.
Step = Any


class Dialect(Protocol):
    """One vendor's wire format. Each answer reports 100 input tokens, 40 of them cached, and 10 output tokens."""

    def prepare(self, url: str, home: Path) -> Mapping[str, str]:
        """Point the program at `url`, with made-up keys and no updates or telemetry. Return its environment."""

    def aside(self, request: ModelRequest) -> Response | None:
        """Answer a request that is not a step of the conversation, such as one for a title. None for a step."""

    def position(self, request: ModelRequest) -> int:
        """Count the tool results since the user's last message."""

    def render(self, step: Step, request: ModelRequest) -> Response:
        """Put `Say`, `Run` or a step of the dialect's own on the wire."""


def closing(summary: str = "Done.", outcome: str = "ready", details: str = "", **more: Any) -> Say:
    """The last message that the brief asks for."""
    return Say(json.dumps({"outcome": outcome, "summary": summary, "details": details, **more}))


def event_stream(events: Iterable[Mapping[str, Any]], headers: Mapping[str, str] | None = None) -> Response:
    """Server-sent events, each named by its `type`."""
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(body.encode(), headers={"Content-Type": "text/event-stream", **(headers or {})})


class ScriptedModel:
    """`requests` holds the steps that were asked for. Past the end of its script, the model answers HTTP 400."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.requests: list[ModelRequest] = []
        self._next: Callable[[ModelRequest], Step] = lambda request: None
        self._lock = threading.Lock()
        self._closed = threading.Event()
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()

    def script(self, *steps: Step) -> "ScriptedModel":
        """Answer the coming requests with these steps, one each, whichever thread they come from."""
        remaining = iter(steps)
        self._next = lambda request: next(remaining, None)
        return self

    def each_turn(self, *steps: Step) -> "ScriptedModel":
        """Play these steps from the start in every turn, repeating the last. Suits workers that run side by side."""
        self._next = lambda request: steps[min(self.dialect.position(request), len(steps) - 1)]
        return self

    def close(self) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: ModelRequest) -> Response | None:
        if aside := self.dialect.aside(request):
            return aside
        with self._lock:
            self.requests.append(request)
            step = self._next(request)
        if callable(step):
            step = step(request)
        match step or HttpError(400, {"error": {"message": "the script has ended"}}):
            case Silence():
                self._closed.wait()
                return None
            case HttpError(status, body, headers):
                return Response(json.dumps(body).encode(), status, {"Content-Type": "application/json", **headers})
            case Response() as response:
                return response
        return self.dialect.render(step, request)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        with suppress(ConnectionError):  # tests kill the program in mid-request
            text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace")
            headers = {name.lower(): value for name, value in self.headers.items()}
            if response := self.server.model.answer(ModelRequest(self.path, headers, text)):
                self.send_response(response.status)
                for name, value in {**response.headers, "Content-Length": str(len(response.body))}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(response.body)

    do_GET = do_POST

    def log_message(self, format: str, *args: Any) -> None:
        """Keep quiet."""
