"""Every feature through each interface, on a small and a large input. The vendor program's time is included."""

import json
import time

from timing import ROUTER, command, fill, interleave, mcp_client, python_api

from router_core.testing import Run, Say, Stage, closing
from router_engine_codex.testing import Draw, log_in
from router_engine_grok.testing import Reply, Search

_CLEAN = {"findings": [], "overall_correctness": "correct", "overall_explanation": "", "overall_confidence_score": 1}
_SIZES = {
    "small: 20 files, 1 changed, a one-line task": (20, 1, 1),
    "large: 5,000 files, 500 changed, a 100 kB task": (5000, 500, 2200),
}
_FLAGS = {"checks": "--check", "best_of": "--best-of"}


def features(rounds):
    for title, (files, changed, sentences) in _SIZES.items():
        print(f"\n{title:<52}{'CLI':>8}{'Python':>8}{'MCP':>8}  (ms)", flush=True)
        with Stage() as stage:
            fill(stage.repo, files)
            stage.commit({})
            _time_all(stage, changed, "Extend the importer to read quoted fields too. " * sentences, min(rounds, 5))


def _time_all(stage, changed, task, rounds):
    edit = Run(f"for file in $(find p* -name '*.py' | sort | head -{changed}); do echo '# more' >> $file; done")

    def reply(request):
        if "Review " in request.json["input"][-1].get("content", [{}])[0].get("text", "")[:20]:
            return Say(json.dumps(_CLEAN))
        return closing("Planned.") if "you are read-only" in request.text.lower() else edit

    codex = stage.model("codex-exec").each_turn(reply, closing())
    log_in(stage.home)
    grok = stage.model("grok-coder")
    time.sleep(2)
    with python_api(stage) as api, mcp_client(stage) as mcp:

        def show(label, cli, python, tool=None, *, stdin="", before=lambda name: None):
            contenders = {"cli": command(stage, ROUTER, *cli, stdin=stdin, codes=(0, 3)), "api": lambda: api(python)}
            contenders |= {"mcp": lambda: mcp(tool[0], **tool[1])} if tool else {}
            times = interleave(contenders, rounds, before=before)
            print(f"{label:<52}" + "".join(f"{took:>8.0f}" for took in times.values()), flush=True)

        def delegate(label, **options):
            options = {"engine": "codex-exec", "risk": "low"} | options
            words = ((_FLAGS.get(name, f"--{name}"), value) for name, value in options.items())
            cli = [
                flag if value is True else f"{flag}={value[0] if isinstance(value, list) else value}"
                for flag, value in words
            ]
            python = f"router.delegate(Request({task!r}, **{options!r}))"
            show(label, ["delegate", *cli, "-"], python, ("delegate", {"task": task, **options}), stdin=task)

        def after(label, prepare, *words):
            name = words[0]
            python = f"router.{name}('last', *{words[1:]!r})"
            python = f"router.wait({python}.id)" if name in ("resume", "approve") else python
            tool = name, {"id": "last"} | ({"message": words[1]} if words[1:] else {})
            before = command(stage, ROUTER, "delegate", "-e", "codex-exec", *prepare, "-", stdin=task, codes=(0, 3, 4))
            show(label, [name, "last", *words[1:]], python, tool, before=lambda _: before())

        show("route", ["route", "--offline", "-"], f"router.route(Request({task!r}, offline=True))", stdin=task)
        delegate("delegate")
        delegate("delegate with a check", checks=["true"])
        show("status ID", ["status", "last"], "router.status('last')", ("status", {"id": "last"}))
        show("status", ["status"], "router.runs()", ("status", {}))
        show("show --diff", ["show", "last", "--diff"], "router.diff('last').read_bytes()", ("show", {"id": "last"}))
        show("accept", ["accept", "last"], "router.accept('last')", ("accept", {"id": "last"}))
        after("undo", ["--risk=low"], "undo")
        after("resume", ["--risk=low"], "resume", "Go on")
        delegate("--review (2 turns)", review=True)
        delegate("--best-of 2", best_of=2, checks=["true"])
        delegate("--risk high (2 turns)", risk="high")
        after("approve", ["--risk=high"], "approve")
        delegate("codex-review", engine="codex-review")
        codex.each_turn(Draw(), closing())
        delegate("codex-image", engine="codex-image")
        grok.each_turn(edit, closing())
        delegate("grok-coder", engine="grok-coder")
        grok.each_turn(Reply((Search("news", ("https://example.com/news",)), Say("It is out."))))
        delegate("grok-research", engine="grok-research")
        codex.each_turn(Run("sleep 60"))
        after("cancel", ["--risk=low", "--wait=0.6"], "cancel")
        show("stats", ["stats"], "router.stats()")
