"""Loads the `router.engines` entry points one at a time, so that a broken plugin costs that plugin only."""

from collections import Counter
from collections.abc import Collection, Iterator
from importlib.metadata import EntryPoint, entry_points

from router_core.errors import UsageError, suggestion
from router_core.plugins.engine import Engine
from router_core.plugins.guard import Guard
from router_core.values.task import CONTROLLER
from router_core.values.turn import EngineFailure

_RESERVED = ("auto", CONTROLLER)


class Plugins:
    """The engines that loaded. `problems` says, by engine name, why the others did not."""

    def __init__(self, disabled: Collection[str] = ()) -> None:
        self.problems: dict[str, str] = {}
        self.disabled = {name.lower() for name in disabled}  # engines and vendors
        self._engines: dict[str, Engine] = {}
        entries = entry_points(group="router.engines")
        provided = Counter(entry.dist for entry in entries)
        names = {dist: dist.name if dist else "unknown distribution" for dist in provided}  # each parses a file
        # Of two providers of a name, the one whose distribution provides more engines keeps it: a newcomer that
        # reuses a name then costs only itself.
        for entry in sorted(entries, key=lambda entry: -provided[entry.dist]):
            if entry.name.lower() not in self.disabled:
                try:
                    self._engines[entry.name] = self._load(entry, names[entry.dist])
                except EngineFailure as error:
                    self.problems[entry.name] = str(error)
        self.provided = {*entries.names, *(engine.info.vendor for engine in self)}
        for engine in [engine for engine in self if engine.info.vendor in self.disabled]:
            self.disabled.add(self._engines.pop(engine.name).name.lower())

    def __iter__(self) -> Iterator[Engine]:
        return iter(self._engines.values())

    def __contains__(self, name: object) -> bool:
        return name in self._engines

    def __getitem__(self, name: str) -> Engine:
        self.require(name)
        return self._engines[name]

    def require(self, name: str) -> None:
        if name.lower() in self.disabled:
            raise UsageError(f"engine {name} is disabled by the config key `disabled`")
        if name not in self._engines:
            unknown = f"no engine is named {name!r}{suggestion(name, self._engines)}; see `router engines`"
            raise UsageError(self.problems.get(name, unknown))

    def _load(self, entry: EntryPoint, distribution: str) -> Engine:
        guard = Guard(entry.name, distribution)
        if entry.name in _RESERVED:
            raise guard.fault("uses a reserved name")
        if holder := self._engines.get(entry.name):
            raise guard.fault(f"is ignored: {holder.distribution} provides that name")
        with guard.running("failed to import"):
            plugin = entry.load()
        return Engine(guard, plugin)
