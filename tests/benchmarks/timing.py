"""What the benchmarks share."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from statistics import median

ROUTER = str(Path(sys.executable).with_name("router"))
_SETTLE_SECONDS = 0.05  # lets a contender's leftovers end before the next is timed

# Runs in a process of its own, as a user's program would: the benchmark's has the scripted model's threads.
_API_SERVER = """
import sys
from router_core import Request, Router
router = Router()
for line in sys.stdin:
    eval(line)
    print(flush=True)
"""


def interleave(contenders, rounds, *, before=lambda name: None):
    """Return each contender's median in milliseconds, after one round to warm up."""
    samples = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, action in contenders.items():
            before(name)
            time.sleep(_SETTLE_SECONDS)
            start = time.perf_counter()
            action()
            samples[name].append(1000 * (time.perf_counter() - start))
    return {name: median(times[1:]) for name, times in samples.items()}


def command(stage, *argv, stdin="", codes=(0,), env=None):
    def run():
        done = subprocess.run(
            argv, env=stage.env | (env or {}), cwd=stage.repo, input=stdin.encode(), capture_output=True
        )
        if done.returncode not in codes:
            raise RuntimeError(f"{argv[:4]} exited {done.returncode}: {done.stdout[-500:]} {done.stderr[-500:]}")
        return done.stdout

    return run


@contextmanager
def _conversation(stage, *argv):
    pipe = subprocess.PIPE
    with subprocess.Popen(argv, env=stage.env, cwd=stage.repo, stdin=pipe, stdout=pipe, text=True) as process:

        def exchange(line, *, answered=True):
            print(line, file=process.stdin, flush=True)
            if answered and not (answer := process.stdout.readline()):
                raise RuntimeError(f"no answer to {line[:200]}")
            return answer if answered else None

        yield exchange


def python_api(stage):
    """Yield a function that evaluates an expression in a running program that has a `router`."""
    return _conversation(stage, sys.executable, "-c", _API_SERVER)


@contextmanager
def mcp_client(stage):
    """Yield a function that calls a tool of a running `router mcp`."""
    ids = count()
    with _conversation(stage, ROUTER, "mcp") as exchange:

        def request(method, **params):
            message = {"jsonrpc": "2.0", "id": next(ids), "method": method, "params": params}
            result = json.loads(exchange(json.dumps(message)))["result"]
            if result.get("isError"):
                raise RuntimeError(result)
            return result

        request(
            "initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo={"name": "bench", "version": "1"}
        )
        exchange(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), answered=False)
        yield lambda tool, **arguments: request("tools/call", name=tool, arguments=arguments)


def fill(folder, files):
    """Write that many distinct source files, 50 to a folder."""
    for number in range(files):
        path = folder / f"p{number // 2500}" / f"m{number // 50}" / f"f{number}.py"
        if number % 50 == 0:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"def function_{number}():\n    return {number}\n" * 8)


def row(label, figure, remark=""):
    print(f"{label:<58}{figure:>12}  {remark}".rstrip(), flush=True)
