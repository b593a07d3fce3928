"""A request once it is admitted, and what its run must remember. Both are stored."""

from pathlib import Path
from typing import Literal

from attrs import field, frozen

from router_core.values.config import Config
from router_core.values.lead import Lead
from router_core.values.request import Request
from router_core.values.rights import Rights
from router_core.values.task import Route
from router_core.values.turn import Tier

Purpose = Literal["change", "answer", "review", "image", "research"]


@frozen
class Worker:
    engine: str
    tier: Tier = "default"
    model: str | None = None
    effort: str | None = None
    thread_id: str | None = None


@frozen
class ReviewTarget:
    description: str  # for the brief
    probe: tuple[str, ...] = ()  # git arguments that print nothing when there is nothing to review


@frozen
class Carried:
    """The changes of the runs that this one resumes, on which the lead has given no verdict."""

    since: str  # a snapshot id
    paths: frozenset[str]


@frozen
class Job:
    """Fixed before any worker starts, so that nothing a worker writes can alter it."""

    request: Request  # with absolute paths
    checkout: Path
    lead: Lead
    config: Config  # the user's, with the repository's and the request's choices applied
    project_config: str  # the text of `.router.toml` that was obeyed
    route: Route
    purpose: Purpose
    worker: Worker
    rights: Rights
    checks: tuple[str, ...] = ()
    reads_checkout: bool = True
    review_target: ReviewTarget | None = None
    gated: bool = False  # nothing may be changed before the lead has approved a plan
    followup: str | None = None  # the message of a resumed run
    parent: str | None = None
    carried: Carried | None = None


@frozen
class Plan:
    snapshot: str
    files: tuple[str, ...]
    approved: bool = False
    revised_by: str | None = None  # the run whose plan takes its place


@frozen
class Trail:
    """What resume, undo and crash recovery need."""

    worker: Worker | None = None
    first: str | None = None  # snapshot ids
    last: str | None = None
    touched: frozenset[str] = frozenset()  # by workers; any other difference between the snapshots is the checks'
    checked: str | None = None  # the snapshots that the checks' results and the findings are about
    reviewed: str | None = None
    gone: tuple[str, ...] = ()  # deleted during the run, and in no snapshot
    in_turn: bool = False
    litter: tuple[Path, ...] = ()
    delivered: dict[Path, str] = field(factory=dict)  # images that the router put in place, with their SHA-256
    plan: Plan | None = None
    seconds: float = 0  # of work: neither the queue nor the wait for approval counts
