import json
import re

import pytest

from router_core.hosts.installer import Installer
from router_core.tasks.contract import parse_task
from router_core.values.config import Config


def installed(stage, lang="en"):
    Installer(stage.env, Config, ["claude"]).install(lang=lang, agents=True)
    return stage.home / ".claude"


def front_matter(file):
    return dict(line.split(": ", 1) for line in file.read_text().split("---\n")[1].splitlines())


@pytest.mark.parametrize("lang", ["en", "zh-CN"])
def test_skills_have_valid_metadata_and_links(stage, lang):
    files = list(installed(stage, lang).glob("skills/*/SKILL.md"))
    assert len(files) == 4
    for file in files:
        text, fields = file.read_text(), front_matter(file)
        codex = (file.parent / "agents/openai.yaml").read_text()
        description = json.loads(fields["description"])
        assert fields["name"] == file.parent.name
        assert 0 < len(description) <= 1024
        assert description.isascii() == codex.isascii() == (lang == "en")
        assert len(text) < 3000
        assert "{{" not in text + codex
        assert all((file.parent / link).is_file() for link in re.findall(r"]\((.*?)\)", text))
        explicit = fields["name"] in ("router-hybrid", "router-default")
        assert ("disable-model-invocation" in fields) == ("allow_implicit_invocation: false" in codex) == explicit


def test_an_agent_has_no_tool_with_which_to_do_the_task_itself(stage):
    file = installed(stage) / "agents/grok-research.md"
    assert {tool.removeprefix("mcp__router__") for tool in front_matter(file)["tools"].split(", ")} == {
        "delegate",
        "wait",
    }
    assert "grok-research did not run" in file.read_text()
    assert "$" not in file.read_text()


def test_the_shipped_contracts_parse_as_intended(stage):
    skills = installed(stage) / "skills"
    example = parse_task((skills / "subculture/example.md").read_text())
    assert example.request == "Add a `d` (days) unit to `parse_duration`."
    assert example.scope == ("src/duration.py", "tests/test_duration.py")
    assert [len(each.commands) for each in example.criteria] == [1, 1, 0, 0]

    template = parse_task(re.sub(r"<.*>", "make widgets", (skills / "subculture/template.md").read_text()))
    assert (template.request, template.scope) == ("make widgets", ("make widgets",))
    assert [each.commands for each in template.criteria] == [("make widgets",), ()]

    outline = parse_task((skills / "router-delegate/SKILL.md").read_text().split("```")[1].removeprefix("markdown"))
    assert [each.commands for each in outline.criteria] == [("pytest -q tests/test_one.py",)]
