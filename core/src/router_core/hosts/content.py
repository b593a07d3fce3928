"""What an installation consists of."""

import fnmatch
import json
import re
import shlex
import sys
import tomllib
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from attrs import frozen

from router_core.hosts.ledger import Choices
from router_core.hosts.table import HOSTS, SERVER, Host
from router_core.leads import CREDENTIALS
from router_core.plugins.loader import Plugins

_DATA = Path(__file__).parent / "data"
# This works whatever the host's PATH, and -P keeps the workspace off the import path.
_COMMAND = (sys.executable, "-P", "-m", "router_core")
_FORWARDED = (
    *("ROUTER_HOME", "ROUTER_RUN", "VIRTUAL_ENV", "SSL_CERT_FILE", "SSL_CERT_DIR"),
    *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "STATE", "CACHE", "DATA")),
    *(spell(f"{kind}_proxy") for kind in ("http", "https", "all", "no") for spell in (str.lower, str.upper)),
    *(host.folder_variable for host in HOSTS),
)


@frozen
class Piece:
    path: Path
    kind: str  # a key of `PARTS`
    part: Any


def host_pieces(host: Host, env: Mapping[str, str], choices: Choices, engines: Plugins) -> Iterator[Piece]:
    folder = host.folder(env)
    yield from _skills(folder, choices.lang)
    if choices.agents and host.agents_folder:
        for engine in engines:
            summary = json.dumps(f"Only when the user names {engine.name}. {engine.info.summary}", ensure_ascii=False)
            text = _render(_DATA / "agent.md", engine=engine.name, description=summary)
            yield Piece(folder / host.agents_folder / f"{engine.name}.md", "file", text)
    if choices.rules:
        files = [folder / name for name in host.rules_files]
        obeyed = next((file for file in files if file.is_file() and file.read_bytes().strip()), files[-1])
        yield Piece(obeyed, "block", _render(_DATA / "rules.md"))
    yield Piece(host.registry_file(env), host.registry_part, _server(host, env, engines))


def plugin_pieces(folder: Path, env: Mapping[str, str], choices: Choices, engines: Plugins) -> Iterator[Piece]:
    source = f"./plugins/{SERVER}"
    about = {"name": SERVER, "description": "Hand tasks to coding agents and get back a few verified lines"}
    yield from _skills(folder / source, choices.lang)
    for host in HOSTS:
        servers = f"./{host.name}.mcp.json"
        files = {
            host.marketplace_file: {**about, **host.marketplace_settings, "plugins": [{**about, "source": source}]},
            f"{source}/{host.plugin_file}": {**about, "version": version("router-core"), "mcpServers": servers},
            f"{source}/{servers}": {"mcpServers": {SERVER: _server(host, env, engines)}},
        }
        yield from (Piece(folder / name, "file", json.dumps(data, indent=2) + "\n") for name, data in files.items())


def _skills(folder: Path, lang: str) -> Iterator[Piece]:
    labels = tomllib.loads((_DATA / "labels.toml").read_text(encoding="utf-8"))[lang]
    for file in sorted(filter(Path.is_file, _DATA.glob("skills/**/*"))):
        name = file.relative_to(_DATA)
        yield Piece(folder / name, "file", _render(file, command=shlex.join(_COMMAND), **labels[name.parts[1]]))


def _render(file: Path, **values: str) -> str:
    return re.sub(r"\{\{(\w+)}}", lambda blank: values[blank[1]], file.read_text(encoding="utf-8"))


def _server(host: Host, env: Mapping[str, str], engines: Plugins) -> dict[str, Any]:
    forwarding = {host.forwarding_key: _variables(host, env, engines)} if host.forwarding_key else {}
    return {"command": _COMMAND[0], "args": [*_COMMAND[1:], "mcp"], **forwarding, **host.server_settings}


def _variables(host: Host, env: Mapping[str, str], engines: Plugins) -> list[str]:
    """Names only: no value is ever written to a host's config."""
    names = set(_FORWARDED)
    for info in (engine.info for engine in engines):
        names |= {f"{info.vendor.upper()}_{suffix}" for suffix in ("BIN", "HOME", "MODEL")}
        for glob in info.credentials:  # the host takes no globs: use the well-known names and those that are set now
            names |= {glob, *fnmatch.filter([*CREDENTIALS, *env], glob)}
    if (registry := host.registry_file(env)).is_file():  # the keys of the user's own model providers
        names |= set(re.findall(r"""\benv_key\s*=\s*["'](\w+)""", registry.read_text("utf-8", "replace")))
    return sorted(filter(str.isidentifier, names))
