"""What each release stored and offered, and tests that all of it still works.

A release's folder is made once, by `python -m tests.released.make NAME` at that release, and is
never edited. The tests use only commands, routes, MCP and files, so they outlast any refactoring.
"""
