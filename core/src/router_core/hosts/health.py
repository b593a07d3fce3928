"""Says whether an installation is whole. It changes nothing."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from router_core.errors import RouterError
from router_core.home import Home
from router_core.hosts.edits import find_part
from router_core.hosts.ledger import Ledger, ledger_file, read_ledger
from router_core.hosts.table import HOSTS, Host
from router_core.processes import find_program
from router_core.values.turn import Diagnosis


def diagnose_hosts(env: Mapping[str, str]) -> list[Diagnosis]:
    return [_diagnose(host, env) for host in HOSTS]


def is_present(host: Host, env: Mapping[str, str]) -> bool:
    return host.folder(env).is_dir() or bool(find_program(host.name, env.get("PATH", "")))


def faults(ledger: Ledger) -> Iterator[str]:
    for name, entry in ledger.entries.items():
        try:
            part = find_part(Path(name), entry.kind)
        except (RouterError, OSError) as error:
            yield str(error)
            continue
        if part is None:
            yield f"{name} is missing" if entry.kind == "file" else f"{name} lacks the router's part"
        elif isinstance(part, dict) and not os.access(str(part.get("command")), os.X_OK):
            yield f"{name} starts the server with {part.get('command')}, which is gone"


def _diagnose(host: Host, env: Mapping[str, str]) -> Diagnosis:
    subject, folder, command = f"{host.name} host", host.folder(env), f"router install --host {host.name}"
    try:
        ledger = read_ledger(ledger_file(Home(env).state, host.name, folder))
    except (RouterError, OSError) as error:
        return Diagnosis(subject, "problem", str(error))
    if fault := next(faults(ledger), None):
        return Diagnosis(subject, "problem", fault, command)
    if ledger.entries:
        return Diagnosis(subject, "ok", f"installed in {folder}")
    if is_present(host, env):
        return Diagnosis(subject, "unknown", "not set up as a lead, unless by a plugin", command)
    return Diagnosis(subject, "ok", "not on this machine")
