"""Single-line search, for models that copy a function back. Start at author.py."""
