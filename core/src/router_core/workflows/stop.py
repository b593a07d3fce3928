"""How a workflow ends a run short of success."""

from attrs import evolve

from router_core.values.result import Reason, Result


class Stop(Exception):
    def __init__(self, reason: Reason, summary: str, *, next: str | None = None) -> None:
        super().__init__(summary)
        self.reason = reason
        self.summary = summary
        self.next = next

    def end(self, result: Result) -> Result:
        return evolve(
            result, status=self.reason.status, reason=self.reason, phase=None, summary=self.summary, next=self.next
        )
