"""Gives Codex's error messages a type and a remedy. Codex prints no error codes."""

import re
from datetime import datetime, timedelta

from router_core import Failure, Reason
from router_engine_codex.program import INSTALL

SANDBOX_REMEDY = (
    "Allow unprivileged user namespaces, run outside the enclosing sandbox, or choose --sandbox danger-full-access."
)

_CAUSE_LENGTH = 300
# The first match decides.
_KINDS = (
    (
        r"hit your (usage limit|spend cap)|out of credits|quota exceeded|insufficient_quota",
        Reason.QUOTA,
        "Wait for the reset, add credits or use another engine.",
    ),
    (r"to use codex with your chatgpt plan", Reason.QUOTA, "Change the plan, or log in with an API key."),
    (r"missing environment variable", Reason.AUTH, "Set that variable."),
    (
        r"status:? 401|refresh token|token could not be refreshed|sign in again|not logged in",
        Reason.AUTH,
        "Run: codex login",
    ),
    (
        r"model\b.{0,100}(does not exist|is not supported when)|model.not.found|requires a newer version of codex",
        Reason.MODEL_UNAVAILABLE,
        "Choose another with --model.",
    ),
    (r"context window|context_length_exceeded|exceeds the maximum length", Reason.ENGINE_ERROR, "Split the task."),
    (r"bwrap: |bubblewrap is unavailable|sandbox_apply", Reason.SANDBOX_UNAVAILABLE, SANDBOX_REMEDY),
    (r"no visible thread", Reason.ENGINE_ERROR, "Update Codex, or run without --visible."),
    (
        r"unexpected argument|unrecognized subcommand|invalid value .* for '-|unknown (feature|configuration field)",
        Reason.ENGINE_ERROR,
        f"This is a version mismatch: update the router, or Codex with: {INSTALL}",
    ),
    (r"no rollout found", Reason.ENGINE_ERROR, "The thread is gone: delegate afresh."),
    (r"already has an active writer", Reason.ENGINE_ERROR, "Close the thread in Codex, then resume."),
)
_TRANSIENT = re.compile(
    r"at capacity|high demand|exceeded retry limit|rate limit|stream disconnected|connection failed|status:? 5\d\d",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AT = re.compile(r"try again at (?:([a-z]{3}) (\d\d?)[a-z]{2}, (\d{4}) )?(\d\d?):(\d\d) ([ap])m")
_IN = re.compile(r"try again in ([^.]*)")


def classify(message: str) -> Failure:
    """`message` must come from Codex's error channel: a worker's words could say anything."""
    text = " ".join(message.split())
    cause = f"Codex: {text[:_CAUSE_LENGTH].rstrip('.') or 'the turn failed'}."
    for pattern, reason, remedy in _KINDS:
        if re.search(pattern, text, re.IGNORECASE):
            resets_at = reset_time(text, datetime.now()) if reason is Reason.QUOTA else None
            return Failure(reason, f"{cause} {remedy}", resets_at=resets_at)
    if _TRANSIENT.search(text):
        return Failure(Reason.ENGINE_ERROR, f"{cause} Check the connection, or try again later.", transient=True)
    return Failure(Reason.ENGINE_ERROR, f"{cause} Run: router doctor")


def reset_time(message: str, now: datetime) -> float | None:
    """Codex gives local time in English, and leaves out the date when it is today's."""
    text = message.lower()
    try:
        if at := _AT.search(text):
            month, day, year, hour, minute, half = at.groups()
            date = datetime(int(year), _MONTHS.index(month) + 1, int(day)) if month else now
            hours = int(hour) % 12 + (12 if half == "p" else 0)
            return date.replace(hour=hours, minute=int(minute), second=0, microsecond=0).timestamp()
        if (wait := _IN.search(text)) and (parts := re.findall(r"(\d+) (day|hour|minute|second)", wait[1])):
            return now.timestamp() + timedelta(**{f"{unit}s": int(count) for count, unit in parts}).total_seconds()
    except (ValueError, OverflowError):
        pass
    return None
