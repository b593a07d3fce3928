"""grok-research: current information from the web and X, with sources. It has no shell and writes nothing."""

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Turn, hookimpl
from router_engine_grok.hooks import describe, router_diagnose, router_dialect, router_locate, router_progress

__all__ = ["router_diagnose", "router_dialect", "router_locate", "router_progress"]


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Current information from the web and X, with sources", Kind.RESEARCH)


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return Bid(0.8, "searches the web and X") if reading.kind is Kind.RESEARCH else None


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_grok import command

    return command.researcher(turn)


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_grok import events

    return events.with_sources(events.outcome(turn, output), output.stdout, resumed=bool(turn.thread_id))
