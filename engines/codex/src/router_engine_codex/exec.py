"""codex-exec: the user's own Codex model, for complex and high-risk work."""

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Turn, hookimpl
from router_engine_codex.hooks import *  # noqa: F403
from router_engine_codex.settings import describe

_BIDS = {
    Kind.COMPLEX: Bid(0.8, "complex or multi-file work"),
    Kind.SMALL: Bid(0.5, "a stronger model than small work needs"),
    Kind.SECOND_OPINION: Bid(0.5, "can make another attempt"),
    Kind.REVIEW: Bid(0.3, "can stand in as a reviewer"),
}


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Complex, multi-file or high-risk work, on your own Codex model")


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return _BIDS.get(reading.kind)


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_codex.command import build

    return build(turn)


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_codex.outcome import report

    return report(turn, output)
