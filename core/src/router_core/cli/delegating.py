"""The commands that start work."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from router_core.api import Router
from router_core.cli.common import F, id_argument, json_option, print_json, print_table, see_through, waiting_options
from router_core.errors import UsageError
from router_core.reports.clean import printable
from router_core.tasks.text import read_task
from router_core.values.request import Request
from router_core.values.rights import Sandbox

_PATH = click.Path(path_type=Path)
_FOLDER = click.Path(path_type=Path, file_okay=False)


def _choice(*words: str) -> click.Choice[str]:
    return click.Choice(words, case_sensitive=False)


def _complete_engine(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    return [name for name in ("auto", *(engine.name for engine in Router().engines())) if name.startswith(typed)]


def _task_options(command: F) -> F:
    options: list[Callable[[F], F]] = [
        click.argument("task", required=False),
        click.option("-f", "--file", type=_PATH, help="Read the task from a file; `-` as TASK reads stdin."),
        click.option("-C", "cwd", type=_FOLDER, default=".", metavar="DIR", help="The working directory."),
        click.option("--offline", is_flag=True, help="Never ask a model where an unclear task should go."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _text(argument: str | None, file: Path | None) -> str:
    if argument is not None and file:
        raise UsageError("give the text either as an argument or with -f, not both")
    if file and str(file) != "-":
        try:
            with file.open("rb") as stream:
                return read_task(stream, str(file))
        except OSError as error:
            raise UsageError(f"cannot read {file}: {error.strerror}") from None
    if argument is not None and argument != "-":
        return argument
    if not sys.stdin or (argument is None and not file and sys.stdin.isatty()):
        raise UsageError("no text given: pass it as an argument, with -f FILE, or as `-` and on stdin")
    return read_task(sys.stdin.buffer, "stdin")


@click.command()
@_task_options
@click.option("-e", "--engine", default="auto", shell_complete=_complete_engine, help="An engine's name, or auto.")
@click.option("--check", "checks", multiple=True, metavar="CMD", help="A command that must pass. Repeatable.")
@click.option("--model", help="The model, instead of the engine's own choice.")
@click.option("--effort", help="The reasoning effort.")
@click.option("--sandbox", type=_choice(*map(str, Sandbox)), help="Default: workspace-write; read-only for a question.")
@click.option("--network", is_flag=True, help="Let the worker's commands and the checks use the network.")
@click.option("--add-dir", "add_dirs", multiple=True, type=_FOLDER, help="Another writable folder. Repeatable.")
@click.option("--read-repo", is_flag=True, help="Let a research engine read files.")
@click.option("--risk", type=_choice("auto", "low", "high"), default="auto", help="`high` plans first, for approval.")
@click.option("--rework", type=int, metavar="N", help="How often a failure goes back to the worker. Default: 2.")
@click.option("--review", is_flag=True, help="Have a fresh thread review the change.")
@click.option("--baseline", is_flag=True, help="Run the checks beforehand as well.")
@click.option("--best-of", type=int, default=1, metavar="N", help="Make N attempts, and apply the best that passes.")
@click.option("--base", metavar="REF", help="Review the changes since this branch or commit.")
@click.option("--commit", metavar="REF", help="Review this commit.")
@click.option("--out", type=_PATH, help="The file or folder for a generated image.")
@click.option("--from", "from_run", metavar="ID", help="Fix the findings of that run.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Stop the run after this. Default: 2 hours.")
@click.option("--idle-timeout", type=float, metavar="SECONDS", help="Stop a silent worker. Default: 30 minutes.")
@click.option("--fallback/--no-fallback", default=True, help="Whether auto may pass the task to another vendor.")
@click.option("--visible", is_flag=True, help="Make the thread show in the vendor's own thread list.")
@click.option("--notify", is_flag=True, help="Signal the lead once, when the run is blocked or finished.")
@click.option("--dry-run", is_flag=True, help="Show the brief and the invocation, and start nothing.")
@waiting_options
def delegate(task: str | None, file: Path | None, dry_run: bool, **options: Any) -> None:
    """Hand a task to a worker, verify the outcome, and report.

    \b
      router delegate --check "pytest -q" "Fix the off-by-one in parse_duration"
      router delegate -f contract.md --background
      router delegate --engine codex-review --base main "Look for races"
    """
    router = Router()
    waiting = {name: options.pop(name) for name in ("background", "seconds", "quiet", "as_json")}
    targeted = options["from_run"] or options["base"] or options["commit"]
    if task is None and not file and targeted:
        task = "" if options["from_run"] else "Review the changes."
    request = Request(_text(task, file), **options)
    if not dry_run:
        see_through(router, router.start(request), **waiting)
    preview = router.preview(request)
    if waiting["as_json"]:
        print_json(preview)
        return
    network = "network" if preview.rights.network or not preview.rights.confined else "no network"
    rows = [
        ("engine", f"{preview.engine}: {preview.route.why}"),
        ("rights", ", ".join(map(str, [preview.rights.sandbox, network, *preview.rights.add_dirs]))),
        *(("check", command) for command in preview.checks),
        *(("env", f"{name}={value}") for name, value in preview.env.items()),
        ("stops", preview.stop) if preview.stop else ("command", shlex.join(preview.argv)),
    ]
    print_table(rows)
    click.echo(f"\n{printable(preview.brief)}", nl=False)


@click.command()
@_task_options
@json_option
def route(task: str | None, file: Path | None, cwd: Path, offline: bool, as_json: bool) -> None:
    """Say where a task would go, and why.

    \b
      router route "Rename parse_span to parse_duration"
    """
    found = Router().route(Request(_text(task, file), cwd=cwd, offline=offline))
    if as_json:
        print_json(found)
        return
    reading = f"{found.kind}, {found.risk} risk, {'writes' if found.writes else 'read-only'}"
    rows = [("engine", found.engine), ("task", f"{reading}; confidence {found.confidence:.0%}"), ("why", found.why)]
    for offer in found.runners_up:
        obstacle = f"; {offer.unavailable}" if offer.unavailable else ""
        rows.append(("also", f"{offer.engine} (bid {offer.score:g}): {offer.reason}{obstacle}"))
    print_table(rows)


@click.command()
@id_argument()
@click.argument("message", required=False)
@click.option("-f", "--file", type=_PATH, help="Read the message from a file; `-` as MESSAGE reads stdin.")
@click.option("--risk", type=_choice("auto", "low"), default="auto", help="`low` if the message only sounds risky.")
@waiting_options
def resume(run_id: str, message: str | None, file: Path | None, risk: str, **waiting: Any) -> None:
    """Continue a run's thread. The rights, model and checks stay the same.

    \b
      router resume last "Use UTC"
    """
    router = Router()
    see_through(router, router.resume(run_id, _text(message, file), low_risk=risk == "low"), **waiting)


@click.command()
@id_argument()
@waiting_options
def approve(run_id: str, **waiting: Any) -> None:
    """Carry out the plan of a `--risk high` run. Get the user's consent first."""
    router = Router()
    see_through(router, router.approve(run_id), **waiting)
