import pytest

from router_core.workspace.vault import forget


@pytest.mark.parametrize("linked", [False, True])
def test_git_works_in_a_copy_that_needs_nothing_of_the_original(site, linked):
    site.commit({"lib.py": "1\n"}, root=site.base / "library")
    site.commit({"a": "1\n", ".gitignore": ".venv\n"})
    site.git("submodule", "add", site.base / "library", "deps/library")
    site.git("commit", "-qm", "Add the library")
    originals = [site.root]
    if linked:
        site.git("worktree", "add", site.base / "linked")
        site.root = site.base / "linked"
        originals.append(site.root)
        site.git("submodule", "update", "--init")
    site.write({"a": "2\n", "new": "", "deps/library/lib.py": "2\n", ".venv/bin/tool": ""})
    site.git("add", "new")
    expected = (site.git("status", "--short"), site.git("diff", "--submodule=diff"), site.read())
    history, copy = site.history(), site.base / "copy"
    before = history.snapshot()

    assert history.clone(copy, site.state / "candidate").snapshot() == before
    for original in originals:
        original.rename(original.with_suffix(".hidden"))
    status, diff = site.git("status", "--short", cwd=copy), site.git("diff", "--submodule=diff", cwd=copy)
    assert (status, diff, site.read(copy)) == expected


def test_work_in_a_copy_stays_there_until_it_is_applied(site):
    site.state = site.root / "var/state"
    site.commit({"a": "old", "b": "old"})
    history, copy = site.history("run"), site.base / "copy"
    before = history.snapshot()
    candidate = history.clone(copy, site.state / "runs/run/1")
    assert not (copy / "var/state").exists()
    site.write({"a": "new"}, copy)
    after = candidate.snapshot()
    forget(site.vault, ["1"])

    assert history.snapshot() == before
    assert history.restore(before, after, keep_in=site.kept).paths == ("a",)
    assert (site.root / "a").read_text() == "new"
