"""Codex's own folder and configuration, which the router reads and never writes."""

import tomllib
from pathlib import Path
from typing import Any

from router_core import EngineFailure, Reason, Setup


def codex_home(setup: Setup) -> Path:
    default = Path(setup.env.get("HOME") or Path.home(), ".codex")
    return Path(setup.env.get("CODEX_HOME") or default).absolute()


class CodexConfig:
    """The system's `config.toml` with the user's over it."""

    def __init__(self, setup: Setup) -> None:
        self._layers = [_read(folder / "config.toml") for folder in (Path("/etc/codex"), codex_home(setup))]

    def text(self, *keys: str) -> str | None:
        return next((value for value in reversed(self._values(keys)) if isinstance(value, str)), None)

    def names(self, *table: str) -> list[str]:
        return sorted({name for value in self._values(table) if isinstance(value, dict) for name in value})

    def _values(self, keys: tuple[str, ...]) -> list[Any]:
        values: list[Any] = self._layers
        for key in keys:
            values = [value[key] for value in values if isinstance(value, dict) and key in value]
        return values


def _read(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise EngineFailure(Reason.ENGINE_ERROR, f"Codex's {path} cannot be read: {error}. Mend it.") from None
