"""Reads a task and chooses its engine."""
