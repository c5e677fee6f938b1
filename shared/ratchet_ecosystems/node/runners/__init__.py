"""One adapter for each test runner. Start at steps.py."""
