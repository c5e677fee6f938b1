"""Checks that merged patches still hold. Start at observe.py."""
