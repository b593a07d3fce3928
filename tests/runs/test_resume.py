import pytest

from router_core.testing import closing
from runs.crew import READ_ONLY, until

pytestmark = pytest.mark.needs("codex")


@pytest.mark.parametrize(
    ("crew", "model"),
    [("codex-exec", "chosen-model"), pytest.param("grok-coder", "grok-4.5", marks=pytest.mark.needs("grok"))],
    indirect=["crew"],
)
def test_resume_answers_a_question_with_the_same_thread_rights_model_and_checks(stage, crew, model):
    stage.commit({"src/a": ""})
    (extra := stage.folder / "extra").mkdir()
    options = "--json", "-C", "src", "--model", model, "--add-dir", extra, "--check", "grep -q UTC zone"
    asked = stage.router(*crew.arguments(crew.task(closing("Which zone?", "blocked")), *options))
    first = asked.json
    assert (asked.exit_code, first["reason"], first["summary"]) == (3, "blocked", "Which zone?")
    assert f"router resume {first['id']}" in first["notes"]
    answer = crew.task(f"echo UTC > zone; touch {extra}/allowed {stage.folder}/forbidden")
    second = stage.router("resume", "--json", first["id"], answer, cwd=stage.home).json
    assert (second["status"], second["thread_id"], second["model"]) == ("success", first["thread_id"], model)
    assert second["checks"] == [{"command": "grep -q UTC zone", "status": "passed"}]
    assert second["artifacts"] == [str(stage.repo / "src/zone")]
    assert ((extra / "allowed").exists(), (stage.folder / "forbidden").exists()) == (True, False)
    assert (first["usage"]["input_tokens"], second["usage"]["input_tokens"]) == (100, 200)
    assert "Which zone?" in crew.model.requests[-1].text
    assert crew.model.requests[-1].json["model"] == model


def test_resumes_of_one_read_only_thread_take_turns_and_a_cancelled_one_can_be_resumed(stage, crew):
    first = crew.run(options=READ_ONLY)
    slow = crew.router.resume(first["id"], crew.task(crew.hold(), closing("The slow answer."))).id
    until(lambda: len(crew.asked) == 2)
    assert "still running" in stage.router("resume", slow, "Go on").stderr
    cancelled = crew.router.resume(first["id"], crew.task()).id
    crew.await_queued(cancelled, f"behind {slow}")
    crew.router.cancel(cancelled)
    last = crew.router.resume(cancelled, crew.task()).id
    crew.await_queued(last, f"behind {slow}")
    crew.release()
    result = crew.router.wait(last)
    assert (result.status, result.thread_id, result.usage.input_tokens) == ("success", first["thread_id"], 100)
    assert "The slow answer." in crew.model.requests[-1].text


def test_a_thread_whose_changes_were_undone_is_told_so_and_gets_no_credit_for_them(stage, crew):
    first = crew.run("touch a", options=("--check", "true"))
    second = stage.router("resume", "--json", first["id"], crew.task()).json
    assert second["status"] == "success"
    crew.router.undo(first["id"])
    assert stage.router("resume", "--json", second["id"], crew.task()).json["reason"] == "no_changes"
    assert "have been undone" in crew.model.requests[-1].text


def test_a_run_without_a_thread_is_not_resumed_afresh(stage, crew):
    stage.env["CODEX_BIN"] = str(stage.folder / "absent")
    assert crew.run()["reason"] == "engine_missing"
    refused = stage.router("resume", "last", "Go on")
    assert refused.exit_code == 2
    assert "no thread to resume" in refused.stderr
