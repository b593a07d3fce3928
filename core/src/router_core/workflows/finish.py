"""Publishes a concluded run, and opens a stored one again."""

from collections.abc import Mapping

from router_core.home import remove_tree
from router_core.runs import layout
from router_core.runs.records import Record
from router_core.workflows.conclude import conclude
from router_core.workflows.context import Context
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import remove_litter


def reopen(record: Record, env: Mapping[str, str]) -> Run:
    job = record.job
    return Run(
        Context(env, record.home, record.store, job.lead, job.checkout, job.config, job.request.add_dirs), record
    )


def wind_up(run: Run, stop: Stop | None) -> None:
    if run.trail.in_turn:  # cut short, by a crash or a full disk
        remove_litter(run.trail.litter)
    conclude(run, stop)


def finish(run: Run) -> None:
    for private_copy in layout.private_copies(run.folder):
        remove_tree(private_copy)
    run.save(seconds=round(run.trail.seconds, 2))
    if run.job.request.notify:
        from router_core.workflows.notify import notify

        notify(run)
