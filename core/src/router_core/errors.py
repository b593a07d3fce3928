"""The errors that reach a user as one clear line."""

from collections.abc import Iterable, Mapping


class RouterError(Exception):
    """The router could not do what was asked. The message names the cause."""

    exit_code = 1


class UsageError(RouterError):
    """The request or its input is wrong, and nothing was started."""

    exit_code = 2


class CalledByWorker(UsageError):
    def __str__(self) -> str:
        return "a worker cannot call router: do the task yourself"


def refuse_first(problems: Mapping[str, object]) -> None:
    """Raise the first message whose condition holds."""
    for problem, present in problems.items():
        if present:
            raise UsageError(problem)


def suggestion(typed: str, known: Iterable[str], *, likeness: float = 0.6) -> str:
    """The end of a message about a mistyped name, or nothing."""
    from difflib import get_close_matches

    return "".join(f" (did you mean {name}?)" for name in get_close_matches(typed, list(known), 1, likeness))
