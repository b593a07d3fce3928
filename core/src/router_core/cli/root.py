"""The top-level command, and the one place where an error becomes an exit code."""

from importlib import import_module

import click

from router_core.errors import RouterError, suggestion

_COMMANDS = {
    "delegating": "delegate route resume approve",
    "runs": "status wait show logs cancel accept undo prune",
    "overview": "engines doctor stats demo",
    "hosts": "install uninstall mode mcp",
}
_MODULES = {command: module for module, commands in _COMMANDS.items() for command in commands.split()}


class _Commands(click.Group):
    """Imports only the module of the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in _MODULES:
            command: click.Command = getattr(import_module(f"{__package__}.{_MODULES[cmd_name]}"), cmd_name)
            return command
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        raise click.UsageError(f"no command is named {cmd_name!r}{suggestion(cmd_name, _MODULES)}", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="router-core", prog_name="router", message="%(prog)s %(version)s")
def router() -> None:
    """Hand a task to a coding agent, and get back a few verified lines.

    \b
      router demo
      router delegate --check "pytest -q" "Fix the off-by-one in parse_duration"
      router show last --diff
      router undo last

    An ID may be the start of one, or `last` for this checkout's newest. Exit codes: 0 success, 1 failed, 2 bad
    usage or input, 3 partial, 4 still running.

    Shell completion: eval "$(_ROUTER_COMPLETE=bash_source router)", likewise for zsh and fish.
    """


def run() -> int:
    try:
        router.main(prog_name="router")
    except SystemExit as request:
        return int(request.code or 0)
    except (RouterError, OSError) as error:
        from router_core.reports.clean import one_line

        click.echo(f"router: {one_line(str(error), 1500)}", err=True)
        return getattr(error, "exit_code", 1)
