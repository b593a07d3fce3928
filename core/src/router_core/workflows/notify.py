"""Signals the lead, once, that its run has stopped."""

import os
from pathlib import Path

from router_core.errors import RouterError, UsageError
from router_core.processes import find_program, run_program, trusted_path
from router_core.reports.text import headline
from router_core.values.turn import Invocation
from router_core.workflows.context import Context
from router_core.workflows.run import Run

_SECONDS = 30


def notification(context: Context, message: str) -> Invocation:
    """The user's own command, which gets the message as its last argument, or else the way of the lead's host."""
    if context.config.notify:
        name, *arguments = context.config.notify
        folder, program_name = os.path.split(os.path.expanduser(name))
        search = trusted_path({"PATH": folder} if folder else context.env, context.writable)
        if not (program := find_program(program_name, search)):
            raise UsageError(f"{context.home.config_file}: notify: {name} is not a program outside the checkout")
        return Invocation([str(program), *arguments, message])
    for engine in context.plugins:
        if engine.implements("router_notify") and (
            found := engine.notify(context.lead, message, context.setup(engine))
        ):
            return found
    raise UsageError(f"--notify has no way to reach this lead: set `notify` in {context.home.config_file}")


def notify(run: Run) -> None:
    # None of the worker's words: a host takes this message for its user's.
    message = f"router: {headline(run.result)}. Read the report with `router status {run.id}`, and verify it."
    try:
        command = notification(run.context, message)
        env = {**run.context.trusted_env, **command.env}
        done = run_program(command.argv, env=env, cwd=Path("/"), stdin=command.stdin.encode(), timeout=_SECONDS)
        problem = done.exit_code and f"exit {done.exit_code}: {done.stderr[-200:]}"
    except (RouterError, OSError) as error:
        problem = str(error)
    if problem:
        run.note(f"could not notify the lead: {problem}")
        run.save()
