"""The surroundings of work on one checkout: config, engines, confinement and memory."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from router_core.config import structure_section
from router_core.errors import UsageError, suggestion
from router_core.home import Home
from router_core.plugins.engine import Engine
from router_core.plugins.loader import Plugins
from router_core.processes import trusted_path
from router_core.routing.bidding import collect_offers
from router_core.runs.environment import scrubbed
from router_core.runs.memory import Memory
from router_core.runs.sandbox import Sandboxer
from router_core.runs.store import Store
from router_core.values.config import Config
from router_core.values.lead import Lead
from router_core.values.task import CONTROLLER, Kind, Offer, Reading, Task
from router_core.values.turn import EngineFailure, Setup


class Context:
    def __init__(
        self,
        env: Mapping[str, str],
        home: Home,
        store: Store,
        lead: Lead,
        checkout: Path,
        config: Config,
        add_dirs: tuple[Path, ...],
    ) -> None:
        self.env = env
        self.home = home
        self.store = store
        self.lead = lead
        self.checkout = checkout
        self.config = config
        self.memory = Memory(store, lead)
        self.writable = (checkout, *add_dirs)
        self._setups: dict[str, Setup] = {}

    @cached_property
    def trusted_env(self) -> dict[str, str]:
        """For what the router itself starts, which is not confined."""
        return {**self.env, "PATH": trusted_path(self.env, self.writable)}

    @cached_property
    def plugins(self) -> Plugins:
        return Plugins(self.config.disabled)

    @cached_property
    def sandboxer(self) -> Sandboxer:
        return Sandboxer(self.trusted_env, self.checkout, self.bundled_bubblewrap)

    def bundled_bubblewrap(self) -> Path | None:
        for engine in self.plugins:
            with suppress(EngineFailure):
                if engine.implements("router_bubblewrap") and (found := engine.bubblewrap(self.setup(engine))):
                    return found
        return None

    def environment(self, engine: Engine | None = None) -> dict[str, str]:
        """For this engine's worker, or for a check."""
        vendor = engine and engine.info.vendor
        return scrubbed(
            self.env,
            vendors={glob for each in self.plugins for glob in each.info.credentials},
            own={glob for each in self.plugins if each.info.vendor == vendor for glob in each.info.credentials},
            withheld=self.config.withhold,
        )

    def setup(self, engine: Engine) -> Setup:
        if (vendor := engine.info.vendor) not in self._setups:
            state, settings = self.home.state / "engines" / vendor, self._settings(engine)
            self._setups[vendor] = Setup(self.environment(engine), state, self.checkout, settings, self.writable)
        return self._setups[vendor]

    def check_engine_names(self) -> None:
        """Naming an uninstalled engine is harmless, but nearly naming an installed one is a mistake."""
        vendors = {engine.info.vendor for engine in self.plugins}
        for section in self.config.engines:
            if section.lower() not in vendors and (hint := suggestion(section, vendors)):
                raise UsageError(f"{self.home.config_file}: engines.{section} names no vendor{hint}")
        for name in self.plugins.disabled.difference(self.plugins.provided):
            if hint := suggestion(name, self.plugins.provided, likeness=0.85):
                raise UsageError(f"the config key `disabled` names {name}, which is no engine or vendor{hint}")
        for engine in self.plugins:
            self.setup(engine)

    def check_route(self, kind: Kind) -> None:
        if (preferred := self.config.routes.get(kind, CONTROLLER)) not in (CONTROLLER, *self.plugins.disabled):
            try:
                self.plugins.require(preferred)
            except UsageError as error:
                raise UsageError(f"{self.home.config_file}: routes.{kind}: {error}") from None

    def offers(self, task: Task, reading: Reading, *, heed_outages: bool = True) -> list[Offer]:
        def obstacle(engine: Engine) -> str | None:
            outage = heed_outages and self.memory.outage(engine.info.vendor)
            return self.missing(engine) or (f"set aside for now ({outage})" if outage else None)

        preferred = self.config.routes.get(reading.kind)
        return collect_offers(self.plugins, task, reading, preferred=preferred, obstacle=obstacle)

    def missing(self, engine: Engine) -> str | None:
        try:
            engine.locate(self.setup(engine))
        except EngineFailure as error:
            return str(error)
        return None

    def _settings(self, engine: Engine) -> Any:
        vendor = engine.info.vendor
        section = next((table for name, table in self.config.engines.items() if name.lower() == vendor), {})
        kind = engine.info.settings
        if section and not any(each.info.settings for each in self.plugins if each.info.vendor == vendor):
            raise UsageError(f"{self.home.config_file}: engines.{vendor} takes no settings")
        return kind and structure_section(section, kind, self.home.config_file, f"engines.{vendor}.")
