"""grok-coder: a second attempt at a coding task, or a stand-in for another vendor's coder."""

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Turn, hookimpl
from router_engine_grok.hooks import describe, router_diagnose, router_dialect, router_locate, router_progress

__all__ = ["router_diagnose", "router_dialect", "router_locate", "router_progress"]

_BIDS = {
    Kind.SECOND_OPINION: Bid(0.8, "a second attempt, by another vendor's model"),
    Kind.COMPLEX: Bid(0.4, "can stand in for complex work"),
    Kind.SMALL: Bid(0.4, "can stand in for small work"),
    Kind.REVIEW: Bid(0.2, "can stand in as a reviewer"),
}


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Coding with Grok: a second attempt, or a fallback")


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return _BIDS.get(reading.kind)


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_grok import command

    return command.coder(turn)


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_grok import events

    return events.outcome(turn, output)
