"""Installs and uninstalls. The ledger is written ahead of the files, so a run that is cut short loses nothing."""

import fcntl
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal

from attrs import field, frozen

from router_core import codec
from router_core.errors import RouterError, UsageError
from router_core.home import Home, make_private_folder, open_private
from router_core.hosts.content import Piece, host_pieces, plugin_pieces
from router_core.hosts.edits import Edit, plan_edit
from router_core.hosts.files import read_text, replace_text
from router_core.hosts.health import faults, is_present
from router_core.hosts.ledger import Choices, Entry, Ledger, back_up, ledger_file, read_ledger
from router_core.hosts.table import HOSTS, PRE_APPROVED, Host
from router_core.plugins.loader import Plugins
from router_core.values.config import Config

State = Literal["installed", "uninstalled", "not installed", "outdated", "broken", "dry run"]


@frozen
class Report:
    host: str
    folder: Path
    state: State
    files: dict[str, str] = field(factory=dict)  # what happens to each, unless that is nothing
    backup: Path | None = None
    notes: tuple[str, ...] = ()


@frozen
class _Target:
    name: str
    folder: Path
    ledger_file: Path
    host: Host | None  # None for a plugin


class Installer:
    """Acts on the named hosts, or on the marketplace in `plugin`, or else on every host that is found."""

    def __init__(
        self,
        env: Mapping[str, str],
        config: Callable[[], Config],
        names: Sequence[str] = (),
        plugin: Path | None = None,
    ) -> None:
        if plugin and names:
            raise UsageError("--as-plugin serves every host, so it takes no --host")
        self._env, self._config, self._state = env, config, Home(env).state
        self._hosts = [self._target(host.name, host.folder(env), host) for host in HOSTS]
        self._targets = [each for each in self._hosts if each.name in names]
        if plugin:
            self._targets = [self._target("plugin", plugin.resolve(), None)]
        elif not names or "all" in names:
            self._targets = [
                each for each in self._hosts if each.ledger_file.exists() or (each.host and is_present(each.host, env))
            ]

    def install(
        self, *, lang: str | None = None, agents: bool | None = None, rules: bool | None = None, dry_run: bool = False
    ) -> list[Report]:
        """None keeps the earlier choice."""
        if not self._targets:
            raise UsageError("no host was found: name one with --host")
        if agents and not any(target.host and target.host.agents_folder for target in self._targets):
            raise UsageError("--agents needs a host that has subagents")
        if rules and not any(target.host for target in self._targets):
            raise UsageError("a plugin cannot carry --rules")

        def choose(earlier: Ledger) -> Choices:
            language = lang or (earlier.choices.lang if earlier.entries else "auto")
            return Choices(
                self._language() if language == "auto" else language,
                earlier.choices.agents if agents is None else agents,
                earlier.choices.rules if rules is None else rules,
            )

        return self._change(choose, dry_run)

    def uninstall(self, *, dry_run: bool = False) -> list[Report]:
        return self._change(lambda earlier: None, dry_run)

    def status(self) -> list[Report]:
        return [self._status(target, read_ledger(target.ledger_file)) for target in self._targets]

    def _status(self, target: _Target, ledger: Ledger) -> Report:
        if not ledger.entries:
            return Report(target.name, target.folder, "not installed")
        if found := tuple(faults(ledger)):
            return Report(target.name, target.folder, "broken", notes=(*found, "rerun `router install` to mend it"))
        files = _actions(self._plan(target, ledger, ledger.choices))
        return Report(
            target.name, target.folder, "outdated" if {*files.values()} - {"keep edited"} else "installed", files
        )

    def _change(self, choose: Callable[[Ledger], Choices | None], dry_run: bool) -> list[Report]:
        previews = []  # made in any case, so that a refusal for one host comes before a change to another
        for target in self._targets:
            ledger = read_ledger(target.ledger_file)
            files = _actions(self._plan(target, ledger, choose(ledger)))
            previews.append(Report(target.name, target.folder, "dry run", files))
        if dry_run:
            return previews
        with open_private(make_private_folder(self._state / "hosts") / "lock") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            return [self._apply(target, choose) for target in self._targets]

    def _apply(self, target: _Target, choose: Callable[[Ledger], Choices | None]) -> Report:
        ledger = read_ledger(target.ledger_file)
        if not ((choices := choose(ledger)) or ledger.entries):
            return Report(target.name, target.folder, "not installed")
        edits = self._plan(target, ledger, choices)
        backup = back_up(target.ledger_file, "install" if choices else "uninstall", [edit.path for edit in edits])
        ours = {folder for each in self._hosts for folder in read_ledger(each.ledger_file).made_folders}
        above = {folder for edit in edits for folder in edit.path.resolve().parents}
        new = {folder for folder in above if folder in ours or not folder.exists()}
        made = tuple(sorted({*ledger.made_folders, *new}, reverse=True))
        entries = {str(edit.path): edit.entry for edit in edits if edit.entry}
        replace_text(target.ledger_file, codec.dumps(Ledger(choices or ledger.choices, entries, made)))
        for edit in edits:
            if read_text(edit.path) == edit.old:
                replace_text(edit.path, edit.new)
            elif edit.new != edit.old:
                raise RouterError(f"another program changed {edit.path} just now: rerun this command")
        for folder in made:
            with suppress(OSError):  # only the empty ones go
                folder.rmdir()
        wanted = {str(piece.path) for piece in self._pieces(target, choices)}
        entries = {name: entry for name, entry in entries.items() if name in wanted}
        replace_text(target.ledger_file, codec.dumps(Ledger(choices, entries, made)) if choices else None)
        state: State = "installed" if choices else "uninstalled"
        return Report(target.name, target.folder, state, _actions(edits), backup, _advice(target) if choices else ())

    def _plan(self, target: _Target, ledger: Ledger, choices: Choices | None) -> list[Edit]:
        unwanted = {name: Piece(Path(name), entry.kind, None) for name, entry in ledger.entries.items()}
        pieces = unwanted | {str(piece.path): piece for piece in self._pieces(target, choices)}
        # Through a symlink, two hosts can have one file. The latest record of it is the true one.
        latest = _entries_by_file(self._hosts if target.host else [target])
        still_used = _entries_by_file(each for each in self._hosts if each not in self._targets)
        return [
            Edit(piece.path, "keep shared", None, None, None)
            if piece.part is None and piece.path.resolve() in still_used
            else plan_edit(piece.path, piece.kind, piece.part, latest.get(piece.path.resolve()))
            for piece in pieces.values()
        ]

    def _pieces(self, target: _Target, choices: Choices | None) -> Iterable[Piece]:
        if not choices:
            return ()
        if target.host:
            return host_pieces(target.host, self._env, choices, self._engines)
        return plugin_pieces(target.folder, self._env, choices, self._engines)

    @cached_property
    def _engines(self) -> Plugins:
        return Plugins(self._config().disabled)

    def _target(self, name: str, folder: Path, host: Host | None) -> _Target:
        return _Target(name, folder, ledger_file(self._state, name, folder), host)

    def _language(self) -> str:
        locale = next(filter(None, map(self._env.get, ("LC_ALL", "LC_MESSAGES", "LANG"))), "")
        return "zh-CN" if locale.lower().startswith("zh") else "en"


def _entries_by_file(targets: Iterable[_Target]) -> dict[Path, Entry]:
    files = sorted(filter(Path.exists, (target.ledger_file for target in targets)), key=os.path.getmtime)
    return {Path(name).resolve(): entry for file in files for name, entry in read_ledger(file).entries.items()}


def _actions(edits: list[Edit]) -> dict[str, str]:
    return {str(edit.path): edit.action for edit in edits if edit.action != "unchanged"}


def _advice(target: _Target) -> tuple[str, ...]:
    hosts = [target.host] if target.host else HOSTS
    unasked = f"lets the lead call {', '.join(PRE_APPROVED)} without asking you; approve and undo still ask"
    return (
        *(f"{host.name} {unasked}" for host in hosts if "tools" in host.server_settings),
        "start a new chat to use it" if target.host else f"add it with: HOST plugin marketplace add {target.folder}",
    )
