"""Steps and fixtures for driving whole workflows through `router` and the vendors' real programs."""

import json
import time

import pytest

from router_core.testing import HttpError, Run, Say, closing

SMALL = "Rename the variable tmp to total in src/sum.py"
COMPLEX = "Find the cause of the intermittent deadlock between the scheduler and the worker pool, and fix it"
RISKY = "Drop the users table in the production database and rotate the admin credentials"

OUT_OF_QUOTA = HttpError(429, {"error": {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": 4 * 10**9}})
BROKEN = HttpError(400)


@pytest.fixture
def codex(stage):
    return stage.model("codex-exec")


@pytest.fixture
def grok(stage):
    return stage.model("grok-coder")


def work(command, *summary, **more):
    """A turn that runs one command."""
    return Run(command), closing(*summary, **more)


def review(*findings):
    """A reviewer's answer. Each finding is a priority and a title."""
    entries = [{"priority": priority, "title": title, "file": "a.txt", "line": 1} for priority, title in findings]
    return Say(json.dumps({"summary": "Reviewed.", "findings": entries}))


def meanwhile(action, step):
    """A step during which someone else does something."""

    def answer(request):
        action()
        return step

    return answer


def delegate(stage, *options, engine="codex-exec", task=SMALL, **keywords):
    return stage.delegate(engine, "--risk", "low", *options, "--", task, **keywords)


def ask(stage, command, *arguments):
    return stage.router(command, "--json", *arguments).json


def refusal(stage, *arguments):
    printed = stage.router(*arguments)
    assert (printed.exit_code, printed.stdout) == (2, ""), printed
    return printed.stderr


def ending(report):
    return report["status"], report["reason"]


def changed(stage, report):
    return sorted(path.removeprefix(f"{stage.repo}/") for path in report["artifacts"])


def statuses(entries):
    return [entry["status"] for entry in entries]


def brief(request):
    """The last thing that the router said to this worker."""
    content = [item for item in request.json["input"] if item.get("role") == "user"][-1]["content"]
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


def thread(request):
    return request.json["prompt_cache_key"]


def effort(request):
    return request.json["reasoning"]["effort"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
