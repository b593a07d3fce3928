"""What a run came to."""

from enum import StrEnum
from pathlib import Path
from typing import Literal

from attrs import astuple, frozen


class Status(StrEnum):
    SUCCESS = "success"
    PARTIAL = "partial"
    FAILED = "failed"
    RUNNING = "running"


class Reason(StrEnum):
    NO_CHANGES = "no_changes"
    CONCERNS = "concerns"
    BLOCKED = "blocked"
    FINDINGS = "findings"
    CONTROLLER = "controller"
    HIGH_RISK = "high_risk"
    NEEDS_APPROVAL = "needs_approval"

    CHECK_FAILED = "check_failed"
    MISSING_ARTIFACT = "missing_artifact"
    VIOLATION = "violation"
    QUOTA = "quota"
    AUTH = "auth"
    MODEL_UNAVAILABLE = "model_unavailable"
    ENGINE_MISSING = "engine_missing"
    SANDBOX_UNAVAILABLE = "sandbox_unavailable"
    STALLED = "stalled"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    LOST = "lost"
    ENGINE_ERROR = "engine_error"

    @property
    def status(self) -> Status:
        return Status.PARTIAL if self in _PARTIAL else Status.FAILED


_PARTIAL = {"no_changes", "concerns", "blocked", "findings", "controller", "high_risk", "needs_approval"}


@frozen
class Usage:
    """None means unknown. `input_tokens` includes `cached_tokens`."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        pairs = zip(astuple(self), astuple(other), strict=True)
        return Usage(*(ours if theirs is None else theirs + (ours or 0) for ours, theirs in pairs))

    @property
    def tokens(self) -> int | None:
        if self.input_tokens is None and self.output_tokens is None:
            return None
        return (self.input_tokens or 0) + (self.output_tokens or 0)


@frozen
class Finding:
    priority: int | None  # 0 is the most urgent; None when the reviewer gave none
    title: str
    file: str | None = None
    line: int | None = None
    body: str = ""

    @property
    def blocking(self) -> bool:
        """P0 to P2. An unranked finding counts too, so that it cannot pass as a clean review."""
        return self.priority is None or self.priority <= 2

    @property
    def rank(self) -> str:
        return "P?" if self.priority is None else f"P{self.priority}"

    @property
    def place(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part)


@frozen
class Check:
    command: str
    status: Literal["passed", "failed", "skipped"] = "skipped"
    baseline: Literal["passed", "failed", "skipped"] | None = None  # before the work, under --baseline
    detail: str = ""  # of a failure: how it ended, and its last line
    log: Path | None = None


@frozen
class ChangedFile:
    path: str  # relative to the checkout
    kind: Literal["added", "modified", "deleted"]
    added: int | None = None  # lines; None for a binary file
    removed: int | None = None


@frozen
class CriterionResult:
    text: str
    status: Literal["verified", "failed", "claimed", "unverified"]


@frozen
class Candidate:
    """One attempt of a best-of-n run."""

    number: int
    engine: str
    reason: Reason | None
    checks_passed: int
    findings: int
    lines: int
    applied: bool = False


@frozen
class Result:
    """The whole result. The reports are bounded views of it."""

    id: str
    cwd: Path
    checkout: Path
    engine: str
    status: Status = Status.RUNNING
    reason: Reason | None = None
    phase: str | None = "queued"  # of a running run: queued, working, checking, reviewing...
    step: str = ""  # what its worker is doing
    live_tokens: int | None = None  # and has used so far
    model: str | None = None
    thread_id: str | None = None
    summary: str = ""
    details: str = ""  # the start of the worker's answer, evidence or question
    notes: tuple[str, ...] = ()
    next: str | None = None  # what the lead would do now
    changes: tuple[ChangedFile, ...] = ()
    artifacts: tuple[Path, ...] = ()  # the changed files, then any others that were generated
    raw_output_path: Path | None = None
    checks: tuple[Check, ...] = ()
    criteria: tuple[CriterionResult, ...] = ()
    findings: tuple[Finding, ...] = ()
    sources: tuple[str, ...] = ()
    candidates: tuple[Candidate, ...] = ()
    usage: Usage = Usage()
    seconds: float = 0.0
    reworks: int = 0
    transcript_bytes: int = 0
    verdict: Literal["accepted", "undone"] | None = None  # only the lead sets this

    @property
    def exit_code(self) -> int:
        return {Status.SUCCESS: 0, Status.FAILED: 1, Status.PARTIAL: 3, Status.RUNNING: 4}[self.status]


@frozen
class Undone:
    id: str
    restored: tuple[str, ...]
    unrestorable: tuple[str, ...]
    kept_in: Path  # all that the undo overwrote or deleted
