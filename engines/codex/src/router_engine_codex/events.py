"""Reads the events that `codex exec --json` prints. An event of any other shape is passed over."""

import re
from typing import Any

from attrs import define, evolve

from router_core import Progress, Transcript

_STEP_LENGTH = 200
_SHELL_WRAPPER = re.compile(r"""^\S*sh -l?c (['"]?)(.*)\1$""", re.DOTALL)


@define
class Events:
    thread_id: str | None = None
    started: bool = False
    completed: bool = False
    failure: str | None = None  # of `turn.failed`
    last_error: str = ""  # reconnect notices and the like, which successful turns have too
    message: str = ""
    final_answer: str = ""
    usage: Any = None


def read_events(stdout: Transcript) -> Events:
    events = Events()
    for event in stdout.events('"thread.started"', '"turn.', '"agent_message"', '"error"'):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)} as item}:
                events.message = text
                if item.get("phase") == "final_answer":
                    events.final_answer = text
            case {"type": "thread.started", "thread_id": str(thread_id)}:
                events.thread_id = thread_id
            case {"type": "turn.started"}:
                events.started, events.completed = True, False
            case {"type": "turn.completed"}:
                events.completed, events.usage = True, event.get("usage")
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                events.failure = message
            case {"type": "turn.failed"}:
                events.failure = events.last_error
            case {"type": "error", "message": str(message)}:
                events.last_error = message
    return events


def sandbox_error(stdout: Transcript) -> str | None:
    """Bubblewrap's complaint, unless some command did run: then it came from a program of the worker's own."""
    for event in stdout.events('"bwrap: '):
        match event:
            case {"item": {"aggregated_output": str(output), "status": "failed"}} if output.startswith("bwrap: "):
                return None if _ran_a_command(stdout) else output.splitlines()[0]
    return None


def _ran_a_command(stdout: Transcript) -> bool:
    for event in stdout.events('"command_execution"'):
        match event:
            case {"item": {"exit_code": int(), "aggregated_output": str(output)}} if not output.startswith("bwrap: "):
                return True
    return False


def advance(news: Transcript, progress: Progress) -> Progress | None:
    moved, thread_id, commands = False, progress.thread_id, set(progress.commands)
    latest: dict[str, Any] = {}
    for event in news.events():
        match event.get("type"), event.get("item"):
            case ("error", _) | (_, {"type": "error"}):
                continue
            case "item.started", {"type": "command_execution", "id": str(command)}:
                commands.add(command)
                latest = event["item"]
            case "item.completed", {"type": "command_execution", "id": str(command)}:
                commands.discard(command)
            case _, dict(latest):
                pass
            case "thread.started", _ if isinstance(event.get("thread_id"), str):
                thread_id = event["thread_id"]
        moved = True
    if not moved:
        return None
    step = _describe(latest)[:_STEP_LENGTH] or progress.step or "thinking"
    return evolve(progress, step=step, commands=frozenset(commands), thread_id=thread_id)


def _describe(item: dict[str, Any]) -> str:
    match item:
        case {"command": str(command)}:
            return _SHELL_WRAPPER.sub(r"\2", command)
        case {"changes": [{"path": str(path)}, *_]}:
            return f"editing {path.rpartition('/')[2]}"
        case {"tool": str(tool)}:
            return f"calling {tool}"
        case {"type": "web_search"}:
            return "searching the web"
        case {"type": "reasoning"}:
            return "thinking"
        case {"type": "agent_message"}:
            return "writing"
    return ""
