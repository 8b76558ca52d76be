"""What goes on around the window for as long as the program runs."""
