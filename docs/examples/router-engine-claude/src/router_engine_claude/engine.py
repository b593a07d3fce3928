"""The `claude` engine: a coder that runs `claude -p`."""

import shlex
import uuid
from pathlib import Path
from typing import TYPE_CHECKING

import router_core as router
from router_core import Kind, Reason, hookimpl

if TYPE_CHECKING:
    from router_core.testing import Dialect

_CREDENTIALS = ("ANTHROPIC_*", "CLAUDE_CODE_*")
_REASONS = {
    "authentication_failed": Reason.AUTH,
    "billing_error": Reason.QUOTA,
    "rate_limit": Reason.QUOTA,
    "model_not_found": Reason.MODEL_UNAVAILABLE,
}
_LOGIN = " Set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`."
_RULES = "Read and follow the repository's CLAUDE.md or AGENTS.md, if it has one."


@hookimpl
def router_describe() -> router.EngineInfo:
    return router.EngineInfo("Coding with Claude Code", credentials=_CREDENTIALS, api_version=1)


@hookimpl
def router_classify(reading: router.Reading) -> router.Bid | None:
    coding = reading.kind in (Kind.COMPLEX, Kind.SMALL, Kind.REVIEW, Kind.SECOND_OPINION)
    return router.Bid(0.3, "can stand in as a coder") if coding else None


@hookimpl
def router_locate(setup: router.Setup) -> Path:
    if program := setup.which("claude"):
        return program
    raise router.EngineFailure(Reason.ENGINE_MISSING, "claude is not on PATH: npm install -g @anthropic-ai/claude-code")


@hookimpl
def router_spawn(turn: router.Turn) -> router.Invocation:
    thread = turn.thread_id or str(uuid.uuid4())
    # A config folder for each thread, with none of the user's settings. Only the conversation in it is writable.
    home, shell = turn.setup.state / thread, turn.folder / "shell.sh"
    tools = ("Bash,Read,Edit,Write" if turn.rights.writes else "Bash,Read") if turn.reads_checkout else ""
    argv = [str(router_locate(turn.setup)), "-p", "--output-format=stream-json", "--verbose"]
    # No hooks, servers or skills of the repository's. --restricted also leaves its CLAUDE.md unread.
    argv += ["--restricted", "--strict-mcp-config", "--disable-slash-commands", f"--append-system-prompt={_RULES}"]
    argv += ["--permission-mode=dontAsk", f"--tools={tools}", f"--allowedTools={tools}"]
    argv += [f"--resume={thread}" if turn.thread_id else f"--session-id={thread}"]
    argv += [f"--add-dir={folder}" for folder in turn.rights.add_dirs]
    argv += [f"--{name}={value}" for name, value in (("model", turn.model), ("effort", turn.effort)) if value]
    env = {
        "CLAUDE_CONFIG_DIR": str(home),
        "CLAUDE_CODE_SHELL_PREFIX": f"/bin/sh -e {shlex.quote(str(shell))}",
        "BASH_DEFAULT_TIMEOUT_MS": "86400000",  # the run's own time limit is what ends a command
    }
    files = {shell: _shell(turn)}
    return router.Invocation(argv, env, turn.brief, files, turn.model, writable=(home / "projects",), thread_id=thread)


def _shell(turn: router.Turn) -> str:
    """The script that each command goes through, which takes away the keys and the network."""
    unset = [f"-u{name}" for name in turn.setup.variables(_CREDENTIALS)]
    argv = [*router.command_prefix(turn.rights), "/usr/bin/env", *unset]
    return f'exec {shlex.join(argv)} bash -c "$1"\n'


@hookimpl
def router_progress(news: router.Transcript, progress: router.Progress) -> router.Progress | None:
    latest, running = None, progress.commands
    for event in news.events():
        if event["type"] in ("assistant", "user"):  # a notice of a retry is no progress
            blocks = [block for block in event["message"]["content"] if isinstance(block, dict)]
            calls = {block["id"]: block["name"] for block in blocks if block["type"] == "tool_use"}
            running = running.union(calls) - {block.get("tool_use_id") for block in blocks}
            latest = router.Progress(", ".join(calls.values()), None, running, event["session_id"])
    return latest


@hookimpl
def router_report(output: router.Output) -> router.Outcome:
    last = {event["type"]: event for event in output.stdout.events()}
    result, reply = last.get("result"), last.get("assistant", {})
    if not result:
        failure = router.Failure(Reason.ENGINE_ERROR, f"claude gave no result. {output.stderr.tail(300)}")
        return router.Outcome(failure=failure)
    usage = router.Usage()
    for used in result.get("model_usage_since_last_result", {}).values():
        cached = used["cacheReadInputTokens"]
        sent = used["inputTokens"] + used["cacheCreationInputTokens"] + cached
        usage += router.Usage(sent, cached, used["outputTokens"], used["costUSD"])
    if not result["is_error"]:
        return router.Outcome(result["result"], None, result["session_id"], reply["message"]["model"], usage)
    reason = _REASONS.get(reply.get("error", ""), Reason.ENGINE_ERROR)
    message = (result.get("result") or " ".join(result["errors"])) + (_LOGIN if reason is Reason.AUTH else "")
    failure = router.Failure(reason, message, transient=reply.get("error") == "server_error")
    return router.Outcome(failure=failure, thread_id=result["session_id"], usage=usage)


@hookimpl
def router_dialect() -> "Dialect":
    from router_engine_claude.testing import ClaudeDialect

    return ClaudeDialect()
