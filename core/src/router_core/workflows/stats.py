"""Sums up the stored runs."""

import time

from attrs import frozen

from router_core.errors import UsageError
from router_core.runs.memory import Memory
from router_core.runs.store import Store
from router_core.values.lead import Lead
from router_core.values.turn import Quota

# SQL's sum of nothing but nulls is null, which keeps unknown apart from zero.
_BY_ENGINE = """
SELECT engine, count(*),
    sum(status = 'success' AND json_extract(result, '$.checks[0].status') IS 'passed'),
    sum(json_extract(result, '$.verdict') IS 'accepted'),
    sum(ifnull(json_extract(result, '$.reworks'), 0)),
    sum(json_extract(result, '$.usage.input_tokens') + json_extract(result, '$.usage.output_tokens')),
    sum(json_extract(result, '$.usage.cost_usd')),
    sum(ifnull(json_extract(result, '$.seconds'), 0)),
    sum(ifnull(json_extract(result, '$.transcript_bytes'), 0))
FROM runs
WHERE created > ? AND status != 'running' AND ifnull(reason, '') NOT IN ('controller', 'high_risk')
    AND json_valid(result)
GROUP BY engine ORDER BY count(*) DESC, engine
"""


@frozen
class EngineStats:
    """Tokens and cost are those of the runs that reported any, and None if none did."""

    engine: str
    runs: int
    verified: int  # succeeded, with checks
    accepted: int
    reworks: int
    tokens: int | None
    cost_usd: float | None
    seconds: float
    transcript_bytes: int


@frozen
class Stats:
    days: float
    engines: tuple[EngineStats, ...]
    quotas: dict[str, Quota]  # the last known, by vendor


def gather_stats(store: Store, days: float) -> Stats:
    if not 0 <= days < float("inf"):
        raise UsageError(f"--days cannot be {days}")
    rows = store.query(_BY_ENGINE, [time.time() - days * 86400])
    return Stats(days, tuple(EngineStats(*row) for row in rows), Memory(store, Lead()).quotas())
