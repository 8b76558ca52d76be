"""Understanding and changing a computation without running it."""
