"""Reviews: of existing changes when that is the task, and of a run's own changes as a gate."""

from attrs import evolve

from router_core.home import write_private
from router_core.reports.clean import listing
from router_core.tasks import briefs
from router_core.tasks.findings import distinct, identity, parse_findings
from router_core.tasks.reply import Claim, Reply, last_json_object
from router_core.tasks.scope import matches
from router_core.values.job import Carried, ReviewTarget, Worker
from router_core.values.result import Finding, Reason
from router_core.workflows.relay import WorkerFailed, finish_turn
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role, TakenTurn

_MAX_FINDINGS = 500


def review_existing(run: Run, target: ReviewTarget) -> None:
    from router_core.workflows.review_target import is_empty

    if not run.job.parent and is_empty(run.context, target):
        raise Stop(Reason.NO_CHANGES, "Nothing to review: the diff is empty.", next="name --base or --commit")
    taken = finish_turn(run, run.job.worker, Role("reviewing"), briefs.for_job(run.job, run.task))
    closing = last_json_object(taken.outcome.answer, "findings")
    run.keep_answer(Reply(summary=str(closing[0].get("summary", "")), details=closing[1]) if closing else taken.reply)
    if (findings := _findings(run, taken)) is None:
        run.update(details=taken.outcome.answer[:4000])
        raise Stop(Reason.CONCERNS, "The review is unstructured, so it cannot count as clean: read it.")
    run.update(findings=findings, details="", summary=run.result.summary or "No findings.")
    stop_on_findings(run)


def review_if_due(run: Run, writer: TakenTurn) -> str | None:
    """Review the run's changes in a fresh thread, if there is cause. Return why that could not be done, if so."""
    carried, now = run.job.carried or Carried(run.trail.first or "", frozenset()), run.trail.last or ""
    changed = (change.path for change in run.history.changes(carried.since, now))
    if not (paths := [path for path in changed if path in run.trail.touched or path in carried.paths]):
        run.update(findings=())  # rework took the whole change back
        return None
    if not (cause := _cause(run, paths, writer.reply)):
        return None
    write_private(patch := run.folder / "reviewed.diff", "")
    run.history.write_patch(carried.since, now, paths, patch)
    with patch.open("rb") as file:
        diff, cut = file.read(briefs.MAX_DIFF_BYTES).decode(errors="replace"), bool(file.read(1))
    # The writer's own vendor: the lead may have named it so that the code goes to no other.
    reviewer = Worker(run.context.plugins[writer.worker.engine].strongest, "frontier")
    if reviewer.engine not in run.context.plugins:
        return f"{reviewer.engine} is not available"
    brief = briefs.for_independent_review(run.task, diff, run.result.findings)
    try:
        taken = finish_turn(run, reviewer, Role("reviewing", read_only=True, main=False), brief)
    except WorkerFailed as failed:
        return f"{failed.summary} ({failed.reason})"
    if (findings := _findings(run, taken)) is None:
        run.update(details=taken.outcome.answer[:4000])
        return "the reviewer's answer is unstructured"
    notes = tuple(note for note in run.result.notes if not note.startswith("independent review"))
    mended = len({identity(each) for each in run.result.findings} - {identity(each) for each in findings})
    run.update(findings=findings, notes=notes)
    run.update_trail(reviewed=run.trail.last)
    run.note(f"independent review ({cause}): {len(findings)} finding(s)" + (f", {mended} mended" if mended else ""))
    if cut and not any(finding.blocking for finding in findings):
        return f"the reviewer saw only the first {briefs.MAX_DIFF_BYTES // 1000} kB of the diff"
    return None


def stop_on_findings(run: Run) -> None:
    if blocking := sum(finding.blocking for finding in run.result.findings):
        summary = f"The review found {blocking} problem(s) of priority P0 to P2."
        raise Stop(Reason.FINDINGS, summary, next=f"router show {run.id}; to fix: router delegate --from {run.id}")


def _cause(run: Run, paths: list[str], reply: Reply) -> str | None:
    if run.job.config.review:
        return "asked for"
    if sensitive := [path for path in paths if matches(path, run.job.config.sensitive)]:
        return f"sensitive: {listing(sensitive)}"
    if plan := run.trail.plan:
        planned = tuple(file.removeprefix(f"{run.checkout}/").removeprefix("./") for file in plan.files)
        unplanned = [path for path in paths if not matches(path, planned)]
        if unplanned or reply.left_plan:
            return f"left the plan: {listing(unplanned)}".removesuffix(": ")
    return "after rework" if run.result.findings else None


def _findings(run: Run, taken: TakenTurn) -> tuple[Finding, ...] | None:
    findings = taken.outcome.findings
    findings = parse_findings(taken.outcome.answer, run.checkout) if findings is None else distinct(findings)
    if findings is None or not (findings or taken.reply.claim is Claim.READY):  # "blocked" is not "nothing found"
        return None
    return tuple(evolve(each, title=each.title[:300], body=each.body[:2000]) for each in findings[:_MAX_FINDINGS])
