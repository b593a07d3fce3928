"""Builds and installs a copy of the tree, in clean environments outside the checkout."""

import json
import os
import shutil
import sys
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from router_core import run_program
from router_core.testing import Stage

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[2]
PROJECTS = {"router_core": "core", "router_engine_codex": "engines/codex", "router_engine_grok": "engines/grok"}
GROK = ["grok-coder", "grok-research"]
CODEX = ["codex-exec", "codex-fast", "codex-image", "codex-review"]


def tool(*argv, **env):
    """Run git or an installer with the caller's settings, which say where the index is."""
    done = run_program([shutil.which(argv[0]), *argv[1:]], env={**os.environ, **env}, cwd=Path("/"), timeout=600)
    assert done.exit_code == 0, done.stderr
    return done.stdout.decode()


@pytest.fixture(scope="module")
def source(request):
    """A git repository with the working tree's files, uncommitted ones too."""
    if not request.config.getoption("online"):
        pytest.skip("installing needs the package index: pass --online")
    with Stage() as stage:
        names = tool("git", "-C", ROOT, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")
        stage.commit({name: (ROOT / name).read_bytes() for name in names if (ROOT / name).is_file()})
        yield stage.repo


@pytest.fixture(scope="module")
def built(source):
    """The sdists, and the wheels built from them."""
    tool("uv", "build", "--all-packages", "--python", sys.executable, "--out-dir", source.parent / "dist", source)
    return lambda name, suffix=".whl": next((source.parent / "dist").glob(f"{name}-*{suffix}"))


def new_environment(folder, *wheels):
    tool("uv", "venv", "--python", sys.executable, folder)
    if wheels:
        tool("uv", "pip", "install", "--python", folder, *wheels)
    return folder


@pytest.fixture(scope="module")
def installs(source):
    """Each documented way to install, as a future environment. They mostly wait, so they run side by side."""

    def with_pip(name, requirement):
        folder = new_environment(source.parent / name)
        tool(sys.executable, "-m", "pip", "--python", folder, "install", "--no-compile", requirement)
        return folder

    def with_uv(name, *requirement):
        folder = source.parent / name
        places = {"UV_TOOL_DIR": str(folder), "UV_TOOL_BIN_DIR": str(folder / "bin")}
        tool("uv", "tool", "install", "--python", sys.executable, *requirement, **places)
        return folder

    url = f"git+file://localhost{source}"  # older pips want a host
    only_grok = f"{url}#subdirectory=core", "--with", f"{url}#subdirectory=engines/grok"
    ways = {
        "pip-path": (with_pip, f"{source}[codex]"),
        "pip-git": (with_pip, f"router-suite[codex] @ {url}"),
        "uv-path": (with_uv, f"{source}[codex]"),
        "uv-git": (with_uv, f"router-suite[codex] @ {url}"),
        "uv-git-grok": (with_uv, *only_grok),
    }
    with ThreadPoolExecutor(2) as pool:
        yield {name: pool.submit(install, name, *arguments) for name, (install, *arguments) in ways.items()}


def router(stage, environment, *args, **options):
    return stage.run(environment / "bin/router", *args, **options)


def engines(stage, environment):
    return [each["name"] for each in router(stage, environment, "engines", "--json").json]


def assert_ours_came_from_no_index(environment):
    ours = list(environment.glob("**/site-packages/router_*.dist-info"))
    assert ours
    for metadata in ours:
        origin = json.loads((metadata / "direct_url.json").read_text())  # an install from an index writes none
        assert not origin.get("dir_info", {}).get("editable")


def assert_demo_plays(stage, environment):
    printed = router(stage, environment, "demo")
    assert printed.exit_code == 0, printed
    assert "check_failed" in printed.stdout


@pytest.mark.parametrize("name", PROJECTS)
def test_a_wheel_holds_its_whole_package_and_its_metadata(source, built, name):
    package = source / PROJECTS[name] / "src"
    wheel = zipfile.ZipFile(built(name))
    files = {each for each in wheel.namelist() if ".dist-info/" not in each}
    assert files == {str(path.relative_to(package)) for path in package.rglob("*") if path.is_file()}
    assert f"{name}/py.typed" in files
    metadata = wheel.read(next(each for each in wheel.namelist() if each.endswith("/METADATA"))).decode()
    for field in "Summary: ", "Requires-Python: >=3.11", "Typing :: Typed", "Description-Content-Type: text/markdown":
        assert field in metadata
    assert " @ " not in metadata.partition("\n\n")[0], "an index refuses dependencies that are URLs"


def test_the_core_wheel_holds_its_types_and_data(built):
    files = zipfile.ZipFile(built("router_core")).namelist()
    assert {"router_core/__init__.pyi", "router_core/routing/weights.bin"} <= set(files)
    assert any("/hosts/" in each and each.endswith(".md") for each in files), "the skills are missing"


@pytest.mark.parametrize("name", [*PROJECTS, "router_suite"])
def test_no_sdist_holds_the_training_corpus(built, name):
    with tarfile.open(built(name, ".tar.gz")) as sdist:
        assert not [each for each in sdist.getnames() if "/training/" in each]


@pytest.mark.needs("grok")
def test_core_and_grok_work_alone(stage, built):
    environment = new_environment(stage.folder / "venv", built("router_core"), built("router_engine_grok"))
    assert engines(stage, environment) == GROK
    assert_demo_plays(stage, environment)


def test_uninstalling_an_engine_removes_only_it(stage, built):
    environment = new_environment(stage.folder / "venv", *map(built, PROJECTS))
    assert engines(stage, environment) == CODEX + GROK
    tool("uv", "pip", "uninstall", "--python", environment, "router-engine-grok")
    assert engines(stage, environment) == CODEX


@pytest.mark.needs("claude", "unshare")
def test_the_example_engine_installs_and_plays_the_demo(stage, source, built):
    example = source / "docs/examples/router-engine-claude"
    environment = new_environment(stage.folder / "venv", built("router_core"), example)
    assert engines(stage, environment) == ["claude"]
    assert_demo_plays(stage, environment)


def test_the_wheel_serves_mcp_with_no_key(stage, built):
    environment = new_environment(stage.folder / "venv", built("router_core"))
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello})
    # The server stops at the end of its input, so that is held open until the answer is there.
    script = '{ echo "$1"; until [ -s answer ]; do sleep 0.05; done; } | { "$0" mcp; echo; } > answer'
    printed = stage.run("sh", "-c", script, environment / "bin/router", request)
    assert '"tools"' in (stage.repo / "answer").read_text(), printed


@pytest.mark.parametrize("way", ["pip-path", "pip-git", "uv-path", "uv-git"])
def test_the_codex_extra_plays_the_demo_with_neither_codex_nor_bwrap_on_path(stage, installs, way):
    environment = installs[way].result()
    assert_ours_came_from_no_index(environment)
    (programs := stage.folder / "bin").mkdir()
    for name in "sh", "bash", "git", "sed", "mv":
        (programs / name).symlink_to(shutil.which(name))
    stage.env["PATH"] = str(programs)
    assert_demo_plays(stage, environment)


@pytest.mark.needs("grok")
def test_a_git_url_can_install_only_grok(stage, installs):
    environment = installs["uv-git-grok"].result()
    assert_ours_came_from_no_index(environment)
    assert engines(stage, environment) == GROK
    assert_demo_plays(stage, environment)
