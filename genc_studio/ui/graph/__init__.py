"""A computation's data flow as a picture."""
