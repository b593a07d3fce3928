import json
import shlex
import sys

import pytest

from router_core.testing import Run, closing

ROUTER = f"{shlex.quote(sys.executable)} -P -m router_core"
RISKY = "Drop the users table in the production database"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("delegate ' '", "the task is empty"),
        ("delegate < /dev/null", "the task is empty"),
        ("delegate -f nothing.md", "cannot read nothing.md"),
        ("delegate -f utf16.md", "utf16.md is not UTF-8"),
        ("delegate \"$(printf 'Fix \\377')\"", "not UTF-8"),
        ("delegate -f /dev/zero", "1,000,000 characters"),
        ("delegate -C nowhere Fix", "not a folder: nowhere"),
        ("delegate --engine codex-fats Fix", "did you mean codex-fast?"),
        ("delegate --model=--yolo Fix", "--model cannot be"),
        ("delegate --timeout nan Fix", "--timeout must be above 0"),
        ("delegate --rework 99 Fix", "--rework must be from 0 to 10"),
        ("stats --days inf", "--days cannot be inf"),
        ("delgate", "did you mean delegate?"),
        ('show "r\' OR 1 --"', "no run matches"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_starts_nothing(stage, command, cause):
    stage.write({"utf16.md": "Fix it".encode("utf-16")})
    printed = stage.run("sh", "-c", f"{ROUTER} {command}")
    assert (printed.exit_code, printed.stdout) == (2, "")
    assert cause in printed.stderr
    assert "Traceback" not in printed.stderr
    assert not list(stage.state.glob("runs/*"))


def test_last_in_a_deleted_folder_names_the_cause(stage):
    printed = stage.run("sh", "-c", f"mkdir gone; cd gone; rmdir ../gone; {ROUTER} undo last")
    assert (printed.exit_code, printed.stderr) == (2, "router: the working directory is not a folder: .\n")


def test_a_folder_name_that_is_not_utf8_is_the_cause(stage):
    (folder := stage.folder / "caf\udce9").mkdir()
    assert "the working directory is not UTF-8" in stage.router("delegate", "Fix it", cwd=folder).stderr


def test_a_worker_is_refused(stage):
    stage.env["ROUTER_RUN"] = "r2345678"
    printed = stage.router("delegate", "Fix it")
    assert (printed.exit_code, "a worker cannot call router" in printed.stderr) == (2, True)


def test_a_run_is_found_by_a_prefix_or_as_last(stage):
    first, second = (stage.delegate("auto", RISKY)["id"] for _ in range(2))
    assert stage.router("status", "--json", first[:6].upper()).json["id"] == first
    assert stage.router("status", "--quiet", "last").stdout == f"partial/high_risk  {second}\n"
    assert "matches several runs" in stage.router("status", "r").stderr
    assert [run["id"] for run in stage.router("status", "--json").json] == [second, first]
    stage.env |= {"_ROUTER_COMPLETE": "bash_complete", "COMP_WORDS": f"router show {first[:6]}", "COMP_CWORD": "2"}
    assert stage.router().stdout.split() == [f"plain,{first}"]


def test_colour_is_for_terminals_that_want_it(stage):
    stage.delegate("auto", RISKY)
    in_terminal = f"import pty; pty.spawn({[*shlex.split(ROUTER), 'status']!r})"
    assert "\x1b[" in stage.run(sys.executable, "-c", in_terminal).stdout
    assert "\x1b[" not in stage.router("status").stdout
    stage.env["NO_COLOR"] = "1"
    assert "\x1b[" not in stage.run(sys.executable, "-c", in_terminal).stdout


def test_a_closed_pipe_is_no_error(stage):
    printed = stage.run("sh", "-c", f"{ROUTER} delegate --dry-run -e codex-exec - | true", stdin=b"Fix it. " * 50_000)
    assert "Broken" not in printed.stderr
    assert "Traceback" not in printed.stderr


def test_version_and_engines(stage):
    assert stage.router("--version").stdout.startswith("router 0.")
    names = [engine["name"] for engine in stage.router("engines", "--json").json]
    assert names == ["codex-exec", "codex-fast", "codex-image", "codex-review", "grok-coder", "grok-research"]


@pytest.mark.needs("codex")
def test_a_flood_reaches_the_lead_as_a_few_lines_and_show_has_it_all(stage):
    flood = "\x1b]0;title\x07line of the answer\n" * 35_000 + "the end"
    stage.model("codex-exec").script(
        Run("for n in $(seq 500); do echo $n > file$n; done"), closing("Done.", details=flood)
    )
    printed = stage.router("delegate", "-e", "codex-exec", "--check", "echo checked", "-", stdin=b"Create the files")
    assert (printed.exit_code, len(printed.stdout.encode()) < 400) == (0, True)
    assert len(stage.router("status", "last", "--json").stdout.encode()) <= 4000
    whole = stage.router("show", "last", "--json").json
    assert (len(whole["artifacts"]), whole["details"][-7:]) == (500, "the end")
    answer = stage.router("show", "last", "--answer").stdout
    assert (answer.count("line of the answer"), "\x1b" in answer) == (35_000, False)
    assert "checked" in stage.router("logs", "last", "--checks").stdout
    assert json.loads(stage.router("logs", "last").stdout.splitlines()[-1])["type"] == "turn.completed"
    stage.write({"patch": stage.router("show", "last", "--diff").stdout}, stage.folder)
    stage.git("apply", "--reverse", stage.folder / "patch")
    assert stage.git("status", "--porcelain") == ""


@pytest.mark.needs("codex")
def test_stats_keep_unknown_apart_from_zero(stage):
    stage.model("codex-exec").each_turn(Run("echo x >> a"), closing())
    stage.router("accept", stage.delegate("codex-exec", "--check", "true", "Change a")["id"])
    stage.delegate("codex-exec", "Change a")
    (row,) = stage.router("stats", "--json").json["engines"]
    assert [row[name] for name in ("runs", "verified", "accepted", "tokens", "cost_usd")] == [2, 1, 1, 440, None]
    assert stage.router("stats").stdout.splitlines()[1].split()[:7] == [
        "codex-exec",
        "2",
        "50%",
        "50%",
        "0",
        "440",
        "-",
    ]
    assert stage.router("stats", "--json", "--days", "0").json["engines"] == []


@pytest.mark.needs("codex")
def test_doctor_names_each_problem_and_calls_no_model(stage):
    model = stage.model("codex-exec")
    stage.env["GROK_BIN"] = "/nowhere/grok"
    printed = stage.router("doctor", "--json")
    states = {line["subject"]: line["state"] for line in printed.json}
    assert (states["check sandbox"], states["codex sandbox"], states["grok program"]) == ("ok", "ok", "problem")
    assert (printed.exit_code, model.requests) == (1, [])
    stage.configure("timeout = -1")
    assert "config.toml: timeout" in stage.router("doctor").stdout


@pytest.mark.needs("codex")
def test_the_demo_shows_a_verified_fix_and_a_caught_lie(stage):
    printed = stage.router("demo")
    assert printed.exit_code == 0, printed
    assert "model in this demo is scripted" in printed.stdout
    assert printed.stdout.index("check    passed") < printed.stdout.index("failed/check_failed")
