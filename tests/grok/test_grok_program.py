import os
import sys

import pytest

from router_core import EngineFailure, Reason, Rights, Setup, Turn
from router_core.testing import Run, closing
from router_engine_grok import coder, research
from router_engine_grok.program import Settings


def setup_of(stage, **env):
    return Setup({**stage.env, **env}, stage.folder / "vendor", stage.repo, Settings())


def turn_of(stage, **fields):
    return Turn("PRIVATE TASK", stage.repo, Rights(network=True), setup_of(stage), stage.folder, **fields)


def program(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("#!/usr/bin/env node\n")
    path.chmod(0o755)
    return path


@pytest.mark.needs("grok")
@pytest.mark.parametrize("engine", [coder, research])
def test_every_flag_is_in_groks_help_and_no_text_is_in_argv(stage, model, engine):
    stage.write({"AGENTS.md": "PRIVATE RULES"})
    argv = engine.router_spawn(turn_of(stage, model="-m", effort="low")).argv
    flags = {word.partition("=")[0] for word in argv if word.startswith("-")}
    assert flags | {"--resume"} <= {word.strip(",]") for word in stage.run("grok", "--help").stdout.split()}
    assert "PRIVATE" not in " ".join(argv)


def test_a_grok_in_the_checkout_is_not_found(stage):
    with pytest.raises(EngineFailure, match="npm install") as caught:
        coder.router_locate(setup_of(stage, PATH=str(program(stage.repo / "bin/grok").parent)))
    assert caught.value.failure.reason is Reason.ENGINE_MISSING


def test_grok_bin_names_the_program_and_has_no_fallback(stage):
    program(stage.home / ".grok/bin/grok")
    assert coder.router_locate(setup_of(stage, GROK_BIN=str(program(stage.home / "mine")))) == stage.home / "mine"
    for wrong in "./grok", str(stage.home / "absent"):
        with pytest.raises(EngineFailure, match=wrong):
            coder.router_locate(setup_of(stage, GROK_BIN=wrong))


def test_npms_launcher_gives_way_to_the_binary(stage):
    setup = setup_of(stage, PATH=str(program(stage.home / "npm/grok").parent))
    program(stage.home / "npm/grok-bootstrap.js")
    with pytest.raises(EngineFailure, match="grok --version"):
        coder.router_locate(setup)
    binary = program(stage.home / ".grok/bin/grok")
    assert coder.router_locate(setup) == binary


def test_threads_unused_for_a_month_are_removed(stage):
    program(stage.home / ".grok/bin/grok")
    old, recent = (coder.router_spawn(turn_of(stage)).readable[0] for _ in range(2))
    os.utime(old, (0, 0))
    coder.router_spawn(turn_of(stage))
    assert (old.exists(), recent.exists()) == (False, True)


def test_where_the_network_cannot_be_closed_the_coder_does_not_start(stage, monkeypatch):
    program(stage.home / ".grok/bin/grok")
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(EngineFailure, match="--network"):
        coder.router_spawn(Turn("A task.", stage.repo, Rights(), setup_of(stage), stage.folder))


def test_on_an_unknown_processor_the_coder_starts_only_with_the_network(stage, monkeypatch):
    program(stage.home / ".grok/bin/grok")
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("Linux", "", "", "", "riscv64")))
    coder.router_spawn(turn_of(stage))
    with pytest.raises(EngineFailure, match="--network") as caught:
        coder.router_spawn(Turn("A task.", stage.repo, Rights(), setup_of(stage), stage.folder))
    assert caught.value.failure.reason is Reason.SANDBOX_UNAVAILABLE


@pytest.mark.needs("grok")
@pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")
@pytest.mark.parametrize("shebang", ["/usr/bin/env bash", "/usr/bin/env -S bash -eu"])
def test_a_bash_wrapper_keeps_the_key_and_its_commands_do_not_get_it(stage, model, results, shebang):
    wrapper = program(stage.home / "wrapper")
    wrapper.write_text(f'#!{shebang}\nexec {coder.router_locate(setup_of(stage))} "$@"\n')
    stage.env["GROK_BIN"] = str(wrapper)
    model.script(Run('echo "key=[$XAI_API_KEY]" | tee made'), closing())
    assert stage.delegate("grok-coder", "Add a file.")["status"] == "success"
    assert "key=[]" in results()[0]


@pytest.mark.needs("grok")
@pytest.mark.skipif(sys.platform != "linux", reason="needs seccomp")
def test_the_diagnosis_calls_no_model_and_leaves_the_users_home_alone(stage, model):
    found = {each.subject: each for each in coder.router_diagnose(setup_of(stage))}
    assert {name: each.state for name, each in found.items()} == dict.fromkeys(found, "ok")
    assert "(default)" in found["models"].detail
    del stage.env["XAI_API_KEY"]
    assert [each.remedy for each in coder.router_diagnose(setup_of(stage)) if each.state != "ok"] == ["grok login"]
    assert not model.requests
    assert not (stage.home / ".grok").exists()
