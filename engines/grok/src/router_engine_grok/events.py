"""Reads Grok's `streaming-json` output."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import evolve, field, frozen

from router_core import Failure, Outcome, Output, Progress, Reason, Transcript, Turn, Usage, structure
from router_engine_grok import efforts, failures
from router_engine_grok.home import Thread

# Text comes a few letters to a line, so only as much of the end is parsed as holds the last message.
_WINDOWS = (1 << 16, 1 << 19, 1 << 22, 1 << 25)
_MAX_SOURCES = 500
_LINK = re.compile(r"""https?://(?:[^\s<>()\[\]"'`\\。，；）]|\([^\s()]*\))+""")


@frozen
class _Tokens:
    input_tokens: int = 0  # without the two kinds below
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0

    @property
    def usage(self) -> Usage:
        read = self.input_tokens + self.cache_read_input_tokens + self.cache_creation_input_tokens
        return Usage(read, self.cache_read_input_tokens, self.output_tokens)


@frozen
class _Calls:
    modelCalls: int = 0


@frozen
class _Event:
    type: str
    data: str = ""
    message: str = ""
    stopReason: str = ""
    sessionId: str | None = None
    usage: _Tokens | None = None
    total_cost_usd: float | None = None
    modelUsage: dict[str, _Calls] = field(factory=dict)
    toolCallId: str = ""
    toolName: str = ""
    status: str | None = None
    rawInput: Any = None
    rawOutput: Any = None


def outcome(turn: Turn, output: Output) -> Outcome:
    thread = Thread.named(turn.setup, output.invocation.thread_id or "")
    saved = thread.saved
    answer, end = _ending(output.stdout)
    if end and not output.invocation.effort and efforts.learn(turn.setup, output.invocation.model, end.message):
        return Outcome(failure=evolve(failures.from_error(end.message), transient=True), thread_id=turn.thread_id)
    if end and end.usage:
        usage = evolve(end.usage.usage, cost_usd=end.total_cost_usd)
    else:
        usage = sum((event.usage.usage for event in _events(output.stdout, '"usage"') if event.usage), Usage())
    models = end.modelUsage if end else {}
    return Outcome(
        answer=_without_repeats(answer, saved / "chat_history.jsonl") if saved else answer,
        failure=_failure(end, output),
        thread_id=(end and end.sessionId) or (thread.id if saved else None),
        model=max(models, key=lambda name: models[name].modelCalls, default=output.invocation.model),
        usage=usage,
    )


def with_sources(found: Outcome, transcript: Transcript, *, resumed: bool) -> Outcome:
    """Add the links in the answer, which are all there is of an X search, and then the web searches' results."""
    urls = dict.fromkeys(link.rstrip(".,;:!?*_") for link in _LINK.findall(found.answer.replace("\\/", "/")))
    searched = False
    for event in _events(transcript, '"backend"', '"sources"'):
        match event.rawInput, event.rawOutput:
            case {"backend": True}, _:
                searched = True
            case _, {"action": {"sources": list(sources)}} if len(urls) < _MAX_SOURCES:
                named = (source.get("url") for source in sources if isinstance(source, dict))
                urls |= dict.fromkeys(url for url in named if isinstance(url, str) and _LINK.match(url))
    notes = () if searched or found.failure else ("Grok ran no search in this turn.",)
    # With no search behind them, links come from memory. A resumed turn may cite an earlier turn's search.
    return evolve(found, sources=tuple(urls)[:_MAX_SOURCES] if searched or resumed else (), notes=notes)


def progress(news: Transcript, before: Progress) -> Progress | None:
    step, tokens, running = before.step, before.tokens, set(before.commands)
    for event in _events(news, '"usage"', '"tool_call"', '"completed"', '"failed"'):
        if event.type == "usage" and event.usage:
            tokens = (tokens or 0) + (event.usage.usage.tokens or 0)
        elif event.type == "tool_call":
            given = event.rawInput if isinstance(event.rawInput, dict) else {}
            path = given.get("file_path") or given.get("target_file") or ""
            step = str(given.get("command") or f"{event.toolName.rstrip(':')} {path}").strip()[:200]
            if "command" in given:
                running.add(event.toolCallId)
        elif event.status in ("completed", "failed"):
            running.discard(event.toolCallId)
    # The list of commands is sent again and again, whether or not the model answers.
    if all('"available_commands"' in line for line in news.lines()):
        return None
    return evolve(before, step=step, tokens=tokens, commands=frozenset(running))


def _ending(transcript: Transcript) -> tuple[str, _Event | None]:
    """Return the last run of text, and the event that ended the turn."""
    for size in _WINDOWS:
        window = _last(transcript, size)
        chunks: list[str] = []
        end, interrupted, whole = None, False, window.start == transcript.start
        for event in _events(window, '"text"', '"usage"', '"tool_call"', '"end"', '"error"'):
            if event.type == "text":
                if interrupted:
                    chunks, interrupted, whole = [], False, True
                chunks.append(event.data)
            elif event.type in ("usage", "tool_call"):
                interrupted = True
            elif event.type in ("end", "error"):
                end = event
        if whole:
            break
    return "".join(chunks), end


def _without_repeats(answer: str, history: Path) -> str:
    """The stream runs a response that was cut off into its retry. Grok's history has only the one that counted."""
    kept = ""
    if history.is_file() and not history.is_symlink():
        for entry in _last(Transcript(history), _WINDOWS[2]).events('"assistant"'):
            if entry.get("type") == "assistant":
                kept = str(entry.get("content"))
    return kept if kept and answer.endswith(kept) else answer


def _failure(end: _Event | None, output: Output) -> Failure | None:
    if end and end.type == "error":
        return failures.from_error(end.message)
    if end and end.stopReason not in ("end_turn", "EndTurn"):
        return failures.from_stop(end.stopReason)
    if end and output.exit_code == 0:
        return None
    if stderr := output.stderr.tail().strip():
        return failures.from_error(stderr)
    return Failure(Reason.ENGINE_ERROR, f"Grok exited with code {output.exit_code} without finishing its turn.")


def _last(transcript: Transcript, size: int) -> Transcript:
    end = transcript.path.stat().st_size if transcript.end is None else transcript.end
    return evolve(transcript, start=max(transcript.start, end - size))


def _events(transcript: Transcript, *containing: str) -> Iterator[_Event]:
    for data in transcript.events(*containing):
        with suppress(TypeError, ValueError, KeyError, AttributeError, OverflowError):  # not a shape that we know
            yield structure(data, _Event)
