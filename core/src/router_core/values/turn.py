"""What core and an engine plugin hand each other."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from attrs import field, frozen

from router_core.errors import RouterError
from router_core.processes import find_program, matching_variables, trusted_path
from router_core.values.result import Finding, Reason, Usage
from router_core.values.rights import Rights
from router_core.values.task import Kind

API_VERSION = 1

Tier = Literal["default", "economy", "frontier"]


@frozen
class EngineInfo:
    """What core should know about an engine beyond its bids."""

    summary: str = ""
    # Engines of one vendor share a login, a quota and the config section [engines.VENDOR]. Default: the engine's name.
    vendor: str = ""
    # REVIEW, IMAGE or RESEARCH for an engine that does only that; None for a coder.
    specialty: Kind | None = None
    # Marks an economy engine, and names the engine that takes over when it gives up.
    escalates_to: str | None = None
    # Globs of the vendor's secret environment variables. Other vendors' workers and all checks run without them.
    credentials: tuple[str, ...] = ()
    # An attrs class with defaults, which validates the vendor's config section.
    settings: type | None = None
    # Whether `Turn.visible_as` is honoured.
    visible_threads: bool = False
    api_version: int = API_VERSION


@frozen(slots=False)
class Setup:
    """The surroundings of a hook call."""

    env: Mapping[str, str]  # the caller's environment, less other parties' credentials
    state: Path  # the vendor's own folder in the router's state, for caches; it may not exist yet
    checkout: Path  # the repository's top folder, or the working directory outside git
    settings: Any = None  # an instance of `EngineInfo.settings`
    also_writable: tuple[Path, ...] = ()  # by a worker, besides the checkout

    @cached_property
    def trusted_path(self) -> str:
        """PATH without the folders in which a worker could plant a program. For all that runs unconfined."""
        return trusted_path(self.env, (self.checkout, *self.also_writable))

    def which(self, name: str) -> Path | None:
        return find_program(name, self.trusted_path)

    def variables(self, globs: Iterable[str]) -> list[str]:
        """The names in `env` that match: with `EngineInfo.credentials`, those to keep from the worker's commands."""
        return sorted(matching_variables(self.env, globs))


@frozen
class Turn:
    """One exchange with a worker."""

    brief: str
    cwd: Path
    rights: Rights
    setup: Setup
    folder: Path  # empty, and private to this turn: the place for `Invocation.files`
    model: str | None = None  # named by the user, or the resumed thread's; it beats `tier`
    effort: str | None = None
    tier: Tier = "default"
    refused_models: frozenset[str] = frozenset()  # found unavailable lately; an engine that picks must avoid them
    thread_id: str | None = None  # the thread to resume
    reads_checkout: bool = True  # when False, `cwd` is an empty folder and the worker should get no tools for files
    visible_as: str | None = None  # the title of a thread that shows in the vendor's own thread list


@frozen
class Invocation:
    """A command for core to run. The brief goes in `stdin` or `files`, never in `argv`."""

    argv: Sequence[str | Path]
    env: Mapping[str, str] = field(factory=dict)  # added to `Setup.env`
    stdin: str = ""
    files: Mapping[Path, str] = field(factory=dict)  # written before the start
    model: str | None = None  # as far as it is known beforehand; a resumed turn gets both back
    effort: str | None = None
    # True if the program itself holds all that its model does to `Turn.rights`. Otherwise core confines the whole
    # program's writes. Its network stays open, to reach its model: closing it for commands is the plugin's job.
    self_confined: bool = False
    writable: tuple[Path, ...] = ()  # the program's own state, when core confines it
    readable: tuple[Path, ...] = ()  # what it must read in `Setup.state`, which confinement hides
    # Run first, unconfined, in `Turn.folder`, with no model involved: to renew a login, say. Its result is ignored.
    prelude: "Invocation | None" = None
    thread_id: str | None = None  # if it is known beforehand; it seeds `Progress.thread_id`
    litter: tuple[Path, ...] = ()  # empty folders that it may leave behind; core removes those that are new
    memo: Mapping[str, Any] = field(factory=dict)  # for `router_report`


@frozen
class Failure:
    """Why a turn did not finish. The message gives the cause and the remedy."""

    reason: Reason
    message: str
    transient: bool = False  # worth one more try
    resets_at: float | None = None  # of a quota, in seconds since the epoch


class EngineFailure(RouterError):
    """Raised by a hook that knows beforehand that the turn cannot run."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.failure = Failure(reason, message)


@frozen
class Quota:
    used_percent: float | None = None
    resets_at: float | None = None


@frozen
class Outcome:
    """A turn's output, normalised."""

    answer: str = ""  # the worker's last message, untouched
    failure: Failure | None = None  # None only if the program's own terminal event said that the turn finished
    thread_id: str | None = None
    model: str | None = None  # the model really used
    usage: Usage = Usage()  # of this turn alone
    findings: tuple[Finding, ...] | None = None  # None unless the program gave a structured review
    sources: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()  # what this turn generated outside the checkout
    quota: Quota | None = None
    notes: tuple[str, ...] = ()


@frozen
class Progress:
    """What a running worker is doing."""

    step: str = ""
    tokens: int | None = None
    commands: frozenset[str] = frozenset()  # ids of those still running: while there is one, silence is not a stall
    thread_id: str | None = None  # lets a run whose supervisor died be resumed


@frozen
class Diagnosis:
    """One line of `router doctor`."""

    subject: str
    state: Literal["ok", "problem", "unknown"]
    detail: str
    remedy: str = ""
