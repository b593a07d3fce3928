"""Homes of the router's own for Grok: the user's models and login, and none of their hooks, plugins or servers."""

import json
import shutil
import time
import tomllib
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import frozen

from router_core import EngineFailure, Invocation, Reason, Setup
from router_engine_grok.program import locate, user_home

_KEPT_SETTINGS = (
    "auth auth_provider disable_web_search endpoints features grok_com_config model model_providers models "
    "permission privacy shell_environment_policy telemetry"
)
_POLICY_FILES = ("managed_config.toml", "requirements.toml")
_KEEP_THREADS_SECONDS = 30 * 86400
_LOGIN_MARGIN_SECONDS = 7500  # a little over a run's default time limit


@frozen
class Thread:
    """Each thread has a home of its own, so that no worker can read or rewrite another's conversation."""

    id: str
    home: Path

    @property
    def sessions(self) -> Path:
        return self.home / "sessions"

    @property
    def saved(self) -> Path | None:
        """Grok's folder for the conversation, once it has begun."""
        return next((found.parent for found in self.sessions.glob(f"*/{self.id}/summary.json")), None)

    @classmethod
    def named(cls, setup: Setup, thread_id: str) -> "Thread":
        return cls(thread_id, setup.state / "threads" / thread_id)

    @classmethod
    def open(cls, setup: Setup, thread_id: str | None) -> "Thread":
        thread = cls.named(setup, thread_id or str(uuid.uuid4()))
        if thread_id and not thread.saved:  # Grok would look for it online, and start signing in
            raise EngineFailure(Reason.ENGINE_ERROR, f"Grok's thread {thread_id} is gone. Delegate the task afresh.")
        thread.sessions.mkdir(parents=True, exist_ok=True)
        thread.home.touch()
        for other in thread.home.parent.iterdir():
            with suppress(FileNotFoundError):  # another run may be removing it too
                if other.stat().st_mtime < time.time() - _KEEP_THREADS_SECONDS:
                    shutil.rmtree(other, ignore_errors=True)
        return thread


def user_settings(setup: Setup) -> dict[str, Any]:
    path = user_home(setup) / "config.toml"
    try:
        config = tomllib.loads(path.read_text("utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (OSError, ValueError) as error:
        raise EngineFailure(Reason.ENGINE_ERROR, f"{path} cannot be read: {error}") from error
    return {name: config[name] for name in _KEPT_SETTINGS.split() if name in config}


def furnish(home: Path, setup: Setup, config: Mapping[str, Any]) -> dict[str, str]:
    """Make `home` a home with this configuration, and return the variables that send Grok there."""
    write(home / "config.toml", "".join(f"{_toml(name)} = {_toml(value)}\n" for name, value in config.items()))
    for name in _POLICY_FILES:
        if (policy := user_home(setup) / name).exists():
            with suppress(FileExistsError):
                (home / name).symlink_to(policy)
    return {"GROK_HOME": str(home), "GROK_AUTH_PATH": str(login_file(setup)), "GROK_DISABLE_AUTOUPDATER": "1"}


def login_file(setup: Setup) -> Path:
    return Path(setup.env.get("GROK_AUTH_PATH") or user_home(setup) / "auth.json").absolute()


def list_models(setup: Setup) -> Invocation:
    """`grok models`, which on its way renews a login that would run out during a turn."""
    env = furnish(setup.state / "home", setup, user_settings(setup))
    env["GROK_AUTH_EARLY_INVALIDATION_SECS"] = str(_LOGIN_MARGIN_SECONDS)
    return Invocation([str(locate(setup)), "models"], env)


def write(path: Path, text: str) -> None:
    """Replace a file at one stroke, as a Grok may be reading it. It is executable, and the owner's alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(uuid.uuid4().hex)
    draft.touch(0o700)
    draft.write_text(text, "utf-8", "surrogateescape")
    draft.replace(path)


def _toml(value: object) -> str:
    match value:
        case dict():
            return "{" + ", ".join(f"{_toml(key)} = {_toml(each)}" for key, each in value.items()) + "}"
        case list():
            return "[" + ", ".join(map(_toml, value)) + "]"
        case str() | bool():
            return json.dumps(value, ensure_ascii=False)
    return str(value)
