"""A model's highest effort. Grok tells its levels only on refusing one, which it does before calling the model."""

import re
from pathlib import Path
from urllib.parse import quote

from router_core import Setup
from router_engine_grok.home import user_settings, write


def highest(setup: Setup, model: str | None) -> str:
    note = _note(setup, model)
    return note.read_text() if note.exists() else "xhigh"


def learn(setup: Setup, model: str | None, error: str) -> bool:
    """Remember the level that a refusal names first. Return whether `error` was one."""
    if refusal := re.match(r"--effort\S* unknown effort level .*; use one of: (\w+)", error):
        write(_note(setup, model), refusal[1])
    return bool(refusal)


def _note(setup: Setup, model: str | None) -> Path:
    name = model or user_settings(setup).get("models", {}).get("default", "default")
    return setup.state / "efforts" / f"{quote(name, safe='')}.txt"
