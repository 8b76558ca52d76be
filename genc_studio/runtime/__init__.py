"""Evaluating GenC computations, and recording what each node did."""
