import pytest

from runs.crew import Crew


@pytest.fixture
def crew(stage, request):
    """Codex's, unless the test is parametrised with another engine."""
    return Crew(stage, getattr(request, "param", "codex-exec"))
