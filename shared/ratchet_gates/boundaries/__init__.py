"""Rules on imports. Start at imports.py."""
