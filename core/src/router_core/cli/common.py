"""What several commands share: options, waiting and printing."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from router_core.api import Router
from router_core.errors import RouterError
from router_core.reports.clean import one_line

if TYPE_CHECKING:
    from router_core.values.result import Result

F = TypeVar("F", bound=Callable[..., Any])

_COLOURS = {
    "success": "green",
    "ok": "green",
    "partial": "yellow",
    "failed": "red",
    "problem": "red",
    "running": "cyan",
}


def _complete_id(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    with suppress(RouterError):
        return [name for name in ("last", *(run.id for run in Router().runs())) if name.startswith(typed)]
    return []


def id_argument(*, required: bool = True) -> Callable[[F], F]:
    return click.argument(
        "run_id", metavar="ID" if required else "[ID]", required=required, shell_complete=_complete_id
    )


json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON value.")
quiet_option = click.option("-q", "--quiet", is_flag=True, help="Print only the status and the id.")
wait_option = click.option(
    "--wait", "seconds", type=click.FloatRange(0), metavar="SECONDS", help="Stop waiting after this; the run goes on."
)


def waiting_options(command: F) -> F:
    background = click.option("--background", is_flag=True, help="Return at once; collect it with `router wait`.")
    return background(wait_option(quiet_option(json_option(command))))


def see_through(
    router: Router, started: Result, *, background: bool, seconds: float | None, quiet: bool, as_json: bool
) -> NoReturn:
    """Report on a run that this command started. Ctrl-C at a terminal cancels it; any other signal leaves it going."""
    click.echo(f"run {started.id}", err=True)
    try:
        result = started if background else await_result(router, started.id, seconds, quiet=quiet)
    except KeyboardInterrupt:
        if not any(map(os.isatty, (0, 1, 2))):
            sys.exit(130)
        result = router.cancel(started.id)
    print_result(result, as_json=as_json, quiet=quiet)
    sys.exit(0 if background and result.status == "running" else result.exit_code)


def await_result(router: Router, run_id: str, seconds: float | None, *, quiet: bool) -> Result:
    from router_core.reports.text import progress_line  # loaded now, while there is nothing else to do

    if quiet or not os.isatty(2):
        return router.wait(run_id, seconds)

    def redraw(result: Result) -> None:
        # Cut by bytes, of which a wide character has at least as many as it has columns.
        line = one_line(progress_line(result), (os.get_terminal_size(2).columns or 80) - 1)
        click.echo(f"\r{line}\x1b[K", err=True, nl=False)

    try:
        return router.wait(run_id, seconds, on_progress=redraw)
    finally:
        click.echo("\r\x1b[K", err=True, nl=False)


def print_result(result: Result, *, as_json: bool, quiet: bool = False) -> None:
    if as_json:
        from router_core.reports.data import json_report

        click.echo(json_report(result))
    else:
        from router_core.reports.text import headline, text_report

        click.echo(coloured(headline(result) if quiet else text_report(result)))


def print_json(value: object) -> None:
    from router_core import codec
    from router_core.reports.clean import to_json

    click.echo(to_json(codec.unstructure(value)))


def print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo(coloured("  ".join(map(str.ljust, row, widths)).rstrip()))


def coloured(text: str) -> str:
    """Colour a leading status word. click drops the colour when stdout is not a terminal."""
    word = next((word for word in _COLOURS if text.startswith((f"{word} ", f"{word}/"))), None)
    if not word or os.environ.get("NO_COLOR"):
        return text
    return click.style(word, fg=_COLOURS[word], bold=True) + text.removeprefix(word)
