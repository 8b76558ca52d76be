"""Models that run on this machine, and their weights."""
