"""Says which engines can run here, and what stands in the way. It calls no model."""

from collections.abc import Callable, Iterator
from pathlib import Path

from attrs import evolve, frozen

from router_core.errors import RouterError, UsageError
from router_core.hosts import diagnose_hosts
from router_core.plugins.engine import Engine
from router_core.values.turn import Diagnosis
from router_core.workflows.context import Context
from router_core.workspace.git import git_program


@frozen
class EngineSummary:
    name: str
    distribution: str | None
    summary: str
    problem: str | None  # why it cannot run


def summarise_engines(context: Context) -> list[EngineSummary]:
    plugins = context.plugins
    loaded = [EngineSummary(each.name, each.distribution, each.info.summary, context.missing(each)) for each in plugins]
    broken = [EngineSummary(name, None, "", problem) for name, problem in plugins.problems.items()]
    return sorted(loaded + broken, key=lambda engine: engine.name)


def examine(load: Callable[[], Context]) -> list[Diagnosis]:
    try:
        context = load()
        for kind in context.config.routes:
            context.check_route(kind)
    except UsageError as error:
        return [Diagnosis("config", "problem", str(error), "edit that file")]
    except RouterError as error:
        return [Diagnosis("state", "problem", str(error))]
    file = context.home.config_file

    def writable_state() -> Path:
        context.store.forget_expired()  # any write will do
        return context.home.state

    def working_sandbox() -> str:
        context.sandboxer.probe()
        return f"{context.sandboxer.program} starts"

    return [
        Diagnosis("config", "ok", str(file) if file.exists() else f"defaults; there is no {file}"),
        _attempt("state", writable_state),
        _attempt("git", lambda: git_program(context.env, context.checkout)),
        _attempt("check sandbox", working_sandbox),
        *_plugins(context),
        *diagnose_hosts(context.env),
    ]


def _plugins(context: Context) -> Iterator[Diagnosis]:
    for name, problem in context.plugins.problems.items():
        remedy = f'upgrade or uninstall it, or put disabled = ["{name}"] in {context.home.config_file}'
        yield Diagnosis("plugin", "problem", problem, remedy)
    by_vendor: dict[str, list[Engine]] = {}
    for engine in context.plugins:
        by_vendor.setdefault(engine.info.vendor, []).append(engine)
    if not by_vendor:
        yield Diagnosis(
            "plugins", "problem", "no engine is installed", "install an engine distribution beside router-core"
        )
    for vendor, engines in by_vendor.items():
        yield Diagnosis(f"{vendor} engines", "ok", ", ".join(engine.name for engine in engines))
        yield from (evolve(each, subject=f"{vendor} {each.subject}") for each in _vendor(context, engines))


def _vendor(context: Context, engines: list[Engine]) -> list[Diagnosis]:
    """Engines of one vendor share a program and a login, so the first that can diagnose speaks for all."""
    engine = next((engine for engine in engines if engine.implements("router_diagnose")), engines[0])
    try:
        program = engine.locate(context.setup(engine))
        found = engine.diagnose(context.setup(engine))
    except RouterError as error:
        return [Diagnosis("program", "problem", str(error))]
    if program and not any(each.subject == "program" for each in found):
        found.insert(0, Diagnosis("program", "ok", str(program)))
    return found or [Diagnosis("program", "unknown", "the plugin offers no diagnosis")]


def _attempt(subject: str, action: Callable[[], object]) -> Diagnosis:
    try:
        return Diagnosis(subject, "ok", str(action()))
    except (RouterError, OSError) as error:
        return Diagnosis(subject, "problem", str(error))
