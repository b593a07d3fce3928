"""The user's Grok: its program, its folder and the router's settings for it."""

import os
from pathlib import Path

from attrs import field, frozen, validators

from router_core import EngineFailure, Reason, Setup

CREDENTIALS = ("XAI_API_KEY", "GROK_*API_KEY", "GROK_DEPLOYMENT_KEY", "GROK_AUTH", "GROK_AUTH_PROVIDER_*_TOKEN")


@frozen
class Settings:
    """The section [engines.grok]."""

    program: str | None = None
    model: str | None = None
    effort: str | None = None
    retries: int = field(default=3, validator=validators.ge(0))  # of one request to the model


def user_home(setup: Setup) -> Path:
    return Path(setup.env.get("GROK_HOME") or Path(setup.env.get("HOME") or Path.home(), ".grok")).absolute()


def locate(setup: Setup) -> Path:
    named = setup.env.get("GROK_BIN") or setup.settings.program
    name = os.path.expanduser(named or "grok")
    if os.sep in name and not os.path.isabs(name):
        raise _missing(f"{name} is relative. Give GROK_BIN or engines.grok.program as an absolute path.")
    found = Path(name) if os.path.isabs(name) else setup.which(name)
    installed = user_home(setup) / "bin/grok"  # where both of Grok's installers put the binary
    if not found and not named:
        found = installed
    if not (found and _is_program(found)):
        raise _missing(
            f"{name} was not found. Run `npm install -g @xai-official/grok`, or set GROK_BIN to the program's path."
        )
    if (found.resolve().parent / "grok-bootstrap.js").exists() and _is_script(found):
        # npm's launcher would unpack 166 MB into each home that it is given, and run whichever `node` is on PATH.
        if not _is_program(installed):
            raise _missing(f"{found} has not unpacked its binary yet. Run `grok --version` once.")
        return installed
    return found


def _is_program(path: Path) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)


def _is_script(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"#!"


def _missing(message: str) -> EngineFailure:
    return EngineFailure(Reason.ENGINE_MISSING, message)
