"""Running the open computation from the window."""
