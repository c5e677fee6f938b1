"""Whether the tests notice when the changed lines are broken. Start at check.py."""
