"""A file as a tree of nodes over its bytes, and the edits that change it."""
