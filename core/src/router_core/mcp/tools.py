"""The tools as a lead sees them. Every chat pays for these words, so they are few."""

from typing import Any, NamedTuple

from router_core.values.request import MAX_CANDIDATES
from router_core.values.rights import Sandbox


class Tool(NamedTuple):
    description: str
    hints: dict[str, bool]
    parameters: dict[str, dict[str, Any]]
    required: tuple[str, ...] = ("id",)

    @property
    def schema(self) -> dict[str, Any]:
        required = {"required": list(self.required)} if self.required else {}
        return {"type": "object", "properties": self.parameters, **required}


_TEXT, _FLAG, _NUMBER = {"type": "string"}, {"type": "boolean"}, {"type": "integer"}
_TEXTS = {"type": "array", "items": _TEXT}
_WAITING: dict[str, dict[str, Any]] = {"background": _FLAG, "wait": {"type": "number", "minimum": 0}}

_READS = {"readOnlyHint": True, "openWorldHint": False}
_CHANGES = {"readOnlyHint": False, "destructiveHint": True, "openWorldHint": False}
_STARTS_WORKER = {**_CHANGES, "openWorldHint": True}


def _one_of(*words: str) -> dict[str, Any]:
    return {**_TEXT, "enum": list(words)}


TOOLS = {
    "delegate": Tool(
        "Hand a self-contained task to a worker (code, review, image, research). Returns a short verified report, or "
        "`running` and an id for `wait`. Only `task` is needed; `engine` defaults to auto.",
        _STARTS_WORKER,
        {
            **dict.fromkeys(("task", "engine", "cwd", "model", "effort"), _TEXT),
            "checks": {**_TEXTS, "description": "Shell commands that must pass"},
            "risk": {**_one_of("auto", "low", "high"), "description": "high: plan first, for approval"},
            "sandbox": _one_of(*map(str, Sandbox)),
            "add_dirs": _TEXTS,
            **dict.fromkeys(("network", "read_repo", "review", "baseline", "visible", "notify"), _FLAG),
            "best_of": {**_NUMBER, "maximum": MAX_CANDIDATES},
            "rework": _NUMBER,
            "base": {**_TEXT, "description": "Review since this ref"},
            "commit": _TEXT,
            "out": {**_TEXT, "description": "Image path"},
            "from_run": {**_TEXT, "description": "Fix that run's findings"},
            "timeout": {"type": "number"},
            **_WAITING,
        },
        ("task",),
    ),
    "wait": Tool(
        "Block until a run ends, `wait` seconds at most. Call again if still `running`.",
        _READS,
        {"id": _TEXT, "wait": _WAITING["wait"]},
    ),
    "status": Tool("A run's report now, or the latest runs. Do not poll.", _READS, {"id": _TEXT}, ()),
    "show": Tool(
        "One page of a run's diff (default), whole answer, whole report or checks' output.",
        _READS,
        {
            "id": _TEXT,
            "part": _one_of("diff", "answer", "report", "checks"),
            "page": {**_NUMBER, "minimum": 1},
            "candidate": _NUMBER,
        },
    ),
    "resume": Tool(
        "Continue a run's thread with the same rights and checks.",
        _STARTS_WORKER,
        {"id": _TEXT, "message": _TEXT, "risk": _one_of("auto", "low"), **_WAITING},
        ("id", "message"),
    ),
    "approve": Tool(
        "Carry out a high-risk plan. Only with the user's explicit consent.", _STARTS_WORKER, {"id": _TEXT, **_WAITING}
    ),
    "accept": Tool(
        "Accept a run once you have read its diff; `candidate` applies a best_of attempt.",
        _CHANGES,
        {"id": _TEXT, "candidate": _NUMBER},
    ),
    "undo": Tool("Put back the files as they were before a run.", _CHANGES, {"id": _TEXT}),
    "cancel": Tool("Stop a run. Its changes stay.", _CHANGES, {"id": _TEXT, "wait": _WAITING["wait"]}),
    "mode": Tool(
        "Read this chat's mode, or switch it when the user asks.",
        {**_CHANGES, "destructiveHint": False},
        {"mode": _one_of("hybrid", "default")},
        (),
    ),
}
