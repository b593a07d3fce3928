"""What the router adds to the vendor's program, and what waiting costs."""

import subprocess
import sys
import time
from statistics import median

import psutil
from timing import ROUTER, command, interleave, mcp_client, python_api, row

from router_core.testing import Run, Stage, closing

TASK = "Find out why the importer loses rows under load, and fix it"
_SDK = """
import sys
from openai_codex import ApprovalMode, Codex, CodexConfig, Sandbox
with Codex(CodexConfig(codex_bin=sys.argv[1])) as codex:
    thread = codex.thread_start(sandbox=Sandbox.workspace_write, approval_mode=ApprovalMode.deny_all)
    assert thread.run(sys.argv[2]).final_response
"""


def delegation(rounds):
    """All contenders run the same binary, on a task of one command and one answer.

    The router's options turn off some of Codex's own work. So it is also held against Codex with just those options.
    """
    with Stage() as stage:
        model = stage.model("codex-exec").each_turn(Run("echo more >> README.md"), closing())
        preview = stage.delegate("auto", "--dry-run", TASK)
        argv, brief = preview["argv"], preview["brief"]
        with python_api(stage) as api, mcp_client(stage) as mcp:
            times = interleave(
                {
                    "bare": command(stage, argv[0], "exec", "--json", "-s", "workspace-write", "-", stdin=brief),
                    "tuned": command(stage, *argv, stdin=brief),
                    "Python SDK": command(stage, sys.executable, "-c", _SDK, argv[0], brief),
                    "router, CLI": command(stage, ROUTER, "delegate", TASK),
                    "router, Python API": lambda: api(f"router.delegate(Request({TASK!r})).changes[0]"),
                    "router, MCP": lambda: mcp("delegate", task=TASK),
                },
                rounds,
            )
        if len(model.requests) != 2 * len(times) * (rounds + 1):
            raise RuntimeError("the contenders did not all do the same work")
    bare, tuned = times.pop("bare"), times.pop("tuned")
    row("bare codex exec", f"{bare:.0f} ms", f"{tuned:.0f} ms with the router's options")
    for name, took in times.items():
        share = (took - bare) / (times["Python SDK"] - bare)
        beyond = f"; {took - tuned:.0f} ms beyond Codex with the router's options" if "router" in name else ""
        row(f"{name} adds", f"{took - bare:.0f} ms", f"{share:.2f} of the SDK's{beyond}")


def waiting(rounds):
    with Stage() as stage:
        model = stage.model("codex-exec").each_turn(Run("sleep 12; echo more >> README.md"), closing())
        options = {"env": stage.env, "cwd": stage.repo, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([ROUTER, "delegate", TASK], **options):
            time.sleep(1.5)
            processes = router_processes(stage)
            start = _cpu_seconds(processes)
            time.sleep(10)
            row(
                f"CPU of the router's {len(processes)} processes while waiting",
                f"{10 * (_cpu_seconds(processes) - start):.2f} %",
            )

        model.each_turn(Run("sleep 0.5; echo more >> README.md"), closing())
        delays = []
        for _ in range(rounds):
            run_id = stage.delegate("auto", "--background", TASK)["id"]
            command(stage, ROUTER, "wait", run_id)()
            # The diff is the last file that a run writes before its record.
            delays.append(time.time() - (stage.state / "runs" / run_id / "changes.diff").stat().st_mtime)
        row("from the run's end to the exit of `router wait`", f"{1000 * median(delays):.0f} ms")

        model.each_turn(Run("seq 16000; echo more >> README.md"), closing("Fixed the loss of rows in the importer."))
        for flags in [], ["--quiet"]:
            printed = command(stage, ROUTER, "delegate", "--check", "true", *flags, TASK)()
            size = stage.router("show", "last", "--json").json["transcript_bytes"]
            row(f"report of a {size // 1000} kB transcript {' '.join(flags)}", f"{len(printed)} bytes")


def router_processes(stage):
    """The caller, the supervisor and its parent."""
    found = psutil.process_iter(["cmdline", "environ"])
    return [
        each
        for each in found
        if ROUTER in (each.info["cmdline"] or [])
        and (each.info["environ"] or {}).get("ROUTER_HOME") == str(stage.state)
    ]


def _cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
