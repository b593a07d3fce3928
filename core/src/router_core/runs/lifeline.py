"""A FIFO in a run's folder, whose reading end its supervisor holds.

Unlike a pid, it cannot be mistaken for another process: the kernel closes it when the supervisor dies. Others open
the writing end to see that the run is alive, to sleep until it ends, or to ask it to stop.
"""

import errno
import os
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def hold(folder: Path) -> int:
    """Return the supervisor's end, which turns readable once the run is cancelled."""
    with suppress(FileExistsError):
        os.mkfifo(folder / "lifeline", 0o600)
    return os.open(folder / "lifeline", os.O_RDWR | os.O_NONBLOCK)


def is_cancelled(held: int) -> bool:
    return bool(readable([held], 0))


def is_alive(folder: Path) -> bool:
    with _writing_end(folder) as end:
        return end is not None


def ask_to_stop(folder: Path) -> None:
    with _writing_end(folder) as end, suppress(BrokenPipeError, BlockingIOError):
        if end is not None:
            os.write(end, b"!")


def sleep_while_alive(folder: Path, seconds: float, *, held: int | None = None) -> None:
    """Return early when the run ends, or when the run that `held` belongs to is cancelled."""
    with _writing_end(folder) as end:
        if end is not None:
            poll = select.poll()
            poll.register(end, 0)  # the loss of the reader is reported whatever the mask
            if held is not None:
                poll.register(held, select.POLLIN)
            poll.poll(max(seconds, 0) * 1000)


def readable(descriptors: list[int], within: float) -> list[int]:
    poll = select.poll()
    for descriptor in descriptors:
        poll.register(descriptor, select.POLLIN)
    return [descriptor for descriptor, _ in poll.poll(max(within, 0) * 1000)]


@contextmanager
def _writing_end(folder: Path) -> Iterator[int | None]:
    try:
        end = os.open(folder / "lifeline", os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        if error.errno not in (errno.ENXIO, errno.ENOENT):
            raise
        end = None
    try:
        yield end
    finally:
        if end is not None:
            os.close(end)
