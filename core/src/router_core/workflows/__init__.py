"""Compositions of the one step "run a turn"."""
