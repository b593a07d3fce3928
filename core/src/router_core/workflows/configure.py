"""Loads the config that applies to a request."""

import os
from collections.abc import Mapping

from attrs import evolve, frozen

from router_core.config import PROJECT_FILE, effective_config, parse_config, read_config_text
from router_core.home import Home
from router_core.processes import trusted_path
from router_core.runs.store import Store
from router_core.values.config import Config, ProjectConfig
from router_core.values.lead import Lead
from router_core.values.request import Request
from router_core.workflows.context import Context
from router_core.workflows.project_trust import trusted_project_text
from router_core.workspace.checkout import existing_folder, find_checkout


@frozen
class Configured:
    context: Context
    request: Request  # with absolute paths
    project: ProjectConfig
    project_text: str
    notes: tuple[str, ...]


def user_config(home: Home) -> Config:
    return parse_config(read_config_text(home.config_file), Config, home.config_file)


def configure(env: Mapping[str, str], home: Home, store: Store, lead: Lead, request: Request) -> Configured:
    cwd = existing_folder(request.cwd, "the working directory")
    request = evolve(
        request,
        cwd=cwd,
        add_dirs=[existing_folder(cwd / folder, "--add-dir") for folder in request.add_dirs],
        out=request.out and os.path.realpath(cwd / request.out),
    )
    checkout = find_checkout(cwd, {**env, "PATH": trusted_path(env, request.add_dirs)})
    text, notes = trusted_project_text(home, store, checkout)
    project = parse_config(text, ProjectConfig, checkout / PROJECT_FILE)
    config = effective_config(user_config(home), project, request)
    context = Context(env, home, store, lead, checkout, config, request.add_dirs)
    context.check_engine_names()
    return Configured(context, request, project, text, notes)
