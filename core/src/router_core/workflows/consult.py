"""Asks the economy model, once, about a task that the classifier is unsure of."""

import os
import tempfile
import time
from pathlib import Path

from router_core.home import make_private_folder
from router_core.runs.watch import Limits
from router_core.tasks import briefs
from router_core.tasks.reply import last_json_object
from router_core.values.result import Reason, Usage
from router_core.values.rights import Rights, Sandbox
from router_core.values.task import Kind, Reading, Task
from router_core.values.turn import EngineFailure, Turn
from router_core.workflows.context import Context
from router_core.workflows.invoke import invoke

_SECONDS = 20
_CONFIDENCE = 0.75  # nominal: the model's accuracy has not been measured


def ask_economy_model(context: Context, task: Task) -> tuple[Reading | None, Usage]:
    """No reading means that the offline one stands."""
    usable = (offer for offer in context.offers(task, Reading(Kind.SMALL)) if not offer.unavailable)
    engines = (context.plugins[offer.engine] for offer in usable)
    if not (engine := next((engine for engine in engines if engine.info.escalates_to), None)):
        return None, Usage()
    with tempfile.TemporaryDirectory(dir=make_private_folder(context.home.state / "scratch")) as scratch:
        turn = Turn(
            briefs.for_routing(task),
            cwd=make_private_folder(Path(scratch, "empty")),
            rights=Rights(Sandbox.READ_ONLY),
            setup=context.setup(engine),
            folder=make_private_folder(Path(scratch, "turn")),
            effort="low",
            tier="economy",
            refused_models=context.memory.refused_models(engine.info.vendor),
            reads_checkout=False,
        )
        try:
            limits, marker = Limits(time.monotonic() + _SECONDS), f"ask-{os.urandom(8).hex()}"
            outcome = invoke(
                context, engine, turn, engine.spawn(turn), logs=Path(scratch), marker=marker, limits=limits
            )
        except EngineFailure:
            return None, Usage()
    context.memory.learn(engine.info.vendor, outcome)
    if outcome.failure and outcome.failure.reason is Reason.MODEL_UNAVAILABLE and outcome.model:
        context.memory.refuse(engine.info.vendor, outcome.model)
    found = last_json_object(outcome.answer, "kind")
    if outcome.failure or not found or (answer := found[0])["kind"] not in list(Kind):
        return None, outcome.usage
    return Reading(
        Kind(answer["kind"]),
        risk="high" if answer.get("risk") == "high" else "low",
        writes=answer.get("writes") is not False,
        confidence=_CONFIDENCE,
        why=f"{outcome.model or engine.name} reads it as {answer['kind']}: {str(answer.get('why', ''))[:100]}",
    ), outcome.usage
