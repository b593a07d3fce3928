"""`router demo`: the real program and the whole pipeline, on a scratch repository, against a scripted model."""

import os
import shlex
import sys
from collections.abc import Iterator

from router_core.api import Router
from router_core.errors import RouterError
from router_core.plugins.loader import Plugins
from router_core.testing import Run, Stage, closing, leave_network
from router_core.values.request import Request

_FILES = {
    ".gitignore": "__pycache__/\n",
    "duration.py": '''\
def parse_duration(text):
    """Return the seconds in a text such as "90s" or "5m"."""
    return int(text[:-2]) * {"s": 1, "m": 60}[text[-1]]
''',
    "test_duration.py": """\
import unittest

from duration import parse_duration


class TestDuration(unittest.TestCase):
    def test_minutes(self):
        self.assertEqual(parse_duration("15m"), 900)
""",
}
_TASK = "Fix the off-by-one in parse_duration in duration.py"


def play_demo(engine: str) -> Iterator[str]:
    """Yield the paragraphs to print. Raise `RouterError` if a scene does not end as it should."""
    router = Router()
    chosen = router.route(Request(_TASK, engine, offline=True, fallback=False)).engine
    if chosen not in (plugins := Plugins()) or not plugins[chosen].implements("router_dialect"):
        raise RouterError("the demo needs an engine that comes with a scripted model: see `router engines`")
    if problem := next(each.problem for each in router.engines() if each.name == chosen):
        raise RouterError(problem)
    leave_network()
    with Stage() as stage:
        stage.env.update({name: value for name, value in os.environ.items() if name.endswith("_BIN")})
        stage.commit(_FILES)
        model = stage.model(chosen)
        python = (
            "python3" if stage.run("sh", "-c", "command -v python3").exit_code == 0 else shlex.quote(sys.executable)
        )
        arguments = ["delegate", "--engine", chosen, "--check", f"{python} -m unittest", "--rework", "0", _TASK]
        yield (
            "The model in this demo is scripted: it runs on this machine and needs no account. "
            f"The rest is real: the {plugins[chosen].info.vendor} program, the sandbox, the snapshots and the check, "
            "in a scratch repository."
        )

        def scene(caption: str, slice_end: str, summary: str, exit_code: int) -> Iterator[str]:
            edit = f"sed 's/\\[:-2\\]/[:{slice_end}]/' duration.py > edited && mv edited duration.py"
            model.script(Run(edit), closing(summary))
            yield f"{caption}\n$ router {shlex.join(arguments)}"
            printed = stage.router(*arguments)
            yield printed.stdout.rstrip() or printed.stderr.rstrip()
            if printed.exit_code != exit_code or "check    skipped" in printed.stdout:
                raise RouterError("the demo did not go as scripted: `router doctor` may say why")

        yield from scene(
            "1. The worker fixes the bug, and the router's own check confirms it.",
            "-1",
            "Fixed the off-by-one in parse_duration.",
            0,
        )
        if stage.router("undo", "last").exit_code:
            raise RouterError("the demo could not undo its first run")
        yield "$ router undo last  # the bug is back"
        yield from scene(
            '2. The worker makes a wrong edit and says "done". The router does not take its word.',
            "1",
            "Done. All tests pass.",
            1,
        )
