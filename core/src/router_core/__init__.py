"""Hand a task to a coding agent and get back a verified result.

Programs use `Router`. Engine plugins use `hookimpl` and the values. Every module below this one, except `testing`,
is private. The names load on first use, so that a command pays only for what it needs; `__init__.pyi` types them.
"""

from importlib import import_module

_EXPORTS = {
    "api": "Router",
    "codec": "structure",
    "errors": "RouterError UsageError",
    "plugins.hookspecs": "hookimpl",
    "processes": "run_program",
    "runs.commands": "command_prefix",
    "runs.confinement": "git_paths",
    "runs.index": "RunSummary",
    "tasks.findings": "parse_findings",
    "values.config": "Config",
    "values.lead": "Lead",
    "values.output": "Output Transcript",
    "values.request": "Request",
    "values.result": "Candidate ChangedFile Check CriterionResult Finding Reason Result Status Undone Usage",
    "values.rights": "Rights Sandbox",
    "values.task": "Bid Criterion Kind Offer Reading Route Task",
    "values.turn": "API_VERSION Diagnosis EngineFailure EngineInfo Failure Invocation Outcome Progress Quota Setup "
    "Turn",
    "workflows.doctor": "EngineSummary",
    "workflows.preview": "Preview",
    "workflows.retention": "Pruned",
    "workflows.stats": "Stats",
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
