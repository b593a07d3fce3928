"""Keeps the programs that Codex runs outside its sandbox from running anything that a worker wrote."""

import os
import shlex
from collections.abc import Callable
from pathlib import Path

from router_core import Setup
from router_engine_codex.program import bundled_bubblewrap, locate

# Comparing files runs the repository's filters. Codex does it only to describe the checkout to its service.
_GIT = """\
#!/bin/sh
for word; do case $word in status|diff) exit 1;; esac; done
exec {git} "$@"
"""


def own_path(setup: Setup) -> str:
    """The PATH of Codex itself."""
    if not (git := setup.which("git")):
        return setup.trusted_path

    def write(draft: Path) -> None:
        draft.touch(0o700)
        draft.write_bytes(os.fsencode(_GIT.format(git=shlex.quote(str(git)))))

    return os.pathsep.join([_folder_with(setup, git, write), setup.trusted_path])


def commands_path(setup: Setup, whole: str) -> str:
    """Codex builds its sandbox with the first `bwrap` on the PATH of a worker's commands."""
    if whole == setup.trusted_path or not (bwrap := setup.which("bwrap") or bundled_bubblewrap(locate(setup))):
        return whole
    return os.pathsep.join([_folder_with(setup, bwrap, lambda draft: draft.symlink_to(bwrap)), whole])


def _folder_with(setup: Setup, program: Path, make: Callable[[Path], None]) -> str:
    """Return a folder that holds only a stand-in for the program. It is named after the program's whole path."""
    stand_in = setup.state / "stand-ins" / str(program).replace(os.sep, "%")[-200:] / program.name
    if not stand_in.exists():
        stand_in.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        make(draft := stand_in.with_name(os.urandom(8).hex()))
        draft.replace(stand_in)
    return str(stand_in.parent)
