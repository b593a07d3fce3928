"""Shrinks a report step by step until it fits."""

from collections.abc import Callable
from typing import NamedTuple


class Budget(NamedTuple):
    """None is no limit."""

    items: int | None = None  # of each list
    width: int | None = None  # bytes of each item
    prose: int | None = None  # bytes of the summary
    details: int | None = None

    @property
    def note(self) -> int | None:
        return self.prose and self.prose * 2 // 3

    def summary(self, *, alone: bool) -> int | None:
        """A one-paragraph answer is all summary, and may use the room of the details."""
        return self.prose and self.prose + ((self.details or 0) if alone else 0)


WHOLE = Budget()
_STEPS = (
    Budget(30, 200, 700, 3000),
    Budget(20, 200, 700, 1600),
    Budget(12, 160, 600, 1300),
    Budget(8, 160, 600, 900),
    Budget(5, 140, 500, 500),
    Budget(4, 120, 400, 200),
    Budget(3, 100, 300, 100),
    Budget(3, 80, 160, 0),
    Budget(2, 70, 140, 0),
    Budget(1, 60, 120, 0),
    Budget(1, 40, 60, 0),
    Budget(0, 30, 60, 0),
)


def fit(render: Callable[[Budget], str], size: int) -> str:
    """Return the fullest rendering under `size` bytes, with room for a final newline."""
    for budget in _STEPS:
        if len((text := render(budget)).encode()) < size - 1:
            break
    return text
