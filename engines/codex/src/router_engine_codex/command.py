"""Builds the `codex exec` command line. A resumed turn restates everything, because Codex forgets most of it."""

import json
import re
import sys
from collections.abc import Mapping
from typing import Any

from router_core import EngineFailure, Invocation, Reason, Turn
from router_engine_codex import rights
from router_engine_codex.home import CodexConfig
from router_engine_codex.program import is_current, locate
from router_engine_codex.rollout import find_rollout
from router_engine_codex.roots import GUARDED, writable_roots
from router_engine_codex.shell import command_environment
from router_engine_codex.stand_ins import own_path
from router_engine_codex.tiers import choose

_THREAD_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def build(turn: Turn, *, review: bool = False) -> Invocation:
    if turn.thread_id and not _THREAD_ID.fullmatch(turn.thread_id):  # Codex would quietly start a new thread
        raise EngineFailure(Reason.ENGINE_ERROR, f"{turn.thread_id!r} is not a Codex thread id. Delegate afresh.")
    program = str(locate(turn.setup))
    config = CodexConfig(turn.setup)
    choice = choose(turn, config)
    roots = writable_roots(turn)
    env, files = command_environment(turn, config, roots.private_temp)
    if roots.private_temp:
        files[roots.private_temp / ".keep"] = ""  # so that core makes the folder
    values = {
        "model_reasoning_effort": choice.effort,
        "service_tier": "fast" if choice.fast else None,
        "review_model": choice.model if review else None,  # a configured one would beat --model
        # As an override, a release without this feature ignores it. With --disable, it would refuse to start.
        "features.unbounded_connection_retries": False,
        "shell_environment_policy.set": env,
        **rights.overrides(turn, config, roots),
    }
    options = [word for key, value in values.items() if value is not None for word in ("-c", f"{key}={_toml(value)}")]
    argv = [program, "exec", "--json", "--skip-git-repo-check", "--cd", str(turn.cwd), *rights.sandbox_flags(turn)]
    argv += [f"--model={choice.model}", *options] if choice.model else options

    if turn.thread_id:
        argv += ["resume", turn.thread_id, "-"]
    elif turn.visible_as:
        request = turn.folder / "thread.json"
        server = [program, "app-server", *options]
        if not (is_current(turn.setup) or config.text("personality")):
            server += ["-c", "personality=pragmatic"]  # the default, which it would otherwise add to the user's config
        thread = {"cwd": str(turn.cwd), "model": choice.model, "sandbox": "read-only"}
        files[request] = json.dumps({"server": server, "thread": thread, "title": turn.visible_as})
        argv = [sys.executable, "-I", "-m", "router_engine_codex.visible", str(request), *argv]
    else:
        argv += ["review", "-"] if review else ["-"]

    rollout = find_rollout(turn.setup, turn.thread_id)
    return Invocation(
        argv,
        env={"PATH": own_path(turn.setup)},
        stdin=_prompt(turn),
        files=files,
        model=choice.model,
        effort=choice.effort,
        self_confined=True,
        litter=tuple(root / name for root in (turn.cwd, *roots.added) for name in GUARDED),
        memo={"rollout_bytes": rollout.stat().st_size if rollout else 0},
    )


def _prompt(turn: Turn) -> str:
    if files := rights.skipped_instructions(turn):
        return f"{turn.brief}\n\nFirst read the repository's instructions in: {', '.join(map(str, files))}\n"
    return turn.brief


def _toml(value: Any) -> str:
    """Tables are inline, because Codex splits an override's key at every dot, quoted or not."""
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_toml(key)}={_toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
