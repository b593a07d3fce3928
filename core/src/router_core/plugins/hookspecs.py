"""The hooks of an engine plugin: one module per engine, under the entry-point group `router.engines`.

Core calls each hook on one engine at a time. A hook that raises, or returns another type than it should, fails that
engine alone, with an error that names its distribution. Classify, spawn and report are required.
"""

from pathlib import Path
from typing import TYPE_CHECKING

import pluggy

from router_core.values.lead import Lead
from router_core.values.output import Output, Transcript
from router_core.values.task import Bid, Reading, Task
from router_core.values.turn import Diagnosis, EngineInfo, Invocation, Outcome, Progress, Setup, Turn

if TYPE_CHECKING:
    from router_core.testing import Dialect

hookspec = pluggy.HookspecMarker("router")
hookimpl = pluggy.HookimplMarker("router")


@hookspec(firstresult=True)
def router_classify(task: Task, reading: Reading) -> Bid | None:
    """Bid for a task, or pass with None. Called on every engine when routing, and to find a stand-in or a reviewer."""


@hookspec(firstresult=True)
def router_spawn(turn: Turn) -> Invocation:
    """Build the command for a new or resumed turn, or raise `EngineFailure`.

    `--dry-run` calls this too, so it must call no model and change nothing outside `turn.setup.state`.
    """
    raise NotImplementedError


@hookspec(firstresult=True)
def router_report(turn: Turn, output: Output) -> Outcome:
    """Say what happened. Called once the program has ended, even if core stopped it."""
    raise NotImplementedError


@hookspec(firstresult=True)
def router_describe() -> EngineInfo | None:
    """Describe the engine. Called once, on loading. Without it, the engine is a coder of a vendor of its own."""


@hookspec(firstresult=True)
def router_locate(setup: Setup) -> Path | None:
    """Return the vendor's program, or raise `EngineFailure`, so that routing can pass over a missing one."""


@hookspec(firstresult=True)
def router_progress(turn: Turn, invocation: Invocation, news: Transcript, progress: Progress) -> Progress | None:
    """Update `progress` from the lines that a running worker has added. Called a few times a second at most.

    None means that the lines were no progress, as reconnect notices are not. Without this hook, all output is.
    """


@hookspec(firstresult=True)
def router_diagnose(setup: Setup) -> list[Diagnosis] | None:
    """Examine version, login, models and sandbox for `router doctor`, without calling a model."""


@hookspec(firstresult=True)
def router_bubblewrap(setup: Setup) -> Path | None:
    """Offer a `bwrap` that came with the vendor's program. Called on Linux when there is none on PATH."""


@hookspec(firstresult=True)
def router_notify(lead: Lead, message: str, setup: Setup) -> Invocation | None:
    """Build the command that wakes the lead's chat under `--notify`, or pass if its host is not this vendor's."""


@hookspec(firstresult=True)
def router_dialect() -> "Dialect | None":
    """Teach the scripted model to talk to the vendor's program, for `router demo` and `router_core.testing`."""
