import json
import os
import re
from pathlib import Path

import pytest

from plugin_install import install_plugin
from router_core.plugins import hookspecs
from router_core.testing import HttpError

PAGE = (Path(__file__).parents[2] / "docs/writing-an-engine.md").read_text()


TASK = "Fix the typo in README.md"


def install_acme(stage, message="Fixed it.", change=("", "")):
    source = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1].replace(*change)
    install_plugin(stage, "router-engine-acme", {"acme": "acme"}, {"acme.py": source})
    event = json.dumps({"type": "finished", "message": message})
    stage.write({"bin/acme": f"#!/bin/sh\ncat > brief; echo '{event}'\n"}, stage.folder)
    (stage.folder / "bin/acme").chmod(0o755)
    stage.env["PATH"] += f"{os.pathsep}{stage.folder / 'bin'}"


@pytest.mark.needs
@pytest.mark.parametrize("program", ['"acme"', 'turn.setup.which("acme")'])
def test_the_first_engine_works_as_printed(stage, program):
    install_acme(stage, change=('["acme"', f"[{program}"))
    report = stage.delegate("acme", TASK)
    assert (report["status"], report["summary"]) == ("success", "Fixed it.")
    assert TASK in (stage.repo / "brief").read_text()


@pytest.mark.needs("codex")
def test_it_stands_in_for_the_kind_of_task_that_it_bids_for(stage):
    install_acme(stage)
    stage.configure('disabled = ["grok", "claude"]')
    stage.model("codex-exec").script(HttpError(429, {"error": {"type": "usage_limit_reached"}}))
    report = stage.delegate("auto", TASK)
    assert (report["status"], report["engine"]) == ("success", "acme")


@pytest.mark.needs
def test_without_a_thread_its_question_is_not_sent_to_resume(stage):
    install_acme(stage, '{"outcome": "blocked", "summary": "Which typo?"}')
    assert stage.delegate("acme", TASK)["notes"] == "next: delegate it again, with the answer"


@pytest.mark.needs
def test_it_takes_no_settings(stage):
    install_acme(stage)
    stage.configure("engines.acme.model = 1")
    assert "engines.acme takes no settings" in stage.router("engines").stderr


def test_the_table_has_every_hook():
    hooks = {name for name in vars(hookspecs) if name.startswith("router_")}
    assert set(re.findall(r"^\| `(router_\w+)` \|", PAGE, re.MULTILINE)) == hooks
