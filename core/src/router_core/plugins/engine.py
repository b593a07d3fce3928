"""One loaded engine: its hooks, called under guard."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy
from attrs import evolve

from router_core.plugins import hookspecs
from router_core.values.lead import Lead
from router_core.values.output import Output, Transcript
from router_core.values.result import Reason
from router_core.values.task import Bid, Reading, Task
from router_core.values.turn import (
    API_VERSION,
    Diagnosis,
    EngineFailure,
    EngineInfo,
    Invocation,
    Outcome,
    Progress,
    Setup,
    Turn,
)

if TYPE_CHECKING:
    from router_core.testing import Dialect

T = TypeVar("T")

_REQUIRED = ("router_classify", "router_spawn", "router_report")


class PluginError(EngineFailure):
    """The plugin itself is at fault."""

    def __init__(self, engine: str, distribution: str, problem: str) -> None:
        super().__init__(Reason.ENGINE_ERROR, f"plugin {engine} ({distribution}) {problem}")


class Engine:
    def __init__(self, name: str, distribution: str, plugin: object) -> None:
        self.name = name
        self.distribution = distribution
        # A manager of its own, since core always addresses one engine, and a bad registration then spoils no other.
        manager = pluggy.PluginManager("router")
        manager.add_hookspecs(hookspecs)
        try:
            manager.register(plugin, name)
            manager.check_pending()
        except pluggy.PluginValidationError as error:
            raise self._fault(f"has a bad hook: {' '.join(str(error).split())}") from error
        self._hooks = manager.hook
        if missing := [hook for hook in _REQUIRED if not self.implements(hook)]:
            raise self._fault(f"lacks {', '.join(missing)}: is each marked with @hookimpl?")
        info = self._call("router_describe", EngineInfo) or EngineInfo()
        if info.api_version != API_VERSION:
            raise self._fault(f"is written for API version {info.api_version}, and this router has {API_VERSION}")
        self.info = evolve(info, vendor=info.vendor or name)

    def implements(self, hook: str) -> bool:
        return bool(getattr(self._hooks, hook).get_hookimpls())

    def classify(self, task: Task, reading: Reading) -> Bid | None:
        bid = self._call("router_classify", Bid, task=task, reading=reading)
        if bid and not isinstance(bid.score, int | float):
            raise self._fault(f"bid the score {bid.score!r}, which is not a number")
        return bid

    def spawn(self, turn: Turn) -> Invocation:
        return self._require("router_spawn", Invocation, turn=turn)

    def report(self, turn: Turn, output: Output) -> Outcome:
        return self._require("router_report", Outcome, turn=turn, output=output)

    def locate(self, setup: Setup) -> Path | None:
        return self._call("router_locate", Path, setup=setup)

    def progress(self, news: Transcript, progress: Progress) -> Progress | None:
        if not self.implements("router_progress"):
            return progress
        return self._call("router_progress", Progress, news=news, progress=progress)

    def diagnose(self, setup: Setup) -> list[Diagnosis]:
        return self._call("router_diagnose", list, setup=setup) or []

    def bubblewrap(self, setup: Setup) -> Path | None:
        return self._call("router_bubblewrap", Path, setup=setup)

    def notify(self, lead: Lead, message: str, setup: Setup) -> Invocation | None:
        return self._call("router_notify", Invocation, lead=lead, message=message, setup=setup)

    def dialect(self) -> "Dialect | None":
        dialect: Any = self._call("router_dialect", object)
        return dialect  # type: ignore[no-any-return]

    def _require(self, hook: str, kind: type[T], **arguments: object) -> T:
        if (value := self._call(hook, kind, **arguments)) is None:
            raise self._fault(f"returned None from {hook}, not {kind.__name__}")
        return value

    def _call(self, hook: str, kind: type[T], **arguments: object) -> T | None:
        try:
            value = getattr(self._hooks, hook)(**arguments)
        except EngineFailure:
            raise
        except (Exception, SystemExit) as error:
            raise self._fault(f"raised in {hook}: {type(error).__name__}: {error}") from error
        if value is None or isinstance(value, kind):
            return value
        raise self._fault(f"returned {type(value).__name__} from {hook}, not {kind.__name__}")

    def _fault(self, problem: str) -> PluginError:
        return PluginError(self.name, self.distribution, problem)
