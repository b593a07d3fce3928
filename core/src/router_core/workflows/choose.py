"""Decides what a request is, and which engine takes it."""

from attrs import evolve

from router_core.routing.classifier import UNSURE, classify
from router_core.values.request import Request
from router_core.values.result import Usage
from router_core.values.task import CONTROLLER, Kind, Offer, Reading, Route, Task
from router_core.workflows.context import Context

_NOT_CHECKABLE = (Kind.DECISION, Kind.REVIEW, Kind.RESEARCH)
_SURE = 0.9


def choose_route(context: Context, request: Request, task: Task) -> tuple[Route, Usage]:
    """Also return what was spent on asking a model."""
    reading, usage = _heed_options(classify(task), request), Usage()
    if request.engine != "auto":
        context.plugins.require(request.engine)
        return _route(request.engine, reading, "named by the lead" if reading.risk == "low" else reading.why), usage
    if reading.confidence < UNSURE and reading.risk == "low" and context.config.ask_model:
        from router_core.workflows.consult import ask_economy_model

        second, usage = ask_economy_model(context, task)
        reading = _heed_options(second, request) if second else reading
    if context.config.routes.get(reading.kind) == CONTROLLER:
        return _route(CONTROLLER, reading, f"{reading.why}; the config keeps {reading.kind} tasks with the lead"), usage
    offers = _offers(context, request, task, reading)
    if offers:
        best, *others = offers
        route = _route(best.engine, reading, f"{reading.why}; {best.engine}: {best.reason}")
        return evolve(route, score=best.score, runners_up=tuple(others)), usage
    if reading.kind is Kind.DECISION:
        return _route(CONTROLLER, reading, reading.why), usage
    able = " with a visible thread" if request.visible else ""
    return _route(CONTROLLER, reading, f"{reading.why}; no installed engine takes {reading.kind} tasks{able}"), usage


def _heed_options(reading: Reading, request: Request) -> Reading:
    """An option says more than the text can."""
    if request.base or request.commit:
        reading = evolve(
            reading, kind=Kind.REVIEW, writes=False, confidence=1, why="--base or --commit asks for a review"
        )
    elif request.out:
        reading = evolve(reading, kind=Kind.IMAGE, writes=True, confidence=1, why="--out asks for an image")
    elif request.from_run or request.best_of > 1:
        kind = Kind.COMPLEX if reading.kind in (*_NOT_CHECKABLE, Kind.IMAGE) else reading.kind
        reading = evolve(reading, kind=kind, writes=True, confidence=1)
    elif request.checks and reading.kind in _NOT_CHECKABLE and reading.confidence < _SURE:
        reading = evolve(reading, kind=Kind.COMPLEX, writes=True, why="unclear, but --check gives it an outcome")
    elif request.checks and reading.kind not in _NOT_CHECKABLE:
        reading = evolve(reading, writes=True)
    if "high" in (reading.risk, request.risk) and reading.kind is Kind.SMALL:
        reading = evolve(reading, kind=Kind.COMPLEX)
    return reading if request.risk == "auto" else evolve(reading, risk=request.risk)


def _offers(context: Context, request: Request, task: Task, reading: Reading) -> list[Offer]:
    context.check_route(reading.kind)
    offers = context.offers(task, reading, heed_outages=context.config.fallback and not request.model)
    offers = [offer for offer in offers if not request.visible or context.plugins[offer.engine].info.visible_threads]
    # A plugin that could not even bid is shown, but never chosen.
    return offers if any(offer.score for offer in offers) else []


def _route(engine: str, reading: Reading, why: str) -> Route:
    return Route(engine, reading.kind, reading.risk, reading.writes, round(reading.confidence, 2), why)
