"""codex-review: Codex's own reviewer, always read-only."""

from attrs import evolve

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Rights, Sandbox, Turn, hookimpl
from router_engine_codex.hooks import *  # noqa: F403
from router_engine_codex.settings import describe


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Read-only review of existing changes, with ranked findings", specialty=Kind.REVIEW)


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return Bid(0.8, "a review of existing changes") if reading.kind is Kind.REVIEW else None


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_codex.command import build

    return build(evolve(turn, rights=Rights(Sandbox.READ_ONLY, turn.rights.network)), review=True)


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_codex.outcome import report_review

    return report_review(turn, output)
