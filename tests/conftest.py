import os

import pytest
from hypothesis import settings

pytest_plugins = ["router_core.testing.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything that the tests need, so a skip there hides a test."""
    report = yield
    if report.skipped and os.environ.get("ROUTER_TESTS_NO_SKIP"):
        report.outcome, report.longrepr = "failed", f"skipped, which CI forbids: {report.longrepr}"
    return report
