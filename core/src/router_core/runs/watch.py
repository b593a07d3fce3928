"""Runs one long-lived program to its end, or stops it."""

import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from attrs import frozen

from router_core.home import open_private
from router_core.processes import Argv, Child
from router_core.runs.kinship import MARKER, end_strays, parting_signal
from router_core.runs.lifeline import readable
from router_core.values.output import Transcript
from router_core.values.result import Reason

_TICK_SECONDS = 0.25
_GRACE_SECONDS = 2


@frozen
class Limits:
    deadline: float  # on the monotonic clock
    idle_seconds: float = float("inf")
    held: int | None = None  # the run's lifeline


@frozen
class Ended:
    exit_code: int
    stopped: Reason | None  # cancelled, timeout or stalled, if the program did not end by itself
    stdout: Transcript
    stderr: Transcript


def watch(
    argv: Argv,
    *,
    env: Mapping[str, str],
    cwd: Path,
    stdin: Path,
    stdout: Path,
    stderr: Path,
    limits: Limits,
    is_active: Callable[[Transcript | None], bool] = lambda news: True,
) -> Ended:
    """Append the program's output to the given files, and leave none of its processes behind.

    `is_active` gets the new whole lines, if any, at each tick, and says whether the program is getting on.
    """
    with stdin.open("rb") as given, open_private(stdout, "a+b") as out, open_private(stderr, "ab") as err:
        start, error_start = out.tell(), err.tell()
        arm = parting_signal(signal.SIGINT)
        child = Child(argv, env=env, cwd=cwd, stdin=given, stdout=out, stderr=err, before_exec=arm)
        exit_codes: list[int] = []
        ended, announce = os.pipe()

        def wait() -> None:
            try:
                exit_codes.append(child.wait())
            finally:
                os.close(announce)

        waiter = threading.Thread(target=wait)
        waiter.start()
        try:
            stopped = _await_end(ended, limits, _Tail(stdout, out.fileno(), start), is_active)
        finally:
            if not readable([ended], 0):
                child.signal_group(signal.SIGINT)  # the signal on which the vendors' programs end their own commands
                if not readable([ended], _GRACE_SECONDS):
                    child.signal_group(signal.SIGKILL)
            waiter.join()
            os.close(ended)
            end_strays(env[MARKER])
        end = out.seek(0, os.SEEK_END)
        if end > start and os.pread(out.fileno(), 1, end - 1) != b"\n":
            out.write(b"\n")  # so that the next turn's first line stands alone
    return Ended(exit_codes[0], stopped, Transcript(stdout, start, end), Transcript(stderr, error_start))


class _Tail:
    def __init__(self, path: Path, descriptor: int, start: int) -> None:
        self._path, self._descriptor, self._start = path, descriptor, start

    def news(self) -> Transcript | None:
        size = os.fstat(self._descriptor).st_size
        window = max(self._start, size - (1 << 20))
        if not (whole := os.pread(self._descriptor, size - window, window).rfind(b"\n") + 1):
            return None
        news = Transcript(self._path, self._start, window + whole)
        self._start = window + whole
        return news


def _await_end(
    ended: int, limits: Limits, tail: _Tail, is_active: Callable[[Transcript | None], bool]
) -> Reason | None:
    last_active = time.monotonic()
    watched = [ended] if limits.held is None else [ended, limits.held]
    while not (ready := readable(watched, min(_TICK_SECONDS, limits.deadline - time.monotonic()))):
        if is_active(tail.news()):
            last_active = time.monotonic()
        if time.monotonic() >= limits.deadline:
            return Reason.TIMEOUT
        if time.monotonic() - last_active >= limits.idle_seconds:
            return Reason.STALLED
    return None if ended in ready else Reason.CANCELLED
