"""One loaded engine: its hooks, called under guard."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pluggy
from attrs import evolve, resolve_types

from router_core.errors import suggestion
from router_core.plugins import hookspecs
from router_core.plugins.guard import Guard
from router_core.plugins.shapes import misfits
from router_core.values.lead import Lead
from router_core.values.output import Output, Transcript
from router_core.values.task import Bid, Reading, Task
from router_core.values.turn import (
    API_VERSION,
    Diagnosis,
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

_HOOKS = [name for name in vars(hookspecs) if name.startswith("router_")]
_REQUIRED = ("router_classify", "router_spawn", "router_report")


class Engine:
    def __init__(self, guard: Guard, plugin: object) -> None:
        self.name = guard.engine
        self.distribution = guard.distribution
        self._guard = guard
        # A manager of its own, since core always addresses one engine, and a bad registration then spoils no other.
        manager = pluggy.PluginManager("router")
        manager.add_hookspecs(hookspecs)
        self._hooks = manager.hook
        with guard.running("has a bad hook"):
            manager.register(plugin, self.name)
            named = [name for name in dir(plugin) if name.startswith("router_") and callable(getattr(plugin, name))]
        info = self._call("router_describe", EngineInfo, may_refuse=False) or EngineInfo()
        # Before the names are checked: another version's hooks would look like misspellings.
        if info.api_version != API_VERSION:
            raise guard.fault(f"is written for API version {info.api_version}, and this router has {API_VERSION}")
        self._check_hook_names(named)
        if info.settings:
            with guard.running("has settings that are not an attrs class with defaults"):
                resolve_types(info.settings)()
        self.info = evolve(info, vendor=(info.vendor or self.name).lower())
        self.strongest = info.escalates_to or self.name  # the engine for this one's frontier work

    def implements(self, hook: str) -> bool:
        return bool(getattr(self._hooks, hook).get_hookimpls())

    def classify(self, task: Task, reading: Reading) -> Bid | None:
        return self._call("router_classify", Bid, task=task, reading=reading)

    def spawn(self, turn: Turn) -> Invocation:
        invocation = self._require("router_spawn", Invocation, turn=turn)
        if not invocation.argv:
            raise self._guard.fault("returned an empty argv from router_spawn")
        return invocation

    def report(self, turn: Turn, output: Output) -> Outcome:
        return self._require("router_report", Outcome, turn=turn, output=output)

    def locate(self, setup: Setup) -> Path | None:
        return self._call("router_locate", Path, setup=setup)

    def progress(self, turn: Turn, invocation: Invocation, news: Transcript, progress: Progress) -> Progress | None:
        if not self.implements("router_progress"):
            return progress
        return self._call("router_progress", Progress, turn=turn, invocation=invocation, news=news, progress=progress)

    def diagnose(self, setup: Setup) -> list[Diagnosis]:
        return self._call("router_diagnose", list[Diagnosis], setup=setup) or []

    def bubblewrap(self, setup: Setup) -> Path | None:
        return self._call("router_bubblewrap", Path, setup=setup)

    def notify(self, lead: Lead, message: str, setup: Setup) -> Invocation | None:
        return self._call("router_notify", Invocation, lead=lead, message=message, setup=setup)

    def dialect(self) -> "Dialect | None":
        dialect: Any = self._call("router_dialect", object)
        return dialect  # type: ignore[no-any-return]

    def _check_hook_names(self, named: list[str]) -> None:
        for name in named:
            if name not in _HOOKS:
                raise self._guard.fault(f"has the unknown hook {name}{suggestion(name, _HOOKS)}")
            if not self.implements(name):
                raise self._guard.fault(f"does not mark {name} with @hookimpl")
        if missing := [hook for hook in _REQUIRED if not self.implements(hook)]:
            raise self._guard.fault(f"lacks {', '.join(missing)}")

    def _require(self, hook: str, kind: type[T], **arguments: Any) -> T:
        if (value := self._call(hook, kind, **arguments)) is None:
            raise self._guard.fault(f"returned None from {hook}, not {kind.__name__}")
        return value

    def _call(self, hook: str, kind: type[T], *, may_refuse: bool = True, **arguments: object) -> T | None:
        with self._guard.running(f"raised in {hook}", may_refuse=may_refuse):
            value: T | None = getattr(self._hooks, hook)(**arguments)
        if value is not None and (misfit := next(misfits(value, kind), None)):
            raise self._guard.fault(f"returned the wrong type from {hook}: {misfit}")
        return value
