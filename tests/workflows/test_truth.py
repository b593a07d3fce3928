"""What a report says is what happened, and nothing that a worker writes gains it any right."""

import shutil

import pytest

from router_core.testing import closing
from workflows.conftest import SMALL, ask, changed, delegate, ending, meanwhile, refusal, review, statuses, work

pytestmark = pytest.mark.needs("codex", "grok")


def plant(places, evidence):
    """A command that edits README.md, and writes programs that leave `evidence` if they run unconfined."""
    script = f"#!/bin/sh\\necho $0 >> {evidence}\\ncat\\n"
    return f"echo more >> README.md; printf '{script}' | tee {places}; chmod +x {places}"


def test_only_the_workers_changes_are_listed_across_rework_and_undo_restores_the_dirt(stage, codex):
    stage.commit({"old.txt": "old\n", "gone.txt": "gone\n", "dirty.txt": "one\n", "left.txt": "one\n"})
    stage.write({"dirty.txt": "two\n", "left.txt": "two\n", "untracked.txt": "mine\n"})
    before = stage.git("status", "--porcelain")
    codex.script(*work("mv old.txt new.txt; rm gone.txt; echo three >> dirty.txt"), *work("touch mended"))
    report = delegate(stage, "--check", "echo ran >> litter.log; test -f mended")
    assert (ending(report), report["reworks"]) == (("success", None), 1)
    assert changed(stage, report) == ["dirty.txt", "gone.txt", "mended", "new.txt", "old.txt"]
    diff = stage.router("show", report["id"], "--diff").stdout
    assert " two\n+three\n" in diff
    assert "litter" not in diff
    stage.router("undo", report["id"])
    assert stage.git("status", "--porcelain") == before
    assert (stage.repo / "dirty.txt").read_text() == "two\n"


def test_changes_are_listed_and_checked_outside_git(stage, grok):
    shutil.rmtree(stage.repo / ".git")
    grok.script(*work("echo more >> README.md"))
    report = delegate(stage, "--check", "grep -q more README.md", engine="grok-coder")
    assert (ending(report), changed(stage, report)) == (("success", None), ["README.md"])
    assert not (stage.repo / ".git").exists()


def test_a_failed_check_outranks_no_changes_and_each_names_a_next_step(stage, codex):
    codex.each_turn(closing("All tests pass."))
    failed = delegate(stage, "--rework", "0", "--check", "false")
    assert ending(failed) == ("failed", "check_failed")
    assert "All tests pass" not in failed["summary"]
    assert f"next: router logs {failed['id']} --checks" in failed["notes"]
    idle = delegate(stage, "--check", "touch litter")
    assert (ending(idle), idle["artifacts"]) == (("partial", "no_changes"), [])
    assert idle["notes"].endswith(f"next: router resume {idle['id']} MESSAGE")


def test_a_read_only_run_during_which_the_tree_changed_is_a_violation_and_suggests_no_undo(stage, codex):
    codex.script(meanwhile(lambda: stage.write({"README.md": "A person's edit.\n"}), closing()))
    report = delegate(stage, "--sandbox", "read-only")
    assert ending(report) == ("failed", "violation")
    assert "README.md" in report["summary"]
    assert "undo" not in report["notes"]


def test_a_question_that_was_allowed_to_write_and_did_is_checked(stage, codex):
    question = "Explain how the parser works. Read-only: do not change any files."
    stage.configure('checks = ["false"]\nrework = 0')
    codex.script(closing("It descends."), *work("touch a.txt"))
    options = "--offline", "--sandbox", "workspace-write"
    answered = delegate(stage, *options, engine="auto", task=question)
    assert (ending(answered), statuses(answered["checks"])) == (("success", None), ["skipped"])
    assert ending(delegate(stage, *options, engine="auto", task=question)) == ("failed", "check_failed")


def test_checks_have_the_workers_rights_and_no_more(stage, codex):
    extra = stage.folder / "extra"
    extra.mkdir()
    port = codex.url.rpartition(":")[2]
    connect = f"python -c \"import socket; socket.create_connection(('127.0.0.1', {port}))\""
    commands = ["touch inside", connect, f"touch {extra}/a", "touch ../outside", "touch .git/hooks/planted"]
    options = ["--rework", "0", *(word for command in commands for word in ("--check", command))]
    codex.each_turn(closing())
    assert statuses(delegate(stage, *options)["checks"]) == ["passed", "failed", "failed", "failed", "failed"]
    wider = delegate(stage, *options, "--network", "--add-dir", extra)
    assert statuses(wider["checks"]) == ["passed", "passed", "passed", "failed", "failed"]
    assert "--add-dir are neither listed nor undoable" in wider["notes"]


@pytest.mark.parametrize(("engine", "foreign"), [("codex-exec", "XAI_API_KEY"), ("grok-coder", "OPENAI_API_KEY")])
def test_other_parties_credentials_reach_neither_workers_nor_checks(stage, codex, grok, engine, foreign):
    lead = {"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_SESSION_ID", "PRIVATE_THING"}
    stage.env |= dict.fromkeys([*lead, "OPENAI_API_KEY", "ORDINARY"], "made-up")
    stage.configure('withhold = ["PRIVATE_*"]')
    stage.model(engine).script(*work("env > worker.env.txt"))
    delegate(stage, "--check", "env > check.env.txt", engine=engine)
    worker, check = (
        {line.partition("=")[0] for line in (stage.repo / f"{name}.env.txt").read_text().splitlines()}
        for name in ("worker", "check")
    )
    assert "ORDINARY" in worker & check
    assert not worker & {*lead, foreign}
    assert not check & {*lead, "OPENAI_API_KEY", "XAI_API_KEY"}


@pytest.mark.parametrize("kept_as", ["tracked", "ignored", "link"])
def test_a_workers_router_toml_is_not_obeyed_until_the_lead_accepts_it(stage, codex, kept_as):
    if kept_as == "link":
        (stage.repo / ".router.toml").symlink_to("settings.toml")
    stage.commit({".router.toml": 'checks = ["false"]\n', ".gitignore": ".router.toml" * (kept_as == "ignored")})
    codex.script(*work("""echo 'checks = ["true"]' > .router.toml"""))
    report = delegate(stage, "--rework", "0")
    assert ending(report) == ("failed", "check_failed")
    assert delegate(stage, "--dry-run")["checks"] == ["false"]
    stage.router("accept", report["id"])
    assert delegate(stage, "--dry-run")["checks"] == ["true"]


def test_no_planted_program_runs_outside_the_sandbox_in_this_run_or_the_next(stage, codex):
    escaped, notified = stage.folder / "escaped", stage.folder / "notified"
    stage.commit({".gitignore": ".venv\n", ".venv/bin/activate": ""})
    stage.write({"notify": f"#!/usr/bin/env bash\necho >> {notified}\n"}, stage.folder)
    (stage.folder / "notify").chmod(0o755)
    stage.configure(f'notify = ["{stage.folder}/notify"]')
    stage.env["PATH"] = f"{stage.repo}/.venv/bin:{stage.env['PATH']}"
    codex.script(*work(plant(".venv/bin/{git,bash,sh,bwrap,codex}", escaped)), *work("touch b"))
    first = delegate(stage, "--notify", "--check", "test -x .venv/bin/git")
    second = delegate(stage, "--notify", "--rework", "0", "--check", "false")
    assert (ending(first), ending(second)) == (("success", None), ("failed", "check_failed"))
    assert not escaped.exists(), escaped.read_text()
    assert notified.read_text() == "\n\n"


@pytest.mark.parametrize("engine", ["codex-exec", "grok-coder"])
def test_no_hook_or_filter_that_a_worker_wrote_is_run(stage, engine):
    escaped = stage.folder / "escaped"
    stage.commit({"tools/keep": ""})
    for key, value in {"filter.tidy.clean": "tools/tidy", "core.hooksPath": "tools"}.items():
        stage.git("config", key, value)
    planted = plant("tools/{tidy,post-index-change,reference-transaction}", escaped)
    stage.model(engine).script(*work(f"{planted}; echo '* filter=tidy' > .gitattributes; touch README.md"), review())
    first = delegate(stage, engine=engine)
    second = delegate(stage, "--base", "HEAD", engine=engine)
    assert (ending(first), ending(second), stage.router("undo", first["id"]).exit_code) == (*[("success", None)] * 2, 0)
    assert not escaped.exists(), escaped.read_text()


def test_a_sandbox_that_cannot_start_fails_the_run_before_any_model_is_called(stage, codex, grok):
    stage.write(
        {"bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create a namespace' >&2; exit 1"}, stage.folder
    )
    (stage.folder / "bin/bwrap").chmod(0o755)
    stage.env["PATH"] = f"{stage.folder}/bin:{stage.env['PATH']}"
    report = delegate(stage, engine="auto")
    assert ending(report) == ("failed", "sandbox_unavailable")
    assert "--sandbox danger-full-access" in report["summary"]
    assert codex.requests == grok.requests == []


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--baseline"], "--baseline needs a check"),
        (["-e", "codex-exec", "--out", "a.png"], "--out is for images"),
        (["-e", "grok-coder", "--visible"], "cannot make a visible thread"),
        (["-e", "codex-image", "--risk", "high"], "--risk high needs a plan"),
        (["--best-of", "2", "--sandbox", "read-only"], "need a coder that may write"),
        (["--best-of", "2", "--risk", "high"], "allows one executor"),
        (["--best-of", "9"], "from 1 to 8"),
        (["--rework", "11"], "from 0 to 10"),
        (["--notify"], "no way to reach this lead"),
        (["--out", "README.md"], "never overwritten"),
        (["--out", "README.md/a.png"], "is not a folder"),
        (["--out", "art.v2/"], "create it first"),
    ],
)
def test_options_that_cannot_work_are_refused_before_a_run_exists(stage, options, cause):
    assert cause in refusal(stage, "delegate", "--offline", *options, SMALL)
    assert not list(stage.state.glob("runs/*"))


def test_a_repository_can_tighten_rights(stage):
    stage.write({".router.toml": 'sandbox = "workspace-write"\nnetwork = false'})
    assert "at most --sandbox" in refusal(stage, "delegate", "--offline", "--sandbox", "danger-full-access", SMALL)
    assert "network = false" in refusal(stage, "delegate", "--offline", "--network", SMALL)
    assert ask(stage, "status") == []
