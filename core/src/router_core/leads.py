"""How each host that a lead may run in shows itself in the environment."""

from collections.abc import Mapping

from router_core.values.lead import Lead

# The innermost host first: one started from the other inherits both variables.
CHAT_VARIABLES = {"codex": "CODEX_THREAD_ID", "claude": "CLAUDE_CODE_SESSION_ID"}

# These tie a process to the lead's own chat, so no worker gets them.
CHAT_MARKERS = (
    *CHAT_VARIABLES.values(),
    *("CODEX_SESSION_ID", "CODEX_SANDBOX*", "CLAUDECODE", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_ENTRYPOINT"),
)

# Only an engine that declares one of these as its own gets it, even while its vendor's plugin is not loaded.
CREDENTIALS = (
    *("ANTHROPIC_*", "CLAUDE_CODE_*", "AWS_BEARER_TOKEN_BEDROCK"),
    *("OPENAI_API_KEY", "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"),
    *("XAI_API_KEY", "GROK_*API_KEY"),
)


def detect_lead(env: Mapping[str, str]) -> Lead:
    return next((Lead(host, env[name]) for host, name in CHAT_VARIABLES.items() if env.get(name)), Lead())
