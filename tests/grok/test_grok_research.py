import json

import pytest

from router_core.testing import Run, Say, closing
from router_engine_grok.testing import Call, Reply, Search

pytestmark = pytest.mark.needs("grok")

QUESTION = "What is the newest release of pluggy?"
SEARCH = Search("pluggy", ("https://a.example/", "https://b.example/"))
ANSWER = closing("It is 1.6.", details="See https://b.example/ and https://x.com/a/status/1.")


def test_an_answer_comes_with_its_sources_once_each(stage, model, tools):
    model.script(Reply((Say("Searching."), SEARCH, SEARCH, ANSWER)))
    report = stage.delegate("grok-research", QUESTION)
    assert (report["status"], report["summary"]) == ("success", "It is 1.6.")
    assert report["sources"] == ["https://b.example/", "https://x.com/a/status/1", "https://a.example/"]
    assert tools() == {"web_search", "x_search", "todo_write"}


def test_neither_a_tool_nor_a_mention_reaches_a_file_even_on_resume(stage, model, tools):
    stage.write({"notes": "PRIVATE"}, stage.home)
    notes = stage.home / "notes"
    question = f"{QUESTION} Ask @pytestdotorg about @types/node. @{notes} @ {notes} @@{notes} @../../home/notes"
    model.each_turn(Call("read_file", {"target_file": str(notes)}), Run(f"cat {notes}"), Reply((SEARCH, ANSWER)))
    first = stage.delegate("grok-research", question)
    assert stage.router("resume", "--json", first["id"], question).json["status"] == "success"
    assert "PRIVATE" not in model.requests[-1].text
    assert "Ask @pytestdotorg about @types/node." in model.requests[-1].text
    assert tools() == {"web_search", "x_search", "todo_write"}


def test_the_repository_can_be_read_when_asked_but_not_written(stage, model, results):
    write = Call("write", {"file_path": "made", "content": "x"})
    model.script(Call("read_file", {"target_file": "README.md"}), write, Run("touch made"), Reply((SEARCH, ANSWER)))
    assert stage.delegate("grok-research", "--read-repo", QUESTION)["status"] == "success"
    assert "A scratch repository." in results()[0]
    assert not (stage.repo / "made").exists()


def test_an_answer_from_memory_says_so_and_its_links_are_sources_only_on_resume(stage, model):
    model.each_turn(ANSWER)
    report = stage.delegate("grok-research", QUESTION)
    assert "ran no search" in json.dumps(report)
    assert (report["status"], report.get("sources", [])) == ("partial", [])
    assert "https://b.example/" in stage.router("resume", "--json", report["id"], "Which link?").json["sources"]


def test_a_filtered_answer_is_no_success(stage, model):
    model.script(Reply((SEARCH, ANSWER), "content_filter"))
    assert stage.delegate("grok-research", QUESTION)["reason"] == "engine_error"
