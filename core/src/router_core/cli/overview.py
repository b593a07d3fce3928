"""The commands about the installation as a whole."""

import os
import sys
import time

import click

from router_core.api import Router
from router_core.cli.common import coloured, json_option, print_json, print_table
from router_core.reports.clean import amount, duration

_BAR_CELLS = 5


@click.command()
@json_option
def engines(as_json: bool) -> None:
    """List the installed engines, and say which of them cannot run."""
    found = Router().engines()
    if as_json:
        print_json(found)
    else:
        print_table(
            (each.name, "unusable" if each.problem else "ready", each.problem or each.summary) for each in found
        )


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Examine config, sandbox, engines and hosts. It gives a remedy for each problem, and calls no model."""
    found = Router().doctor()
    if as_json:
        print_json(found)
    else:
        rows = []
        for each in found:
            rows.append([each.state, each.subject, each.detail])
            if each.remedy:
                rows.append(["", "", f"fix: {each.remedy}"])
        print_table(rows)
    sys.exit(1 if any(each.state == "problem" for each in found) else 0)


@click.command()
@click.option("--days", type=click.FloatRange(0), default=30, show_default=True, help="The period to sum up.")
@json_option
def stats(days: float, as_json: bool) -> None:
    """Sum up the stored runs by engine, and each vendor's quota. A dash means unknown."""
    found = Router().stats(days=days)
    if as_json:
        print_json(found)
        return
    rows = [
        (
            *(each.engine, each.runs, _share(each.verified / each.runs), _share(each.accepted / each.runs)),
            *(each.reworks, "-" if each.tokens is None else amount(each.tokens)),
            "-" if each.cost_usd is None else f"${each.cost_usd:.{2 if each.cost_usd >= 0.01 else 4}f}",
            *(duration(each.seconds), f"{amount(each.transcript_bytes)}B"),
        )
        for each in found.engines
    ]
    header = "engine", "runs", "verified", "accepted", "reworks", "tokens", "cost", "time", "kept out"
    print_table([header, *rows] if rows else [[f"No runs in the last {days:g} days."]])
    for vendor, quota in found.quotas.items():
        used = "-" if quota.used_percent is None else _share(quota.used_percent / 100)
        reset = time.strftime("%Y-%m-%d %H:%M", time.localtime(quota.resets_at)) if quota.resets_at else "-"
        print_table([(f"{vendor} quota", f"used {used}", f"resets {reset}")])


@click.command()
@click.option("-e", "--engine", default="auto", help="The engine whose program is run.")
def demo(engine: str) -> None:
    """Watch one verified fix and one false "done" get caught. Needs no account: the model is scripted."""
    from router_core.demo import play_demo

    for paragraph in play_demo(engine):
        click.echo(f"{coloured(paragraph)}\n")


def _share(part: float) -> str:
    bar = ("█" * min(round(part * _BAR_CELLS), _BAR_CELLS)).ljust(_BAR_CELLS, "░")
    return f"{bar} {part:.0%}" if os.isatty(1) else f"{part:.0%}"
