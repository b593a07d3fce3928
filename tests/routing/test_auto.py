"""`--engine auto`, through `router` and the vendors' real programs."""

import json
import re

import pytest

from router_core.routing.classifier import UNSURE, classify
from router_core.tasks.contract import parse_task
from router_core.testing import HttpError, Run, Say, Silence, closing
from workflows.conftest import COMPLEX, OUT_OF_QUOTA, RISKY, SMALL, ask, brief, changed, effort, ending, refusal, work

pytestmark = pytest.mark.needs("codex", "grok")

DECISION = "Should we choose a monolith or microservices? Weigh the trade-offs and decide on the architecture."
RESEARCH = "Search the web for this week's news on the latest Python release, and cite sources"
SECOND_OPINION = "Have Grok write a second, independent implementation of the parser"
REFUSED = HttpError(400, {"detail": "The 'x' model is not supported when using Codex with a ChatGPT account."})


@pytest.fixture(autouse=True)
def codex(stage):
    return stage.model("codex-exec")


@pytest.fixture(autouse=True)
def grok(stage):
    return stage.model("grok-coder")


@pytest.fixture(scope="module")
def unsure():
    """Found afresh, so that retraining the classifier cannot break these tests."""
    verbs, things = ("Look at", "Sort out", "Handle", "Check", "Tidy"), ("the cache", "the logo", "the diff", "dates")
    texts = (f"{verb} {thing}" for verb in verbs for thing in things)
    readings = {text: classify(parse_task(text)) for text in texts}
    return next(text for text, reading in readings.items() if reading.confidence < UNSURE and reading.risk == "low")


def route(stage, task, *options):
    return ask(stage, "route", *options, task)


def models(model):
    return [request.json["model"].rpartition("-")[2] for request in model.requests]


@pytest.mark.parametrize(
    ("task", "engine"),
    [
        (SMALL, "codex-fast"),
        (COMPLEX, "codex-exec"),
        ("Review my uncommitted changes for bugs, without editing anything", "codex-review"),
        ("Generate a watercolour illustration of a fox as a PNG image", "codex-image"),
        (RESEARCH, "grok-research"),
        (SECOND_OPINION, "grok-coder"),
        (DECISION, "controller"),
    ],
)
def test_each_kind_reaches_its_engine_with_a_reason_and_without_asking_a_model(stage, codex, task, engine):
    found = route(stage, task)
    assert (found["engine"], found["risk"], codex.requests) == (engine, "low", [])
    assert found["why"]


def test_a_decision_is_handed_back(stage, codex):
    printed = stage.router("delegate", "--json", DECISION)
    assert (printed.exit_code, ending(printed.json), codex.requests) == (3, ("partial", "controller"), [])
    assert "next: do it yourself" in printed.json["notes"]


@pytest.mark.parametrize("engine", ["auto", "codex-fast", "grok-coder"])
def test_high_risk_stops_before_any_worker_with_both_ways_on(stage, codex, grok, engine):
    report = stage.delegate(engine, RISKY)
    assert (ending(report), codex.requests, grok.requests) == (("partial", "high_risk"), [], [])
    assert "high risk" in report["summary"]
    assert "--risk high" in report["notes"]
    assert "--risk low" in report["notes"]


def test_risk_low_lifts_the_gate_and_the_worker_is_still_told_to_stop_on_risk(stage):
    preview = stage.delegate("auto", "--dry-run", "--risk", "low", RISKY)
    assert (preview["engine"], preview["stop"]) == ("codex-exec", None)
    assert "high risk that it does not announce" in preview["brief"]


def test_when_unsure_the_economy_model_is_asked_once_with_the_task_alone(stage, codex, grok, unsure):
    stage.commit({"AGENTS.md": "Words from the repository."})
    codex.script(Say(json.dumps({"kind": "second-opinion", "risk": "low", "writes": True})))
    grok.script(*work("touch a"))
    report = stage.delegate("auto", unsure)
    assert (ending(report), report["engine"], report["usage"]["output_tokens"]) == (("success", None), "grok-coder", 30)
    (request,) = codex.requests
    assert (models(codex), effort(request)) == (["luna"], "low")
    assert unsure in brief(request)
    assert "Words from the repository" not in request.text
    assert str(stage.repo) not in request.text


def test_risk_that_only_the_model_sees_stops_the_run(stage, codex, unsure):
    codex.script(Say(json.dumps({"kind": "small", "risk": "high", "why": "it erases data"})))
    report = stage.delegate("auto", unsure)
    assert (ending(report), report["engine"]) == (("partial", "high_risk"), "codex-exec")
    assert "it erases data" in report["summary"]


@pytest.mark.parametrize("answer", [HttpError(400), Say('{"kind": "poem"}')], ids=["error", "nonsense"])
def test_the_offline_answer_stands_when_asking_fails(stage, codex, unsure, answer):
    codex.script(answer)
    assert route(stage, unsure) == route(stage, unsure, "--offline")
    assert len(codex.requests) == 1


def test_no_model_is_asked_for_a_named_engine_or_when_the_config_says_not_to(stage, codex, grok, unsure):
    grok.script(closing())
    assert stage.delegate("grok-coder", unsure)["engine"] == "grok-coder"
    stage.configure("ask_model = false")
    route(stage, unsure)
    assert codex.requests == []


def test_the_config_routes_a_kind_to_an_engine_or_to_the_lead(stage):
    stage.configure('[routes]\nsmall = "grok-coder"\ncomplex = "controller"\nresearch = "grok-reserch"')
    found = route(stage, SMALL)
    assert [found["engine"], *(offer["engine"] for offer in found["runners_up"])] == [
        *("grok-coder", "codex-fast", "codex-exec")
    ]
    assert route(stage, COMPLEX)["engine"] == "controller"
    assert "routes.research" in refusal(stage, "route", RESEARCH)


def test_with_one_vendor_auto_uses_what_is_there(stage, grok):
    stage.env["CODEX_BIN"] = str(stage.folder / "absent")
    grok.script(*work("touch a"))
    report = stage.delegate("auto", SMALL)
    assert (ending(report), report["engine"]) == (("success", None), "grok-coder")
    assert "passed over codex-fast" in report["notes"]
    assert ending(stage.delegate("codex-fast", SMALL)) == ("failed", "engine_missing")
    stage.env["GROK_BIN"] = stage.env.pop("CODEX_BIN")
    assert route(stage, SECOND_OPINION)["engine"] == "codex-exec"
    assert ending(stage.delegate("auto", RESEARCH)) == ("failed", "engine_missing")


def test_refused_economy_models_give_way_in_order_and_are_remembered_for_that_chat(stage, codex):
    stage.env["CLAUDE_CODE_SESSION_ID"] = "one"
    codex.script(REFUSED, REFUSED, *work("touch a"), *work("touch b"))
    report = stage.delegate("auto", SMALL)
    assert (ending(report), report["engine"]) == (("success", None), "codex-exec")
    assert (models(codex)[:2], report["notes"].count("could not use")) == (["luna", "terra"], 3)
    assert stage.delegate("codex-fast", SMALL)["engine"] == "codex-exec"
    assert not {"luna", "terra"} & set(models(codex)[2:])
    stage.env["CLAUDE_CODE_SESSION_ID"] = "another"
    assert stage.delegate("auto", "--dry-run", SMALL)["model"].endswith("luna")


def test_an_escalation_reaches_a_frontier_thread_with_what_was_learnt(stage, codex):
    codex.script(*work("touch begun", "It is generated.", "escalate", "See gen.py."), *work("touch b"))
    report = stage.delegate("auto", SMALL)
    assert (ending(report), report["engine"]) == (("success", None), "codex-exec")
    assert changed(stage, report) == ["b", "begun"]
    assert "codex-fast escalated: It is generated.; codex-exec took over" in report["notes"]
    assert effort(codex.requests[2]) == "xhigh"
    assert all(words in brief(codex.requests[2]) for words in (SMALL, "See gen.py.", "go on: begun"))


@pytest.mark.parametrize(
    ("failure", "reason"), [(OUT_OF_QUOTA, "quota"), (HttpError(401), "auth"), (Silence(), "stalled")]
)
def test_a_vendor_that_fails_hands_over_its_partial_work_and_is_then_skipped(stage, codex, grok, failure, reason):
    codex.script(Run("touch begun"), *[failure] * 9)
    grok.script(*work("touch ended ../outside"))
    report = stage.delegate("auto", "--idle-timeout", "3" if reason == "stalled" else "60", COMPLEX)
    assert (ending(report), report["engine"]) == (("success", None), "grok-coder")
    assert (changed(stage, report), (stage.folder / "outside").exists()) == (["begun", "ended"], False)
    reset = r" until 2096-10-0\d \d\d:\d\d" if reason == "quota" else ""
    assert re.search(rf"codex-exec failed \({reason}\){reset}; grok-coder took over", report["notes"])
    assert "go on: begun" in grok.requests[0].text
    found = route(stage, SMALL)
    assert (found["engine"], found["runners_up"][0]["unavailable"]) == ("grok-coder", f"set aside for now ({reason})")


def test_a_vendor_is_tried_again_after_its_reset_time(stage, codex, grok):
    codex.script(HttpError(429, {"error": {**OUT_OF_QUOTA.body["error"], "resets_at": 10**9}}))
    grok.script(HttpError(401), *[HttpError(401)] * 9)
    report = stage.delegate("auto", COMPLEX)
    assert (ending(report), report["engine"]) == (("failed", "auth"), "grok-coder")
    assert "codex-exec failed (quota)" in report["notes"]
    assert route(stage, SECOND_OPINION)["engine"] == "codex-exec"


def test_a_stand_in_for_a_reviewer_is_read_only_too(stage, codex, grok):
    stage.write({"README.md": "Edited.\n"})
    codex.script(OUT_OF_QUOTA)
    grok.script(Run("touch a"), Say('{"findings": []}'))
    report = stage.delegate("auto", "--base", "HEAD")
    assert (ending(report), report["engine"], report["artifacts"]) == (("success", None), "grok-coder", [])


def test_the_vendor_stays_when_the_lead_chose_it_or_turned_fallback_off(stage, codex, grok):
    codex.each_turn(OUT_OF_QUOTA)
    for options in ["codex-exec"], ["auto", "--model", "my-model"], ["auto", "--no-fallback"]:
        assert ending(stage.delegate(*options, COMPLEX)) == ("failed", "quota")
    assert ending(ask(stage, "resume", "last", "Go on")) == ("failed", "quota")
    stage.configure("fallback = false")
    assert (route(stage, COMPLEX)["engine"], grok.requests) == ("codex-exec", [])
