"""Where message types come from, and which of them a file holds."""
