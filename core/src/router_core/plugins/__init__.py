"""Finds engine plugins and calls their hooks."""
