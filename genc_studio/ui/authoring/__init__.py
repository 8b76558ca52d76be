"""Building a computation in the window."""
