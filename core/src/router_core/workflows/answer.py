"""Read-only work: a question about the code, or research."""

import re
import time

from router_core.reports.clean import title_of
from router_core.runs import layout
from router_core.tasks.briefs import Brief
from router_core.values.job import Worker
from router_core.values.result import Reason
from router_core.workflows.change import stop_on_concerns, stop_on_question, verify
from router_core.workflows.checks import mark_criteria
from router_core.workflows.relay import finish_turn
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role


def answer(run: Run, worker: Worker, brief: Brief) -> None:
    taken = finish_turn(run, worker, Role("working"), brief)
    if run.changes():  # it read as a question, but --sandbox let the worker write
        verify(run, taken, brief)
        return
    run.keep_answer(taken.reply)
    run.update(sources=tuple(dict.fromkeys(taken.outcome.sources)))
    if run.job.purpose == "answer" and not run.job.request.sandbox:
        run.note(
            "ran read-only, as the task reads as a question: delegate with --sandbox workspace-write to allow edits"
        )
    stop_on_question(run, taken.reply)
    mark_criteria(run, taken.reply.criteria_met)
    if not (taken.reply.summary or taken.reply.details):
        raise Stop(Reason.ENGINE_ERROR, f"{taken.worker.engine} ended its turn without an answer.")
    if run.job.purpose == "research":
        _log_research(run)
        if not run.result.sources and not run.job.parent:
            run.note("the answer has no sources, so it may come from the model's memory")
            raise Stop(Reason.CONCERNS, run.result.summary)
    stop_on_concerns(run, taken.reply)


def _log_research(run: Run) -> None:
    if not (folder := run.job.config.research_log):
        return
    title, today = title_of(run.task.request), time.strftime("%Y-%m-%d")
    slug = "-".join(re.findall(r"\w+", title.lower()))[:50]
    sources = "\n".join(f"- {source}" for source in run.result.sources) or "None."
    body = (run.folder / layout.ANSWER).read_text(encoding="utf-8")
    note = folder / f"{today}-{slug}-{run.id}.md"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        text = f"# {title}\n\n{today}, {run.result.engine} ({run.result.model})\n\n{body}\n## Sources\n\n{sources}\n"
        note.write_text(text, encoding="utf-8", errors="replace")
        run.update(artifacts=(note,))
    except OSError as error:
        run.note(f"could not write the research log: {error}")
