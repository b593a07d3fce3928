"""What `router doctor` says about Grok."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from router_core import Diagnosis, EngineFailure, Rights, Setup, run_program
from router_engine_grok.home import list_models
from router_engine_grok.shell import real_shell

_TESTED = "1.0.41"
_OPEN_A_SOCKET = "exec 3<>/dev/udp/127.0.0.1/9"  # sends nothing


def diagnose(setup: Setup) -> list[Diagnosis]:
    models = list_models(setup)
    version = _run([models.argv[0], "--version"], setup, models.env).strip()
    if not (number := re.match(r"grok (\d\S*)", version)):
        return [Diagnosis("version", "problem", version[:200] or "no answer", "npm install -g @xai-official/grok")]
    # The first call renews a login but reports it as it was before, so the second is the one to read.
    _run(models.argv, setup, models.env)
    listing = _run(models.argv, setup, {**models.env, "GROK_AUTH_EARLY_INVALIDATION_SECS": "0"})
    names = re.findall(r"^ +[*-] (.+)", listing, re.MULTILINE)
    return [
        Diagnosis("version", "ok", number[1] if number[1] == _TESTED else f"{number[1]} (tested with {_TESTED})"),
        _login(listing.partition("\n")[0][:200]),
        Diagnosis("models", "ok" if names else "unknown", ", ".join(names) or "none listed"),
        _network(setup),
    ]


def _login(line: str) -> Diagnosis:
    if "not authenticated" in line:
        return Diagnosis("login", "problem", line, "grok login")
    if "using" in line or "logged in" in line:
        return Diagnosis("login", "ok", f"{line} Not tried against the service.")
    return Diagnosis("login", "unknown", line or "no answer")


def _network(setup: Setup) -> Diagnosis:
    """Writes are held by the router's own sandbox, which has its own line."""
    try:
        said = _run([*real_shell(setup, Rights()), "-c", _OPEN_A_SOCKET], setup, {"LC_ALL": "C"})
    except EngineFailure as error:
        return Diagnosis("sandbox", "problem", str(error), "router delegate --network")
    if "socket: Operation not permitted" in said:
        return Diagnosis("sandbox", "ok", "a command was refused a socket; writes rest on the router's sandbox")
    cause = said.strip().rpartition("\n")[2][:200] or "a command could open a socket"
    return Diagnosis("sandbox", "problem", cause, "use an x86-64 or ARM64 kernel with seccomp")


def _run(argv: Sequence[str | Path], setup: Setup, env: Mapping[str, str]) -> str:
    try:
        done = run_program(argv, env={**setup.env, **env}, cwd=setup.state, timeout=20)
    except OSError as error:
        return str(error)
    return done.stdout.decode(errors="replace") + done.stderr
