"""The commands about the lead's host."""

import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from router_core.api import Router
from router_core.cli.common import F, json_option, print_json, print_table
from router_core.leads import CHAT_VARIABLES

if TYPE_CHECKING:
    from router_core.hosts.installer import Report
    from router_core.runs.memory import Mode


def _target_options(command: F) -> F:
    hosts = click.Choice([*sorted(CHAT_VARIABLES), "all"], case_sensitive=False)
    folder = click.Path(path_type=Path, file_okay=False)
    host = click.option("--host", "names", type=hosts, multiple=True, help="Default: all that are found.")
    plugin = click.option("--as-plugin", "plugin", type=folder, metavar="DIR", help="A marketplace for both hosts.")
    dry_run = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
    return host(plugin(dry_run(json_option(command))))


@click.command()
@click.option("--lang", type=click.Choice(["auto", "en", "zh-CN"], case_sensitive=False), help="Of the skills' labels.")
@click.option("--agents/--no-agents", default=None, help="A Claude Code subagent for each engine.")
@click.option("--rules/--no-rules", default=None, help="A block in CLAUDE.md or AGENTS.md, to delegate unasked.")
@click.option("--status", is_flag=True, help="Only say what is installed. Exits 1 if it is broken.")
@_target_options
def install(
    names: tuple[str, ...], plugin: Path | None, status: bool, dry_run: bool, as_json: bool, **choices: Any
) -> None:
    """Add the MCP server and the skills to Claude Code and Codex. A rerun updates them, and keeps your choices.

    \b
      router install
      router install --host claude --agents --rules
    """
    from router_core.hosts.installer import Installer

    installer = Installer(os.environ, Router().config, names, plugin)
    reports = installer.status() if status else installer.install(dry_run=dry_run, **choices)
    _print_reports(reports, as_json)
    sys.exit(1 if any(report.state == "broken" for report in reports) else 0)


@click.command()
@_target_options
def uninstall(names: tuple[str, ...], plugin: Path | None, dry_run: bool, as_json: bool) -> None:
    """Put the hosts' files back as they were. What you have changed in them since stays."""
    from router_core.hosts.installer import Installer

    _print_reports(Installer(os.environ, Router().config, names, plugin).uninstall(dry_run=dry_run), as_json)


@click.command()
@click.argument("wanted", metavar="[hybrid|default]", required=False, type=click.Choice(["hybrid", "default"], False))
@json_option
def mode(wanted: "Mode | None", as_json: bool) -> None:
    """Show or switch the mode of the chat that this command runs in."""
    current = Router().mode(wanted)
    if as_json:
        print_json({"mode": current})
    else:
        click.echo(current)


@click.command()
def mcp() -> None:
    """Serve the Model Context Protocol on stdin and stdout. A host runs this."""
    from router_core.mcp.server import serve

    serve()


def _print_reports(reports: "list[Report]", as_json: bool) -> None:
    if as_json:
        print_json(reports)
        return
    for report in reports:
        rows = [(report.host, f"{report.state}: {report.folder}")]
        rows += [(f"  {action}", os.path.relpath(path, report.folder)) for path, action in report.files.items()]
        rows += [("  backup", str(report.backup))] if report.backup else []
        print_table([*rows, *(("  note", note) for note in report.notes)])
