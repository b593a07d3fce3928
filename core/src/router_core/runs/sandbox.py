"""Holds a process to a run's rights: checks, and workers whose program does not confine itself."""

import sys
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from router_core.processes import Argv, find_program, run_program, trusted_path
from router_core.runs import bubblewrap, seatbelt
from router_core.runs.confinement import Confinement
from router_core.values.result import Reason
from router_core.values.turn import EngineFailure

__all__ = ["Confinement", "Sandboxer"]

_LAST_RESORT = "To run unconfined instead, the user can choose --sandbox danger-full-access."
_NESTED = "If the router runs inside a host's own sandbox, run it outside that: sandboxes do not nest."
_NAMESPACES = (
    "Otherwise allow user namespaces: give bwrap an AppArmor profile (kernel.apparmor_restrict_unprivileged_userns),"
    " raise user.max_user_namespaces, or relax the container's seccomp profile."
)


class Sandboxer:
    """`bundled` offers a vendor's `bwrap`, and is asked only when PATH has none."""

    def __init__(self, env: Mapping[str, str], checkout: Path, bundled: Callable[[], Path | None]) -> None:
        self._env = env
        self._checkout = checkout.resolve()
        self._bundled = bundled
        self._linux = sys.platform != "darwin"
        self._mechanism = bubblewrap if self._linux else seatbelt
        self._proven = False
        self.overlays = self._linux

    @cached_property
    def program(self) -> Path:
        if not self._linux:
            return Path("/usr/bin/sandbox-exec")
        found = find_program("bwrap", trusted_path(self._env, [self._checkout])) or self._bundled()
        if not found or found.resolve().is_relative_to(self._checkout):
            raise _unavailable("bwrap is not on PATH, outside the checkout. Install the bubblewrap package.")
        return found

    def probe(self) -> None:
        """Start a confined process, and raise `EngineFailure` if that cannot be done here."""
        if self._proven:
            return
        argv: Argv = [self.program, *self._mechanism.isolation(network=False), "--", "/bin/sh", "-c", ":"]
        try:
            done = run_program(argv, env={}, cwd=Path("/"), timeout=20)
        except OSError as error:
            raise _unavailable(f"{error}.") from error
        if done.exit_code:
            cause = " ".join(done.stderr.split())[:200].rstrip(".") or f"{self.program} exited {done.exit_code}"
            raise _unavailable(f"{cause}. {_NESTED} {_NAMESPACES}" if self._linux else f"{cause}. {_NESTED}")
        self._proven = True

    def wrap(self, argv: Argv, confinement: Confinement) -> list[str]:
        """Return the command that runs `argv` confined. Paths that do not exist yet get no rule."""
        command = [str(word) for word in argv]
        if not confinement.rights.confined and not confinement.overlay:
            return command
        if confinement.overlay and not self.overlays:
            raise ValueError("an overlay needs Linux")
        return [str(self.program), *self._mechanism.options(confinement, self._env), "--", *command]


def _unavailable(cause: str) -> EngineFailure:
    return EngineFailure(Reason.SANDBOX_UNAVAILABLE, f"The sandbox cannot start: {cause} {_LAST_RESORT}")
