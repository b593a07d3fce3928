import os
import shutil
import stat
import subprocess
import sys
from itertools import count

import pytest

from router_core.errors import RouterError
from router_core.workspace.history import Conflict


def record(site, files, work, **policy):
    """Run `work` between two snapshots. Return a function that undoes it, from another History."""
    site.write(files)
    history = site.history("run", **policy)
    before = history.snapshot()
    work()
    after = history.snapshot()
    return lambda **options: site.history("run").restore(after, before, keep_in=site.kept, **options)


def contents(site, root=None):
    return {path: it.decode() for path, (mode, it) in site.read(root).items() if stat.S_ISREG(mode)}


def test_a_file_that_changed_again_stops_the_restore_unless_it_is_forced(site):
    undo = record(site, {"a": "old", "b": "old"}, lambda: site.write({"a": "run", "b": "run", "new/c": "run"}))
    site.write({"b": "mine"})
    with pytest.raises(Conflict, match="'b'"):
        undo()
    assert contents(site) == {"a": "run", "b": "mine", "new/c": "run"}
    undo(force=True)
    assert contents(site) == {"a": "old", "b": "old"}
    assert contents(site, site.kept) == {"a": "run", "b": "mine", "new/c": "run"}


def test_lenient_conflicts_and_paths_outside_only_are_left_alone(site):
    undo = record(site, {}, lambda: site.write({"new/a": "run", "log": "run", "other": "run"}))
    site.write({"log": "later"})
    assert undo(only=["new/a", "log"], lenient=["log"]).paths == ("new/a",)
    assert sorted(site.read()) == ["log", "other"]


def test_a_new_folder_goes_with_its_caches_but_stays_for_a_later_file(site):
    undo = record(site, {}, lambda: site.write({"a/f": "", "a/__pycache__/f.pyc": "", "b/f": ""}))
    site.write({"b/mine": ""})
    undo()
    assert sorted(site.read()) == ["b", "b/mine"]


def test_a_deleted_ignored_folder_gets_its_precious_files_back(site):
    files = {".gitignore": "instance\n", "instance/app.db": "rows", "instance/log": ""}
    record(site, files, lambda: shutil.rmtree(site.root / "instance"))()
    assert contents(site) == {".gitignore": "instance\n", "instance/app.db": "rows"}


def test_a_folder_with_unknown_files_is_not_replaced_by_a_file(site):
    undo = record(site, {"a": "file"}, lambda: ((site.root / "a").unlink(), site.write({"a/b": ""})))
    site.write({"a/mine": "mine"})
    with pytest.raises(Conflict, match="'a'"):
        undo()
    undo(force=True)
    assert contents(site) == {"a": "file"}
    assert "mine" in contents(site, site.kept).values()


def test_nothing_is_written_through_a_linked_parent(site):
    undo = record(site, {"src/a": "old", "src/b": ""}, (site.root / "src/a").unlink)
    (site.root / "src").rename(site.base / "outside")
    (site.root / "src").symlink_to(site.base / "outside")
    with pytest.raises(Conflict):
        undo()
    undo(force=True)
    assert contents(site) == {"src/a": "old"}
    assert os.listdir(site.base / "outside") == ["b"]


def test_a_file_past_the_size_limit_is_reported_and_left(site):
    files = {"big": "x" * 3_000_000, "fits": "ab" * 1_000_000}
    work = {"big": "y" * 3_000_001, "fits": "z" * 3_000_000, "new": "n" * 3_000_000}
    restored = record(site, files, lambda: site.write(work), max_file_mb=2)()
    assert (restored.paths, restored.unrestorable) == (("fits", "new"), ("big",))
    assert contents(site) == {"big": work["big"], "fits": files["fits"]}


def test_a_restore_cut_short_at_any_step_can_be_run_again(new_site, monkeypatch):
    for steps in count():
        site = new_site()
        site.write({"a": "old", "file": "old", "folder/f": "old"})
        original, left = site.read(), iter(range(steps))

        def work(site=site):
            (site.root / "file").unlink()
            shutil.rmtree(site.root / "folder")
            site.write({"a": "run", "file/f": "run", "folder": "run"})

        def failing(call, left=left):
            return lambda *args, **options: call(*args, **options) if next(left, None) is not None else 1 / 0

        undo = record(site, {}, work)
        with monkeypatch.context() as patch:
            for name in ("rename", "replace", "mkdir", "rmdir", "chmod", "link"):
                patch.setattr(os, name, failing(getattr(os, name)))
            try:
                undo()
                break
            except ZeroDivisionError:
                pass
        undo()
        assert site.read() == original
    assert steps > 8


def test_a_restore_that_cannot_keep_a_file_does_not_overwrite_it(site):
    undo = record(site, {"a": "old"}, lambda: site.write({"a": "run"}))
    site.kept.write_text("in the way")
    with pytest.raises(RouterError, match="can be run again"):
        undo()
    assert contents(site) == {"a": "run"}


@pytest.fixture
def permissions_apply(request):
    """Root passes every permission check, so root runs the test again in a process that has lost that power."""
    if os.geteuid() or os.environ.get("PERMISSIONS_APPLY"):
        return True
    if not shutil.which("unshare"):
        pytest.skip("unshare is not on PATH")
    argv = ["unshare", "--map-user=1000", "--map-group=1000", sys.executable, "-m", "pytest", "--online", "-q"]
    options = ["-p", "no:cacheprovider", f"--basetemp={request.getfixturevalue('tmp_path')}/inner"]
    env = {**os.environ, "PERMISSIONS_APPLY": "1"}
    done = subprocess.run([*argv, *options, request.node.nodeid], cwd=request.config.rootpath, env=env, text=True)
    assert done.returncode == 0
    return False


def test_read_only_folders_are_restored_and_unreadable_paths_are_never_deleted(site, permissions_apply):
    if not permissions_apply:
        return
    site.write({"fixed/a": "old", "gone/b": "old", "closed/c": "mine", "secret": "mine", "shut": "old"})
    for path, mode in {"fixed": 0o555, "gone": 0o500, "closed": 0, "secret": 0}.items():
        (site.root / path).chmod(mode)

    def work():
        for path in ("gone", "closed", "secret"):
            (site.root / path).chmod(0o700)
        shutil.rmtree(site.root / "gone")
        site.write({"fixed/a": "run", "made/d": "run"})
        (site.root / "made").chmod(0o555)
        (site.root / "shut").chmod(0)

    assert record(site, {}, work)().unrestorable == ("closed",)
    modes = {path: stat.S_IMODE((site.root / path).stat().st_mode) for path in ("fixed", "gone", "secret")}
    assert modes == {"fixed": 0o555, "gone": 0o500, "secret": 0}
    (site.root / "secret").chmod(0o600)
    assert contents(site) == {"fixed/a": "old", "gone/b": "old", "closed/c": "mine", "secret": "mine", "shut": "old"}
    assert not (site.root / "made").exists()
