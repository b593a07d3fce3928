"""Keeps hold of every process that a run starts, including those that leave for a session of their own."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psutil import Process

MARKER = "ROUTER_RUN"  # in the environment of every worker and check

_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_adopter: int | None = None


def adopt_orphans() -> None:
    """Have orphaned descendants become this process's children. Only Linux can."""
    global _adopter
    if sys.platform == "linux" and _prctl()(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0:
        _adopter = os.getpid()


def parting_signal(number: int) -> Callable[[], None]:
    """Return a function for a new child to call, so that it gets the signal when its parent dies."""
    prctl = _prctl() if sys.platform == "linux" else lambda *arguments: 0

    def arm() -> None:
        prctl(_PR_SET_PDEATHSIG, int(number), 0, 0, 0)

    return arm


def end_strays(marker: str, *, anywhere: bool = False) -> None:
    """Kill what is left of a run: this process's descendants if it adopts orphans, else whatever bears the marker.

    `anywhere` is for a run that is not this process's own.
    """
    adopted = _adopter == os.getpid() and not anywhere
    if adopted and not _reap_children():
        return
    import psutil  # knows a process by its start time as well as its pid

    deadline = time.monotonic() + 10
    while time.monotonic() < deadline:
        if adopted:
            strays = psutil.Process().children(recursive=True) if _reap_children() else []
        else:
            marked = [process for process in psutil.process_iter() if _marker_of(process).startswith(marker)]
            strays = [kin for process in marked for kin in (process, *_descendants(process))]
        if not strays:
            return
        for process in strays:
            with suppress(psutil.Error):
                process.kill()
        time.sleep(0.005)


def descends_from_worker() -> bool:
    """For a process whose own environment was emptied, as a host empties an MCP server's."""
    import psutil

    return any(_marker_of(process) for process in psutil.Process().parents())


def _reap_children() -> bool:
    """Collect the children that have ended, and say whether any is left."""
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _marker_of(process: "Process") -> str:
    import psutil

    with suppress(psutil.Error, OSError):
        return process.environ().get(MARKER, "")
    return ""


def _descendants(process: "Process") -> "list[Process]":
    import psutil

    with suppress(psutil.Error):
        return process.children(recursive=True)
    return []


@cache
def _prctl() -> Any:
    import ctypes

    return ctypes.CDLL(None).prctl
