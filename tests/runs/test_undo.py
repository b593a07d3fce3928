from pathlib import Path

import pytest

from runs.crew import files_in

pytestmark = pytest.mark.needs("codex")


def test_undo_restores_uncommitted_and_ignored_work_and_the_checks_doings_once(stage, crew):
    stage.commit({".gitignore": ".env\n", ".gitattributes": "* text=auto eol=lf\n", "a": "a\n", "b": "b\n", "c": "c\n"})
    stage.write({"a": "staged\n"})
    stage.git("add", "a")
    stage.write({"a": "unstaged\r\n", "notes/draft": b"\xff\0", ".env": "KEY=precious\n"})
    (stage.repo / "link").symlink_to("a")
    before, index = files_in(stage.repo), (stage.repo / ".git/index").read_bytes()
    work = "echo new > a; chmod +x b; rm -r notes; ln -sf b link; echo KEY=other > .env; mkdir d; touch d/e"
    report = crew.run(work, options=("--check", "echo damage > c; touch litter used"))
    assert report["artifacts"] == [str(stage.repo / name) for name in (".env", "a", "b", "d/e", "link", "notes/draft")]
    assert "KEY=" not in stage.router("show", "last", "--diff").stdout
    stage.write({"used": "since the run", "unrelated": "mine"})
    kept = Path(stage.router("undo", "--json", "last").json["kept_in"])
    after = files_in(stage.repo)
    assert (after.pop("used")[1], after.pop("unrelated")[1]) == (b"since the run", b"mine")
    assert after == before
    assert (stage.repo / ".git/index").read_bytes() == index
    assert [(kept / name).read_text() for name in ("a", "c", ".env")] == ["new\n", "damage\n", "KEY=other\n"]
    again = stage.router("undo", "last")
    assert again.exit_code == 2
    assert "undone already" in again.stderr


def test_undo_in_a_linked_worktree_refuses_after_a_later_edit_and_force_keeps_that_edit(stage, crew):
    stage.git("worktree", "add", "--quiet", tree := stage.folder / "tree")
    before = files_in(tree)
    run_id = crew.run("echo worker >> README.md; touch new", options=("-C", tree))["id"]
    stage.write({"README.md": "mine\n"}, tree)
    edited = files_in(tree)
    refused = stage.router("undo", run_id)
    assert (refused.exit_code, files_in(tree)) == (1, edited)
    assert "README.md" in refused.stderr
    assert "--force" in refused.stderr
    kept = Path(stage.router("undo", "--force", "--json", run_id).json["kept_in"])
    assert (files_in(tree), (kept / "README.md").read_text()) == (before, "mine\n")


def test_undo_waits_for_no_live_run_and_is_not_held_up_by_a_lost_one(stage, crew):
    done = crew.run("touch a")["id"]
    live = crew.start(f"touch b; {crew.hold()}")
    crew.await_file("b")
    assert f"run {live} is using" in stage.router("undo", done).stderr
    assert "still running" in stage.router("undo", live).stderr
    crew.crash(live)
    assert stage.router("undo", "--json", done).json["restored"] == ["a"]
    assert crew.router.undo(live).restored == ("b",)


def test_what_a_check_did_before_it_was_cancelled_is_undone_too(stage, crew):
    before = files_in(stage.repo)
    run_id = crew.start("touch a", options=("--check", f"echo damage > README.md; touch litter; {crew.hold()}"))
    crew.await_file("litter")
    assert crew.router.cancel(run_id).artifacts == (stage.repo / "a",)
    crew.router.undo(run_id)
    assert files_in(stage.repo) == before


def test_a_file_past_the_size_limit_is_named_as_not_restored(stage, crew):
    stage.configure("snapshot.max_file_mb = 1")
    stage.write({"large": bytes(2 << 20)})
    assert "too large to undo: large" in crew.run("echo > large; touch a")["notes"]
    undone = stage.router("undo", "--json", "last")
    assert (undone.exit_code, undone.json["restored"], undone.json["unrestorable"]) == (3, ["a"], ["large"])
    stage.configure("snapshot.max_files = 1")
    refused = crew.run("touch b")
    assert "max_files" in refused["summary"]
    assert (refused["status"], len(set(crew.asked))) == ("failed", 1)


def test_ignored_files_of_which_no_copy_is_kept_are_named_when_they_go(stage, crew):
    stage.commit({".gitignore": "*.csv\ndata/\n"})
    stage.write({"big.csv": bytes(2 << 20), "data/raw.json": "1", "data/old/a": "", "data/keep": "", "data/a.log": ""})
    gone = ["big.csv", "data/old", "data/raw.json"]
    done = crew.run(f"touch a; rm -r data/a.log {' '.join(gone)}")
    assert f"gone, and not restorable: {', '.join(gone)}" in done["notes"]
    undone = stage.router("undo", "--json", "last")
    assert (undone.exit_code, undone.json["restored"], undone.json["unrestorable"]) == (3, ["a"], gone)


@pytest.mark.parametrize("name", ["data", "large"])
def test_undo_does_not_remove_the_only_copy_of_what_was_moved(stage, crew, name):
    stage.configure("snapshot.max_file_mb = 1")
    stage.commit({".gitignore": "/data/\n"})
    stage.write({"data/raw.csv": "1", "large": bytes(2 << 20)})
    before = files_in(stage.repo)
    crew.run(f"mv {name} moved; echo new > a")
    after = files_in(stage.repo)
    refused = stage.router("undo", "last")
    assert (refused.exit_code, files_in(stage.repo)) == (1, after)
    assert f"{name} cannot be restored" in refused.stderr
    (stage.repo / "moved").rename(stage.repo / name)
    assert (stage.router("undo", "last").exit_code, files_in(stage.repo)) == (0, before)


def test_a_deleted_dependency_folder_does_not_hold_up_undo(stage, crew):
    stage.write({"node_modules/a/index.js": "1"})
    crew.run("rm -r node_modules; echo new > a")
    assert stage.router("undo", "--json", "last").json["restored"] == ["a"]


def test_ignored_files_that_only_look_like_a_builds_are_restored(stage, crew):
    names = ["model.obj", "report_2026.txt", "results.out", "uv.lock"]
    stage.commit({".gitignore": "\n".join(names)})
    stage.write(dict.fromkeys(names, "mine"))
    crew.run(f"rm {' '.join(names)}")
    assert stage.router("undo", "--json", "last").json["restored"] == names


def test_undo_brings_back_a_file_deleted_in_an_ignored_working_directory(stage, crew):
    stage.write({".gitignore": "scratch/\n", "scratch/proj/notes": "mine\n"})
    done = crew.run("rm notes", options=("-C", stage.repo / "scratch/proj"))
    assert stage.router("undo", "--json", done["id"]).json["restored"] == ["notes"]
    assert (stage.repo / "scratch/proj/notes").read_text() == "mine\n"
