"""An image task succeeds only with new, valid images where they were asked for."""

import filecmp
import hashlib
import os
import re
import shutil
from pathlib import Path

from router_core.errors import UsageError
from router_core.reports.clean import listing
from router_core.tasks import briefs
from router_core.values.result import Reason
from router_core.workflows.change import stop_on_concerns, stop_on_question
from router_core.workflows.checks import mark_criteria, run_checks, stop_on_failed_checks
from router_core.workflows.relay import finish_turn
from router_core.workflows.run import Run
from router_core.workflows.stop import Stop
from router_core.workflows.turn import Role

# The start of each format, and what a file that was not cut short ends with.
_FORMATS = {
    ".png": (rb"\x89PNG\r\n\x1a\n....IHDR", b"IEND"),
    ".jpg": (rb"\xff\xd8\xff", b"\xff\xd9"),
    ".gif": (rb"GIF8[79]a", b";"),
    ".webp": (rb"RIFF....WEBP", b""),
}
_NAMED = re.compile(r"(?<![\w./:~@-])[\w.-]{1,80}(?:/[\w.-]{1,80}){0,12}\.(?:png|jpe?g|gif|webp)\b", re.I | re.ASCII)


def refuse_unusable(out: Path) -> None:
    if out.is_dir():
        return
    if os.path.lexists(out):
        raise UsageError(f"--out {out} exists, and is never overwritten: move it away or choose another name")
    if out.suffix and _format_named(out) not in _FORMATS:
        raise UsageError(f"--out {out} must end in one of {', '.join(_FORMATS)}; if it is a folder, create it first")
    if not (parent := next(filter(os.path.lexists, out.parents))).is_dir():
        raise UsageError(f"--out {out}: {parent} is not a folder")


def make_images(run: Run) -> None:
    out = run.job.request.out
    to_folder = out and (out.is_dir() or not out.suffix)
    wanted = _named_in_task(run) if not out else [] if to_folder else [out]
    taken = finish_turn(run, run.job.worker, Role("working"), briefs.for_job(run.job, run.task))
    run.keep_answer(taken.reply)
    stop_on_question(run, taken.reply)
    generated = [path for path in taken.outcome.files if image_format(path)]
    placed = [path for change in run.changes() if image_format(path := run.checkout / change.path)]
    placed = [path for path in placed if generated or not _is_old_image(run, path)]
    placed_digests = {digest(path) for path in placed}
    spare = [path for path in generated if digest(path) not in placed_digests]
    # A request that does not name its folder is met by that name anywhere.
    missing = [path for path in wanted if path not in placed and (out or path.name not in {p.name for p in placed})]
    if len(missing) == 1 and (sources := spare or (placed if out else [])):
        placed += _deliver(run, sources[-1], missing.pop())
    elif not wanted:
        for number, source in enumerate(spare or (placed if out else []), 1):
            placed += _deliver(run, source, (out or run.cwd) / f"image-{run.id}-{number}{image_format(source)}")
    if missing or not placed:
        run.update(artifacts=tuple(spare))
        names = f" at {listing([os.path.relpath(path, run.cwd) for path in missing])}" if missing else ""
        raise Stop(Reason.MISSING_ARTIFACT, f"There is no new, valid image{names}.")
    failed = run_checks(run) if run.job.rights.writes else []
    mark_criteria(run, taken.reply.criteria_met)
    stop_on_failed_checks(run, failed)
    stop_on_concerns(run, taken.reply)
    asked = f"{run.task.text} {run.job.followup}".lower()
    replaced = (run.checkout / change.path for change in run.changes() if change.kind == "modified")
    if unasked := [path.name for path in replaced if path in placed and path.stem.lower() not in asked]:
        raise Stop(Reason.CONCERNS, f"The worker overwrote {listing(unasked)}, which the task does not name.")


def _is_old_image(run: Run, path: Path) -> bool:
    """Whether the worker only copied or renamed an image that the checkout had."""
    changes = {run.checkout / change.path: change.kind for change in run.changes()}
    if any(kind == "deleted" and other.suffix == path.suffix for other, kind in changes.items()):
        return True
    others = (other for other in run.checkout.rglob(f"*{path.suffix}") if other not in changes and other.is_file())
    return any(filecmp.cmp(path, other, shallow=False) for other in others)


def image_format(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return None
    with path.open("rb") as file:
        start = file.read(16)
        file.seek(max(0, file.seek(0, os.SEEK_END) - 1024))
        end = file.read()
    found = (name for name, (head, tail) in _FORMATS.items() if re.match(head, start, re.DOTALL) and tail in end)
    return next(found, None)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _format_named(path: Path) -> str:
    return path.suffix.lower().replace(".jpeg", ".jpg")


def _named_in_task(run: Run) -> list[Path]:
    """The image files that the task names and that do not exist yet. Those that exist are its references."""
    names = dict.fromkeys(_NAMED.findall(run.job.followup or run.task.text))
    paths = (
        Path(os.path.realpath(run.cwd / name)) for name in names if "/" in name or not _exists_below(run.cwd, name)
    )
    return [path for path in paths if path.is_relative_to(run.cwd) and ".git" not in path.parts and not path.exists()]


def _exists_below(folder: Path, name: str) -> bool:
    return any(next(folder.glob("*/" * depth + name), None) for depth in range(4))


def _deliver(run: Run, source: Path, target: Path) -> list[Path]:
    if not run.job.rights.writes and not run.job.request.out:
        run.update(artifacts=(*run.result.artifacts, source))
        return [source]
    if os.path.realpath(target.parent) != str(target.parent):
        raise Stop(Reason.VIOLATION, f"{target.parent} became a symbolic link during the run; the image is {source}")
    if not os.path.lexists(target):
        run.update_trail(in_turn=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        with source.open("rb") as image, target.open("xb") as copy:
            shutil.copyfileobj(image, copy)
        run.observe()
        run.update_trail(delivered={**run.trail.delivered, target: digest(target)})
    elif not image_format(target):  # a valid one is the worker's own, in a folder that git ignores
        raise Stop(Reason.MISSING_ARTIFACT, f"{target} appeared during the run and is no image; the image is {source}")
    if (actual := image_format(target)) != _format_named(target):
        run.note(f"{target.name} holds a {actual} image, whatever its name says")
    run.update(artifacts=(*run.result.artifacts, target))
    return [target]
