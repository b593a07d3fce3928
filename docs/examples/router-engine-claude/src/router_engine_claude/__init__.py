"""A router engine for Claude Code."""
