"""Runs the named checks, confined as the worker is, since they run what it wrote."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve

from router_core.processes import find_program
from router_core.reports.clean import listing
from router_core.runs.kinship import MARKER
from router_core.runs.sandbox import Confinement
from router_core.runs.watch import watch
from router_core.values.output import Transcript
from router_core.values.result import Check, Reason
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop

_NOT_FOUND = "exit 127"
# In `pytest | tail`, the shell would report the status of `tail`, which cannot fail.
_PIPE_TO_A_VIEWER = re.compile(r"(?<!\|)\|&?\s*(?:head|tail|tee|cat)\b[^|]*?(?:[;\n]|&&|\|\||$)")
# This `head` reads to the end, so that what feeds it is not cut off and made to fail.
_STRICT_PIPES = 'set -o pipefail; head() { command head "$@" && if [ -p /dev/stdin ]; then cat >/dev/null; fi; }; '
_KEPT_BYTES = 1_000_000  # of each end of a log


def run_checks(run: Run, *, baseline: bool = False) -> list[Check]:
    """Record each check's result, and return those that failed."""
    if not run.result.checks:
        return []
    if run.job.rights.confined:
        run.context.sandboxer.probe()
    folder = run.new_folder("checks")
    forget_checks(run)
    checks = list(run.result.checks)
    try:
        for index, check in enumerate(checks):
            run.save(phase="checking", step=check.command[:200], checks=tuple(checks))
            done = _run_check(run, check, folder / f"{index + 1}.log")
            checks[index] = evolve(check, baseline=done.status) if baseline else done
    finally:
        run.observe()  # undo must know what an interrupted check wrote, too
    run.update(checks=tuple(checks))
    run.update_trail(checked=None if baseline else run.trail.last)
    return [check for check in checks if check.status == "failed"]


def forget_checks(run: Run) -> None:
    """Withdraw results that are about an earlier state of the tree."""
    run.update_trail(checked=None)
    run.update(
        checks=tuple(Check(check.command, baseline=check.baseline) for check in run.result.checks),
        criteria=tuple(evolve(criterion, status="unverified") for criterion in run.result.criteria),
    )


def mark_criteria(run: Run, claimed: Sequence[int]) -> None:
    statuses = {check.command: check.status for check in run.result.checks}
    results = list(run.result.criteria)
    for index, criterion in enumerate(run.task.criteria):
        found = {statuses[command] for command in criterion.commands}
        if "failed" in found:
            results[index] = evolve(results[index], status="failed")
        elif found == {"passed"} and not criterion.prose:
            results[index] = evolve(results[index], status="verified")
        else:
            results[index] = evolve(results[index], status="claimed" if index + 1 in claimed else "unverified")
    run.update(criteria=tuple(results))


def stop_on_failed_checks(run: Run, failed: Sequence[Check]) -> None:
    if failed:
        obstacle = next(filter(None, map(beyond_rework, failed)), "")
        summary = f"Check failed: {listing([check.command for check in failed])}. {obstacle}".strip()
        raise Stop(Reason.CHECK_FAILED, summary, next=f"router logs {run.id} --checks; then resume or undo")


def beyond_rework(check: Check) -> str | None:
    """Name a cause that no edit can mend. A worker can write the script that `./check.sh` names, so that is none."""
    if check.detail.startswith(_NOT_FOUND) and "not found" in check.detail:
        return "A program that it needs is missing."
    if "Read-only file system" in output_of(check):
        return "It wrote where the sandbox forbids: grant that folder with --add-dir, or start higher up with -C."
    return None


def output_of(check: Check) -> str:
    return f"{Transcript(check.log).tail() if check.log else ''}\n({check.detail.partition(':')[0]})"


def _run_check(run: Run, check: Check, log: Path) -> Check:
    run.heed_interruptions()
    job, context = run.job, run.context
    shell = find_program("bash", context.trusted_env["PATH"])
    script = _STRICT_PIPES + check.command if shell and _PIPE_TO_A_VIEWER.search(check.command) else check.command
    # A candidate's copy is mounted over the checkout, so that the absolute paths in a virtual environment lead to it.
    overlay = run.checkout if run.in_a_copy and context.sandboxer.overlays else None
    cwd, checkout = (job.request.cwd, job.checkout) if overlay else (run.cwd, run.checkout)
    confinement = Confinement(cwd, checkout, job.rights, context.home.state, job.rights.network, overlay=overlay)
    ended = watch(
        context.sandboxer.wrap([str(shell or "/bin/sh"), "-c", "--", script], confinement),
        env={**context.environment(), MARKER: run.marker},
        cwd=cwd if cwd.is_dir() else checkout,
        stdin=Path(os.devnull),
        stdout=log,
        stderr=log,
        limits=run.limits(seconds=job.config.check_timeout),
    )
    ending = ended.stdout.tail()
    _cut_middle(log)
    if ended.stopped:
        run.heed_interruptions()
        detail = f"timed out after {job.config.check_timeout:g} s (check_timeout)"
    elif ended.exit_code:
        last_line = ending.strip().rpartition("\n")[2]
        detail = f"exit {ended.exit_code}: {last_line.strip('= ')[:200]}".removesuffix(": ")
    else:
        return evolve(check, status="passed", log=log)
    return evolve(check, status="failed", detail=detail, log=log)


def _cut_middle(log: Path) -> None:
    """One noisy check must not use up the disk that other runs' undo is kept in."""
    if (size := log.stat().st_size) > 3 * _KEPT_BYTES:
        with log.open("r+b") as file:
            file.seek(-_KEPT_BYTES, os.SEEK_END)
            end = file.read()
            file.seek(_KEPT_BYTES)
            file.write(f"\n[{size - 2 * _KEPT_BYTES:,} bytes left out]\n".encode() + end)
            file.truncate()
