"""Text format and JSON: reading, printing, and editing a text file in place."""
