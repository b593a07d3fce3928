import os
import re
from pathlib import Path

import pytest

from plugin_install import install_plugin
from router_core.plugins import hookspecs

PAGE = (Path(__file__).parents[2] / "docs/writing-an-engine.md").read_text()


@pytest.mark.needs
def test_the_first_engine_works_as_printed(stage):
    source = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
    install_plugin(stage, "router-engine-acme", {"acme": "acme"}, {"acme.py": source})
    program = """#!/bin/sh\ncat > brief; echo '{"type": "finished", "message": "Fixed it."}'\n"""
    stage.write({"bin/acme": program}, stage.folder)
    (stage.folder / "bin/acme").chmod(0o755)
    stage.env["PATH"] += f"{os.pathsep}{stage.folder / 'bin'}"
    report = stage.delegate("acme", "Fix the typo in README.md")
    assert (report["status"], report["summary"]) == ("success", "Fixed it.")
    assert "Fix the typo" in (stage.repo / "brief").read_text()


def test_the_table_has_every_hook():
    hooks = {name for name in vars(hookspecs) if name.startswith("router_")}
    assert set(re.findall(r"^\| `(router_\w+)` \|", PAGE, re.MULTILINE)) == hooks
