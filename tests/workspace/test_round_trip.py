import os
import shutil
import stat
import time
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from router_core.workspace import scan

NAMES = ["a", "b", "c.txt", "-n", ":x", "*", "new\nline", os.fsdecode(b"\xff"), "é b", ".GIT"]
paths = st.lists(st.sampled_from(NAMES[:3]) | st.sampled_from(NAMES), min_size=1, max_size=3).map("/".join)
contents = st.sampled_from([b"", b"one\r\ntwo\r\n", b"one\ntwo\n", b"two\none\n", b"$Id$", b"\0\xff"])
edits = st.lists(
    st.one_of(
        st.tuples(st.just("write"), paths, contents),
        st.tuples(st.just("link"), paths, st.sampled_from(["a", "..", "nowhere"])),
        st.tuples(st.just("chmod"), st.integers(0, 50), st.sampled_from([0o700, 0o755, 0o775, 0o1777])),
        st.tuples(st.just("rewrite"), st.integers(0, 50), contents),
        st.tuples(st.just("move"), st.integers(0, 50), paths),
        st.tuples(st.just("remove"), st.integers(0, 50), st.none()),
        st.tuples(st.just("folder"), paths, st.none()),
    ),
    min_size=3,
    max_size=10,
)


def remove(path):
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def make_room(root, path):
    *folders, name = path.split("/")
    for folder in folders:
        root /= folder
        if root.is_symlink() or root.is_file():
            root.unlink()
        root.mkdir(exist_ok=True)
    remove(root / name)
    return root / name


def apply(site, steps):
    for action, where, value in steps:
        if isinstance(where, int):
            existing = sorted(site.read())
            if not existing:
                continue
            path = site.root / existing[where % len(existing)]
        else:
            path = make_room(site.root, where)
        if action == "write" or (action == "rewrite" and stat.S_ISREG(path.lstat().st_mode)):
            path.write_bytes(value)
        elif action == "link":
            path.symlink_to(value)
        elif action == "folder":
            path.mkdir()
        elif action == "chmod" and not path.is_symlink():
            path.chmod(value)
        elif action == "remove":
            remove(path)
        elif action == "move":
            path.rename(site.base / "moving").rename(make_room(site.root, value))


def files_that_differ(before, after):
    old, new = ({path: it for path, it in side.items() if not stat.S_ISDIR(it[0])} for side in (before, after))
    kinds = {(False, True): "added", (True, True): "modified", (True, False): "deleted"}
    return [(path, kinds[path in old, path in new]) for path in sorted(old | new) if old.get(path) != new.get(path)]


@settings(max_examples=80)
@given(committed=edits, dirt=edits, work=edits, settling=st.sampled_from([10**7, 10**10]))
def test_any_edits_are_listed_and_undone_exactly_without_touching_git(new_site, committed, dirt, work, settling):
    site = new_site()
    site.git("init", "-q")
    apply(site, committed)
    site.git("add", "-A", "--ignore-errors", check=False)
    site.write({".git/info/attributes": "* text eol=crlf ident filter=upper\n"})
    with (site.root / ".git/config").open("a") as config:
        config.write('[core]\nautocrlf = true\n[filter "upper"]\nclean = tr a-z A-Z\nsmudge = tr A-Z a-z\n')
    apply(site, dirt)
    repository, original = site.read(site.root / ".git"), site.read()

    with patch.object(scan, "_SETTLING_NS", settling):
        time.sleep(0.015)
        history = site.history()
        before = history.snapshot()
        apply(site, work)
        edited, after = site.read(), history.snapshot()

        assert (before == after) == (original == edited)
        assert [(c.path, c.kind) for c in history.changes(before, after)] == files_that_differ(original, edited)
        restored = history.restore(after, before, keep_in=site.kept)
        assert site.read() == original
        assert list(restored.paths) == [path for path, _ in files_that_differ(original, edited)]
        assert site.history().snapshot() == before
        history.restore(before, after, keep_in=site.kept)
        assert site.read() == edited
    assert site.read(site.root / ".git") == repository
