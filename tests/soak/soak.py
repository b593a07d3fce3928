"""Runs Codex many times over a few checkouts, killing callers, supervisors and workers at random.

Each worker reads a ledger, pauses, and writes it back with one more line, so two writers at once would lose a line.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import psutil
from attrs import define

from router_core import RouterError
from router_core.testing import Stage, leave_network

sys.path.insert(0, str(Path(__file__).parents[1]))

from runs.crew import FULL_ACCESS, Crew

CHECKOUTS, AT_ONCE, PATIENCE_SECONDS = 3, 6, 120
VICTIMS = ("nobody", "caller", "supervisor", "supervisor and guard", "worker")


@define
class Trial:
    name: str
    task: str
    checkout: Path
    full_access: bool
    victim: str
    early: bool  # the delay counts from the start, not from the worker's first request
    delay: float
    run_id: str | None = None
    killed: bool = False


def plan(crew, checkouts, chance, number):
    name, full_access = f"run{number}", chance.random() < 0.5
    update = f'old=$(cat ledger); sleep 0.4; echo "$old {name}" > {name}.new && mv {name}.new ledger && touch {name}'
    task = crew.task(f"sh -c 'setsid sleep 900 &' >/dev/null 2>&1; {update}")
    victim = chance.choice(VICTIMS)
    early = victim != "worker" and chance.random() < 0.3
    return Trial(name, task, chance.choice(checkouts), full_access, victim, early, chance.uniform(0, 0.7))


def play(crew, trial):
    deadline = time.monotonic() + PATIENCE_SECONDS
    with crew.call(trial.task, "-C", trial.checkout, *(FULL_ACCESS if trial.full_access else ())) as caller:
        if not (trial.victim == "caller" and trial.early):
            trial.run_id = printed_id(caller)
        while not (trial.early or trial.task in crew.asked) and caller.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        time.sleep(trial.delay)
        with suppress(psutil.Error):
            trial.killed = kill(crew, trial, caller)
        while caller.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        caller.kill()
        trial.run_id = trial.run_id or printed_id(caller)
    if trial.run_id:
        with suppress(RouterError):  # the audit counts it
            crew.router.wait(trial.run_id, max(0, deadline - time.monotonic()))


def printed_id(caller):
    line = caller.stderr.readline().decode()
    return line.split()[1] if line.startswith("run ") else None


def kill(crew, trial, caller):
    """Say whether the victim was still there."""
    if trial.victim == "nobody" or caller.poll() is not None:
        return False
    if trial.victim == "caller":
        os.killpg(caller.pid, signal.SIGKILL)
        return True
    if not (victims := crew.keepers(trial.run_id) if trial.run_id else []):
        return False
    if trial.victim == "supervisor":
        victims = victims[1:]
    elif trial.victim == "worker":
        victims = list(filter(None, [crew.worker(victims[1])]))
    for process in victims:
        process.kill()
    return bool(victims)


def audit(crew, trials):
    """Return the runs' outcomes, and each kind of fault with those that it struck."""
    ids = {run.title: run.id for run in crew.router.runs(limit=None)}
    outcomes = Counter()
    faults = {kind: [] for kind in ("lost records", "stuck runs", "lost updates", "unprovoked failures")}
    for trial in trials:
        ledger = (trial.checkout / "ledger").read_text().split()
        wrote = (trial.checkout / trial.name).exists()
        try:
            result = crew.router.wait(trial.run_id or ids[trial.task], PATIENCE_SECONDS)
        except (KeyError, RouterError):
            outcomes["never recorded"] += 1
            if trial.run_id or trial.task in crew.asked or not trial.killed:
                faults["lost records"].append(trial.name)
            continue
        outcomes[result.reason or result.status] += 1
        provoked = trial.killed and (trial.victim != "caller" or not trial.run_id)
        if result.status == "running":
            faults["stuck runs"].append(trial.name)
        elif result.status != "success" and not provoked:
            faults["unprovoked failures"].append(f"{trial.name}: {result.summary}")
        if (wrote or result.status == "success") and trial.name not in ledger:
            faults["lost updates"].append(trial.name)
    _, strays = psutil.wait_procs(crew.processes(), timeout=10)
    faults["stray processes"] = [process for process in crew.processes() if process in strays]
    return outcomes, faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if not leave_network():
        sys.exit("The soak needs a loopback-only network namespace, and none can be made here.")
    started, chance = time.monotonic(), random.Random(options.seed)
    with Stage() as stage:
        crew = Crew(stage)
        checkouts = [stage.folder / f"checkout{number}" for number in range(CHECKOUTS)]
        for checkout in checkouts:
            stage.git("clone", "--quiet", ".", checkout)
            stage.write({"ledger": ""}, checkout)
        trials = [plan(crew, checkouts, chance, number) for number in range(options.runs)]
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda trial: play(crew, trial), trials))
        outcomes, faults = audit(crew, trials)
        updates = sum(len((checkout / "ledger").read_text().split()) for checkout in checkouts)
        for process in faults["stray processes"]:
            with suppress(psutil.Error):
                process.kill()
    print(f"{len(trials)} runs, seed {options.seed}, {time.monotonic() - started:.0f} s, {updates} ledger updates")
    for label, counts in ("killed", Counter(trial.victim for trial in trials if trial.killed)), ("ended", outcomes):
        print(f"{label}: " + ", ".join(f"{count} {name}" for name, count in counts.most_common()))
    for kind, found in faults.items():
        print(f"{kind}: {len(found)}", *found[:5], sep="\n  ")
    sys.exit(any(faults.values()))


if __name__ == "__main__":
    main()
