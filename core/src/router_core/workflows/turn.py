"""The one step that every workflow is made of: a worker takes a turn, between two snapshots."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from attrs import evolve, frozen

from router_core.home import make_private_folder, write_private
from router_core.reports.clean import listing, title_of
from router_core.tasks.briefs import Brief
from router_core.tasks.reply import Reply, parse_reply
from router_core.values.job import Job, Worker
from router_core.values.result import Reason
from router_core.values.rights import Rights, Sandbox
from router_core.values.turn import EngineFailure, Outcome, Progress, Turn
from router_core.workflows.context import Context
from router_core.workflows.invoke import invoke
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop


@frozen
class Role:
    """The part that a worker plays in a run."""

    phase: str
    read_only: bool = False
    main: bool = True  # its engine, model and thread are the run's


@frozen
class TakenTurn:
    worker: Worker  # as it would be resumed
    outcome: Outcome
    reply: Reply


def build_turn(context: Context, job: Job, worker: Worker, role: Role, brief: Brief, folder: Path) -> Turn:
    engine = context.plugins[worker.engine]
    return Turn(
        brief.text(resumed=bool(worker.thread_id), economy=worker.tier == "economy"),
        # One fixed folder, because a resumed thread expects to find its own again.
        cwd=job.request.cwd if job.reads_checkout else make_private_folder(context.home.state / "empty"),
        rights=Rights(Sandbox.READ_ONLY, job.rights.network) if role.read_only else job.rights,
        setup=context.setup(engine),
        folder=folder,
        model=worker.model,
        effort=worker.effort,
        tier=worker.tier,
        refused_models=context.memory.refused_models(engine.info.vendor),
        thread_id=worker.thread_id,
        reads_checkout=job.reads_checkout,
        visible_as=title_of(job.request.task) if job.request.visible and role.main else None,
    )


def take_turn(run: Run, worker: Worker, role: Role, brief: Brief) -> TakenTurn:
    run.heed_interruptions()
    turn = build_turn(run.context, run.job, worker, role, brief, run.new_folder("turns"))
    if run.in_a_copy:
        turn = evolve(turn, cwd=run.cwd, setup=evolve(turn.setup, checkout=run.checkout))
    write_private(turn.folder / "brief.md", turn.brief)
    engine = run.context.plugins[worker.engine]

    def become(**fields: str | None) -> None:
        nonlocal worker
        worker = evolve(worker, **{name: value for name, value in fields.items() if value})  # type: ignore[arg-type]
        if role.main:
            credit(run, worker)

    def show(progress: Progress) -> None:
        become(thread_id=progress.thread_id)
        run.save(step=progress.step[:200], live_tokens=progress.tokens)

    try:
        become()
        invocation = engine.spawn(turn)
        become(model=invocation.model, effort=invocation.effort)
        run.update_trail(in_turn=True, litter=tuple(path for path in invocation.litter if not os.path.lexists(path)))
        run.save(phase=role.phase, step="")
        limits = run.limits(idle_seconds=run.job.config.idle_timeout)
        outcome = invoke(
            run.context, engine, turn, invocation, logs=run.folder, marker=run.marker, limits=limits, on_progress=show
        )
    except EngineFailure as error:
        outcome = Outcome(failure=error.failure)
    become(model=outcome.model, thread_id=outcome.thread_id)
    run.update(usage=run.result.usage + outcome.usage, live_tokens=None)
    for note in outcome.notes:
        run.note(note)
    remove_litter(run.trail.litter)
    changes = run.observe() if run.trail.in_turn else []
    run.context.memory.learn(engine.info.vendor, outcome)
    if outcome.failure:
        run.heed_interruptions()
    if changes and not turn.rights.writes:
        paths = listing([change.path for change in changes])
        summary = f"Files changed during a read-only turn, by the worker or someone else: {paths}"
        raise Stop(Reason.VIOLATION, summary, next=f"router show {run.id} --diff")  # undo might revert a person's edit
    return TakenTurn(worker, outcome, parse_reply(outcome.answer))


def credit(run: Run, worker: Worker) -> None:
    """Make this the worker that the report names and that `resume` continues."""
    run.update_trail(worker=worker)
    run.update(engine=worker.engine, model=worker.model, thread_id=worker.thread_id)


def remove_litter(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):  # gone already, or no longer empty
            folder.rmdir()
