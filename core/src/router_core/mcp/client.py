"""Works out who is calling, and how long it will wait."""

import json
import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from router_core.hosts.table import HOSTS
from router_core.leads import CHAT_VARIABLES, detect_lead
from router_core.values.lead import Lead

_STRANGER_SECONDS = 45  # some clients give up after a minute, whatever progress is reported
_LIMIT_VARIABLE = "MCP_TOOL_TIMEOUT"  # in milliseconds
_OWN_CHAT = os.urandom(8).hex()


def identify(client: str, meta: Mapping[str, Any], env: Mapping[str, str]) -> tuple[Lead, float]:
    """A client that names no chat counts as one, for as long as its server lives."""
    host = next((host for host in HOSTS if host.client == client), None)
    seconds: float = host.call_seconds if host else _STRANGER_SECONDS
    if env.get(_LIMIT_VARIABLE, "").isdecimal():
        seconds = min(seconds, int(env[_LIMIT_VARIABLE]) / 1000 * 0.8)
    host = host or next((host for host in HOSTS if not host.chat_file and host.chat_key in meta), None)
    if not host:
        return Lead(None, detect_lead(env).chat or _OWN_CHAT), seconds
    facts = meta
    if host.chat_file:
        with suppress(OSError, ValueError):
            facts = json.loads((host.folder(env) / host.chat_file.format(pid=os.getppid())).read_bytes())
    chat = facts.get(host.chat_key) or env.get(CHAT_VARIABLES[host.name])
    return Lead(host.name, chat and str(chat)), seconds
