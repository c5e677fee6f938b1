"""A reply's text to a new snapshot. Start at apply.py."""
