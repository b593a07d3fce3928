import pytest

from router_core.values.snapshots import SnapshotPolicy
from router_core.workspace.checkout import find_checkout


@pytest.mark.parametrize(
    ("rules", "alone"),
    [
        ({".gitignore": "scratch/\n"}, True),
        ({".gitignore": "*\n"}, True),
        ({".git/info/exclude": "/scratch\n"}, True),
        ({"scratch/.gitignore": "/proj\n"}, True),
        ({"../home/.config/git/ignore": "proj/\n"}, True),
        ({"../home/.gitconfig": "[core]\nexcludesFile = ~/mine\n", "../home/mine": "scratch\n"}, True),
        ({".gitignore": "proj\n", "scratch/.gitignore": "!proj\n"}, False),
        ({".gitignore": "*.o\n"}, False),
    ],
)
def test_an_ignored_working_directory_is_its_own_checkout(site, rules, alone):
    site.commit({"other/scratch/proj/a": "", "scratch/project/a": ""})
    site.write({**rules, "scratch/proj/a": ""})
    cwd = site.root / "scratch/proj"
    assert find_checkout(cwd, site.env) == (cwd if alone else site.root)


def test_an_ignored_working_directory_with_tracked_files_stays_in_its_repository(site):
    site.commit({".gitignore": "*\n", "config/editor/deep/init": ""})
    assert find_checkout(site.root / "config/editor", site.env) == site.root


@pytest.mark.usefixtures("settled")
def test_small_ignored_files_are_restored_and_never_shown(site):
    site.commit({".gitignore": "local*\n", "src/a": ""})
    site.write({"local_settings.py": "secret", "src/local.json": "secret"})
    original, cold = site.read(), site.history().snapshot()
    before = site.history("run").snapshot()
    site.write({"local_settings.py": "overwritten"})
    (site.root / "src/local.json").unlink()
    history = site.history("run")
    assert site.changed(history, before) == {"local_settings.py": "modified", "src/local.json": "deleted"}
    resumed = site.history()
    for run in (history, resumed):
        run.write_patch(before, run.snapshot(), ["local_settings.py", "src/local.json"], site.base / "patch")
        assert (site.base / "patch").read_text().count("content is not shown") == 2
        assert "secret" not in (site.base / "patch").read_text()
    history.restore(history.snapshot(), before, keep_in=site.kept)
    assert site.read() == original
    assert site.history().snapshot() == history.snapshot() == before == cold


@pytest.mark.usefixtures("settled")
def test_a_new_ignored_file_is_watched_from_the_next_run_on(site):
    site.commit({".gitignore": "local*\n"})
    first = site.history()
    before = first.snapshot()
    site.write({"local": "one"})
    assert first.snapshot() == before
    second = site.history()
    between = second.snapshot()
    assert first.snapshot() == before
    site.write({"local": "two"})
    assert site.changed(second, between) == {"local": "modified"}


def test_ignored_litter_large_files_and_bulk_output_are_no_change(site):
    litter = ["a.log", "a.pyc", "a.o", ".coverage", ".coverage.host.1", "coverage.xml", ".DS_Store", ".a.swp", "a~"]
    files = [*litter, "large", *(f"bulk/{number}.json" for number in range(101))]
    site.commit({".gitignore": "*\n!*/\n"})
    site.write(dict.fromkeys(files, "one") | {"large": "x" * 2**21})
    history = site.history()
    before = history.snapshot()
    site.write(dict.fromkeys(files, "two"))
    assert history.snapshot() == before


@pytest.mark.parametrize("key", ["max_file_mb", "max_files", "max_total_mb"])
def test_a_limit_must_be_positive(key):
    with pytest.raises(ValueError, match=key):
        SnapshotPolicy(**{key: 0})
