"""Runs an engine's program for one turn, inside the turn's rights."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from attrs import evolve

from router_core.home import make_private_folder, write_private
from router_core.plugins.engine import Engine
from router_core.processes import CannotStart, run_program
from router_core.runs import layout
from router_core.runs.kinship import MARKER
from router_core.runs.sandbox import Confinement
from router_core.runs.watch import Limits, watch
from router_core.tasks.reply import last_json_object
from router_core.values.output import Output, Transcript
from router_core.values.result import Reason
from router_core.values.turn import EngineFailure, Failure, Invocation, Outcome, Progress, Turn
from router_core.workflows.context import Context

_PRELUDE_SECONDS = 30
_UNREAD = '{"outcome": "concerns", "summary": "The last message may be over 6 MB, and was not read: see the logs."}'


def command_for(context: Context, turn: Turn, invocation: Invocation) -> list[str]:
    name = str(invocation.argv[0])
    if not (program := Path(name) if os.path.isabs(name) else turn.setup.which(name)):
        raise EngineFailure(Reason.ENGINE_MISSING, f"{name} is not on PATH: install it")
    argv = [str(program), *map(str, invocation.argv[1:])]
    if invocation.self_confined:
        return argv
    confinement = Confinement(
        cwd=turn.cwd,
        checkout=turn.setup.checkout,
        rights=turn.rights,
        state=context.home.state,
        network=True,
        writable=invocation.writable,
        readable=(turn.folder, *invocation.readable),
    )
    return context.sandboxer.wrap(argv, confinement)


def invoke(
    context: Context,
    engine: Engine,
    turn: Turn,
    invocation: Invocation,
    *,
    logs: Path,
    marker: str,
    limits: Limits,
    on_progress: Callable[[Progress], None] = lambda progress: None,
) -> Outcome:
    """Append to the transcript in the folder `logs`. Raise `EngineFailure` if the program cannot start."""
    if turn.rights.confined:
        context.sandboxer.probe()
    for path, text in {**invocation.files, turn.folder / "stdin": invocation.stdin}.items():
        make_private_folder(path.parent)
        write_private(path, text)
    for folder in invocation.writable:
        if not folder.exists():
            make_private_folder(folder)
    progress = Progress(thread_id=invocation.thread_id)

    def is_active(news: Transcript | None) -> bool:
        nonlocal progress
        if latest := news and engine.progress(turn, invocation, news, progress):
            progress = latest
            on_progress(progress)
        return bool(latest or progress.commands)

    try:
        if prelude := invocation.prelude:
            env = {**turn.setup.env, **prelude.env, MARKER: marker}
            run_program(prelude.argv, env=env, cwd=turn.folder, timeout=_PRELUDE_SECONDS)
        ended = watch(
            command_for(context, turn, invocation),
            env={**_with_bubblewrap(context, turn), **invocation.env, MARKER: marker},
            cwd=turn.cwd,
            stdin=turn.folder / "stdin",
            stdout=logs / layout.TRANSCRIPT,
            stderr=logs / layout.STDERR,
            limits=limits,
            is_active=is_active,
        )
    except CannotStart as error:
        raise EngineFailure(Reason.ENGINE_MISSING, str(error)) from error
    outcome = engine.report(turn, Output(invocation, ended.stdout, ended.stderr, ended.exit_code))
    failure = outcome.failure
    if ended.stopped is Reason.STALLED:
        last = f" Last seen: {failure.message}" if failure else ""
        advice = f"no progress for {limits.idle_seconds:g} s: check the connection, or raise --idle-timeout.{last}"
        failure = Failure(Reason.STALLED, advice)
    elif ended.stopped:
        failure = Failure(ended.stopped, "")
    elif ended.exit_code and not failure:
        failure = Failure(Reason.ENGINE_ERROR, f"exited with {ended.exit_code}: {ended.stderr.tail(300)}")
    elif not (failure or last_json_object(outcome.answer, "outcome")) and ended.stdout.has_unread_line():
        outcome = evolve(outcome, answer=_UNREAD)  # it may have been the last message, and have said anything
    return evolve(
        outcome,
        failure=failure,
        model=outcome.model or invocation.model,
        thread_id=outcome.thread_id or turn.thread_id,
    )


def _with_bubblewrap(context: Context, turn: Turn) -> dict[str, str]:
    """One vendor's sandbox may need the `bwrap` that another's program came with."""
    env = dict(turn.setup.env)
    if sys.platform == "linux" and not turn.setup.which("bwrap") and (bundled := context.bundled_bubblewrap()):
        env["PATH"] = os.pathsep.join([env.get("PATH", os.defpath), str(bundled.parent)])
    return env
