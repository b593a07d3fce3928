from pathlib import Path

import pytest

from router_core import Request, UsageError
from router_core.config import effective_config, parse_config, read_config_text
from router_core.values.config import Config, ProjectConfig

FILE = Path("config.toml")


def test_a_config_reads_the_same_as_people_save_it(tmp_path):
    (tmp_path / "c").write_bytes(b'\xef\xbb\xbf# Mine\r\n\r\nIdle-Timeout = 5\r\n[Routes]\r\nSmall = "grok-coder"\r\n')
    clean = 'idle_timeout = 5\n[routes]\nsmall = "grok-coder"\n'
    assert parse_config(read_config_text(tmp_path / "c"), Config, FILE) == parse_config(clean, Config, FILE) != Config()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("timout = 5", "timout is not a known key (did you mean timeout?)"),
        ('timeout = "5"', "timeout: must be a number"),
        ("timeout = 0", "timeout: must be > 0"),
        ("timeout = nan", "timeout: must be > 0"),
        ("timeout = 1\nTIMEOUT = 2", "TIMEOUT is set twice"),
        ('fallback = "no"', "fallback: must be true or false"),
        ('checks = "pytest"', "checks: must be a list"),
        ("checks = [1]", "checks: must be a quoted string"),
        ("[retention]\ndays = true", "retention.days: must be a number"),
        ("retention = 3", "retention: must be a table"),
        ('[routes]\ntiny = "x"', "routes: 'tiny' is not one of decision"),
        ('research_log = "notes"', "research_log: must be an absolute path"),
        ("[engines]\ncodex = 1", "engines: must be a table"),
        ("version = 2", "version: must be in [1]"),
        ("My settings\ntimeout = 5", "not valid TOML"),
    ],
)
def test_an_error_names_the_file_and_the_key(text, message):
    with pytest.raises(UsageError) as error:
        parse_config(text, Config, FILE)
    assert str(error.value).startswith(f"config.toml: {message}")


@pytest.mark.parametrize("text", ['[engines.codex]\nprogram = "/x"', 'notify = ["x"]', "[mcp]\nallow_network = true"])
def test_a_repository_cannot_name_programs_or_grant_rights(text):
    with pytest.raises(UsageError, match="only in the user's"):
        parse_config(text, ProjectConfig, FILE)


def test_a_repository_can_only_tighten():
    user = Config(timeout=100, rework=1, fallback=False, review=True)
    wider = ProjectConfig(timeout=500, rework=5, fallback=True, review=False)
    assert effective_config(user, wider, Request("x")) == user
    tight = effective_config(user, ProjectConfig(timeout=10, sensitive=("billing",)), Request("x", timeout=50))
    assert (tight.timeout, tight.sensitive) == (10, (*user.sensitive, "billing"))


def test_a_whole_vendor_can_be_disabled(stage):
    stage.configure('disabled = ["Grok", "an-uninstalled-engine"]')
    assert [each["name"] for each in stage.router("engines", "--json").json if "grok" in each["name"]] == []
    assert "is disabled" in stage.router("delegate", "--engine", "grok-coder", "Fix it").stderr


@pytest.mark.parametrize("text", ['disabled = ["grok-codr"]', 'routes.small = "grok-codr"'])
def test_a_misspelt_engine_is_named_by_doctor_and_by_a_run(stage, text):
    stage.configure(text)
    assert "did you mean grok-coder?" in stage.router("doctor", "--json").json[0]["detail"]
    assert "did you mean grok-coder?" in stage.router("delegate", "Fix the typo in README.md").stderr
