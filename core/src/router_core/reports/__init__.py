"""Bounded renderings of a result."""
