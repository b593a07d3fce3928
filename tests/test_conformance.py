"""The suite that every engine must pass, on the bundled six."""

import json

import pytest

from router_core.testing import Say, closing
from router_core.testing.conformance import CoderConformance, EngineConformance
from router_engine_codex.testing import Draw, log_in
from router_engine_grok.testing import Reply, Search


@pytest.mark.needs("codex")
class TestCodexExec(CoderConformance):
    engine = "codex-exec"


@pytest.mark.needs("codex")
class TestCodexFast(CoderConformance):
    engine = "codex-fast"


@pytest.mark.needs("grok")
class TestGrokCoder(CoderConformance):
    engine = "grok-coder"


@pytest.mark.needs("grok")
class TestGrokResearch(EngineConformance):
    engine = "grok-research"

    def prepare(self, stage):
        return [Reply((Search("release", ("https://example.com/release",)), Say("It is out.")))]


@pytest.mark.needs("codex")
class TestCodexReview(EngineConformance):
    engine = "codex-review"

    def prepare(self, stage):
        stage.write({"README.md": "Edited.\n"})
        review = {"findings": [], "overall_correctness": "patch is correct", "overall_explanation": "Fine."}
        return [Say(json.dumps(review | {"overall_confidence_score": 0.9}))]


@pytest.mark.needs("codex")
class TestCodexImage(EngineConformance):
    engine = "codex-image"

    def prepare(self, stage):
        stage.model(self.engine)
        log_in(stage.home)
        return [Draw(), closing()]
