"""Python: interpreters, pytest and the checkers. Start at ecosystem.py."""
