"""Tensors, lists of numbers and bytes as arrays. `formats` and `finding` do without numpy."""
