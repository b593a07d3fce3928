"""Forks a supervisor that outlives its caller."""

import gc
import os
import signal
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from router_core.home import open_private
from router_core.runs.kinship import adopt_orphans


def fork(work: Callable[[], object]) -> int:
    """Run `work` in a copy of this process, which exits 0 only if it returned."""
    if pid := os.fork():
        return pid
    try:
        work()
        os._exit(0)
    except BaseException:
        os.write(2, traceback.format_exc().encode(errors="replace"))
    finally:
        os._exit(1)


def detach(
    supervise: Callable[[], None], after_crash: Callable[[], None], *, held: int, log: Path, env: Mapping[str, str]
) -> None:
    """Start `supervise` in a session of its own, holding only the descriptor `held`.

    Its parent does nothing but wait, so that `after_crash` runs at once even if the supervisor is SIGKILLed.
    """

    def leave_caller() -> None:
        os.setsid()
        _drop_inheritance(held, log, env)
        fork(guard)

    def guard() -> None:
        supervisor = fork(supervise)
        os.close(held)
        for number in signal.SIGTERM, signal.SIGINT, signal.SIGHUP:
            signal.signal(number, signal.SIG_IGN)
        adopt_orphans()
        while (ended := os.wait())[0] != supervisor:
            pass
        if ended[1]:
            after_crash()

    with suppress(ChildProcessError):  # the caller may be ignoring SIGCHLD
        os.waitpid(fork(leave_caller), 0)


def _drop_inheritance(held: int, log: Path, env: Mapping[str, str]) -> None:
    gc.freeze()  # the caller's garbage must not be finalised twice
    signal.set_wakeup_fd(-1)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGCHLD, signal.SIGALRM:
        signal.signal(number, signal.SIG_DFL)
    os.chdir("/")
    wanted = dict(env)
    os.environ.clear()
    os.environ.update(wanted)
    # Redirected, not closed: an object of the caller's that still writes to its number must not hit a file of ours.
    inherited = {0, 1, 2, *map(int, os.listdir("/dev/fd"))}
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in inherited - {held, null}:
        os.dup2(null, descriptor)
    with open_private(log, "ab") as file:
        os.dup2(file.fileno(), 2)
