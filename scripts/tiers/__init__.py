"""Runs the real components whose files have changed since they passed. Start at components.py."""
