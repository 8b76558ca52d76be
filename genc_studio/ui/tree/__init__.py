"""The document as a tree of rows."""
