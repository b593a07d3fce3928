"""Finding the program, choosing a model and building the command line, none of which calls a model."""

import json
import os
import re
import sys

import pytest

from router_core import EngineFailure, Kind, Lead, Reading, Reason
from router_engine_codex import exec as codex_exec
from router_engine_codex import fast, image, review
from router_engine_codex.testing import configure, log_in

EFFORTS = ["low", "medium", "high", "xhigh", "max"]
CATALOG = {"x-9-astra": 5, "x-9.2-sol": 5, "x-9.10-sol": 3, "x-10-luna": 5, "x-9-luna": 5, "x-9-terra": 4}


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def future_codex(stage):
    """A program that lists models which no release has, and logs its calls."""
    models = [
        {
            "slug": slug,
            "priority": priority,
            "visibility": "hide" if slug == "x-11-luna" else "list",
            "supported_reasoning_levels": [{"effort": effort} for effort in EFFORTS[:efforts]],
            "service_tiers": [{"id": "priority"}] * ("luna" in slug),
        }
        for priority, (slug, efforts) in enumerate({**CATALOG, "x-11-luna": 5}.items())
    ]
    listing = json.dumps({"models": models})
    text = f"""echo "$1" >> {stage.folder}/calls; [ "$1" = debug ] && echo '{listing}' || echo codex-cli 1.0.0"""
    stage.env["CODEX_BIN"] = str(program := script(stage.folder / "bin/codex", text))
    return program


@pytest.mark.parametrize(
    ("engine", "own", "fields", "expected"),
    [
        (codex_exec, None, {}, (None, None, False)),
        (codex_exec, "mine", {}, ("mine", None, False)),
        (codex_exec, None, {"tier": "frontier"}, ("x-9-astra", "xhigh", False)),
        (codex_exec, "x-9.2-sol", {"tier": "frontier"}, ("x-9.2-sol", "xhigh", False)),
        (codex_exec, "x-9-luna", {"tier": "frontier"}, ("x-9.10-sol", "high", False)),
        (codex_exec, "mine", {"tier": "frontier", "settings": {"frontier_model": "big"}}, ("big", "xhigh", False)),
        (fast, "mine", {}, ("x-10-luna", "max", True)),
        (fast, None, {"refused_models": {"x-10-luna"}}, ("x-9-terra", "xhigh", False)),
        (fast, None, {"model": "x-9-luna", "effort": "minimal"}, ("x-9-luna", "low", True)),
        (fast, None, {"settings": {"economy_effort": "low", "fast_service": False}}, ("x-10-luna", "low", False)),
        (fast, None, {"settings": {"economy_model": "small"}}, ("small", "max", False)),
    ],
)
def test_tiers_come_from_the_catalog(stage, future_codex, make_turn, engine, own, fields, expected):
    stage.env.update({"CODEX_MODEL": own} if own else {})
    invocation = engine.router_spawn(make_turn(**fields))
    assert (invocation.model, invocation.effort, 'service_tier="fast"' in invocation.argv) == expected


@pytest.mark.parametrize(
    ("fields", "reason", "words"),
    [
        ({"refused_models": {"x-10-luna", "x-9-terra"}}, Reason.MODEL_UNAVAILABLE, "no economy model"),
        ({"effort": "bogus"}, Reason.ENGINE_ERROR, "low, medium"),
        ({"thread_id": "--last"}, Reason.ENGINE_ERROR, "not a Codex thread id"),
    ],
)
def test_a_turn_that_cannot_work_is_refused_beforehand(future_codex, make_turn, fields, reason, words):
    with pytest.raises(EngineFailure, match=words) as raised:
        fast.router_spawn(make_turn(**fields))
    assert raised.value.failure.reason is reason


def test_codex_is_asked_about_itself_once_until_it_changes(stage, future_codex, make_turn):
    for _ in range(3):
        fast.router_spawn(make_turn())
    assert sorted((stage.folder / "calls").read_text().split()) == ["--version", "debug"]
    future_codex.write_text(future_codex.read_text().replace("x-10-luna", "x-12-luna"))
    assert fast.router_spawn(make_turn()).model == "x-12-luna"


def test_an_unreadable_codex_config_is_named(stage, future_codex, make_turn):
    stage.write({".codex/config.toml": "model = "}, stage.home)
    with pytest.raises(EngineFailure, match=r"config\.toml cannot be read"):
        codex_exec.router_spawn(make_turn())


def test_the_program_is_the_named_one_then_paths_then_the_pypi_packages(stage, make_turn, monkeypatch):
    def located(**settings):
        return codex_exec.router_locate(make_turn(settings).setup)

    monkeypatch.setattr(sys, "path", [str(stage.folder / "site")])
    stage.env["PATH"] = os.pathsep.join(map(str, [stage.repo / "bin", stage.folder / "bin"]))
    script(stage.repo / "bin/codex", "")
    with pytest.raises(EngineFailure, match="npm install") as raised:
        located()
    assert raised.value.failure.reason is Reason.ENGINE_MISSING

    stage.write({"site/codex_cli_bin/__init__.py": ""}, stage.folder)
    sys.path_importer_cache.clear()
    for place in "site/codex_cli_bin/bin/codex", "bin/codex":
        assert script(stage.folder / place, "") == located()
    assert script(stage.folder / "mine", "") == located(program=str(stage.folder / "mine"))
    with pytest.raises(EngineFailure, match="is relative"):
        located(program="./mine")
    stage.env["CODEX_BIN"] = "absent"
    with pytest.raises(EngineFailure, match="CODEX_BIN names absent"):
        located(program=str(stage.folder / "mine"))


def test_the_native_program_is_run_rather_than_a_launcher(release, make_turn):
    setup = make_turn().setup
    with codex_exec.router_locate(setup).open("rb") as program:
        assert program.read(2) != b"#!"
    assert sys.platform != "linux" or os.access(codex_exec.router_bubblewrap(setup), os.X_OK)


def test_every_flag_is_in_the_real_help_and_the_brief_is_not_in_argv(stage, model, release, make_turn):
    listed = set(re.findall(r"(?<!\S)--?[\w-]+", stage.run(release, "exec", "--help").stdout))
    for engine in codex_exec, fast, review, image:
        argv = engine.router_spawn(make_turn()).argv
        assert {word.partition("=")[0] for word in argv if re.match("-.", word)} <= listed
        assert not re.search("bypass|full-auto|The brief", " ".join(argv))


def test_diagnosis_sees_the_login_and_a_sandbox_that_cannot_start(stage, model, release, make_turn, broken_bubblewrap):
    def states():
        return {each.subject: each.state for each in codex_exec.router_diagnose(make_turn().setup)}

    assert states() == {"version": "ok", "login": "unknown", "models": "ok", "sandbox": "ok"}
    log_in(stage.home)
    stage.env["PATH"] = f"{broken_bubblewrap}{os.pathsep}{stage.env['PATH']}"
    assert states() == {"version": "ok", "login": "ok", "models": "ok", "sandbox": "problem"}
    assert not model.requests


@pytest.mark.needs("codex")
def test_the_users_configured_model_is_their_own(stage, model, make_turn):
    configure(stage.home, 'model = "mine"')
    assert codex_exec.router_spawn(make_turn(tier="frontier")).model == "mine"


def test_only_a_codex_lead_is_notified(future_codex, make_turn):
    assert codex_exec.router_notify(Lead("claude", "chat"), "done", make_turn().setup) is None


@pytest.mark.parametrize(
    ("kind", "risk", "expected"),
    [
        (Kind.COMPLEX, "low", {codex_exec: 0.8}),
        (Kind.SMALL, "low", {fast: 0.8, codex_exec: 0.5}),
        (Kind.SMALL, "high", {codex_exec: 0.5}),
        (Kind.REVIEW, "low", {review: 0.8, codex_exec: 0.3}),
        (Kind.IMAGE, "low", {image: 0.8}),
        (Kind.SECOND_OPINION, "low", {codex_exec: 0.5}),
        (Kind.RESEARCH, "low", {}),
        (Kind.DECISION, "low", {}),
    ],
)
def test_each_engine_bids_for_its_own_kind(kind, risk, expected):
    bids = {engine: engine.router_classify(Reading(kind, risk)) for engine in (codex_exec, fast, review, image)}
    assert {engine: bid.score for engine, bid in bids.items() if bid} == expected
