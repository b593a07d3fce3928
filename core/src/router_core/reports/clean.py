"""Makes anyone's text safe to print, and short."""

import json
import re
from collections.abc import Sequence

# Control characters other than tab and newline, direction overrides, other line breaks, and undecodable bytes.
_UNSAFE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_COLOUR = r"\x1b\[[0-9;]*m"


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return re.sub(_UNSAFE, "\ufffd", re.sub(_COLOUR, "", text.replace("\r\n", "\n")))


def clip(text: str, size: int | None) -> str:
    """Cut to `size` bytes of UTF-8, ending in an ellipsis if anything was cut."""
    data = printable(text[: size and size + 1000]).encode()
    if size is None or (len(data) <= size and len(text) <= size + 1000):
        return data.decode()
    return data[: max(0, size - 3)].decode(errors="ignore").rstrip() + "…"


def one_line(text: str, size: int | None = None) -> str:
    return clip(" ".join(text[: size and 10 * size + 1000].split()), size)


def to_json(data: object) -> str:
    """Non-ASCII text stays as it is, being shorter so, except for what a terminal would act on."""
    text = json.dumps(data, ensure_ascii=False, default=str)
    return text if text.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in text)


def title_of(text: str) -> str:
    lines = (line.strip("#*_ \t:：") for line in text[:2000].splitlines())
    return one_line(next((line for line in lines if line and line.lower() not in ("task", "任务")), ""), 80)


def listing(items: Sequence[str], shown: int = 3) -> str:
    items = list(dict.fromkeys(items))
    rest = f" and {len(items) - shown} more" if len(items) > shown else ""
    return ", ".join(one_line(item, 100) for item in items[:shown]) + rest


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


def amount(number: float) -> str:
    for scale, suffix in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if number >= scale:
            return f"{number / scale:.1f}{suffix}"
    return f"{number:.0f}"
