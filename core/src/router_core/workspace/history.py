"""One run's snapshots of a checkout: what changed between them, and the way back."""

import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from attrs import frozen

from router_core import codec
from router_core.errors import RouterError, UsageError
from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace.gather import Answers, Gatherer
from router_core.workspace.git import Git
from router_core.workspace.patch import Differ
from router_core.workspace.restore import Conflict, Restored, Restorer
from router_core.workspace.rules import Rules
from router_core.workspace.scan import Scan
from router_core.workspace.tree import Difference, Kind, compare, folders_above
from router_core.workspace.vault import FORMAT, Vault, open_vault

__all__ = ["Change", "Conflict", "History", "Restored"]


@frozen
class Change:
    path: str
    kind: Kind
    restorable: bool  # whether the earlier state can be brought back


class History:
    """Keeps all its state in `vault` and `folder`, so any process can build the same History again."""

    def __init__(
        self, checkout: Path, vault: Path, folder: Path, policy: SnapshotPolicy, env: Mapping[str, str]
    ) -> None:
        self._checkout, self._vault, self._folder = checkout.resolve(), vault, folder
        self._policy, self._env = policy, env
        self._record = folder / "snapshot-rules.json"
        self._known: tuple[str, Rules] | None = None
        self._changes: dict[tuple[str, str], list[Change]] = {}

    def snapshot(self) -> str:
        """Equal trees give equal ids. The run's first snapshot fixes what is watched, and enforces the limits."""
        with open_vault(self._vault) as vault:
            if self._record.exists():
                run, rules = self._load()
                tree = Scan(self._checkout, vault, rules, None).run()
            else:
                run, (tree, rules) = self._folder.name, self._first_snapshot(vault)
                self._save(run, rules)
            vault.write("INSERT OR IGNORE INTO snapshots VALUES (?, ?)", run, tree)
        return tree

    def changes(self, before: str, after: str) -> list[Change]:
        """The files and links that differ, by path, and any folder that became readable or stopped being so."""
        if before != after and (before, after) not in self._changes:
            with open_vault(self._vault) as vault:
                found = _changed_files(vault, before, after)
            self._changes[before, after] = [Change(each.path, each.kind, each.reversible) for each in found]
        return list(self._changes.get((before, after), ()))

    def vanished(self) -> list[str]:
        """The ignored paths and nested `.git` entries that the first snapshot met, and that are gone for good."""
        if not self._record.exists():
            return []
        rules = self._load()[1]
        met = [folder + name for folder, names in rules.unwatched.items() for name in names]
        met += [f"{repository}.git" for repository in rules.excludes if repository]
        gone = {path for path in met if not os.path.lexists(f"{self._checkout}/{path}")}
        return sorted(path for path in gone if gone.isdisjoint(folders_above(path)))

    def write_patch(self, before: str, after: str, paths: Collection[str], target: Path) -> dict[str, tuple[int, int]]:
        """Write a unified diff of those paths, and return the lines added to and removed from each text file.

        A precious file gets one line, without its content.
        """
        wanted = set(paths)
        with open_vault(self._vault) as vault:
            differences = [each for each in _changed_files(vault, before, after) if each.path in wanted]
            precious = self._load()[1].precious_among([each.path for each in differences])
            return Differ(vault, Git(self._env, self._checkout), self._folder, precious).write_patch(
                differences, target
            )

    def restore(
        self,
        current: str,
        target: str,
        *,
        keep_in: Path,
        only: Collection[str] | None = None,
        lenient: Collection[str] = (),
        force: bool = False,
    ) -> Restored:
        """Take the paths that differ, or `only` these of them, from `current` to `target`.

        Raises Conflict, before touching anything, for a path that is as in neither snapshot. Such a path is left
        alone if it is in `lenient`, and otherwise overwritten if `force` is set.
        """
        with open_vault(self._vault) as vault:
            differences = list(compare(vault.tree, current, target))
            if only is not None:
                wanted = {*only, *(folder for path in only for folder in folders_above(path))}
                differences = [each for each in differences if each.path in wanted]
            try:
                return Restorer(self._checkout, vault, keep_in).run(differences, lenient, force)
            except OSError as error:
                raise RouterError(f"the restore stopped, and can be run again: {error}") from error

    def clone(self, destination: Path, folder: Path) -> "History":
        """Copy the checkout. The copy's snapshots follow this run's rules, and are kept as long as this run's."""
        from router_core.workspace.clone import copy_checkout

        if not self._record.exists():
            self.snapshot()
        run, rules = self._load()
        copy_checkout(self._checkout, destination, rules.excludes, rules.skipped, self._env)
        copy = History(destination, self._vault, folder, self._policy, self._env)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy._save(run, rules)
        return copy

    def _first_snapshot(self, vault: Vault) -> tuple[str, Rules]:
        state = (self._vault.parent.parent, self._vault, self._folder.parent, self._folder)
        inside = [path for path in map(Path.resolve, state) if self._checkout in path.parents]
        outermost = {path for path in inside if not any(other in path.parents for other in inside)}
        rules = Rules(self._policy, sorted(str(path.relative_to(self._checkout)) for path in outermost))
        (noted,) = vault.db.execute("SELECT text FROM notes WHERE name = 'answers'").fetchone() or ("{}",)
        gatherer = Gatherer(self._checkout, rules, codec.loads(noted, Answers), self._env)
        while True:
            try:
                tree = Scan(self._checkout, vault, rules, gatherer.visit).run()
                if gatherer.guessed_right():
                    break
            except UsageError:
                if gatherer.guessed_right():
                    raise
            vault.flush()
        if (answers := codec.dumps(gatherer.answers())) != noted:
            vault.write("INSERT OR REPLACE INTO notes VALUES ('answers', ?)", answers)
        return tree, rules

    def _save(self, run: str, rules: Rules) -> None:
        self._known = run, rules
        draft = self._record.with_suffix(".draft")
        draft.write_text(codec.dumps({"format": FORMAT, "run": run, "rules": rules}))
        os.replace(draft, self._record)

    def _load(self) -> tuple[str, Rules]:
        """The name of the run that the snapshots are kept for, and its rules."""
        if self._known:
            return self._known
        record = json.loads(self._record.read_text())
        if record["format"] != FORMAT:
            raise RouterError(f"{self._record} has format {record['format']}, and this router reads format {FORMAT}")
        return record["run"], codec.structure(record["rules"], Rules)


def _changed_files(vault: Vault, before: str, after: str) -> list[Difference]:
    found = (each if each.opaque else each.without_folders() for each in compare(vault.tree, before, after))
    return sorted(each for each in found if each.old or each.new)
