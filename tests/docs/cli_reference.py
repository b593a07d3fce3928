"""Generates docs/cli.md from the command line itself."""

from pathlib import Path

import click

from router_core.cli.root import router

PAGE = Path(__file__).parents[2] / "docs/cli.md"


def render():
    top = click.Context(router, info_name="router", terminal_width=116, **router.context_settings)
    contexts = [click.Context(router.get_command(top, name), top, name) for name in router.list_commands(top)]
    sections = (f"## {each.command_path}\n\n```text\n{each.get_help()}\n```\n" for each in (top, *contexts))
    return "\n".join(["# CLI reference\n\nGenerated from `router --help`.\n", *sections])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
