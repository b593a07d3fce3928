"""Config overrides that hold Codex to a turn's rights, whatever the user's or the repository's config says."""

from pathlib import Path
from typing import Any

from router_core import Turn
from router_engine_codex.home import CodexConfig, codex_home
from router_engine_codex.program import is_current
from router_engine_codex.roots import Roots

_PROFILE = "router-read-only-network"
# Each of these acts outside the sandbox.
_OUTSIDE_FEATURES = ("apps", "plugins", "browser_use", "computer_use", "skill_mcp_dependency_install")
_TOOL_FEATURES = ("shell_tool", "view_image", "image_generation", "sleep_tool", "goals")


def sandbox_flags(turn: Turn) -> list[str]:
    """`--sandbox` beats every configured mode and profile. Allow rules would let commands out of the sandbox."""
    flags = [] if _needs_profile(turn) else ["--sandbox", turn.rights.sandbox.value]
    return [*flags, "--ignore-rules"] if turn.rights.confined else flags


def overrides(turn: Turn, config: CodexConfig, roots: Roots) -> dict[str, Any]:
    rights = turn.rights
    current = is_current(turn.setup)
    values: dict[str, Any] = {
        "approval_policy": "never",  # a request to leave the sandbox is refused, never put to a reviewing model
        "approvals_reviewer": "user",
        "sandbox_workspace_write.network_access": rights.network,
        "sandbox_workspace_write.writable_roots": [
            str(folder) for folder in (*roots.added, roots.private_temp) if folder
        ],
        "features.shell_snapshot": False,  # it would bring back the withheld keys that ~/.bashrc exports
        "projects": _trust(turn, config, current),
        "features.multi_agent": False,
    }
    if roots.private_temp:
        values |= {f"sandbox_workspace_write.exclude_{temp}": True for temp in ("slash_tmp", "tmpdir_env_var")}
    if current:
        values["agents.enabled"] = False
    if _needs_profile(turn):
        values["default_permissions"] = _PROFILE
        values[f"permissions.{_PROFILE}"] = {"extends": ":read-only", "network": {"enabled": True}}
    if rights.confined:
        unwanted = [name for name in config.names("mcp_servers") if name not in turn.setup.settings.mcp_servers]
        values["mcp_servers"] = {name: {"enabled": False} for name in unwanted}
        values |= {f"features.{feature}": False for feature in _OUTSIDE_FEATURES}
        if not rights.network:
            values["web_search"] = "disabled"
    if not turn.reads_checkout:
        values |= {f"features.{feature}": False for feature in _TOOL_FEATURES}
    return {key: value for key, value in values.items() if value != {}}


def skipped_instructions(turn: Turn) -> list[Path]:
    """The AGENTS.md files that Codex may leave out, because `overrides` marks the project as untrusted."""
    if not _has_project_config(turn):
        return []
    found = ([folder / name for name in ("AGENTS.override.md", "AGENTS.md")] for folder in _project_folders(turn))
    return [file for files in found if (file := next(filter(Path.is_file, files), None))]


def _needs_profile(turn: Turn) -> bool:
    """No sandbox mode is read-only with a network."""
    return turn.rights.network and not turn.rights.writes


def _project_folders(turn: Turn) -> list[Path]:
    return [*(folder for folder in reversed(turn.cwd.parents) if folder.is_relative_to(turn.setup.checkout)), turn.cwd]


def _has_project_config(turn: Turn) -> bool:
    folders = {folder / ".codex" for folder in _project_folders(turn)} - {codex_home(turn.setup)}
    return any(any(folder.glob("*")) for folder in folders)


def _trust(turn: Turn, config: CodexConfig, current: bool) -> dict[str, Any]:
    folders = list(map(str, _project_folders(turn)))
    if _has_project_config(turn):  # a worker may have written it, and it can name programs that run unconfined
        return {folder: {"trust_level": "untrusted"} for folder in folders}
    if current or any(config.text("projects", folder, "trust_level") for folder in (folders[0], folders[-1])):
        return {}
    return {str(turn.cwd): {"trust_level": "trusted"}}  # or Codex would write just this to the user's config
