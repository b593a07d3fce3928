"""Carries out tool calls. This runs in a helper process with one thread, where it is safe to fork."""

import re
from contextlib import closing
from io import SEEK_END, BytesIO
from pathlib import Path
from typing import IO, Any, NamedTuple

from router_core.errors import RouterError, UsageError
from router_core.mcp.access import GuardedRouter
from router_core.reports.clean import one_line, printable
from router_core.reports.text import full_text, text_report, undo_report
from router_core.runs.lifeline import ask_to_stop
from router_core.runs.memory import Mode
from router_core.values.lead import Lead
from router_core.values.output import Transcript
from router_core.values.request import Request
from router_core.values.result import Result, Status

PAGE_BYTES = 8000
_LISTED_RUNS = 10
_CONTINUATION = re.compile(rb"\A[\x80-\xbf]{0,3}")


class Reply(NamedTuple):
    text: str
    error: bool = False
    running: Path | None = None  # the folder of a run that has not ended, which is named by its id


def call(lead: Lead, roots: tuple[Path, ...], tool: str, arguments: dict[str, Any]) -> Reply:
    try:
        with closing(GuardedRouter(lead, roots)) as router:
            match getattr(_Calls(router), tool)(**arguments):
                case Result() as result:
                    running = result.status is Status.RUNNING
                    return Reply(text_report(result), running=router.folder(result.id) if running else None)
                case text:
                    return Reply(text)
    except Exception as error:
        expected = isinstance(error, RouterError | OSError)
        return Reply(one_line(str(error) if expected else f"{type(error).__name__}: {error}", 600), error=True)


class _Calls:
    def __init__(self, router: GuardedRouter) -> None:
        self._router = router

    def delegate(self, **options: Any) -> Result:
        return self._router.start(self._router.permitted(Request(**options)))

    def wait(self, id: str) -> Result:
        return self._router.status(self._router.own_run(id, any_rights=True))

    def status(self, id: str | None = None) -> Result | str:
        if id is not None:
            return self.wait(id)
        runs = (run for run in self._router.runs() if self._router.owns(run.id))
        lines = [f"{run.state}  {run.id}  {run.engine}  {one_line(run.title, 80)}" for run in runs]
        return "\n".join(lines[:_LISTED_RUNS]) or "No runs in this workspace."

    def show(self, id: str, part: str = "diff", page: int = 1, candidate: int | None = None) -> str:
        run_id = self._router.own_run(id)
        if part == "report":
            return _page(BytesIO(full_text(self._router.result(run_id)).encode()), page, part)
        if part == "checks":
            checks = self._router.status(run_id).checks
            ends = (f"$ {each.command}  # {each.status}\n{Transcript(each.log).tail()}" for each in checks if each.log)
            return _page(BytesIO("\n".join(ends).encode(errors="replace")), page, part)
        path = (self._router.diff if part == "diff" else self._router.answer)(run_id, candidate=candidate)
        with path.open("rb") as file:
            return _page(file, page, part)

    def resume(self, id: str, message: str, risk: str = "auto") -> Result:
        return self._router.resume(self._router.own_run(id), message, low_risk=risk == "low")

    def approve(self, id: str) -> Result:
        return self._router.approve(self._router.own_run(id))

    def accept(self, id: str, candidate: int | None = None) -> Result:
        return self._router.accept(self._router.own_run(id), candidate=candidate)

    def undo(self, id: str) -> str:
        return undo_report(self._router.undo(self._router.own_run(id)))

    def cancel(self, id: str) -> Result:
        """Only asks: the server does the waiting, within its host's time limit."""
        ask_to_stop(self._router.folder(run_id := self._router.own_run(id, any_rights=True)))
        return self._router.status(run_id)

    def mode(self, mode: Mode | None = None) -> str:
        return self._router.mode(mode)


def _page(file: IO[bytes], number: int, part: str) -> str:
    pages = max(1, -(-file.seek(0, SEEK_END) // PAGE_BYTES))
    if number > pages:
        raise UsageError(f"the {part} has only {pages} page(s)")
    file.seek((number - 1) * PAGE_BYTES)
    # A character that straddles two pages belongs to the first.
    data = file.read(PAGE_BYTES) + _CONTINUATION.findall(file.read(3))[0]
    text = printable(_CONTINUATION.sub(b"", data).decode(errors="replace"))
    return f"{part}, page {number} of {pages}\n{text or '(empty)'}"
