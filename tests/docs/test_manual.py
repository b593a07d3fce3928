import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest
from attrs import fields, has

from router_core import Request, Router
from router_core.cli.root import router
from router_core.config import parse_config
from router_core.tasks.markdown import blocks
from router_core.testing import Run, closing
from router_core.values.config import Config, ProjectConfig

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def fenced(page, language):
    return [block.text for block in blocks((ROOT / page).read_text(encoding="utf-8")) if block.language == language]


def router_commands(page):
    lines = (line for block in fenced(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    parts = (part.strip() for line in lines for part in line.split("&&"))
    return [shlex.split(part, comments=True)[1:] for part in parts if part.startswith("router ")]


@pytest.fixture
def project(stage):
    """The repository that the manual's examples speak of, with a model that mends it."""
    test = "from duration import parse_duration\ndef test_it(): assert parse_duration('15m') == 15\n"
    stage.commit({"duration.py": "def parse_duration(text): return int(text[:-2])\n", "test_duration.py": test})
    mend = "echo 'def parse_duration(text): return int(text[:-1])' > duration.py"
    stage.model("codex-exec").each_turn(Run(mend), closing("Fixed the off-by-one in parse_duration."))
    return stage


def test_the_cli_reference_is_current():
    generator = runpy.run_path(str(Path(__file__).with_name("cli_reference.py")))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["render"]()


@each_page
def test_links_lead_somewhere_and_commands_parse(page):
    assert len(page.read_text(encoding="utf-8").splitlines()) > 3
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target
    for name, *arguments in router_commands(page):
        assert router.get_command(None, name).make_context(name, arguments).args == []


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\]\(docs/([\w-]+\.md)", PAGES[0].read_text(encoding="utf-8"))) == {
        p.name for p in PAGES[1:]
    }


def test_the_config_page_has_working_examples_and_every_key():
    user, project = fenced("docs/configuration.md", "toml")
    assert parse_config(user, Config, ROOT).retention.days == 14
    assert parse_config(project, ProjectConfig, ROOT).network is False
    page = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    for key in (*fields(Config), *fields(ProjectConfig)):
        for name in [f"{key.name}.{inner.name}" for inner in fields(key.type)] if has(key.type) else [key.name]:
            assert f"`{name}" in page


@pytest.mark.needs("codex")
def test_the_readmes_delegation_prints_the_report_that_it_shows(project):
    arguments = next(command for command in router_commands("README.md") if command[0] == "delegate")

    def steady(report):
        return re.sub(r"\br\w{7}\b|\d+s  [\d.]+k? tokens", "", report).strip()

    assert steady(project.router(*arguments).stdout) == steady(fenced("README.md", "text")[0])


@pytest.mark.needs("codex")
def test_the_delegating_pages_commands_and_contract_work(project):
    for arguments in router_commands("docs/delegating.md")[:4]:
        assert project.router(*arguments).exit_code == 0, arguments
    report = project.delegate("auto", "-", stdin=fenced("docs/delegating.md", "markdown")[0].encode())
    assert [criterion["status"] for criterion in report["criteria"]] == ["verified", "unverified"]
    assert "outside the scope" not in report["notes"]


@pytest.mark.needs("codex")
def test_the_python_example_works_and_its_page_names_every_method(project):
    printed = project.run(sys.executable, "-c", fenced("docs/python-api.md", "python")[0])
    assert printed.stdout.startswith("['duration.py'] 220\ndiff --git"), printed
    assert Router(project.env).status("last").verdict == "accepted"
    assert Router(project.env).route(Request("Rename a to b in a.py", cwd=project.repo, offline=True)).writes
    page = (ROOT / "docs/python-api.md").read_text(encoding="utf-8")
    assert [name for name in vars(Router) if not name.startswith("_") and f"`{name}(" not in page] == []
