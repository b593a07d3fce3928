"""The hooks that the four engines have in common.

Every command loads every engine, so here and in the engines' modules each hook imports what only it needs.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from router_core import Diagnosis, Invocation, Lead, Progress, Setup, Transcript, Turn, hookimpl

if TYPE_CHECKING:
    from router_core.testing import Dialect

__all__ = [
    "router_bubblewrap",
    "router_diagnose",
    "router_dialect",
    "router_locate",
    "router_notify",
    "router_progress",
]


@hookimpl
def router_locate(setup: Setup) -> Path:
    from router_engine_codex.program import locate

    return locate(setup)


@hookimpl
def router_bubblewrap(setup: Setup) -> Path | None:
    from router_engine_codex.program import bundled_bubblewrap, locate

    return bundled_bubblewrap(locate(setup))


@hookimpl
def router_progress(turn: Turn, invocation: Invocation, news: Transcript, progress: Progress) -> Progress | None:
    from router_engine_codex.events import advance
    from router_engine_codex.rollout import find_rollout, tokens_since

    if (latest := advance(news, progress)) and (rollout := find_rollout(turn.setup, latest.thread_id)):
        return evolve(latest, tokens=tokens_since(rollout, invocation.memo["rollout_bytes"]) or latest.tokens)
    return latest


@hookimpl
def router_diagnose(setup: Setup) -> list[Diagnosis]:
    from router_engine_codex.diagnosis import diagnose

    return diagnose(setup)


@hookimpl
def router_notify(lead: Lead, message: str, setup: Setup) -> Invocation | None:
    from router_engine_codex.program import locate

    if lead.host != "codex" or not lead.chat:
        return None
    # From the root folder, so that no project's config is loaded.
    argv = str(locate(setup)), "queue", "--cd=/", f"--thread={lead.chat}", f"--message={message}"
    return Invocation(argv, env={"PATH": setup.trusted_path})


@hookimpl
def router_dialect() -> "Dialect":
    from router_engine_codex.testing import CodexDialect

    return CodexDialect()
