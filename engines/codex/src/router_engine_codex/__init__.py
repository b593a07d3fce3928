"""The Codex engines."""
