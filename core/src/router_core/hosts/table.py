"""All that differs between the hosts."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from attrs import field, frozen

SERVER = "router"
PRE_APPROVED = ("delegate", "resume", "cancel", "accept", "mode")  # never `approve` or `undo`


@frozen(kw_only=True)
class Host:
    name: str  # also its program's, and with a dot its default folder's
    folder_variable: str
    rules_files: tuple[str, ...]  # it obeys only the first that is not empty
    agents_folder: str | None = None

    registry: str  # the file that lists its MCP servers
    registry_in_home: bool = False  # unless `folder_variable` is set
    registry_part: str
    server_settings: Mapping[str, Any] = field(factory=dict)
    forwarding_key: str | None = None  # lists the variables that a server may see, if it does not see all

    marketplace_file: str
    marketplace_settings: Mapping[str, Any] = field(factory=dict)
    plugin_file: str

    client: str  # its name in MCP
    call_seconds: int  # how long a tool call waits for a run
    chat_key: str  # holds the chat's id, in `chat_file` or else in a call's `_meta`
    chat_file: str | None = None

    def folder(self, env: Mapping[str, str]) -> Path:
        """Links are not followed, so an installation is still found after the folder moves and leaves one."""
        return Path(os.path.abspath(env.get(self.folder_variable) or _home(env) / f".{self.name}"))

    def registry_file(self, env: Mapping[str, str]) -> Path:
        in_home = self.registry_in_home and not env.get(self.folder_variable)
        return (_home(env) if in_home else self.folder(env)) / self.registry


HOSTS = (
    Host(
        name="claude",
        folder_variable="CLAUDE_CONFIG_DIR",
        rules_files=("CLAUDE.md",),
        agents_folder="agents",
        registry=".claude.json",
        registry_in_home=True,
        registry_part="json",
        server_settings={"type": "stdio"},
        marketplace_file=".claude-plugin/marketplace.json",
        marketplace_settings={"owner": {"name": SERVER}},
        plugin_file=".claude-plugin/plugin.json",
        client="claude-code",
        call_seconds=280,
        # A server outlives `/clear`, so the chat id in its environment goes stale. The one in this file does not.
        chat_key="sessionId",
        chat_file="sessions/{pid}.json",
    ),
    Host(
        name="codex",
        folder_variable="CODEX_HOME",
        rules_files=("AGENTS.override.md", "AGENTS.md"),
        registry="config.toml",
        registry_part="toml",
        server_settings={
            "startup_timeout_sec": 30,
            "tool_timeout_sec": 300,
            # `codex exec` cancels every call that would need a person's approval.
            "tools": {name: {"approval_mode": "approve"} for name in PRE_APPROVED},
        },
        forwarding_key="env_vars",
        marketplace_file=".agents/plugins/marketplace.json",
        plugin_file=".codex-plugin/plugin.json",
        client="codex-mcp-client",
        call_seconds=280,
        chat_key="threadId",
    ),
)


def _home(env: Mapping[str, str]) -> Path:
    return Path(env.get("HOME") or Path.home()).resolve()
