"""The hooks that both engines share. Every delegation imports the plugins, so their work is imported on use."""

from pathlib import Path
from typing import TYPE_CHECKING

from router_core import Diagnosis, EngineInfo, Kind, Progress, Setup, Transcript, hookimpl
from router_engine_grok.program import CREDENTIALS, Settings, locate

if TYPE_CHECKING:
    from router_core.testing import Dialect


def describe(summary: str, specialty: Kind | None = None) -> EngineInfo:
    return EngineInfo(summary, vendor="grok", specialty=specialty, credentials=CREDENTIALS, settings=Settings)


@hookimpl
def router_locate(setup: Setup) -> Path:
    return locate(setup)


@hookimpl
def router_progress(news: Transcript, progress: Progress) -> Progress | None:
    from router_engine_grok import events

    return events.progress(news, progress)


@hookimpl
def router_diagnose(setup: Setup) -> list[Diagnosis]:
    from router_engine_grok.diagnosis import diagnose

    return diagnose(setup)


@hookimpl
def router_dialect() -> "Dialect":
    from router_engine_grok.testing import GrokDialect

    return GrokDialect()
