"""Starts child processes. Every stream is a real file, because sh's pipes buffer without bound."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import IO, Any

from attrs import frozen

Argv = Sequence[str | Path]


class CannotStart(OSError):
    pass


def trusted_path(env: Mapping[str, str], writable: Iterable[Path]) -> str:
    """PATH without its relative folders and those that a worker can write to, such as an activated `.venv/bin`."""
    roots = tuple(os.path.join(root, "") for root in writable)
    folders = filter(os.path.isabs, os.get_exec_path(env))
    safe = (folder for folder in folders if not f"{os.path.realpath(folder)}/".startswith(roots))
    return os.pathsep.join(safe) or os.devnull  # an empty PATH would mean the working directory


def matching_variables(env: Mapping[str, str], globs: Iterable[str]) -> set[str]:
    # The prefix test spares compiling a pattern for each glob, on every run.
    prefixes = {glob: glob.replace("?", "*").replace("[", "*").partition("*")[0] for glob in globs}
    return {
        name for glob, prefix in prefixes.items() for name in env if name.startswith(prefix) and fnmatchcase(name, glob)
    }


def find_program(name: str, path: str) -> Path | None:
    return Path(found) if (found := shutil.which(name, path=path)) else None


class Child:
    """A running program in a session of its own. `argv[0]` is an absolute path, and `env` is all that it gets."""

    def __init__(
        self,
        argv: Argv,
        *,
        env: Mapping[str, str],
        stdin: IO[bytes],
        stdout: IO[bytes],
        stderr: IO[bytes],
        cwd: Path | None = None,
        before_exec: Callable[[], None] | None = None,
    ) -> None:
        import sh  # slow to import, and commands that only read the store start nothing

        try:
            command: Any = sh.Command(str(argv[0]))
            self._command = command(
                *map(str, argv[1:]),
                _in=stdin,
                _out=stdout,
                _err=stderr,
                _env=dict(env),
                _cwd=cwd and str(cwd),
                _bg=True,
                _bg_exc=False,
                _new_session=True,
                _preexec_fn=before_exec,
            )
        except sh.CommandNotFound:
            raise CannotStart(f"{argv[0]} is not an executable file") from None
        except sh.ForkException as error:
            raise CannotStart(f"{argv[0]} could not start: {str(error).strip().splitlines()[-1].strip()}") from None
        self.pid: int = self._command.pid

    def wait(self) -> int:
        """Return the exit code, or minus the signal that ended the program."""
        return int(self._command.process.wait())

    def signal_group(self, number: int) -> None:
        try:
            os.killpg(self.pid, number)
        except (ProcessLookupError, PermissionError):  # macOS answers EPERM for a group of zombies
            return


@frozen
class Completed:
    exit_code: int
    stdout: bytes
    stderr: str


def run_program(
    argv: Argv, *, env: Mapping[str, str], cwd: Path | None = None, stdin: bytes = b"", timeout: float | None = None
) -> Completed:
    """Run a short-lived program whose output fits in memory. At `timeout` it is killed, and exits -9."""
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin)
        given.seek(0)
        child = Child(argv, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err)
        timer = threading.Timer(timeout or 0, child.signal_group, [signal.SIGKILL])
        if timeout:
            timer.start()
        try:
            exit_code = child.wait()
        finally:
            timer.cancel()
        out.seek(0)
        err.seek(0)
        return Completed(exit_code, out.read(), err.read().decode(errors="replace"))
