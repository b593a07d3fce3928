"""A pytest plugin. Enable it with `pytest_plugins = ["router_core.testing.fixtures"]` in conftest.py."""

import shutil
import sys
from collections.abc import Iterator

import pytest

from router_core.testing.isolation import leave_network
from router_core.testing.stage import Stage

pytest.register_assert_rewrite("router_core.testing.conformance")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--online", action="store_true", help="stay out of the loopback-only network namespace")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "needs(*programs): skip unless these programs and a sandbox are installed")
    if not config.getoption("online") and not hasattr(config, "workerinput"):  # xdist's workers inherit it
        leave_network()


def pytest_runtest_setup(item: pytest.Item) -> None:
    for marker in item.iter_markers("needs"):
        for program in (*marker.args, "bwrap" if sys.platform == "linux" else "sandbox-exec"):
            if not shutil.which(program):
                pytest.skip(f"{program} is not on PATH")


@pytest.fixture
def stage() -> Iterator[Stage]:
    """A scratch home, repository and router state, removed afterwards with any run that is still going."""
    with Stage() as stage:
        yield stage
