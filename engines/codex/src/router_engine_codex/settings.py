"""The `[engines.codex]` section, and what the four engines tell core about themselves."""

from attrs import frozen

from router_core import EngineInfo, Kind

CREDENTIALS = ("OPENAI_*KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN")


@frozen
class Settings:
    program: str | None = None
    model: str | None = None
    effort: str | None = None
    economy_model: str | None = None
    economy_effort: str = "max"
    frontier_model: str | None = None
    frontier_effort: str = "xhigh"
    fast_service: bool = True
    mcp_servers: tuple[str, ...] = ()  # the user's servers that a confined worker may keep


def describe(summary: str, *, specialty: Kind | None = None, escalates_to: str | None = None) -> EngineInfo:
    return EngineInfo(
        summary=summary,
        vendor="codex",
        specialty=specialty,
        escalates_to=escalates_to,
        credentials=CREDENTIALS,
        settings=Settings,
        visible_threads=specialty is not Kind.REVIEW,  # a review always opens a thread of its own
    )
