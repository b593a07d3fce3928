"""Builds the command for a turn. Core confines the whole of it, so that Grok's file tools are held too."""

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from router_core import Invocation, Turn
from router_engine_grok import efforts, shell
from router_engine_grok.home import Thread, furnish, list_models, login_file, user_settings, write
from router_engine_grok.program import locate

_COMMAND_SECONDS = 36000  # the most that Grok accepts, so that the run's own time limit ends a command
_MAX_INSTRUCTION_CHARACTERS = 64_000
_ENVIRONMENT = {
    "GROK_FOLDER_TRUST": "1",  # 0 would trust the repository, and start its hooks and servers
    "GROK_LOGIN_ENV": "0",  # the user's start-up files would bring back keys that were withheld
    "GROK_TURN_TRANSIENT_RETRY": "0",  # or a failing request is retried without end
    "GROK_AUTH_EARLY_INVALIDATION_SECS": "0",  # a confined Grok cannot renew its login, and would wait to
    "GROK_TURN_SUMMARY": "0",  # two model calls whose results only Grok's own screens show
    "GROK_TITLE_REFRESH": "0",
}


def coder(turn: Turn) -> Invocation:
    # One unknown name here would bring back every tool. No `grep`: it must unpack a program into the read-only home.
    tools = ["todo_write"]
    if turn.reads_checkout:
        tools += ["run_terminal_cmd", "read_file", "list_dir", *(["search_replace", "write"] * turn.rights.writes)]
    options = ["--always-approve", "--tools", ",".join(tools), "--disallowed-tools", "search_tool,use_tool"]
    instructions = [] if turn.thread_id or not turn.reads_checkout else list(_instructions(turn))
    return _invocation(turn, options, {}, instructions, commands=turn.reads_checkout)


def researcher(turn: Turn) -> Invocation:
    # Not `--tools`, which drops X search. Grok wants at least one tool, and adds the searches itself.
    tool = "GrokBuild:read_file" if turn.reads_checkout else "GrokBuild:todo_write"
    agent = {"injectDefaultTools": False, "toolConfig": {"tools": [{"id": tool}]}}
    return _invocation(turn, ["--deny", "Bash", "--deny", "Edit", "--deny", "MCPTool"], agent, [], commands=False)


def _invocation(
    turn: Turn, options: Sequence[str], agent: Mapping[str, Any], instructions: Sequence[str], *, commands: bool
) -> Invocation:
    setup, settings = turn.setup, turn.setup.settings
    program, config = locate(setup), user_settings(setup)
    model = turn.model or setup.env.get("GROK_MODEL") or settings.model
    effort = turn.effort or (None if turn.tier == "frontier" else settings.effort)
    asked = effort or (efforts.highest(setup, model) if turn.tier == "frontier" else None)
    config["toolset"] = {
        "bash": {"timeout_secs": _COMMAND_SECONDS, "max_timeout_secs": _COMMAND_SECONDS, "login_shell_capture": False}
    }
    config["session"] = {"load_envrc": False}

    thread = Thread.open(setup, turn.thread_id)
    # With another HOME, Grok finds none of the lead's plugins, skills, hooks and servers.
    env = _ENVIRONMENT | furnish(thread.home, setup, config) | {"HOME": str(thread.home)}
    env["GROK_MAX_RETRIES"] = str(settings.retries)
    if commands:
        env |= shell.install(thread.home, setup, turn.rights, config)
    profile = {"name": "worker", "description": "Carries out one task", "discoverSkills": False, **agent}
    write(agent_file := thread.home / "worker.md", f"---\n{json.dumps(profile)}\n---\n")

    # The fixed opening keeps a leading /command from running.
    prompt = "\n\n".join(["Your brief follows.", *instructions, turn.brief])
    prompt_file = turn.folder / "prompt.md"
    argv = [*shell.interpreter(setup, program), str(program)]
    argv += ["--prompt-file", str(prompt_file), "--verbatim", "--output-format", "streaming-json"]
    argv += ["--cwd", str(turn.cwd), "--resume" if turn.thread_id else "--session-id", thread.id]
    argv += ["--agent", str(agent_file), "--sandbox", "off", "--deny", "Read(/proc/**/environ)", *options]
    argv += [f"{flag}={value}" for flag, value in (("--model", model), ("--effort", asked)) if value]
    return Invocation(
        argv,
        env,
        files={prompt_file: prompt if turn.reads_checkout else _without_attachments(prompt)},
        model=model,
        effort=effort,
        writable=(thread.sessions,),
        readable=(thread.home,),
        prelude=list_models(setup) if login_file(setup).exists() else None,
        thread_id=thread.id,
    )


def _instructions(turn: Turn) -> Iterator[str]:
    """Each AGENTS.md from the checkout's top down to the working directory. Grok reads them only if it trusts all."""
    checkout, cwd = turn.setup.checkout.resolve(), turn.cwd.resolve()
    for folder in (*reversed(cwd.parents), cwd):
        path = Path(os.path.realpath(folder / "AGENTS.md"))
        if folder.is_relative_to(checkout) and path.is_relative_to(checkout) and os.path.isfile(path):
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                text = file.read(_MAX_INSTRUCTION_CHARACTERS) + ("\n[The file has more.]" if file.read(1) else "")
            yield f"The repository's rules, from {folder}/AGENTS.md:\n<instructions>\n{text}\n</instructions>"


def _without_attachments(prompt: str) -> str:
    """Grok attaches the file after any `@`. Widen the sign where that could be one outside the empty folder."""

    def disarm(mention: re.Match[str]) -> str:
        return mention[0].replace("@", "＠") if re.search(r"@\s*[/~]|\.\.", mention[0]) else mention[0]

    return re.sub(r"(?:@\s*[^\s@]*)+", disarm, prompt)
