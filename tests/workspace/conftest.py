import os
import stat
import subprocess
from itertools import count

import pytest

from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace import scan
from router_core.workspace.history import History


class Site:
    """A checkout with a home and a state folder beside it."""

    def __init__(self, base):
        self.base, self.root, self.home = base, base / "checkout", base / "home"
        self.state, self.kept = base / "state", base / "kept"
        self.root.mkdir()
        self.home.mkdir()
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        self._runs = count()

    @property
    def vault(self):
        return self.state / "vaults" / "one"

    def history(self, run=None, **policy):
        folder = self.state / "runs" / (run or f"run{next(self._runs)}")
        folder.mkdir(parents=True, exist_ok=True)
        return History(self.root, self.vault, folder, SnapshotPolicy(**policy), self.env)

    def git(self, *args, cwd=None, stdin=b"", check=True):
        options = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "protocol.file.allow=always"]
        done = subprocess.run(
            ["git", *options, *args], cwd=cwd or self.root, env=self.env, input=stdin, capture_output=True
        )
        assert not (check and done.returncode), done.stderr
        return os.fsdecode(done.stdout)

    def write(self, files, root=None):
        for path, content in files.items():
            file = (root or self.root) / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(os.fsencode(content))

    def commit(self, files, *init, root=None):
        self.write(files, root)
        self.git("init", "-q", *init, cwd=root)
        self.git("add", "-Af", cwd=root)
        self.git("commit", "-qm", "Start", "--allow-empty", cwd=root)

    def read(self, root=None):
        """Every path outside `.git` with its mode and content, found without the code under test."""
        root, found = root or self.root, {}
        for folder, folders, files in os.walk(root):
            folders[:] = [name for name in folders if name != ".git"]
            for path in (os.path.join(folder, name) for name in folders + files if name != ".git"):
                mode = os.lstat(path).st_mode
                content = os.readlink(path) if stat.S_ISLNK(mode) else None
                if stat.S_ISREG(mode):
                    with open(path, "rb") as file:
                        content = file.read()
                found[os.path.relpath(path, root)] = (mode, content)
        return found

    def changed(self, history, before):
        return {change.path: change.kind for change in history.changes(before, history.snapshot())}


@pytest.fixture
def site(tmp_path):
    return Site(tmp_path)


@pytest.fixture(scope="session")
def new_site(tmp_path_factory):
    return lambda: Site(tmp_path_factory.mktemp("site"))


@pytest.fixture
def settled(monkeypatch):
    """Trust the stat of new files, as a snapshot does with those that are a few seconds old."""
    monkeypatch.setattr(scan, "_SETTLING_NS", 0)
