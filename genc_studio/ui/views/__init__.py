"""Ways to see a document other than the tree."""
