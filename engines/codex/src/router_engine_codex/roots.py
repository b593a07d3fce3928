"""The folders that Codex's sandbox leaves writable. It guards a `.git` only at the top of each."""

import os
from pathlib import Path

from attrs import frozen

from router_core import Sandbox, Turn, git_paths
from router_engine_codex.home import codex_home

GUARDED = (".agents", ".aws", ".codex", ".git")


@frozen
class Roots:
    added: tuple[Path, ...] = ()  # besides the working directory
    private_temp: Path | None = None  # takes the place of /tmp and $TMPDIR


def writable_roots(turn: Turn) -> Roots:
    if turn.rights.sandbox is not Sandbox.WORKSPACE_WRITE:
        return Roots()
    setup = turn.setup
    granted = [folder.resolve() for folder in (turn.cwd, *turn.rights.add_dirs)]
    projects = [setup.checkout, *setup.also_writable, *granted]
    git = git_paths(projects)
    nested = [path.parent for path in git if path.name == ".git" and _is_nested(path.parent, granted)]

    temps = [Path(folder).resolve() for folder in ("/tmp", setup.env.get("TMPDIR", "")) if os.path.isabs(folder)]
    precious = [path.resolve() for path in (setup.state, codex_home(setup), *projects)] + git
    exposed = any(path.is_relative_to(temp) for path in precious for temp in temps)
    return Roots(tuple(dict.fromkeys([*turn.rights.add_dirs, *nested])), turn.folder / "tmp" if exposed else None)


def _is_nested(folder: Path, granted: list[Path]) -> bool:
    """Only a folder that is writable anyway may become a root, since a worker can forge a `.git` file."""
    above = [root for root in granted if root in folder.parents]
    return bool(above) and not any(name in GUARDED for root in above for name in folder.relative_to(root).parts)
