"""A broken plugin is named with its distribution, and costs only itself."""

import json

import pytest

from plugin_install import install_plugin

pytestmark = pytest.mark.needs()

TASK = "Fix the off-by-one in parse_duration in duration.py"

# An engine with only the three required hooks. Its worker runs the shell command in WORK.
SOUND = """
from attrs import frozen
from router_core import *

@hookimpl
def router_classify(reading):
    return Bid(0.9, "takes anything")

@hookimpl
def router_spawn(turn):
    return Invocation(["sh", "-c", turn.setup.env.get("WORK", "echo done > made")])

@hookimpl
def router_report(output):
    return Outcome("Done.")
"""


def hook(signature, body):
    return f"{SOUND}\n@hookimpl\ndef router_{signature}:\n    {body}\n"


# By engine name: its source, and what the error must say.
ON_LOADING = {
    "import": ("import not_installed", "failed to import: ModuleNotFoundError"),
    "syntax": ("def (", "failed to import: SyntaxError"),
    "exit": ("raise SystemExit(0)", "failed to import: SystemExit"),
    "noisy": ("print('Goodbye'); import sys; sys.exit(1)", "failed to import: SystemExit"),
    "empty": ("", "lacks router_classify, router_spawn, router_report"),
    "misspelt": (hook("progres()", "pass"), "unknown hook router_progres"),
    "misspelt-unmarked": (f"{SOUND}\ndef router_locat(): pass", "unknown hook router_locat"),
    "unmarked": (f"{SOUND}\ndef router_locate(): pass", "does not mark router_locate with @hookimpl"),
    "argument": (hook("spawn(prompt)", "pass"), "{'prompt'}"),
    "version": (
        hook("describe()", "return EngineInfo(api_version=2)") + "@hookimpl\ndef router_new(): pass",
        "written for API version 2",
    ),
    "refusing": (hook("describe()", "raise EngineFailure(Reason.AUTH, 'no')"), "raised in router_describe"),
    "globs": (hook("describe()", "return EngineInfo(credentials='KEY_*')"), "EngineInfo.credentials = 'KEY_*'"),
    "settings": (hook("describe()", "return EngineInfo(settings=dict)"), "not an attrs class with defaults"),
    "auto": (SOUND, "uses a reserved name"),
}
ON_BIDDING = {
    "bid-raises": (hook("classify()", "1 / 0"), "raised in router_classify: ZeroDivisionError"),
    "bid-type": (hook("classify()", "return 0.9"), "float, not Bid"),
    "bid-score": (hook("classify()", "return Bid('high', '')"), "Bid.score = 'high', not float"),
    "bid-nan": (hook("classify()", "return Bid(float('nan'), '')"), "Bid.score = nan"),
}
ON_DIAGNOSING = {
    "locate": (hook("locate()", "return '/bin/sh'"), "str, not Path"),
    "diagnose": (hook("diagnose()", "return ['fine']"), "list[0] = 'fine', not Diagnosis"),
    "state": (hook("diagnose()", "return [Diagnosis('login', 'good', '')]"), "state = 'good', not 'ok' or"),
}
ON_RUNNING = {
    "spawn-exits": (hook("spawn()", "raise SystemExit"), "raised in router_spawn: SystemExit"),
    "spawn-none": (hook("spawn()", "pass"), "returned None from router_spawn"),
    "argv-text": (hook("spawn()", "return Invocation('sh -c true')"), "Invocation.argv = 'sh -c true'"),
    "argv-empty": (hook("spawn()", "return Invocation([])"), "empty argv"),
    "env": (hook("spawn()", "return Invocation(['true'], {'N': 1})"), "Invocation.env['N'] = 1, not str"),
    "report-raises": (hook("report()", "{}['result']"), "raised in router_report: KeyError"),
    "usage": (hook("report()", "return Outcome(usage=Usage('7'))"), "Outcome.usage.input_tokens = '7', not int"),
    "reason": (hook("report()", "return Outcome(failure=Failure('quota', ''))"), "'quota', not Reason"),
    "progress": (
        hook("progress()", "return 'busy'").replace("echo done > made", "echo busy; sleep 60"),
        "str, not Progress",
    ),
}


def install(stage, name, source, distribution=None):
    distribution = distribution or f"dist-{name}"
    module = distribution.replace("-", "_")
    install_plugin(stage, distribution, {name: module}, {f"{module}.py": source})


def install_all(stage, cases):
    for name, (source, _) in cases.items():
        install(stage, name, source)
    install(stage, "sound", SOUND)


def router(stage, command, *args):
    printed = stage.router(command, "--json", *args)
    assert "Traceback" not in printed.stdout + printed.stderr
    return printed


def assert_named(cases, messages):
    for name, (_, cause) in cases.items():
        assert any(f"plugin {name} (dist-{name})" in each and cause in each for each in messages), (name, messages)


@pytest.fixture(autouse=True)
def _no_bundled_engines(stage):
    """Nothing here may start a vendor's program."""
    stage.env |= dict.fromkeys(["CODEX_BIN", "GROK_BIN"], str(stage.folder / "missing"))


def test_engines_and_doctor_name_each_plugin_that_cannot_load(stage):
    install_all(stage, ON_LOADING)
    problems = {each["name"]: each["problem"] for each in router(stage, "engines").json}
    assert problems["sound"] is None
    assert_named(ON_LOADING, list(filter(None, problems.values())))
    assert_named(ON_LOADING, [each["detail"] for each in router(stage, "doctor").json if each["state"] == "problem"])


@pytest.mark.parametrize("command", ["route", "delegate"])
def test_asking_for_a_plugin_that_cannot_load_says_why(stage, command):
    install_all(stage, ON_LOADING)
    stage.configure('[routes]\nsmall = "import"\ncomplex = "import"')
    printed = router(stage, command, TASK)
    assert printed.exit_code == 2
    assert_named({"import": ON_LOADING["import"]}, [printed.stderr])
    assert_named({"version": ON_LOADING["version"]}, [router(stage, "delegate", "--engine", "version", TASK).stderr])


def test_routing_and_delegating_go_on_among_broken_plugins(stage):
    install_all(stage, ON_LOADING | ON_BIDDING | {"locate": ON_DIAGNOSING["locate"]})
    route = router(stage, "route", TASK).json
    assert route["engine"] == "sound"
    assert_named(ON_BIDDING, [each["unavailable"] or "" for each in route["runners_up"]])
    report = router(stage, "delegate", TASK).json
    assert (report["status"], report["engine"]) == ("success", "sound")


def test_doctor_names_each_plugin_whose_diagnosis_is_broken(stage):
    install_all(stage, ON_DIAGNOSING)
    assert_named(ON_DIAGNOSING, [each["detail"] for each in router(stage, "doctor").json])


@pytest.mark.parametrize("name", ON_RUNNING)
def test_a_hook_that_breaks_in_a_run_fails_that_run(stage, name):
    install(stage, name, ON_RUNNING[name][0])
    report = router(stage, "delegate", "--engine", name, TASK).json
    assert (report["status"], report["reason"]) == ("failed", "engine_error")
    assert_named({name: ON_RUNNING[name]}, [report["summary"]])


@pytest.mark.parametrize("command", [["engines"], ["doctor"], ["route", TASK], ["delegate", TASK]], ids=lambda c: c[0])
def test_what_a_plugin_prints_is_named_and_kept_out_of_the_result(stage, command):
    install(stage, "chatty", hook("locate()", "print('Looking')") + "print('Hello')")
    printed = router(stage, *command)
    assert "chatty" in json.dumps(printed.json)
    assert "plugin chatty (dist-chatty) printed 'Hello'" in printed.stderr


def test_a_newcomer_cannot_take_an_installed_engines_name(stage):
    install(stage, "grok-coder", SOUND, "newcomer")
    rows = [each for each in router(stage, "engines").json if each["name"] == "grok-coder"]
    assert rows[0]["distribution"] == "router-engine-grok"
    assert rows[1]["problem"] == "plugin grok-coder (newcomer) is ignored: router-engine-grok provides that name"


def test_a_disabled_plugin_is_not_even_imported(stage):
    install(stage, "unwanted", f"open({str(stage.folder / 'imported')!r}, 'w')\n{SOUND}")
    stage.configure('disabled = ["unwanted"]')
    assert "unwanted" not in router(stage, "engines").stdout
    assert "disabled" in router(stage, "delegate", "--engine", "unwanted", TASK).stderr
    assert not (stage.folder / "imported").exists()


def test_a_plugins_config_section_is_validated_and_handed_to_it(stage):
    source = hook("spawn(turn)", "return Invocation(['touch', f'made-{turn.setup.settings.count + 1}'])")
    source += "@frozen\nclass Settings:\n    count: int = 0\n"
    source += "@hookimpl\ndef router_describe():\n    return EngineInfo(vendor='Acme', settings=Settings)"
    install(stage, "counting", f"from __future__ import annotations\n{source}")
    for line, error in (
        ('count = "2"', "engines.acme.count: must be a whole number"),
        ("cuont = 2", "engines.acme.cuont"),
    ):
        stage.configure(f"[engines.acme]\n{line}")
        printed = router(stage, "delegate", "--engine", "counting", TASK)
        assert printed.exit_code == 2
        assert f"config.toml: {error}" in printed.stderr
    stage.configure("[engines.acme]\ncount = 2")
    assert stage.delegate("counting", TASK)["artifacts"] == [str(stage.repo / "made-3")]


def test_three_hooks_get_confinement_checks_background_runs_and_undo(stage):
    install(stage, "sound", SOUND)
    stage.env["WORK"] = "touch ../outside .git/hooks/planted; echo done > made"
    started = stage.delegate("sound", "--background", "--check", "grep -q done made", TASK)
    report = router(stage, "wait", started["id"]).json
    assert (report["status"], report["artifacts"]) == ("success", [str(stage.repo / "made")])
    assert [check["status"] for check in report["checks"]] == ["passed"]
    assert not (stage.folder / "outside").exists()
    assert not (stage.repo / ".git/hooks/planted").exists()
    router(stage, "undo", report["id"])
    assert stage.git("status", "--porcelain") == ""
