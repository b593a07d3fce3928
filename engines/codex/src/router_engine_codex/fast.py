"""codex-fast: an economy model at full effort, for small and low-risk work."""

from attrs import evolve

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Turn, hookimpl
from router_engine_codex.hooks import *  # noqa: F403
from router_engine_codex.settings import describe


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Small, bounded, low-risk work, on an economy model", escalates_to="codex-exec")


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return Bid(0.8, "small, bounded, low-risk work") if reading.kind is Kind.SMALL and reading.risk == "low" else None


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_codex.command import build

    return build(evolve(turn, tier="economy") if turn.tier == "default" else turn)


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_codex.outcome import report

    return report(turn, output)
