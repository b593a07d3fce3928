"""The shell that Grok is given for a worker's commands."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from router_core import Rights, Setup, command_prefix
from router_engine_grok.home import write
from router_engine_grok.program import CREDENTIALS

_RESTORED = ("HOME", "PATH", "SHELL", "GROK_HOME", "GROK_SHELL")


def install(home: Path, setup: Setup, rights: Rights, config: Mapping[str, Any]) -> dict[str, str]:
    """Write a `bash` that runs the real one with the caller's environment, less the keys. Return Grok's variables."""
    restored = (f"{name}={setup.env[name]}" for name in _RESTORED if name in setup.env)
    lines = ["#!/bin/sh", shlex.join(["unset", *_RESTORED, *_keys(setup, config)]), shlex.join(["export", *restored])]
    write(shell := home / "shell/bash", "\n".join([*lines, f'exec {shlex.join(real_shell(setup, rights))} "$@"\n']))
    # Grok looks for its shell in these three places. It runs `git` too, which must not be one that a worker planted.
    return {"GROK_SHELL": str(shell), "SHELL": str(shell), "PATH": f"{shell.parent}:{setup.trusted_path}"}


def real_shell(setup: Setup, rights: Rights) -> list[str]:
    return [*command_prefix(rights), _bash(setup)]


def interpreter(setup: Setup, program: Path) -> list[str]:
    """The words to put before a wrapper whose `env bash` would find our shell, and so lose the keys."""
    with program.open("rb") as file:
        found = re.fullmatch(rb"#!\s*\S*/env\s+(?:-S\s*)?bash((?:\s+[\w-]+)*)\s*", file.readline(256))
    return [_bash(setup), *found[1].decode().split()] if found else []


def _bash(setup: Setup) -> str:
    return str(setup.which("bash") or "/bin/bash")


def _keys(setup: Setup, config: Mapping[str, Any]) -> list[str]:
    globs = list(CREDENTIALS)
    for model in (*config.get("model", {}).values(), *config.get("model_providers", {}).values()):
        named = model.get("env_key", [])
        globs += [named] if isinstance(named, str) else named
    return list(filter(str.isidentifier, setup.variables(globs)))
