"""Selects and runs tests, and tells the flaky ones. Start at run.py."""
