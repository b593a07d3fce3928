"""The user's settings, and what a repository may add to them."""

from pathlib import Path
from typing import Any

from attrs import field, frozen
from attrs.validators import ge, gt, in_, le, optional

from router_core.values.request import MAX_REWORK
from router_core.values.rights import Sandbox
from router_core.values.snapshots import SnapshotPolicy
from router_core.values.task import Kind

CONFIG_VERSION = 1

SENSITIVE = (
    *("migrations", "migrate", "alembic", "auth", "auth.*", "auth_*", "*_auth.*", "authn*", "authz*", "oauth*"),
    *("authenticat*", "authoriz*", "permission*", "secret*", "credential*", ".env", ".env.*", "*.pem", "*.key"),
    *(".github/workflows", ".gitlab-ci.yml", ".circleci", ".ci", "Jenkinsfile", ".husky", ".envrc", ".router.toml"),
)


@frozen
class Retention:
    days: float = field(default=30, validator=gt(0))
    max_mb: float = field(default=2000, validator=gt(0))


@frozen
class McpGrants:
    """What a lead may ask for over MCP, where no person sees the command line."""

    allow_full_access: bool = False
    allow_network: bool = False
    allow_add_dirs: bool = False
    workspaces: tuple[Path, ...] = ()


@frozen
class Config:
    version: int = field(default=CONFIG_VERSION, validator=in_([CONFIG_VERSION]))
    checks: tuple[str, ...] = ()
    timeout: float = field(default=7200, validator=gt(0))
    idle_timeout: float = field(default=1800, validator=gt(0))
    check_timeout: float = field(default=1800, validator=gt(0))
    rework: int = field(default=2, validator=[ge(0), le(MAX_REWORK)])
    review: bool = False
    sensitive: tuple[str, ...] = SENSITIVE
    fallback: bool = True
    ask_model: bool = True
    routes: dict[Kind, str] = field(factory=dict)
    disabled: tuple[str, ...] = ()
    withhold: tuple[str, ...] = ()
    notify: tuple[str, ...] = ()
    research_log: Path | None = None
    retention: Retention = Retention()
    snapshot: SnapshotPolicy = SnapshotPolicy()
    mcp: McpGrants = McpGrants()
    engines: dict[str, dict[str, Any]] = field(factory=dict)


@frozen
class ProjectConfig:
    """A repository's `.router.toml`. `checks` replaces the user's, other lists add, and the rest are ceilings."""

    version: int = field(default=CONFIG_VERSION, validator=in_([CONFIG_VERSION]))
    checks: tuple[str, ...] = ()
    sensitive: tuple[str, ...] = ()
    precious: tuple[str, ...] = ()
    disabled: tuple[str, ...] = ()
    withhold: tuple[str, ...] = ()
    sandbox: Sandbox = Sandbox.DANGER_FULL_ACCESS
    network: bool = True
    review: bool = False
    fallback: bool = True
    ask_model: bool = True
    timeout: float | None = field(default=None, validator=optional(gt(0)))
    idle_timeout: float | None = field(default=None, validator=optional(gt(0)))
    check_timeout: float | None = field(default=None, validator=optional(gt(0)))
    rework: int | None = field(default=None, validator=optional(ge(0)))
