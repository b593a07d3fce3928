"""The life of a run: its record, its processes and their confinement."""
