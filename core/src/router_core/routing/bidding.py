"""Collects the engines' bids for a task."""

from collections.abc import Callable, Iterable

from router_core.plugins.engine import Engine
from router_core.values.task import Bid, Offer, Reading, Task
from router_core.values.turn import EngineFailure


def collect_offers(
    engines: Iterable[Engine],
    task: Task,
    reading: Reading,
    *,
    preferred: str | None,
    obstacle: Callable[[Engine], str | None],
) -> list[Offer]:
    """Best first, with the engines that cannot run now behind those that can. `preferred` is the config's choice."""
    offers = []
    for engine in engines:
        try:
            bid = engine.classify(task, reading)
        except EngineFailure as error:
            offers.append(Offer(engine.name, 0, "could not bid", unavailable=str(error)))
            continue
        if engine.name == preferred:
            bid = Bid(1, f"the config routes {reading.kind} tasks to it")
        if bid and bid.score > 0 and not (engine.info.escalates_to and reading.risk == "high"):
            offers.append(Offer(engine.name, bid.score, bid.reason, obstacle(engine)))
    return sorted(offers, key=lambda offer: (bool(offer.unavailable), offer.engine != preferred, -offer.score))
