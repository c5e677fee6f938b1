"""Python's patchers. Start at names.py."""
