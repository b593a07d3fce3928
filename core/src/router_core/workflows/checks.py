"""Runs the named checks, confined as the worker is, since they run what it wrote."""

import os
import re
from pathlib import Path

from attrs import evolve

from router_core.processes import find_program
from router_core.runs.kinship import MARKER
from router_core.runs.sandbox import Confinement
from router_core.runs.watch import watch
from router_core.values.output import Transcript
from router_core.values.result import Check
from router_core.workflows.run import Run

_NOT_FOUND = "exit 127"
# In `pytest | tail`, the shell would report the status of `tail`, which cannot fail.
_ENDS_IN_A_VIEWER = re.compile(r"(?<!\|)\|&?\s*(?:tail|tee|cat)\b[^|;]*$")


def run_checks(run: Run, *, baseline: bool = False) -> list[Check]:
    """Record each check's result, and return those that failed."""
    if not run.result.checks:
        return []
    if run.job.rights.confined:
        run.context.sandboxer.probe()
    folder = run.new_folder("checks")
    checks = [Check(check.command, baseline=check.baseline) for check in run.result.checks]
    for index, check in enumerate(checks):
        run.save(phase="checking", step=check.command[:200], checks=tuple(checks))
        done = _run_check(run, check, folder / f"{index + 1}.log")
        checks[index] = evolve(check, baseline=done.status) if baseline else done
    run.update(checks=tuple(checks))
    run.observe()
    return [check for check in checks if check.status == "failed"]


def lacks_program(check: Check) -> bool:
    """Rework cannot install a program, though it can write the script that `./check.sh` names."""
    return check.detail.startswith(_NOT_FOUND) and "not found" in check.detail


def output_of(check: Check) -> str:
    return f"{Transcript(check.log).tail() if check.log else ''}\n({check.detail.partition(':')[0]})"


def _run_check(run: Run, check: Check, log: Path) -> Check:
    run.heed_interruptions()
    job, context = run.job, run.context
    shell = find_program("bash", context.env, outside=job.checkout)
    options = ["-o", "pipefail"] if shell and _ENDS_IN_A_VIEWER.search(check.command) else []
    # A candidate's copy is mounted over the checkout, so that the absolute paths in a virtual environment lead to it.
    overlay = run.checkout if run.checkout != job.checkout and context.sandboxer.overlays else None
    cwd, checkout = (job.request.cwd, job.checkout) if overlay else (run.cwd, run.checkout)
    confinement = Confinement(cwd, checkout, job.rights, context.home.state, job.rights.network, overlay=overlay)
    ended = watch(
        context.sandboxer.wrap([str(shell or "/bin/sh"), *options, "-c", "--", check.command], confinement),
        env={**context.environment(), MARKER: run.marker},
        cwd=cwd if cwd.is_dir() else checkout,
        stdin=Path(os.devnull),
        stdout=log,
        stderr=log,
        limits=run.limits(seconds=job.config.check_timeout),
    )
    if ended.stopped:
        run.heed_interruptions()
        detail = f"timed out after {job.config.check_timeout:g} s (check_timeout)"
    elif ended.exit_code:
        last_line = ended.stdout.tail().strip().rpartition("\n")[2]
        detail = f"exit {ended.exit_code}: {last_line.strip('= ')[:200]}".removesuffix(": ")
    else:
        return evolve(check, status="passed", log=log)
    return evolve(check, status="failed", detail=detail, log=log)
