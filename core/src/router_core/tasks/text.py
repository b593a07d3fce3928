"""Accepts a task's text, or says what is wrong with it."""

import io
from typing import IO

from router_core.errors import UsageError

MAX_CHARACTERS = 1_000_000


def read_task(stream: IO[bytes], source: str) -> str:
    """Read no further than the limit, so that an endless stream is refused at once."""
    try:
        return io.TextIOWrapper(stream, encoding="utf-8-sig").read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise UsageError(f"{source} is not UTF-8 text; save it as UTF-8") from None


def clean_task(text: str, noun: str = "task") -> str:
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if len(text) > MAX_CHARACTERS:
        raise UsageError(f"the {noun} is too long: the limit is {MAX_CHARACTERS:,} characters; refer to files instead")
    if not text.strip():
        raise UsageError(f"the {noun} is empty")
    if "\0" in text or text.encode(errors="ignore").decode() != text:
        raise UsageError(f"the {noun} is not UTF-8 text: it holds NUL characters or undecodable bytes")
    return text.strip("\n")
