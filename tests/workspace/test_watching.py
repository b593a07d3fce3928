import os
import shutil
import socket
import time

import pytest

from router_core.errors import RouterError, UsageError
from router_core.workspace import scan
from router_core.workspace.checkout import find_checkout
from router_core.workspace.git import git_program


def test_the_checkout_is_the_nearest_folder_with_git_else_the_folder_itself(site):
    site.write({"outer/.git/HEAD": "", "outer/inner/.git": "gitdir: x", "outer/inner/a/f": "", "plain/f": ""})
    (site.root / "link").symlink_to("outer/inner/a")
    assert find_checkout(site.root / "link", site.env) == site.root / "outer/inner"
    assert find_checkout(site.root / "outer", site.env) == site.root / "outer"
    (site.root / ".git").mkdir()  # as a sandbox's mount point is
    assert find_checkout(site.root / "plain", site.env) == site.root / "plain"


def test_a_git_planted_in_the_checkout_is_never_used(site):
    site.write({"bin/git": "#!/bin/sh"})
    (site.root / "bin/git").chmod(0o755)
    with pytest.raises(RouterError, match="git is not on PATH"):
        git_program({"PATH": str(site.root / "bin")}, site.root)


@pytest.mark.usefixtures("settled")
def test_an_edit_that_keeps_size_and_time_is_seen_and_nothing_else_is_read(site, monkeypatch):
    site.commit({"src/a": "one", "src/b": "", "lib/c": ""})
    time.sleep(0.02)
    site.history().snapshot()
    read, original = [], scan.read_entry
    monkeypatch.setattr(scan, "read_entry", lambda path, *rest: read.append(path) or original(path, *rest))
    history, status = site.history(), (site.root / "src/a").stat()
    before = history.snapshot()
    site.write({"src/a": "two"})
    os.utime(site.root / "src/a", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert site.changed(history, before) == {"src/a": "modified"}
    assert read == [str(site.root / "src/a")]


def test_an_edit_within_one_tick_of_a_coarse_clock_is_seen(site, monkeypatch):
    monkeypatch.setattr(scan, "_identity", lambda status: (status.st_ino, status.st_size))
    site.write({"a": "one"})
    history = site.history()
    before = history.snapshot()
    site.write({"a": "two"})
    assert site.changed(history, before) == {"a": "modified"}


@pytest.mark.usefixtures("settled")
def test_the_ignore_rules_of_the_first_snapshot_hold_for_the_run(site):
    site.commit({".gitignore": "old.log\n"})
    site.write({"old.log": ""})
    before = site.history("run").snapshot()
    site.write({".gitignore": "hidden\n", "hidden": "", "new/.gitignore": "*", "new/f": ""})
    expected = {".gitignore": "modified", "hidden": "added", "new/.gitignore": "added", "new/f": "added"}
    site.history().snapshot()
    assert site.changed(site.history("run"), before) == expected


@pytest.mark.parametrize("init", [(), ("--object-format=sha256",)])
@pytest.mark.usefixtures("settled")
def test_litter_and_files_in_ignored_folders_are_watched_only_if_tracked_or_precious(site, init):
    tracked = ["kept.log", "build/deep/er/and/deeper/kept", "node_modules/x/kept.js"]
    precious = [".env", "instance/app.db", "secrets/a/b/c.pem"]
    unwatched = [
        "a.log",
        "local.o",
        "global.o",
        "build/o",
        "build/a.db",
        "node_modules/x/a.pem",
        "src/__pycache__/a.pyc",
    ]
    site.commit({".gitignore": "*.log\nbuild/\n.env\ninstance\nsecrets\n"}, *init)
    site.write({".git/info/exclude": "local.o\n"})
    site.write({".gitconfig": "[core]\nexcludesFile = ~/ignores\n", "ignores": "global.o\n"}, site.home)
    site.write(dict.fromkeys(tracked + precious + unwatched, "one"))
    site.history().snapshot()
    site.git("add", "-f", *tracked)
    history = site.history()
    before = history.snapshot()
    site.write(dict.fromkeys(tracked + precious + unwatched, "two"))
    after = history.snapshot()
    changed = [change.path for change in history.changes(before, after)]
    assert changed == sorted(tracked + precious)
    assert sorted(history.write_patch(before, after, changed, site.base / "patch")) == sorted(tracked)


@pytest.mark.usefixtures("settled")
def test_a_rule_that_changes_between_runs_takes_effect_though_the_index_has_not_changed(site):
    site.commit({"kept.log": "one"})
    site.history().snapshot()
    for rules in {".gitignore": "*.log\n"}, {".git/config": f"[core]\nexcludesFile = {site.home}/ignores\n"}:
        site.write({"ignores": "*.tmp\n"}, site.home)
        site.write(rules)
        history = site.history()
        before = history.snapshot()
        site.write(dict.fromkeys(["kept.log", "a.log", "a.tmp"], str(rules)))
        assert list(site.changed(history, before)) == ["a.tmp", "kept.log"][".git/config" in rules :]


def test_litter_in_ignored_folders_leaves_the_id_alone(site):
    site.commit({".gitignore": "out/\n"})
    history = site.history()
    before = history.snapshot()
    site.write({"out/a/b.o": "", ".pytest_cache/v": "", ".venv/a.pem": ""})
    assert history.snapshot() == before


PATTERNS = [
    "*.o\n!keep.o", "/a", "a/", "a/*\n!a/b", "**/b", "a/**", "a/**/c", "a/b/", "?", "[a-b]", "[!a]", "[^a]/c",
    "[[:digit:]]*", "\\#h\n\\!x", "#h", "sp\\ ", "c  ", "\\*", "*\n!*/\n!*.o", "a\n!a/c", "\ufeffc\r\nkeep.o\r\n",
    "**", "a**c", "/*/c", "**/b/**", "*/", "/", "!", "a\\", "[", "[]]", "b/c",
]  # fmt: skip


@pytest.mark.parametrize("where", ["", "a/"])
def test_the_same_files_are_ignored_as_by_git(site, where):
    files = [
        "x.o",
        "keep.o",
        "a/keep.o",
        "a/c",
        "a/b/c",
        "a/a/b",
        "b/c",
        "c",
        "1st",
        "#h",
        "!x",
        "sp ",
        "*",
        "]",
        "abc",
    ]
    site.git("init", "-q")
    for number, patterns in enumerate(PATTERNS):
        site.write({f"{number}/{where}.gitignore": patterns})
    history = site.history()
    before = history.snapshot()
    site.write({f"{number}/{file}": "" for number in range(len(PATTERNS)) for file in files})
    listed = site.git("ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]
    assert set(site.changed(history, before)) == {path for path in listed if not path.endswith(".gitignore")}


def test_a_nested_repository_is_watched_by_its_own_rules_and_its_config_runs_nothing(site):
    site.commit({".gitignore": "*.log\n"})
    site.commit({".gitignore": "*.o\n", "kept.o": "", ".gitattributes": "* filter=x diff=x"}, root=site.root / "inner")
    site.write({"broken/.git/HEAD": "nonsense", "broken/f": ""})
    for repository in (site.root, site.root / "inner"):
        for key in ("core.fsmonitor", "filter.x.clean", "diff.x.textconv", "diff.external", "core.pager"):
            site.git("config", key, f"touch {site.base}/ran; cat", cwd=repository)
    site.env["GIT_INDEX_FILE"] = str(site.base / "elsewhere")
    history = site.history()
    before = history.snapshot()
    site.write(dict.fromkeys(["inner/a.log", "inner/a.o", "inner/kept.o", "inner/.git/x", "broken/f"], "new"))
    assert site.changed(history, before) == {"inner/a.log": "added", "inner/kept.o": "modified", "broken/f": "modified"}
    assert not (site.base / "ran").exists()


def test_a_sparse_checkout_is_watched_as_it_lies_on_disk(site):
    site.commit({"in/a": "", "out/b": ""})
    site.git("sparse-checkout", "set", "--sparse-index", "in")
    repository, history = site.read(site.root / ".git"), site.history()
    before = history.snapshot()
    site.write({"in/a": "x", "out/b": ""})
    assert site.changed(history, before) == {"in/a": "modified", "out/b": "added"}
    assert site.read(site.root / ".git") == repository


def test_sockets_pipes_and_the_routers_own_state_are_passed_over(site, monkeypatch):
    site.state = site.root / "state"
    history = site.history()
    before = history.snapshot()
    os.mkfifo(site.root / ".gitignore")
    monkeypatch.chdir(site.root)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    site.write({"state/runs.db": ""})
    assert site.history().snapshot() == before


def test_a_file_that_vanishes_during_a_snapshot_is_left_out(site, monkeypatch):
    site.write({"a": ""})
    expected, original = site.history().snapshot(), scan.read_entry
    site.write({"b": ""})

    def read_after_deleting(*arguments):
        (site.root / "b").unlink(missing_ok=True)
        return original(*arguments)

    monkeypatch.setattr(scan, "read_entry", read_after_deleting)
    assert site.history().snapshot() == expected


@pytest.mark.parametrize(("key", "limit", "says"), [("max_files", 30, "3 files"), ("max_total_mb", 1, "0.1 MB")])
def test_a_folder_past_a_tenth_of_a_limit_is_refused_outside_git_only(site, key, limit, says):
    site.write(dict.fromkeys("abcd", "x" * 50000))
    with pytest.raises(UsageError, match=f"over {says}.*snapshot.{key}"):
        site.history(**{key: limit}).snapshot()
    site.git("init", "-q")
    site.history(**{key: limit}).snapshot()


def test_a_refusal_comes_before_much_is_read(site, monkeypatch):
    site.write({f"{folder}/{name}": "" for folder in range(10) for name in range(10)})
    read, original = [], scan.read_entry
    monkeypatch.setattr(scan, "read_entry", lambda *arguments: read.append(1) or original(*arguments))
    monkeypatch.setattr(scan, "_UNCOUNTED_BYTES", 100_000)
    with pytest.raises(UsageError):
        site.history(max_files=990).snapshot()
    assert len(read) < 10


def test_files_that_a_run_adds_past_the_limits_are_watched_but_not_stored(site):
    site.commit({"old": ""})
    history = site.history(max_files=2)
    before = history.snapshot()
    site.write(dict.fromkeys("abc", "x"))
    after = history.snapshot()
    assert [change.path for change in history.changes(before, after)] == ["a", "b", "c"]
    (site.root / "a").unlink()
    (site.root / "b").unlink()
    assert [(c.path, c.restorable) for c in history.changes(after, history.snapshot())] == [("a", False), ("b", False)]


def test_a_plain_folder_of_many_repositories_is_watched(site):
    site.commit({".gitignore": "*.o\n", "kept.o": ""}, root=site.root / "0")
    for number in range(1, 12):
        shutil.copytree(site.root / "0", site.root / str(number))
    history = site.history()
    before = history.snapshot()
    site.write({f"{number}/{name}": "x" for number in range(12) for name in ("kept.o", "other.o")})
    assert site.changed(history, before) == {f"{number}/kept.o": "modified" for number in range(12)}


@pytest.mark.usefixtures("settled")
def test_ignored_folders_and_nested_repositories_that_vanish_are_named_and_caches_are_not(site):
    site.commit({".gitignore": "build/\nout/\n.venv/\n__pycache__/\n", "src/a": ""})
    site.write(dict.fromkeys([".venv/a", "build/a", "src/out/deep/a", "src/__pycache__/a.pyc"], ""))
    site.commit({"a": ""}, root=site.root / "vendored")
    for run in ("cold", "warm"):
        site.history(run).snapshot()
        assert site.history(run).vanished() == []
    site.git("clean", "-fdX")
    shutil.rmtree(site.root / "vendored")
    for run in ("cold", "warm"):
        assert site.history(run).vanished() == [".venv", "build", "src/out", "vendored/.git"]
