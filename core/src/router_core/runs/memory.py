"""What the router learns in one run and uses in later ones."""

import time
from typing import Literal

from router_core import codec
from router_core.runs.store import Store
from router_core.values.lead import Lead
from router_core.values.result import Reason
from router_core.values.turn import Outcome, Quota

Mode = Literal["default", "hybrid"]

_HOUR = 3600
_CHAT_LIFE = 90 * 24 * _HOUR
# How long auto passes over a vendor that named no reset time. A login is soon mended, so it is soon tried again.
OUTAGE_SECONDS = {Reason.QUOTA: _HOUR, Reason.AUTH: 300, Reason.STALLED: 300, Reason.ENGINE_MISSING: 0}


class Memory:
    def __init__(self, store: Store, lead: Lead) -> None:
        self._store = store
        self._chat = lead.chat

    def learn(self, vendor: str, outcome: Outcome) -> None:
        failure, quota = outcome.failure, outcome.quota
        if failure and failure.reason in OUTAGE_SECONDS:
            until = failure.resets_at or time.time() + OUTAGE_SECONDS[failure.reason]
            self._store.remember(f"outage/{vendor}/", failure.reason, until)
        elif not failure:
            self._store.forget(f"outage/{vendor}/")
        if failure and failure.reason is Reason.QUOTA:
            quota = Quota(100, failure.resets_at)
        if quota:
            self._store.remember(f"quota/{vendor}", codec.dumps(quota), time.time() + _CHAT_LIFE)

    def outage(self, vendor: str) -> str | None:
        return self._store.recall(f"outage/{vendor}/")

    def quotas(self) -> dict[str, Quota]:
        """Once a quota has been reset, its use is unknown again."""
        last = {vendor: codec.loads(text, Quota) for vendor, text in self._store.recall_all("quota/").items()}
        return {vendor: Quota() if 0 < (each.resets_at or 0) < time.time() else each for vendor, each in last.items()}

    def refuse(self, vendor: str, model: str) -> None:
        until = time.time() + (_CHAT_LIFE if self._chat else _HOUR)
        self._store.remember(f"refused/{self._chat or ''}/{vendor}/{model}", "", until)

    def refused_models(self, vendor: str) -> frozenset[str]:
        return frozenset(self._store.recall_all(f"refused/{self._chat or ''}/{vendor}/"))

    def mode(self) -> Mode:
        return "hybrid" if self._chat and self._store.recall(f"mode/{self._chat}/") == "hybrid" else "default"

    def set_mode(self, mode: Mode) -> None:
        self._store.remember(f"mode/{self._chat}/", mode, time.time() + _CHAT_LIFE)
