"""The commands about runs that exist."""

import codecs
import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from router_core.api import Router
from router_core.cli.common import (
    await_result,
    coloured,
    id_argument,
    json_option,
    print_json,
    print_result,
    print_table,
    quiet_option,
)
from router_core.errors import UsageError
from router_core.reports.clean import amount, duration, one_line, printable, to_json

_candidate_option = click.option("--candidate", type=int, metavar="K", help="One attempt of a --best-of run.")


@click.command()
@id_argument(required=False)
@click.option("--all", "everything", is_flag=True, help="List every stored run, not only the latest 50.")
@quiet_option
@json_option
def status(run_id: str | None, everything: bool, quiet: bool, as_json: bool) -> None:
    """Report on one run, or list the latest."""
    if run_id is not None:
        print_result(Router().status(run_id), as_json=as_json, quiet=quiet)
        return
    runs = Router().runs(limit=None if everything else 50)
    if as_json:
        click.echo(to_json([run._asdict() for run in runs]))
    elif not runs:
        click.echo("No runs yet.")
    else:
        print_table(
            (run.state, run.id, run.engine, f"{duration(time.time() - run.created)} ago", run.checkout.name, run.title)
            for run in runs
        )


@click.command()
@id_argument()
@click.option("--wait", "--timeout", "seconds", type=click.FloatRange(0), metavar="SECONDS", help="Stop after this.")
@quiet_option
@json_option
def wait(run_id: str, seconds: float | None, quiet: bool, as_json: bool) -> None:
    """Wait for a run to end, and report. Ctrl-C leaves it going."""
    result = await_result(Router(), run_id, seconds, quiet=quiet)
    print_result(result, as_json=as_json, quiet=quiet)
    sys.exit(result.exit_code)


@click.command()
@id_argument()
@click.option("--diff", is_flag=True, help="Print the run's changes.")
@click.option("--answer", is_flag=True, help="Print the worker's whole answer.")
@_candidate_option
@json_option
def show(run_id: str, diff: bool, answer: bool, candidate: int | None, as_json: bool) -> None:
    """Print all that a report left out.

    \b
      router show last --diff
    """
    router = Router()
    if diff and answer:
        raise UsageError("--diff and --answer exclude each other")
    if diff or answer or candidate is not None:
        file = (router.answer if answer else router.diff)(run_id, candidate=candidate)
        if as_json:
            click.echo(to_json({"answer" if answer else "diff": file.read_text("utf-8", "replace")}))
        else:  # a piped diff must stay exact, for `git apply`
            _print_stream(_pieces(file), exact=not answer and not os.isatty(1))
        return
    from router_core.reports.data import full_json
    from router_core.reports.text import full_text

    result = router.result(run_id)
    click.echo(full_json(result) if as_json else coloured(full_text(result)))


@click.command()
@id_argument()
@click.option("-f", "--follow", is_flag=True, help="Keep printing until the run ends.")
@click.option("--checks", is_flag=True, help="Print the checks' output instead.")
def logs(run_id: str, follow: bool, checks: bool) -> None:
    """Print a run's raw transcript. It can be large."""
    if not checks:
        _print_stream(Router().transcript(run_id, follow=follow))
        return
    for check in Router().status(run_id).checks:
        click.echo(f"$ {one_line(check.command)}  # {check.status}")
        _print_stream(_pieces(check.log) if check.log else [])


@click.command()
@id_argument()
@json_option
def cancel(run_id: str, as_json: bool) -> None:
    """Stop a run and all its processes. Its changes stay, for `router undo`."""
    print_result(Router().cancel(run_id), as_json=as_json)


@click.command()
@id_argument()
@_candidate_option
@json_option
def accept(run_id: str, candidate: int | None, as_json: bool) -> None:
    """Record that the lead accepts a run. This applies the chosen candidate, if none was."""
    print_result(Router().accept(run_id, candidate=candidate), as_json=as_json)


@click.command()
@id_argument()
@click.option("--force", is_flag=True, help="Overwrite later edits, and remove what may be an only copy. All is kept.")
@json_option
def undo(run_id: str, force: bool, as_json: bool) -> None:
    """Put back exactly what was there before a run. What that overwrites is kept."""
    undone = Router().undo(run_id, force=force)
    if as_json:
        print_json(undone)
    else:
        from router_core.reports.text import undo_report

        click.echo(undo_report(undone))
    sys.exit(3 if undone.unrestorable else 0)


@click.command()
@click.option(
    "--older-than", "days", type=click.FloatRange(0), metavar="DAYS", help="Instead of the config's retention."
)
@click.option("--all", "everything", is_flag=True, help="Every finished run.")
@json_option
def prune(days: float | None, everything: bool, as_json: bool) -> None:
    """Delete old runs, which can then no longer be shown or undone. Live runs stay."""
    pruned = Router().prune(days=0 if everything else days)
    if as_json:
        print_json(pruned)
    else:
        click.echo(f"Pruned {pruned.runs} run(s), {amount(pruned.bytes)}B.")


def _pieces(file: Path) -> Iterator[bytes]:
    with file.open("rb") as stream:
        yield from iter(lambda: stream.read(1 << 18), b"")


def _print_stream(pieces: Iterable[bytes], *, exact: bool = False) -> None:
    for piece in pieces if exact else map(printable, codecs.iterdecode(pieces, "utf-8", "replace")):
        click.echo(piece, nl=False)
