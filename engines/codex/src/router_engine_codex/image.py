"""codex-image: raster images from Codex's image tool."""

from pathlib import Path

from attrs import evolve

from router_core import Bid, EngineInfo, Invocation, Kind, Outcome, Output, Reading, Setup, Turn, hookimpl
from router_engine_codex.hooks import *  # noqa: F403
from router_engine_codex.settings import describe

_NO_IMAGE = "Codex has its image tool only with a paid ChatGPT login, not with an API key. Check: codex login status"


@hookimpl
def router_describe() -> EngineInfo:
    return describe("Raster images; needs a paid ChatGPT login", specialty=Kind.IMAGE)


@hookimpl
def router_classify(reading: Reading) -> Bid | None:
    return Bid(0.8, "a raster image") if reading.kind is Kind.IMAGE else None


@hookimpl
def router_spawn(turn: Turn) -> Invocation:
    from router_engine_codex.command import build

    invocation = build(turn)
    earlier = [image.name for image in _images(turn.setup, turn.thread_id)]
    return evolve(invocation, memo={**invocation.memo, "earlier_images": earlier})


@hookimpl
def router_report(turn: Turn, output: Output) -> Outcome:
    from router_engine_codex.outcome import report

    outcome = report(turn, output)
    earlier = output.invocation.memo["earlier_images"]
    files = tuple(image for image in _images(turn.setup, outcome.thread_id) if image.name not in earlier)
    return evolve(outcome, files=files, notes=() if files or earlier or outcome.failure else (_NO_IMAGE,))


def _images(setup: Setup, thread_id: str | None) -> list[Path]:
    """Oldest first. No event reports an image, so the thread's folder is the only evidence."""
    from router_engine_codex.home import codex_home

    files = (codex_home(setup) / "generated_images" / thread_id).glob("*") if thread_id else ()
    return sorted(filter(Path.is_file, files), key=lambda file: file.stat().st_mtime_ns)
