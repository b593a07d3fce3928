"""Runs git so that nothing in a repository's config can start another program."""

import os
import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO

from router_core.errors import RouterError
from router_core.processes import Child, find_program, trusted_path

# A partial clone fetches what it lacks through programs that its config names, unless no protocol is allowed.
_INERT = {"GIT_ALLOW_PROTOCOL": "", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}


def git_program(env: Mapping[str, str], checkout: Path) -> Path:
    """The git on PATH, passing over one that a worker could have planted in the checkout."""
    program = find_program("git", trusted_path(env, [checkout]))
    if program is None:
        raise RouterError("git is not on PATH: install it and try again")
    return program


class Git:
    """For commands that only read, and that apply no filter or diff driver to a repository's files."""

    def __init__(self, env: Mapping[str, str], checkout: Path) -> None:
        self.argv = str(git_program(env, checkout)), "-c", "core.fsmonitor="
        self.env = {name: value for name, value in env.items() if not name.startswith("GIT_")} | _INERT
        self.user_folder = Path(env.get("XDG_CONFIG_HOME") or f"{env.get('HOME', '')}/.config", "git")

    def start(self, cwd: Path, *args: str, out: IO[bytes], env: Mapping[str, str] = {}) -> Callable[[], None]:
        """Return a function that waits for the command, and raises RouterError if it failed."""
        errors = tempfile.TemporaryFile()  # noqa: SIM115 - closed by wait()
        with open(os.devnull, "rb") as nothing:
            child = Child(
                [*self.argv, *args], env={**self.env, **env}, cwd=cwd, stdin=nothing, stdout=out, stderr=errors
            )

        def wait() -> None:
            with errors:
                if child.wait():
                    errors.seek(0)
                    raise RouterError(f"git failed in {cwd}: {errors.read(300).decode(errors='replace').strip()}")

        return wait

    def ask(self, repository: Path, *args: str) -> Callable[[], bytes]:
        """Start a command in the repository at exactly this folder. Return a function that waits for its output."""
        out = tempfile.TemporaryFile()  # noqa: SIM115 - closed by answer()
        wait = self.start(repository, "--git-dir=.git", "--work-tree=.", *args, out=out)

        def answer() -> bytes:
            with out:
                wait()
                out.seek(0)
                return out.read()

        return answer

    def excludes_file(self, repository: Path) -> str:
        """The user's own ignore file."""
        setting = ("config", "-z", "--type=path", f"--default={self.user_folder}/ignore", "--get", "core.excludesFile")
        return os.fsdecode(self.ask(repository, *setting)()[:-1])


def git_folders(repository: Path) -> tuple[Path, Path]:
    """The repository's own git folder, and the one that it shares with its linked worktrees."""
    own = repository / ".git"
    if own.is_file():
        own = repository / _first_line(own).removeprefix("gitdir: ")
    pointer = own / "commondir"
    return own, own / _first_line(pointer) if pointer.is_file() else own


def _first_line(file: Path) -> str:
    with file.open(errors="surrogateescape") as text:
        return text.readline(4096).removesuffix("\n")
