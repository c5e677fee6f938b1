"""Past runs, and the fixes and examples in them. Start at runs.py."""
