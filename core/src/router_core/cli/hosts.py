"""The commands about the lead's host."""
