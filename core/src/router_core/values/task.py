"""A task, and what routing makes of it."""

from enum import StrEnum
from typing import Literal

from attrs import frozen

CONTROLLER = "controller"


class Kind(StrEnum):
    """What a task asks for, in no vendor's terms."""

    DECISION = "decision"  # architecture, plans, trade-offs, or too vague to start: it stays with the lead
    COMPLEX = "complex"
    SMALL = "small"
    REVIEW = "review"
    IMAGE = "image"
    RESEARCH = "research"
    SECOND_OPINION = "second-opinion"  # another attempt, or a coder other than the usual one


@frozen
class Criterion:
    """One item under Acceptance."""

    text: str
    commands: tuple[str, ...] = ()
    prose: bool = True  # it asks for more than that its commands pass, so no check can verify it


@frozen
class Task:
    text: str
    request: str  # a contract's Task section, or the whole of a free text
    criteria: tuple[Criterion, ...] = ()
    scope: tuple[str, ...] = ()  # paths and globs that the work should stay within; `!` marks an exception


@frozen
class Reading:
    """Core's reading of a task."""

    kind: Kind
    risk: Literal["low", "high"] = "low"
    writes: bool = True
    confidence: float = 1.0  # the chance that `kind` is right
    why: str = ""


@frozen
class Bid:
    """An engine's offer to take a task. The highest score wins, and the rest are its fallbacks, in order.

    The bundled engines bid 0.8 for their own kind of task and 0.3 to 0.5 for work that they can stand in for.
    """

    score: float
    reason: str


@frozen
class Offer:
    engine: str
    score: float
    reason: str
    unavailable: str | None = None  # why this engine cannot run now


@frozen
class Route:
    """Where a task would go, and why."""

    engine: str
    kind: Kind
    risk: Literal["low", "high"]
    writes: bool
    confidence: float
    why: str
    score: float = 0  # the engine's bid
    runners_up: tuple[Offer, ...] = ()
