"""The Grok engines."""
