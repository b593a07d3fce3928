"""Finds the Codex program, and asks it short questions."""

import importlib.util
import json
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from router_core import EngineFailure, Reason, Setup, run_program

INSTALL = "npm install -g @openai/codex"

_CACHE_SECONDS = 24 * 3600


def locate(setup: Setup) -> Path:
    if named := setup.env.get("CODEX_BIN") or setup.settings.program:
        source = "CODEX_BIN" if setup.env.get("CODEX_BIN") else "engines.codex.program"
        found = Path(named).expanduser() if os.sep in named else setup.which(named)
        if found and not found.is_absolute():
            raise EngineFailure(Reason.ENGINE_MISSING, f"{named} is relative. Give {source} as an absolute path.")
        if not (found and found.is_file() and os.access(found, os.X_OK)):
            raise EngineFailure(Reason.ENGINE_MISSING, f"{source} names {named}, which is not a program. Correct it.")
    elif not (found := setup.which("codex") or _from_pypi()):
        raise EngineFailure(Reason.ENGINE_MISSING, f"Codex is not installed. Run: {INSTALL}")
    return _behind_launcher(found.resolve()) or found


def bundled_bubblewrap(program: Path) -> Path | None:
    bwrap = program.resolve().parent.parent / "codex-resources/bwrap"
    return bwrap if bwrap.is_file() else None


def ask(setup: Setup, *args: str) -> tuple[bool, str]:
    """Run a subcommand away from any project. Return whether it succeeded, and its output or else its complaint."""
    env = {**setup.env, "PATH": setup.trusted_path}
    done = run_program([locate(setup), *args], env=env, cwd=Path("/"), timeout=15)
    output = done.stdout.decode(errors="replace") if done.exit_code == 0 else ""
    return done.exit_code == 0, (output or done.stderr).strip()


def version(setup: Setup) -> tuple[int, ...]:
    """Empty if the program does not say."""

    def read() -> list[int]:
        found = re.match(r"\S+ (\d+)\.(\d+)\.(\d+)", ask(setup, "--version")[1])
        return list(map(int, found.groups())) if found else []

    return tuple(cached(setup, "version", read))


def is_current(setup: Setup) -> bool:
    """Whether this release has `agents.enabled`, which is fatal in 0.144, and to leave its config alone."""
    return version(setup) >= (0, 173)


def cached(setup: Setup, name: str, compute: Callable[[], Any], *depends_on: Path) -> Any:
    """Keep a non-empty answer for a day, or until the program or one of the given files changes."""
    files = [path for path in (locate(setup), *depends_on) if path.exists()]
    key = [[str(path), path.stat().st_ctime_ns] for path in files]
    cache = setup.state / f"{name}.json"
    with suppress(OSError, ValueError):
        match json.loads(cache.read_bytes()):
            case [kept_key, value] if kept_key == key and time.time() - cache.stat().st_mtime < _CACHE_SECONDS:
                return value
    if value := compute():
        setup.state.mkdir(mode=0o700, parents=True, exist_ok=True)
        cache.write_text(json.dumps([key, value]))  # a reader that meets half of it just asks Codex again
    return value


def _from_pypi() -> Path | None:
    spec = importlib.util.find_spec("codex_cli_bin")
    return Path(spec.origin).parent / "bin/codex" if spec and spec.origin else None


def _behind_launcher(launcher: Path) -> Path | None:
    """npm's `codex` is a Node script that only starts a native program, some tens of milliseconds later."""
    if launcher.name != "codex.js":
        return None
    package = launcher.parent.parent
    native = f"codex-{sys.platform}-{'x64' if os.uname().machine == 'x86_64' else 'arm64'}"
    scopes = package / "node_modules/@openai", package.parent
    return next((program for scope in scopes for program in scope.glob(f"{native}/vendor/*/bin/codex")), None)
