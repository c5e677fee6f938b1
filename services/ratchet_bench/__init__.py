"""Measures models on suites of tasks. Start at run.py."""
