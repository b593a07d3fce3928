"""Speaks MCP on stdin and stdout. It only waits: helper processes do the work, and runs outlive both."""

import os
import sys
import time
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import anyio
from anyio import to_process, to_thread
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server

from router_core.errors import suggestion
from router_core.hosts.table import HOSTS, SERVER
from router_core.mcp.calls import Reply, call
from router_core.mcp.client import identify
from router_core.mcp.tools import TOOLS
from router_core.reports.clean import one_line
from router_core.runs import lifeline

_HELPERS = 8
_ROOTS_SECONDS = 3

_Context = ServerRequestContext[Any]


def serve() -> None:
    start = Path.cwd()
    for name in os.environ.keys() & {"ROUTER_HOME", *(host.folder_variable for host in HOSTS)}:
        os.environ[name] = os.environ[name] and os.path.abspath(os.path.expanduser(os.environ[name]))
    # A helper starts with its working directory on the import path, and a worker can write to the workspace.
    os.chdir("/")
    vars(sys.modules["__main__"]).pop("__file__", None)  # or each helper would run the main script again
    anyio.run(_serve, start)


async def _serve(start: Path) -> None:
    call_tool = partial(_call_tool, start, anyio.CapacityLimiter(_HELPERS))
    server = Server(SERVER, version=version("router-core"), on_list_tools=_list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):  # which also hides both streams from every child
        await server.run(incoming, outgoing, server.create_initialization_options())


async def _list_tools(context: _Context, params: types.PaginatedRequestParams | None) -> types.ListToolsResult:
    tools = (
        {"name": name, "description": tool.description, "inputSchema": tool.schema, "annotations": tool.hints}
        for name, tool in TOOLS.items()
    )
    return types.ListToolsResult(tools=list(map(types.Tool.model_validate, tools)))


async def _call_tool(
    start: Path, helpers: anyio.CapacityLimiter, context: _Context, params: types.CallToolRequestParams
) -> types.CallToolResult | types.InputRequiredResult:
    began = time.monotonic()
    arguments = {name: value for name, value in (params.arguments or {}).items() if value is not None}
    if problem := _misuse(params.name, arguments):
        return _result(Reply(one_line(problem, 300), error=True))
    for name, value in arguments.items():  # to JSON Schema, 2.0 is an integer
        arguments[name] = int(value) if TOOLS[params.name].parameters[name]["type"] == "integer" else value
    if (roots := await _roots(context, params)) is None:
        return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
    client = context.session.client_params
    lead, limit = identify(client.client_info.name if client else "", context.meta or {}, os.environ)
    waits = "wait" in TOOLS[params.name].parameters and not arguments.pop("background", False)
    deadline = began + min(limit, arguments.pop("wait", limit))
    # The start folder comes first, as the default `cwd`, unless the client says that the work is elsewhere.
    workspace = (start, *roots) if not roots or any(map(start.is_relative_to, roots)) else roots
    reply = await to_process.run_sync(call, lead, workspace, params.name, arguments, limiter=helpers)
    if waits and (folder := reply.running):
        while lifeline.is_alive(folder) and (left := deadline - time.monotonic()) > 0:
            await to_thread.run_sync(lifeline.sleep_while_alive, folder, min(left, 1), abandon_on_cancel=True)
        reply = await to_process.run_sync(call, lead, workspace, "status", {"id": folder.name}, limiter=helpers)
    return _result(reply)


def _misuse(name: str, arguments: dict[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator  # type: ignore[import-untyped]

    if not (tool := TOOLS.get(name)):
        return f"no tool is named {name!r}{suggestion(name, TOOLS)}"
    if unknown := min(arguments.keys() - tool.parameters, default=None):
        return f"{name} takes no {unknown!r}{suggestion(unknown, tool.parameters)}"
    error = next(Draft202012Validator(tool.schema).iter_errors(arguments), None)
    return error and ": ".join([*map(str, error.path), error.message])


async def _roots(context: _Context, params: types.CallToolRequestParams) -> tuple[Path, ...] | None:
    """None if the client must be asked in the reply, as the protocol has it from 2026-07-28 on."""
    session, answer = context.session, (params.input_responses or {}).get("roots")
    if session.client_capabilities and session.client_capabilities.roots is not None:
        if session.can_send_request:
            with suppress(MCPError, ValueError), anyio.move_on_after(_ROOTS_SECONDS):
                answer = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
        elif params.input_responses is None:
            return None
    roots = answer.roots if isinstance(answer, types.ListRootsResult) else []
    return tuple(Path(unquote(root.uri.path)).resolve() for root in roots if root.uri.path)


def _result(reply: Reply) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.error)
