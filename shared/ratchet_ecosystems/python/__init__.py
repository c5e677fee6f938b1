"""Python: interpreters, pytest and the checkers. Start at environment.py."""
