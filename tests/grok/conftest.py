import pytest


@pytest.fixture
def model(stage):
    return stage.model("grok-coder")


@pytest.fixture
def results(model):
    """A function that gives what the tools returned, as the model last saw it."""
    return lambda: [item["output"] for item in model.requests[-1].json["input"] if "output" in item]


@pytest.fixture
def tools(model):
    """A function that gives the tools that the model was last offered."""
    return lambda: {tool.get("name", tool["type"]) for tool in model.requests[-1].json["tools"]}
