"""What the lead asks for."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from router_core.errors import UsageError, refuse_first
from router_core.values.rights import Sandbox

MAX_CANDIDATES = 8
MAX_REWORK = 10

Risk = Literal["auto", "low", "high"]


def _path(value: str | Path) -> Path:
    return Path(os.path.expanduser(value))


def _optional_path(value: str | Path | None) -> Path | None:
    return None if value is None else _path(value)


def _paths(values: Iterable[str | Path]) -> tuple[Path, ...]:
    return tuple(map(_path, [values] if isinstance(values, str | Path) else values))


def _commands(values: Iterable[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)


def _sandbox(value: str | None) -> Sandbox | None:
    if value is not None and value not in list(Sandbox):
        raise UsageError(f"--sandbox must be one of {', '.join(Sandbox)}, not {value!r}")
    return None if value is None else Sandbox(value)


@frozen
class Request:
    """The options of `router delegate`. None leaves the choice to the config. Relative paths start at `cwd`."""

    task: str
    engine: str = "auto"
    cwd: Path = field(default=Path(), converter=_path)
    checks: tuple[str, ...] = field(default=(), converter=_commands)
    model: str | None = None
    effort: str | None = None
    sandbox: Sandbox | None = field(default=None, converter=_sandbox)
    network: bool = False
    add_dirs: tuple[Path, ...] = field(default=(), converter=_paths)
    read_repo: bool = False
    risk: Risk = "auto"
    rework: int | None = None
    review: bool = False
    baseline: bool = False
    best_of: int = 1
    base: str | None = None
    commit: str | None = None
    out: Path | None = field(default=None, converter=_optional_path)
    from_run: str | None = None
    timeout: float | None = None
    idle_timeout: float | None = None
    offline: bool = False
    fallback: bool = True
    visible: bool = False
    notify: bool = False

    def __attrs_post_init__(self) -> None:
        words = {"--model": self.model, "--effort": self.effort, "--base": self.base, "--commit": self.commit}
        limits = {"--timeout": self.timeout, "--idle-timeout": self.idle_timeout}
        problems = {
            "--risk must be auto, low or high": self.risk not in ("auto", "low", "high"),
            f"--rework must be from 0 to {MAX_REWORK}": not 0 <= (self.rework or 0) <= MAX_REWORK,
            f"--best-of must be from 1 to {MAX_CANDIDATES}": not 1 <= self.best_of <= MAX_CANDIDATES,
            "--base and --commit exclude each other": self.base and self.commit,
            "--best-of cannot be combined with --risk high, which allows one executor": self.best_of > 1
            and self.risk == "high",
            "--best-of cannot be combined with --visible": self.best_of > 1 and self.visible,
            "--best-of cannot be combined with --add-dir: candidates would share that folder": self.best_of > 1
            and self.add_dirs,
            "--check needs a command": any(not check.strip() or "\0" in check for check in self.checks),
            **{f"{name} must be above 0": value is not None and not value > 0 for name, value in limits.items()},
            **{f"{name} cannot be {word!r}": word is not None and not _is_word(word) for name, word in words.items()},
        }
        refuse_first(problems)


def _is_word(text: str) -> bool:
    """Whether another program could not take the text for a flag."""
    return bool(text) and text.isprintable() and not text.startswith("-")
