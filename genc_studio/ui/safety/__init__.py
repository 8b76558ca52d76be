"""Choosing, tuning and explaining a safety policy."""
