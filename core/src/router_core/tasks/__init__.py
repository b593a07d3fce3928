"""Text in and out: contracts, briefs and what a worker answers."""
