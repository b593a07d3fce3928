"""Gives Grok's errors a reason and a remedy."""

import re

from router_core import Failure, Reason

# The first that matches decides: a 403 can be a quota, and a 400 a wrong key. A 429 comes without its status.
_KINDS = (
    (
        r"status 402|available credits|out of credits|spending limit|free.usage|usage limit",
        Reason.QUOTA,
        "Add credits or wait for the quota to reset, or use another engine.",
    ),
    (
        r"not signed in|unauthorized \(401\)|status 40[13]|(incorrect|invalid) api key",
        Reason.AUTH,
        "Run `grok login`, or set a valid XAI_API_KEY.",
    ),
    (r"unknown model id|status 404", Reason.MODEL_UNAVAILABLE, "Pass a --model that `grok models` lists."),
    (
        r"^bwrap: |^sandbox-exec: |refusing to start",
        Reason.SANDBOX_UNAVAILABLE,
        "`router doctor` shows why the sandbox cannot start.",
    ),
    (
        r"unexpected argument|invalid value .* for '--",
        Reason.ENGINE_ERROR,
        "This Grok's version does not match the router's: update both (`grok update`).",
    ),
    (r"max_tokens", Reason.ENGINE_ERROR, "Ask for less output, or split the task."),
)
_TRANSIENT = (
    r"status (5\d\d|408|429)|too many requests|rate.limit|resource has been exhausted|error sending request"
    r"|reqwest error|empty response|stopped responding"
)


def from_error(error: str) -> Failure:
    """`error` is an error event's message or the end of stderr, and never something that the model wrote."""
    # Grok wraps the server's words in JSON, or in a quoted string, with its own details after them.
    inner = re.search(r'Internal error: (?:\{\s*"message": )?"((?:[^"\\]|\\.)*)', error[:4000])
    cause = inner[1].partition("\\n\\n")[0].replace('\\"', '"').replace("\\n", " ") if inner else error[:4000]
    said = f"Grok: {' '.join(cause.split())[:400].rstrip('.')}."
    for pattern, reason, remedy in _KINDS:
        if re.search(pattern, cause, re.IGNORECASE | re.MULTILINE):
            return Failure(reason, f"{said} {remedy}")
    if re.search(_TRANSIENT, cause, re.IGNORECASE):
        return Failure(Reason.ENGINE_ERROR, f"{said} Check the connection, and try again later.", transient=True)
    return Failure(Reason.ENGINE_ERROR, said)


def from_stop(stop_reason: str) -> Failure:
    """For a turn that ended in anything but `end_turn`, which Grok may do with exit code 0."""
    causes = {
        "cancelled": "Grok cancelled its turn, as it does when a tool needs approval. Check its permission rules.",
        "refusal": "Grok refused the task. Reword it, or use another engine.",
    }
    return Failure(Reason.ENGINE_ERROR, causes.get(stop_reason.lower(), f"Grok stopped early: {stop_reason[:80]}."))
